// The lanes that add to one sum: each picks a multiple of its row's coefficient, and a tree adds them.
module saber_mac_column
  import saber_pkg::*;
  import saber_ripple_pkg::*;
#(
    parameter int Rows    = 8,  // a power of two
    parameter int Choices = 10
) (
    input  coeff_t [Rows-1:0][Choices-1:0] multiples_i,
    input  logic   [Rows-1:0][Choices-1:0] picks_i,
    input  coeff_t                         sum_i,
    output coeff_t                         sum_o
);

  always_comb begin
    coeff_t term[Rows];

    for (int r = 0; r < Rows; r++) begin
      term[r] = '0;
      for (int c = 0; c < Choices; c++) term[r] |= multiples_i[r][c] & {CoeffBits{picks_i[r][c]}};
    end
    for (int count = Rows / 2; count > 0; count /= 2) begin
      for (int r = 0; r < count; r++) term[r] = add(term[2*r], term[2*r+1], 1'b0);
    end
    sum_o = add(sum_i, term[0], 1'b0);
  end

endmodule
