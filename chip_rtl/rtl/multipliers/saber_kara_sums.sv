// The running sum. A product arrives in 16 pieces, each with one coefficient of every beat.
//
// A finished sum leaves beat by beat. The next product's first piece comes 41 cycles after the last one
// of this, and stalls the pipeline only if the sum has not left by then.
module saber_kara_sums
  import saber_pkg::*;
  import saber_ripple_pkg::*;
  import saber_kara_pkg::*;
(
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic                    valid_i,
    output logic                    run_o,
    input  coeff_t [KernelSize-1:0] piece_i,
    input  logic                    last_i,  // with a product's last piece: it ends the sum
    output logic                    res_valid_o,
    input  logic                    res_ready_i,
    output coeff_t [LaneSize-1:0]   res_o
);

  logic [Levels-1:0] slot_d, slot_q;
  logic [$clog2(KernelSize)-1:0] beat_d, beat_q;
  logic fresh_d, fresh_q;  // the sum starts from zero
  logic full_d, full_q;
  logic take, res_take, product_done;
  coeff_t [LaneSize-1:0][KernelSize-1:0] sum_q;
  coeff_t [KernelSize-1:0] earlier, sum_d;

  assign res_valid_o = full_q;
  assign run_o = !(valid_i && full_q);
  assign take = valid_i && !full_q;
  assign res_take = full_q && res_ready_i;
  assign product_done = take && &slot_q;

  always_comb begin
    {slot_d, beat_d, fresh_d, full_d} = {slot_q, beat_q, fresh_q, full_q};
    if (take) slot_d = slot_q + 1'b1;
    if (product_done) {fresh_d, full_d} = {2{last_i}};
    if (res_take) {full_d, beat_d} = {1'b1, beat_q} + 1'b1;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {slot_q, beat_q, full_q} <= '0;
      fresh_q <= 1'b1;
    end else begin
      {slot_q, beat_q, fresh_q, full_q} <= {slot_d, beat_d, fresh_d, full_d};
    end
  end

  always_comb begin
    earlier = '0;
    for (int slot = 0; slot < LaneSize; slot++) begin
      earlier |= sum_q[slot] & {$bits(earlier){!fresh_q && slot_q == Levels'(slot)}};
    end
    for (int i = 0; i < KernelSize; i++) sum_d[i] = add(earlier[i], piece_i[i]);
  end

  saber_register_file #(.Words(LaneSize), .Width($bits(sum_d))) u_sum (
      .clk_i, .write_i(LaneSize'(take) << slot_q), .wdata_i(sum_d), .words_o(sum_q)
  );

  // The level that changes fastest is the last to split, so a slot is its coefficient's index bit-reversed.
  for (genvar i = 0; i < LaneSize; i++) begin : g_result
    localparam logic [Levels-1:0] Index = Levels'(i);

    assign res_o[i] = sum_q[{Index[0], Index[1], Index[2], Index[3]}][beat_q];
  end

endmodule
