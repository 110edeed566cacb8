// The Keccak state and its permutation, one or two rounds a cycle.
//
// A block is absorbed on the way into the first round. So the state has no input multiplexer, and
// absorbing takes no cycle of its own.
module saber_keccak
  import saber_pkg::*;
#(
    parameter int RoundsPerCycle = 1
) (
    input  logic  clk_i,
    input  logic  rst_ni,
    input  logic  test_en_i,  // opens every clock gate
    input  logic  start_i,      // only while ready; the first round is in the next cycle
    output logic  ready_o,      // idle, or in the last round
    output logic  busy_o,
    input  logic  restart_i,    // in the first round: take the state as zero
    input  word_t block_i[21],  // added to the state; zero in all but the first round
    output word_t state_o[21]
);

  localparam logic [4:0] LastRound = 5'(24 - RoundsPerCycle);

  logic clk_state, busy_d, busy_q;
  logic [4:0] round_d, round_q;
  word_t state_q[25], absorbed[25], once[25], state_d[25];

  assign busy_o  = busy_q;
  assign ready_o = !busy_q || round_q == LastRound;
  assign busy_d  = !ready_o || start_i;
  assign round_d = ready_o ? '0 : round_q + 5'(RoundsPerCycle);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      busy_q  <= 1'b0;
      round_q <= '0;
    end else begin
      busy_q  <= busy_d;
      round_q <= round_d;
    end
  end

  always_comb begin
    for (int i = 0; i < 25; i++) absorbed[i] = restart_i ? '0 : state_q[i];
    for (int i = 0; i < 21; i++) absorbed[i] ^= block_i[i];
  end

  saber_keccak_round u_round (.state_i(absorbed), .round_i(round_q), .state_o(once));

  if (RoundsPerCycle == 2) begin : g_double
    saber_keccak_round u_round (.state_i(once), .round_i(round_q | 5'd1), .state_o(state_d));
  end else begin : g_single
    assign state_d = once;
  end

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(busy_q), .clk_o(clk_state));

  always_ff @(posedge clk_state) begin
    if (busy_q) state_q <= state_d;
  end

  always_comb begin
    for (int i = 0; i < 21; i++) state_o[i] = state_q[i];
  end

  logic absorbing;

  always_comb begin
    absorbing = restart_i;
    for (int i = 0; i < 21; i++) absorbing |= |block_i[i];
  end

  saber_assert u_starts_while_ready (.clk_i, .rst_ni, .holds_i(!start_i || ready_o));
  saber_assert u_absorbs_in_first_round (.clk_i, .rst_ni, .holds_i(!absorbing || round_q == '0));

endmodule
