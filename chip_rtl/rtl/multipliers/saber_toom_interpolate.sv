// Turns the sums at the seven points back into four coefficients a cycle, in three stages.
//
// A word gives c0..c6 of a polynomial in x. Since x^4 is the next word, c4..c6 are carried there, and
// those of the last word come round to the first negated. So the last word goes in first, as a lead-in
// that gives no output, and again at the end.
module saber_toom_interpolate
  import saber_pkg::*;
  import saber_toom_pkg::*;
(
    input  logic              clk_i,
    input  logic              rst_ni,
    input  logic              in_valid_i,
    output logic              in_ready_o,
    input  logic              lead_in_i,
    input  points_t           points_i,
    output logic              out_valid_o,
    input  logic              out_ready_i,
    output coeff_t [Ways-1:0] coeffs_o,
    output logic              busy_o
);

  // Modulo 2^13, exact division by an odd number is multiplication by its inverse.
  localparam coeff_t Third     = 2731;
  localparam coeff_t Ninth     = 3641;
  localparam coeff_t Fifteenth = 3823;

  typedef struct packed {
    coeff_t c0;
    coeff_t c6;
    coeff_t even_one;   // c2 + c4
    coeff_t odd_one;    // c1 + c3 + c5
    coeff_t even_half;  // 4 c2 + c4
    coeff_t odd_half;   // 16 c1 + 4 c3 + c5
    coeff_t inner_two;  // c1 + 2 c2 + 4 c3 + 8 c4 + 16 c5
  } parts_t;

  typedef struct packed {
    coeff_t c0, c2, c3, c4, c6;
    coeff_t odd_one;   // c1 + c3 + c5
    coeff_t odd_rest;  // 15 c1 + 3 c3
  } solved_t;

  // Every division by a power of two happens here, so the later stages are 13 bits wide.
  function automatic parts_t separate(points_t at);
    logic [15:0] c0 = 16'(at.zero);
    logic [15:0] c6 = 16'(at.infinity);
    parts_t      parts;
    parts.c0        = CoeffBits'(c0);
    parts.c6        = CoeffBits'(c6);
    parts.odd_one   = CoeffBits'((at.one - at.minus_one) >> 1);
    parts.even_one  = CoeffBits'((at.one + at.minus_one) >> 1) - parts.c0 - parts.c6;
    parts.odd_half  = CoeffBits'((at.half - at.minus_half) >> 2);
    parts.even_half = CoeffBits'((at.half + at.minus_half - (c0 << 7) - (c6 << 1)) >> 3);
    parts.inner_two = CoeffBits'((16'(at.two) - c0 - (c6 << 6)) >> 1);
    return parts;
  endfunction

  function automatic solved_t eliminate(parts_t parts);
    coeff_t  odd_two;  // c1 + 4 c3 + 16 c5
    solved_t solved;
    odd_two         = parts.inner_two - CoeffBits'(10) * parts.even_one + (parts.even_half << 1);
    solved.c0       = parts.c0;
    solved.c6       = parts.c6;
    solved.c2       = (parts.even_half - parts.even_one) * Third;
    solved.c4       = parts.even_one - solved.c2;
    solved.c3       = (CoeffBits'(17) * parts.odd_one - parts.odd_half - odd_two) * Ninth;
    solved.odd_one  = parts.odd_one;
    solved.odd_rest = parts.odd_half - parts.odd_one;
    return solved;
  endfunction

  logic parts_valid_q, solved_valid_q;
  logic parts_lead_in_q, solved_lead_in_q, upper_lead_in_q;
  parts_t parts_d, parts_q;
  solved_t solved_d, solved_q;
  coeff_t c1;
  coeff_t [2:0] upper_d, upper_q, carry;
  coeff_t [Ways-1:0] coeffs_d;

  assign parts_d  = separate(points_i);
  assign solved_d = eliminate(parts_q);

  always_comb begin
    for (int i = 0; i < 3; i++) carry[i] = upper_lead_in_q ? -upper_q[i] : upper_q[i];
    c1       = (solved_q.odd_rest - CoeffBits'(3) * solved_q.c3) * Fifteenth;
    upper_d  = {solved_q.c6, solved_q.odd_one - solved_q.c3 - c1, solved_q.c4};
    coeffs_d = {solved_q.c3, solved_q.c2 + carry[2], c1 + carry[1], solved_q.c0 + carry[0]};
  end

  // The three stages move together.
  assign in_ready_o = !out_valid_o || out_ready_i;
  assign busy_o     = parts_valid_q || solved_valid_q || out_valid_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      parts_valid_q  <= 1'b0;
      solved_valid_q <= 1'b0;
      out_valid_o    <= 1'b0;
    end else if (in_ready_o) begin
      parts_valid_q  <= in_valid_i;
      solved_valid_q <= parts_valid_q;
      out_valid_o    <= solved_valid_q && !solved_lead_in_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (in_ready_o && in_valid_i) begin
      parts_q         <= parts_d;
      parts_lead_in_q <= lead_in_i;
    end
    if (in_ready_o && parts_valid_q) begin
      solved_q         <= solved_d;
      solved_lead_in_q <= parts_lead_in_q;
    end
    if (in_ready_o && solved_valid_q) begin
      coeffs_o        <= coeffs_d;
      upper_q         <= upper_d;
      upper_lead_in_q <= solved_lead_in_q;
    end
  end

endmodule
