// SHA3-256, SHA3-512 and SHAKE128 of whole words from memory, with the output as a stream.
//
// One buffer of a block serves both directions, so words move while Keccak permutes. A command
// says how much output it wants: no permutation is run on speculation, and the next message starts
// as soon as that much has been taken.
module saber_sponge
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords       = 1,
    parameter int RingWords      = 4,
    parameter int RoundsPerCycle = 1
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 test_en_i,  // opens every clock gate
    input  logic                 start_i,  // only while not busy
    input  sponge_cmd_t          cmd_i,
    output logic                 busy_o,   // with a message; output may still be waiting
    input  pending_t             pending_i,
    output request_t             request_o,
    input  logic                 grant_i,
    input  word_t [BusWords-1:0] rdata_i,
    output logic                 xof_valid_o,
    input  logic                 xof_ready_i,
    output word_t                xof_o
);

  localparam int MaxRate = 21;

  typedef logic [4:0] lanes_t;

  function automatic lanes_t rate_of(hash_e kind);
    return kind == Shake128 ? 5'd21 : kind == Sha3_512 ? 5'd9 : 5'd17;
  endfunction

  logic clk;

  // The command in hand.
  hash_e kind_d, kind_q;
  logic closing_d, closing_q;
  block_t output_blocks_d, output_blocks_q;

  // The block in Keccak's first round.
  hash_e block_kind_d, block_kind_q;
  lanes_t block_lanes_d, block_lanes_q;
  logic block_padded_d, block_padded_q, restart_d, restart_q;

  logic midway_d, midway_q;  // part of this message is in the state
  addr_t wanted_d, wanted_q;  // output words not yet in the buffer
  lanes_t unread_d, unread_q;  // output words in the buffer
  lanes_t lane_d, lane_q;  // next to be written or read
  word_t buffer_q[MaxRate], block[MaxRate], state[MaxRate];

  logic reading, word_valid, word_ready, word_last, permuting, keccak_ready;
  logic unused_wanted, unused_ready;
  word_t word;

  saber_reader #(
      .BusWords (BusWords),
      .RingWords(RingWords)
  ) u_reader (
      .clk_i(clk),
      .rst_ni,
      .start_i,
      .span_i(cmd_i.message),
      .units_i(4'd1),
      .busy_o(reading),
      .pending_i,
      .request_o,
      .grant_i,
      .rdata_i,
      .xof_wanted_o(unused_wanted),
      .xof_valid_i(1'b0),
      .xof_ready_o(unused_ready),
      .xof_i('0),
      .valid_o(word_valid),
      .ready_i(word_ready),
      .last_o(word_last),
      .data_o(word)
  );

  logic squeezing, full, push, fills, pad, absorb, state_waits, pop, refill, more_blocks;
  lanes_t rate, output_rate;

  assign rate = rate_of(kind_q);
  assign output_rate = rate_of(block_kind_q);
  assign squeezing = wanted_q != '0 || xof_valid_o;
  assign busy_o = reading || closing_q || (full && !squeezing);

  assign full = lane_q == rate;
  assign word_ready = !squeezing && !full;
  assign push = word_valid && word_ready;
  assign fills = full || (push && lane_q == rate - 1'b1);
  assign pad = closing_q && !fills && (!reading || (push && word_last));
  assign absorb = !squeezing && keccak_ready && (fills || pad);

  assign xof_valid_o = unread_q != '0;
  assign xof_o = buffer_q[lane_q];
  assign pop = xof_valid_o && xof_ready_i;
  assign state_waits = wanted_q != '0 && !permuting;
  assign refill = state_waits && (!xof_valid_o || (unread_q == 5'd1 && xof_ready_i));
  assign more_blocks = wanted_q > addr_t'(output_rate);

  saber_clock_gate u_gate (
      .clk_i,
      .test_en_i,
      .en_i (start_i || busy_o || permuting || refill || pop),
      .clk_o(clk)
  );

  assign kind_d = start_i ? cmd_i.kind : kind_q;
  assign output_blocks_d = start_i ? cmd_i.output_blocks : output_blocks_q;
  assign block_kind_d = absorb ? kind_q : block_kind_q;
  assign block_lanes_d = absorb ? lane_q + lanes_t'(push) : '0;
  assign block_padded_d = absorb && pad;
  assign restart_d = absorb && !midway_q;
  assign midway_d = absorb ? !pad : midway_q;

  always_comb begin
    closing_d = start_i ? cmd_i.last : closing_q;
    wanted_d = wanted_q;
    unread_d = unread_q;
    lane_d = lane_q;
    if (absorb && pad) begin
      closing_d = 1'b0;
      wanted_d  = {output_blocks_q, 2'b00};
    end

    if (refill) begin
      unread_d = more_blocks ? output_rate : lanes_t'(wanted_q);
      wanted_d = more_blocks ? wanted_q - addr_t'(output_rate) : '0;
    end else if (pop) begin
      unread_d = unread_q - 1'b1;
    end

    if (absorb || (pop && unread_q == 5'd1)) lane_d = '0;
    else if (push || pop) lane_d = lane_q + 1'b1;
  end

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) begin
      kind_q <= Sha3_256;
      closing_q <= 1'b0;
      output_blocks_q <= '0;
      block_kind_q <= Sha3_256;
      block_lanes_q <= '0;
      block_padded_q <= 1'b0;
      restart_q <= 1'b0;
      midway_q <= 1'b0;
      wanted_q <= '0;
      unread_q <= '0;
      lane_q <= '0;
    end else begin
      kind_q <= kind_d;
      closing_q <= closing_d;
      output_blocks_q <= output_blocks_d;
      block_kind_q <= block_kind_d;
      block_lanes_q <= block_lanes_d;
      block_padded_q <= block_padded_d;
      restart_q <= restart_d;
      midway_q <= midway_d;
      wanted_q <= wanted_d;
      unread_q <= unread_d;
      lane_q <= lane_d;
    end
  end

  always_ff @(posedge clk) begin
    for (int i = 0; i < MaxRate; i++) begin
      if (refill || (push && lane_q == lanes_t'(i))) buffer_q[i] <= state_waits ? state[i] : word;
    end
  end

  // Stale lanes are masked and the padding is added on the way in, so neither costs a cycle.
  always_comb begin
    for (int i = 0; i < MaxRate; i++) begin
      block[i] = lanes_t'(i) < block_lanes_q ? buffer_q[i] : '0;
      if (block_padded_q) begin
        if (lanes_t'(i) == block_lanes_q) block[i][4:0] |= block_kind_q == Shake128 ? 5'h1f : 5'h06;
        if (lanes_t'(i + 1) == output_rate) block[i][63] = 1'b1;
      end
    end
  end

  saber_keccak #(
      .RoundsPerCycle(RoundsPerCycle)
  ) u_keccak (
      .clk_i(clk),
      .rst_ni,
      .test_en_i,
      .start_i(absorb || (refill && more_blocks)),
      .ready_o(keccak_ready),
      .busy_o(permuting),
      .restart_i(restart_q),
      .block_i(block),
      .state_o(state)
  );

  saber_assert u_starts_while_free (.clk_i, .rst_ni, .holds_i(!(start_i && busy_o)));
  saber_assert_steady #(.Width(1 + WordBits)) u_output_waits (
      .clk_i, .rst_ni, .hold_i(xof_valid_o && !xof_ready_i), .value_i({xof_valid_o, xof_o})
  );

endmodule
