// Turns a span of memory, or of the sponge's output, into a stream of beats of any length.
//
// Words land in a ring and stay where they are, and a funnel shifter picks the next bits. A reader
// that starts while the writer is busy never overtakes it, so one instruction can consume what the
// one before is still producing.
module saber_reader
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords  = 1,
    parameter int RingWords = 4,   // a power of two; four sustain one 64-bit read a cycle
    parameter int UnitBits  = 64,  // a power of two that divides every beat
    parameter int MaxUnits  = 1,   // in a beat
    parameter bit TakesXof  = 1'b0
) (
    input  logic                         clk_i,
    input  logic                         rst_ni,
    input  logic                         start_i,       // only while not busy
    input  span_t                        span_i,
    input  width_t                       units_i,       // in a beat; steady while busy
    output logic                         busy_o,
    input  pending_t                     pending_i,
    output request_t                     request_o,
    input  logic                         grant_i,
    input  word_t [BusWords-1:0]         rdata_i,
    output logic                         xof_wanted_o,  // part of the span has yet to come
    input  logic                         xof_valid_i,
    output logic                         xof_ready_o,
    input  word_t                        xof_i,
    output logic                         valid_o,
    input  logic                         ready_i,
    output logic                         last_o,        // the next beat ends the span
    output logic [UnitBits*MaxUnits-1:0] data_o         // bits past `units_i` are arbitrary
);

  localparam int RingBits = RingWords * WordBits;
  localparam int BeatBits = UnitBits * MaxUnits;

  // Positions in the ring, in bits. The top bit tells a full ring from an empty one.
  typedef logic [$clog2(RingBits):0] position_t;

  addr_t addr_d, addr_q, words_left_d, words_left_q;
  position_t asked_d, asked_q, filled_d, filled_q, taken_d, taken_q, beat_bits, asked_bits;
  logic xof_d, xof_q, behind_d, behind_q, arriving_q;
  logic xof, more, unwritten, xof_push;
  word_t [RingWords-1:0] ring_q;

  assign xof = TakesXof && xof_q;
  assign more = words_left_q != '0;
  assign busy_o = more || asked_q != taken_q;

  assign unwritten = behind_q && 11'(addr_q) >= pending_i.next && 11'(addr_q) < pending_i.limit;
  assign asked_bits = asked_q - taken_q;
  assign request_o.addr = addr_q;
  assign request_o.valid = more && !xof && !unwritten &&
                           asked_bits <= position_t'(RingBits - BusWords * WordBits);

  assign xof_wanted_o = more && xof;
  assign xof_ready_o = xof_wanted_o && asked_bits <= position_t'(RingBits - WordBits);
  assign xof_push = xof_valid_i && xof_ready_o;

  assign beat_bits = position_t'(units_i * UnitBits);
  assign valid_o = busy_o && position_t'(filled_q - taken_q) >= beat_bits;
  assign last_o = !more && asked_bits == beat_bits;

  // The writer is idle for a cycle between commands, so a later one is never waited for.
  assign behind_d = pending_i.busy && (start_i || behind_q);
  assign taken_d = valid_o && ready_i ? taken_q + beat_bits : taken_q;

  always_comb begin
    addr_d = addr_q;
    words_left_d = words_left_q;
    xof_d = xof_q;
    asked_d = asked_q;
    filled_d = filled_q;
    if (start_i) begin
      addr_d = {span_i.addr, 2'b00};
      words_left_d = {span_i.count, 2'b00};
      xof_d = span_i.xof;
    end else if (grant_i) begin
      addr_d = addr_q + addr_t'(BusWords);
      words_left_d = words_left_q - addr_t'(BusWords);
      asked_d = asked_q + position_t'(BusWords * WordBits);
    end else if (xof_push) begin
      words_left_d = words_left_q - 1'b1;
      asked_d = asked_q + position_t'(WordBits);
    end
    if (arriving_q) filled_d = filled_q + position_t'(BusWords * WordBits);
    else if (xof_push) filled_d = filled_q + position_t'(WordBits);
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      words_left_q <= '0;
      asked_q <= '0;
      filled_q <= '0;
      taken_q <= '0;
      addr_q <= '0;
      xof_q <= 1'b0;
      behind_q <= 1'b0;
      arriving_q <= 1'b0;
    end else begin
      words_left_q <= words_left_d;
      asked_q <= asked_d;
      filled_q <= filled_d;
      taken_q <= taken_d;
      addr_q <= addr_d;
      xof_q <= xof_d;
      behind_q <= behind_d;
      arriving_q <= grant_i;
    end
  end

  always_ff @(posedge clk_i) begin
    for (int w = 0; w < RingWords; w++) begin
      automatic int slot = int'(filled_q) / WordBits % RingWords;
      if (xof ? xof_push && slot == w : arriving_q && slot / BusWords == w / BusWords) begin
        ring_q[w] <= xof ? xof_i : rdata_i[w%BusWords];
      end
    end
  end

  // The longest shift comes first, so that each later stage is narrower.
  always_comb begin
    logic [2*RingBits-1:0] window;

    window = {ring_q, ring_q};
    for (int k = $clog2(RingBits) - 1; k >= $clog2(UnitBits); k--) begin
      if (taken_q[k]) window = window >> (1 << k);
    end
    data_o = window[BeatBits-1:0];
  end

  saber_assert u_starts_while_free (.clk_i, .rst_ni, .holds_i(!(start_i && busy_o)));
  saber_assert u_granted_what_it_asked (.clk_i, .rst_ni, .holds_i(!grant_i || request_o.valid));
  saber_assert u_ring_never_overflows (.clk_i, .rst_ni, .holds_i(asked_bits <= position_t'(RingBits)));
  saber_assert_steady #(.Width($bits(units_i))) u_units_steady (
      .clk_i, .rst_ni, .hold_i(busy_o && !(valid_o && ready_i && last_o)), .value_i(units_i)
  );
  saber_assert_steady u_beat_waits (.clk_i, .rst_ni, .hold_i(valid_o && !ready_i), .value_i(valid_o));

`ifndef FORMAL  // the funnel shifter is too much for the prover
  saber_assert_steady #(.Width(BeatBits)) u_waiting_beat_keeps_its_bits (
      .clk_i, .rst_ni, .hold_i(valid_o && !ready_i), .value_i(data_o & ~({BeatBits{1'b1}} << beat_bits))
  );
`endif

endmodule
