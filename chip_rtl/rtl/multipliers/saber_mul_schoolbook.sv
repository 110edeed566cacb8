// Sums of products modulo x^256 + 1, by 256 multiply-accumulate lanes in 256 steps.
//
// The public polynomial streams through and is never stored. The lanes stand in 8 rows of 32. A beat of 8
// public coefficients, one for each row, is held for 8 steps, and each step adds its products to one
// group of 32 sums. So a step rewrites an eighth of the sum, the wide operand and its multiples change
// in one step of eight, and what moves in every step is the secret, which is four bits wide.
module saber_mul_schoolbook
  import saber_pkg::*;
#(
    parameter int Lanes       = 8,
    parameter int SecretLanes = 16
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      test_en_i,   // opens every clock gate
    input  logic                      sec_valid_i,
    output logic                      sec_ready_o,
    input  secret_t [SecretLanes-1:0] sec_i,       // magnitudes up to 5
    input  logic                      pub_valid_i,
    output logic                      pub_ready_o,
    input  coeff_t [Lanes-1:0]        pub_i,       // steady while valid
    input  logic                      pub_last_i,  // this product ends the sum
    output logic                      res_valid_o,
    input  logic                      res_ready_i,
    output coeff_t [Lanes-1:0]        res_o,
    output logic                      busy_o
);

  localparam int SecretBeats = Coeffs / SecretLanes;
  localparam int Beats = Coeffs / Lanes;
  localparam int Groups = Lanes;  // of sums: one for each step that a beat is held
  localparam int GroupSize = Coeffs / Groups;
  localparam int GroupBeats = GroupSize / Lanes;
  localparam int BeatBits = $clog2(Beats);

  logic clk;
  logic loaded_d, loaded_q, draining_d, draining_q;
  logic fresh_d, fresh_q;  // the sum starts from zero
  logic [$clog2(SecretBeats)-1:0] secret_beat_d, secret_beat_q;
  logic [BeatBits-1:0] beat_d, beat_q, result_beat_d, result_beat_q;
  logic [$clog2(Groups)-1:0] group_d, group_q;
  logic [Groups-1:0] read_d, read_q, write_d, write_q;  // the group of the step that the lanes hold
  logic load_secret, can_step, step, last_step, adding, drain;

  assign sec_ready_o = !loaded_q && !adding;
  assign load_secret = sec_valid_i && sec_ready_o;
  assign can_step = loaded_q && !draining_q;
  assign step = can_step && pub_valid_i;
  assign last_step = &{beat_q, group_q};
  assign pub_ready_o = can_step && &group_q;
  assign adding = write_q != '0;
  assign res_valid_o = draining_q && !adding;
  assign drain = res_valid_o && res_ready_i;
  assign busy_o = loaded_q || secret_beat_q != '0 || adding || draining_q;

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(load_secret || step || adding || drain), .clk_o(clk));

  always_comb begin
    {loaded_d, draining_d, fresh_d, read_d} = {loaded_q, draining_q, fresh_q, read_q};
    {secret_beat_d, beat_d, group_d, result_beat_d} = {secret_beat_q, beat_q, group_q, result_beat_q};
    write_d = Groups'(step) << group_q;
    if (load_secret) {loaded_d, secret_beat_d} = {1'b0, secret_beat_q} + 1'b1;
    if (step) begin
      {beat_d, group_d} = {beat_q, group_q} + 1'b1;
      read_d = Groups'(!fresh_q) << group_q;
      loaded_d = !last_step;
      draining_d = last_step && pub_last_i;
      if (&group_q) fresh_d = draining_d;
    end
    if (drain) {draining_d, result_beat_d} = {1'b1, result_beat_q} + 1'b1;
  end

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) begin
      {loaded_q, draining_q, read_q, write_q} <= '0;
      {secret_beat_q, beat_q, group_q, result_beat_q} <= '0;
      fresh_q <= 1'b1;
    end else begin
      {loaded_q, draining_q, read_q, write_q} <= {loaded_d, draining_d, read_d, write_d};
      {secret_beat_q, beat_q, group_q, result_beat_q} <= {secret_beat_d, beat_d, group_d, result_beat_d};
      fresh_q <= fresh_d;
    end
  end

  secret_t [GroupSize+Lanes-2:0] window;

  saber_secret_window #(.Rows(Lanes), .Columns(GroupSize), .SecretLanes(SecretLanes)) u_window (
      .clk_i(clk), .load_i(SecretBeats'(load_secret) << secret_beat_q), .sec_i, .step_i(step),
      .lowest_i({1'b0, BeatBits'(GroupBeats * group_q)} - {1'b0, beat_q} - 1'b1), .window_o(window)
  );

  coeff_t [Groups-1:0][GroupSize-1:0] sum_q;
  coeff_t [GroupSize-1:0] earlier, sum_d;

  always_comb begin
    earlier = '0;
    for (int g = 0; g < Groups; g++) earlier |= sum_q[g] & {$bits(earlier){read_q[g]}};
  end

  saber_mac_array #(.Rows(Lanes), .Columns(GroupSize)) u_lanes (
      .clk_i(clk), .load_i(step && group_q == '0), .pub_i, .sec_i(window), .sum_i(earlier), .sum_o(sum_d)
  );

  saber_register_file #(.Words(Groups), .Width($bits(sum_d)), .GroupWords(2)) u_sum (
      .clk_i(clk), .write_i(write_q), .wdata_i(sum_d), .words_o(sum_q)
  );

  // No beat is selected while the sum is still changing.
  always_comb begin
    res_o = '0;
    for (int b = 0; b < Beats; b++) begin
      res_o |= sum_q[b/GroupBeats][b%GroupBeats*Lanes+:Lanes] &
               {$bits(res_o){res_valid_o && result_beat_q == BeatBits'(b)}};
    end
  end

endmodule
