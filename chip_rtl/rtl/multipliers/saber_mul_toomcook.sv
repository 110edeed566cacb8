// Striding Toom-Cook-4 multiplier with lazy interpolation: seven units of four multipliers.
//
// Sums products of a public and a secret polynomial modulo (x^256 + 1, 2^13). The operands are cached as
// they come, and evaluated as they are read. The sum stays at the seven points, in a third cache, and is
// interpolated only after its last product. See docs/multipliers.md.
module saber_mul_toomcook
  import saber_pkg::*;
  import saber_toom_pkg::*;
(
    input  logic               clk_i,
    input  logic               rst_ni,
    input  logic               test_en_i,  // opens every clock gate
    input  logic               sec_valid_i,
    output logic               sec_ready_o,
    input  secret_t [Ways-1:0] sec_i,
    input  logic               pub_valid_i,
    output logic               pub_ready_o,
    input  coeff_t  [Ways-1:0] pub_i,
    input  logic               pub_last_i,   // this product ends the sum
    output logic               res_valid_o,
    input  logic               res_ready_i,
    output coeff_t  [Ways-1:0] res_o,
    output logic               busy_o
);

  localparam int PubBits = 16;  // at the widest point
  localparam int SecBits = 8;

  logic clk;
  logic control_busy, interpolate_busy, sec_negate, sum_valid, sum_ready, sum_hold, sum_lead_in;
  cache_access_t sec_access, pub_access, sum_access;
  operand_control_t operands;
  sum_control_t sums;
  secret_t [Ways-1:0] sec_cached;
  coeff_t [Ways-1:0] pub_cached;
  logic [Ways-1:0][SecBits-1:0] sec_coeffs;
  logic [Ways-1:0][PubBits-1:0] pub_coeffs;
  secret_points_t sec_evaluated;
  points_t pub_evaluated, sum_cached, earlier, sum_d;
  points_t [Sums-1:0] sum_q;

  assign busy_o = control_busy || interpolate_busy;
  assign sum_hold = sum_valid && !sum_ready;

  saber_clock_gate u_gate (
      .clk_i, .test_en_i, .en_i(busy_o || sec_valid_i || pub_valid_i), .clk_o(clk)
  );

  saber_toom_control u_control (
      .clk_i(clk), .rst_ni, .sec_valid_i, .sec_ready_o, .pub_valid_i, .pub_ready_o, .pub_last_i,
      .sec_cache_o(sec_access), .sec_negate_o(sec_negate), .pub_cache_o(pub_access), .sum_cache_o(sum_access),
      .operands_o(operands), .sums_o(sums),
      .sum_valid_o(sum_valid), .sum_hold_i(sum_hold), .sum_lead_in_o(sum_lead_in), .busy_o(control_busy)
  );

  // The streams carry other blocks' data too, which must not reach the macro's inputs.
  saber_toom_cache #(.Width($bits(pub_i))) u_pub_cache (
      .clk_i(clk), .rst_ni, .access_i(pub_access), .wdata_i(pub_valid_i && pub_ready_o ? pub_i : '0),
      .hold_i(1'b0), .rdata_o(pub_cached)
  );
  saber_toom_secrets u_sec_cache (
      .clk_i(clk), .access_i(sec_access), .wdata_i(sec_i), .negate_i(sec_negate), .rdata_o(sec_cached)
  );

  saber_signed_secret #(.Lanes(Ways), .Width(SecBits)) u_signed (.sec_i(sec_cached), .sec_o(sec_coeffs));

  always_comb begin
    for (int i = 0; i < Ways; i++) pub_coeffs[i] = PubBits'(pub_cached[i]);
  end

  saber_toom_evaluate #(.Width(SecBits), .Lsb(SecretLsb)) u_evaluate_sec (
      .coeffs_i(sec_coeffs), .points_o(sec_evaluated)
  );
  saber_toom_evaluate #(.Width(PubBits), .Lsb(PointLsb)) u_evaluate_pub (
      .coeffs_i(pub_coeffs), .points_o(pub_evaluated)
  );

  saber_toom_cache #(.Width($bits(points_t))) u_sum_cache (
      .clk_i(clk), .rst_ni, .access_i(sum_access), .wdata_i(sums.to_cache ? sum_d : '0),
      .hold_i(sum_hold), .rdata_o(sum_cached)
  );

  // A round's 16 sums stay in flip-flops until they have all their terms.
  saber_register_file #(.Words(Sums), .Width($bits(points_t))) u_sums (
      .clk_i(clk), .write_i(sums.write), .wdata_i(sum_d), .words_o(sum_q)
  );

  always_comb begin
    earlier = sum_cached & {$bits(points_t){sums.from_cache}};
    for (int k = 0; k < Sums; k++) earlier |= sum_q[k] & {$bits(points_t){sums.read[k]}};
  end

  for (genvar p = 0; p < Points; p++) begin : g_point
    localparam int Width = PointLsb[p+1] - PointLsb[p];
    localparam int SecretBits = SecretLsb[p+1] - SecretLsb[p];

    saber_toom_unit #(.Width(Width), .SecretBits(SecretBits)) u_unit (
        .clk_i(clk),
        .operands_i(operands),
        .sec_i(sec_evaluated[SecretLsb[p]+:SecretBits]),
        .pub_i(pub_evaluated[PointLsb[p]+:Width]),
        .sum_i(earlier[PointLsb[p]+:Width]),
        .sum_o(sum_d[PointLsb[p]+:Width])
    );
  end

  saber_toom_interpolate u_interpolate (
      .clk_i(clk), .rst_ni,
      .in_valid_i(sum_valid), .in_ready_o(sum_ready), .lead_in_i(sum_lead_in), .points_i(sum_cached),
      .out_valid_o(res_valid_o), .out_ready_i(res_ready_i), .coeffs_o(res_o), .busy_o(interpolate_busy)
  );

endmodule
