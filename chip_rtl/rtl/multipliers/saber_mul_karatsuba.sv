// Eight-level Karatsuba multiplier: four levels in an 81-multiplier kernel, and four scheduled.
//
// Sums products of a public and a secret polynomial modulo (x^256 + 1, 2^13), one every 81 cycles.
// The next operands load and the previous sum drains meanwhile. saber_kara_pkg has the algebra.
module saber_mul_karatsuba
  import saber_pkg::*;
  import saber_kara_pkg::*;
(
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   test_en_i,  // opens every clock gate
    input  logic                   sec_valid_i,
    output logic                   sec_ready_o,
    input  secret_t [LaneSize-1:0] sec_i,
    input  logic                   pub_valid_i,
    output logic                   pub_ready_o,
    input  coeff_t  [LaneSize-1:0] pub_i,
    input  logic                   pub_last_i,   // this product ends the sum
    output logic                   res_valid_o,
    input  logic                   res_ready_i,
    output coeff_t  [LaneSize-1:0] res_o,
    output logic                   busy_o
);

  logic clk;
  logic issue_busy, kernel_busy, collect_busy;
  logic start, last, call_valid, call_ready, product_valid, product_ready;
  logic [KernelSize-1:0] sec_load, pub_load;
  logic [$clog2(KernelSize)-1:0] res_lane;
  phase_t [Levels-1:0] phase;
  merge_t [Levels-1:0] merge;
  logic [LaneSize-1:0][SecretBits-1:0] sec_beat;
  logic signed [SecretBits+Levels-1:0] sec_call[KernelSize];
  coeff_t pub_call[KernelSize], product[KernelSize];
  coeff_t [Levels-1:0] carry[KernelSize], wrapped;
  coeff_t [LaneSize-1:0] sum[KernelSize];

  assign busy_o = issue_busy || kernel_busy || collect_busy;

  saber_clock_gate u_gate (
      .clk_i, .test_en_i, .en_i(busy_o || sec_valid_i || pub_valid_i), .clk_o(clk)
  );

  saber_signed_secret #(.Lanes(LaneSize), .Width(SecretBits)) u_signed (.sec_i, .sec_o(sec_beat));

  saber_kara_issue u_issue (
      .clk_i(clk), .rst_ni,
      .sec_valid_i, .sec_ready_o, .sec_load_o(sec_load),
      .pub_valid_i, .pub_ready_o, .pub_load_o(pub_load), .pub_last_i,
      .start_o(start), .call_valid_o(call_valid), .call_ready_i(call_ready), .phase_o(phase),
      .last_o(last), .busy_o(issue_busy)
  );

  saber_kara_kernel u_kernel (
      .clk_i(clk), .rst_ni,
      .in_valid_i(call_valid), .in_ready_o(call_ready), .pub_i(pub_call), .sec_i(sec_call),
      .out_valid_o(product_valid), .out_ready_i(product_ready), .product_o(product), .busy_o(kernel_busy)
  );

  saber_kara_collect u_collect (
      .clk_i(clk), .rst_ni,
      .product_valid_i(product_valid), .product_ready_o(product_ready), .last_i(last), .merge_o(merge),
      .res_valid_o, .res_ready_i, .res_lane_o(res_lane), .busy_o(collect_busy)
  );

  // What a shift pushes out of the top lane comes round negated.
  always_comb begin
    for (int i = 0; i < Levels; i++) wrapped[i] = -carry[KernelSize-1][i];
  end

  for (genvar i = 0; i < KernelSize; i++) begin : g_lane
    saber_kara_operands u_operands (
        .clk_i(clk), .pub_load_i(pub_load[i]), .pub_i, .sec_load_i(sec_load[i]), .sec_i(sec_beat),
        .start_i(start), .phase_i(phase), .pub_o(pub_call[i]), .sec_o(sec_call[i])
    );
    saber_kara_sums u_sums (
        .clk_i(clk), .merge_i(merge), .product_i(product[i]),
        .carry_i(i == 0 ? wrapped : carry[(i+KernelSize-1)%KernelSize]), .carry_o(carry[i]), .sum_o(sum[i])
    );
  end

  assign res_o = sum[res_lane];

endmodule
