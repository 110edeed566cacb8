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

  logic clk, issue_busy, start, last, call_valid;
  logic run;  // low while a finished sum holds up the whole pipeline
  logic operands_valid_q, product_valid_q;
  logic [Levels:0] piece_valid;
  logic [KernelSize-1:0] sec_load, pub_load;
  phase_t [Levels-1:0] phase;
  logic [LaneSize-1:0][SecretBits-1:0] sec_beat;
  logic [Coeffs-1:0][SecretBits-1:0] sec_poly;
  coeff_t [Coeffs-1:0] pub_poly;
  logic signed [SecretBits+Levels-1:0] sec_call[KernelSize];
  coeff_t pub_call[KernelSize], product[KernelSize];
  coeff_t [KernelSize-1:0] piece[Levels+1];

  assign busy_o = issue_busy || operands_valid_q || piece_valid != '0 || res_valid_o;

  saber_clock_gate u_gate (
      .clk_i, .test_en_i, .en_i(busy_o || sec_valid_i || pub_valid_i), .clk_o(clk)
  );

  saber_kara_issue u_issue (
      .clk_i(clk), .rst_ni,
      .sec_valid_i, .sec_ready_o, .sec_load_o(sec_load),
      .pub_valid_i, .pub_ready_o, .pub_load_o(pub_load), .pub_last_i,
      .start_o(start), .call_valid_o(call_valid), .call_ready_i(run), .phase_o(phase),
      .last_o(last), .busy_o(issue_busy)
  );

  saber_signed_secret #(.Lanes(LaneSize), .Width(SecretBits)) u_signed (.sec_i, .sec_o(sec_beat));

  saber_kara_operands #(.Bits(SecretBits)) u_sec (
      .clk_i(clk), .load_i(sec_load), .beat_i(sec_beat), .start_i(start), .poly_o(sec_poly)
  );
  saber_kara_operands #(.Bits(CoeffBits)) u_pub (
      .clk_i(clk), .load_i(pub_load), .beat_i(pub_i), .start_i(start), .poly_o(pub_poly)
  );

  saber_kara_split_public u_split_pub (.phase_i(phase), .poly_i(pub_poly), .part_o(pub_call));
  saber_kara_split_secret u_split_sec (.phase_i(phase), .poly_i(sec_poly), .part_o(sec_call));

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) {product_valid_q, operands_valid_q} <= '0;
    else if (run) {product_valid_q, operands_valid_q} <= {operands_valid_q, call_valid};
  end

  saber_kara_tree #(.Size(KernelSize), .Bits(SecretBits + Levels)) u_kernel (
      .clk_i(clk), .load_i(run && call_valid), .multiply_i(run && operands_valid_q),
      .pub_i(pub_call), .sec_i(sec_call), .product_o(product)
  );

  assign piece_valid[0] = product_valid_q;

  for (genvar i = 0; i < KernelSize; i++) begin : g_lane
    assign piece[0][i] = product[i];
  end

  for (genvar level = 0; level < Levels; level++) begin : g_level
    saber_kara_merge #(.Pieces(1 << level)) u_merge (
        .clk_i(clk), .rst_ni, .run_i(run), .valid_i(piece_valid[level]), .piece_i(piece[level]),
        .valid_o(piece_valid[level+1]), .piece_o(piece[level+1])
    );
  end

  saber_kara_sums u_sums (
      .clk_i(clk), .rst_ni, .valid_i(piece_valid[Levels]), .run_o(run), .piece_i(piece[Levels]),
      .last_i(last), .res_valid_o, .res_ready_i, .res_o
  );

endmodule
