// One of the wide core's three multipliers: 256 multiply-accumulate lanes for one public coefficient a cycle.
//
// Secrets are small, so the multiples of the coefficient are computed once and each lane only picks
// one, and adds or subtracts it.
module saber_mac_row
  import saber_pkg::*;
  import saber_ripple_pkg::*;
(
    input  logic    clk_i,
    input  logic    load_i,            // take `coeff_i` for the next cycle
    input  coeff_t  coeff_i,
    input  secret_t secret_i[Coeffs],  // magnitudes up to 5
    input  coeff_t  sum_i[Coeffs],
    output coeff_t  sum_o[Coeffs]
);

  coeff_t once_q, thrice_d, thrice_q, fivefold_d, fivefold_q;

  assign thrice_d = coeff_i + (coeff_i << 1);
  assign fivefold_d = coeff_i + (coeff_i << 2);

  always_ff @(posedge clk_i) begin
    if (load_i) begin
      once_q <= coeff_i;
      thrice_q <= thrice_d;
      fivefold_q <= fivefold_d;
    end
  end

  // An AND-OR select, in which the multiples that a lane does not use toggle nothing.
  always_comb begin
    for (int i = 0; i < Coeffs; i++) begin
      logic [2:0] size;
      logic negative;
      coeff_t multiple;

      {negative, size} = secret_i[i];
      multiple = {CoeffBits{size == 3'd1}} & once_q |
                 {CoeffBits{size == 3'd2}} & once_q << 1 |
                 {CoeffBits{size == 3'd3}} & thrice_q |
                 {CoeffBits{size == 3'd4}} & once_q << 2 |
                 {CoeffBits{size == 3'd5}} & fivefold_q;
      sum_o[i] = add(sum_i[i], multiple ^ {CoeffBits{negative}}, negative);
    end
  end

endmodule
