// The crossing from the pins and clk1 to the memory, for any two clocks and any host that keeps the rules.
//
// `step_i` is the proof's own time. At each step any input may change, the clocks included, so one clock's
// edge may come just before, with or just after any other event. That covers both ways that a
// synchronizer's first stage can settle.
module prove_serial
  import saber_pkg::*;
  import saber_memory_pkg::*;
(
    input logic       step_i,
    input logic       clk1_i,
    input logic       clk2_i,
    input logic       rst_ni,
    input logic [1:0] mode_i,
    input logic       addr_i,
    input logic       din_i,
    input logic       addr_ready_i,
    input logic       we_i,
    input word_t      rdata_i
);

  localparam logic [1:0] StrobeEdges = 2'd3;

  logic awake;
  access_t access;

  saber_reset_sync u_awake (.clk_i(clk2_i), .rst_ni, .release_i(1'b1), .rst_no(awake));
  saber_serial u_serial (
      .clk1_i, .rst_ni, .mode_i, .addr_i, .din_i, .addr_ready_i, .dout_o(),
      .clk2_i, .awake_i(awake), .we_i, .gates_open_o(), .access_o(access), .rdata_i
  );

  logic begun_q = 1'b0;
  logic clk1_q, clk2_q, rst_nq, we_q, was_ready_q, shifted_q;
  logic [4:0] serial_pins_q;
  access_t access_q;

  // What the host is owed.
  logic [1:0] edges_q = StrobeEdges;  // of clk2 since the last latch or rise of we
  logic may_write_q, read_owed_q, write_owed_q;

  logic clk1_rises, clk2_rises, we_rises, latches, settled;

  assign clk1_rises = begun_q && clk1_i && !clk1_q;
  assign clk2_rises = begun_q && clk2_i && !clk2_q;
  assign we_rises = we_i && !we_q;
  assign latches = rst_ni && clk1_rises && addr_ready_i && !was_ready_q;
  assign settled = edges_q == StrobeEdges;

  always_ff @(posedge step_i) begin
    begun_q <= 1'b1;
    {clk1_q, clk2_q, rst_nq, we_q, access_q} <= {clk1_i, clk2_i, rst_ni, we_i, access};
    shifted_q <= {u_serial.addr_shift_q, u_serial.data_shift_q} != {u_serial.addr_q, u_serial.data_q};
    serial_pins_q <= {mode_i, addr_i, din_i, addr_ready_i};
    if (clk2_rises && !settled && rst_nq) edges_q <= edges_q + 1'b1;
    if (clk2_rises && access_q.valid) read_owed_q <= 1'b0;
    if (clk2_rises && access_q.write) write_owed_q <= 1'b0;
    if (clk1_rises) was_ready_q <= addr_ready_i;
    if (latches) {edges_q, may_write_q, read_owed_q} <= 4'b0011;
    if (we_rises) {edges_q, may_write_q, write_owed_q} <= 4'b0001;
    if (!rst_ni) {was_ready_q, may_write_q, read_owed_q, write_owed_q} <= '0;
  end

  // The host's rules.
  always_comb begin
    if (!begun_q) assume (!rst_ni);
    if (clk1_rises) assume ({mode_i, addr_i, din_i, addr_ready_i, rst_ni} == {serial_pins_q, rst_nq});
    if (!rst_ni) assume (settled && !we_i && !we_q);
    if (latches) assume (settled && !we_i && !we_q);
    if (rst_ni && clk1_rises && addr_ready_i && was_ready_q) assume (!shifted_q);
    if (we_rises) assume (may_write_q);
    if (we_q && !we_i) assume (settled);
  end

  // The chip's promises.
  always_comb begin
    if (begun_q) begin
      memory_pins_move_only_with_clk2 : assert (clk2_rises || access == access_q);
      address_is_the_latched_one : assert (!access.valid || access.addr == u_serial.addr_q);
      word_is_the_latched_one : assert (!access.write || (access.valid && access.wdata == u_serial.data_q));
      access_comes_in_three_edges : assert (!settled || !(read_owed_q || write_owed_q));
      if (clk2_rises) begin
        each_write_is_asked_for_and_made_once : assert (!access_q.write || write_owed_q);
        no_access_is_unasked : assert (!access_q.valid || read_owed_q || write_owed_q);
      end
    end
  end

endmodule
