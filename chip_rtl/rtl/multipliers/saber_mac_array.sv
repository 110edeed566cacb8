// The schoolbook core's lanes: sum_o[i] = sum_i[i] + the sum over r of pub[r] sec_i[Rows - 1 + i - r].
//
// Secrets are small, so the multiples of a public coefficient are computed once and shared by its row,
// and each lane only picks one.
module saber_mac_array
  import saber_pkg::*;
#(
    parameter int Rows    = 8,
    parameter int Columns = 32
) (
    input  logic                       clk_i,
    input  logic                       load_i,  // take `pub_i` for the next cycles
    input  coeff_t  [Rows-1:0]         pub_i,
    input  secret_t [Rows+Columns-2:0] sec_i,   // magnitudes up to 5
    input  coeff_t  [Columns-1:0]      sum_i,
    output coeff_t  [Columns-1:0]      sum_o
);

  localparam int Largest = 5;

  coeff_t [Rows-1:0][1:0][Largest-1:0] multiples;  // by sign and magnitude
  logic [Rows+Columns-2:0][1:0][Largest-1:0] picks;  // one-hot, or zero for a secret of zero

  for (genvar r = 0; r < Rows; r++) begin : g_row
    for (genvar negative = 0; negative < 2; negative++) begin : g_sign
      coeff_t once_d, once_q, thrice_d, thrice_q, fivefold_d, fivefold_q;

      assign once_d = negative == 1 ? -pub_i[r] : pub_i[r];
      assign thrice_d = once_d + (once_d << 1);
      assign fivefold_d = once_d + (once_d << 2);
      assign multiples[r][negative] = {fivefold_q, once_q << 2, thrice_q, once_q << 1, once_q};

      always_ff @(posedge clk_i) begin
        if (load_i) begin
          once_q <= once_d;
          thrice_q <= thrice_d;
          fivefold_q <= fivefold_d;
        end
      end
    end
  end

  always_comb begin
    for (int i = 0; i < Rows + Columns - 1; i++) begin
      for (int size = 1; size <= Largest; size++) begin
        picks[i][0][size-1] = sec_i[i] == {1'b0, 3'(size)};
        picks[i][1][size-1] = sec_i[i] == {1'b1, 3'(size)};
      end
    end
  end

  for (genvar i = 0; i < Columns; i++) begin : g_column
    logic [Rows-1:0][2*Largest-1:0] column_picks;

    for (genvar r = 0; r < Rows; r++) begin : g_row
      assign column_picks[r] = picks[Rows-1+i-r];
    end

    saber_mac_column #(.Rows(Rows), .Choices(2 * Largest)) u_column (
        .multiples_i(multiples), .picks_i(column_picks), .sum_i(sum_i[i]), .sum_o(sum_o[i])
    );
  end

endmodule
