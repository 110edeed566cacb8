// Schedules the Toom-Cook multiplier's caches and rings: load, multiply, and after the last product, drain.
//
// A product is 8 rounds of 136 steps. Round r makes the sums 8r to 8r + 7 at every point:
//
//   steps 0..7         the previous round's sums leave the rings for the cache
//   steps 0..7         the secret words 8r + 7 down to 8r are read
//   steps 8, 10..134   the public words 0 to 63 are read, each for two steps of multiplying
//   steps 9, 11..133   the secret words from 8r - 1 downwards are read, negated once they have wrapped
//   steps 16..23       the sums of earlier products are read and added
//
// The rings act two cycles after the step that reads their data. A ninth round of eight steps only flushes.
module saber_toom_control
  import saber_toom_pkg::*;
(
    input  logic          clk_i,
    input  logic          rst_ni,
    input  logic          sec_valid_i,
    output logic          sec_ready_o,
    input  logic          pub_valid_i,
    output logic          pub_ready_o,
    input  logic          pub_last_i,
    output cache_access_t sec_cache_o,
    output cache_access_t pub_cache_o,
    output cache_access_t sum_cache_o,
    output ring_control_t ring_o,
    output logic          sum_valid_o,    // the sum cache shows a word to interpolate
    input  logic          sum_hold_i,     // which is not taken in this cycle
    output logic          sum_lead_in_o,
    output logic          busy_o
);

  localparam int Sums = 2 * Ways;  // in a unit
  localparam int Rounds = Words / Sums;
  localparam int Steps = Sums + 2 * Words;

  typedef enum logic [1:0] {Load, Multiply, LeadIn, Drain} state_e;

  state_e state_d, state_q;
  logic [6:0] sec_count_q, pub_count_q;  // words loaded
  logic [3:0] round_q;
  logic [7:0] step_q;
  logic [5:0] sum_count_q, drain_addr;
  logic [6:0] sec_reads;  // so far in this round
  logic [6:0] sec_index;  // two's complement
  logic last_q, fresh_q;
  logic will_store_q, store_q, drain_fetched_q, lead_in_fetched_q;
  logic sec_take, pub_take, multiplying, flushing, round_done, product_done;
  logic sec_read, pub_read, sum_read, drain_read, storing, draining;
  ring_control_t ring_d, ring_q;

  assign sec_ready_o = !sec_count_q[6];
  assign pub_ready_o = !pub_count_q[6];
  assign sec_take = sec_valid_i && sec_ready_o;
  assign pub_take = pub_valid_i && pub_ready_o;

  assign multiplying = state_q == Multiply;
  assign flushing = step_q < 8'(Sums);
  assign round_done = step_q == 8'(Steps - 1);
  assign product_done = round_q == 4'(Rounds) && step_q == 8'(Sums - 1);

  assign sec_reads = flushing ? step_q[6:0] : step_q[7:1] + 7'(Sums / 2);
  assign sec_index = {round_q, 3'b111} - sec_reads;
  assign sec_read = multiplying && round_q != 4'(Rounds) && (flushing || step_q[0]) && !round_done;
  assign pub_read = multiplying && !flushing && !step_q[0];
  assign sum_read = !fresh_q && step_q[7:3] == 5'd2;
  assign storing = will_store_q || store_q;
  assign draining = drain_fetched_q || sum_valid_o;
  assign drain_read = state_q inside {LeadIn, Drain} && !storing && !sum_hold_i;

  // Sums are stored as they leave the rings, the two banks' in turn.
  assign drain_addr = state_q == LeadIn ? '1 : {sum_count_q[5:3], sum_count_q[1:0], sum_count_q[2]};

  assign sec_cache_o = '{
      en: sec_take || sec_read,
      write: sec_ready_o,
      addr: sec_ready_o ? sec_count_q[5:0] : sec_index[5:0]
  };
  assign pub_cache_o = '{
      en: pub_take || pub_read,
      write: pub_ready_o,
      addr: pub_ready_o ? pub_count_q[5:0] : step_q[6:1] - 6'(Sums / 2)
  };
  assign sum_cache_o = '{
      en: store_q || sum_read || drain_read,
      write: store_q,
      addr: sum_read ? {round_q[2:0], step_q[2:0]} : store_q ? sum_count_q : drain_addr
  };

  assign ring_d = '{
      load_secret: Ways'(sec_read) << 2'(sec_reads + 1'b1),
      negate_secret: sec_index[6],
      step: multiplying,
      second_bank: step_q[0],
      flush: flushing,
      add_cached: sum_read
  };

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Load:     if (!sec_ready_o && !pub_ready_o && !draining) state_d = Multiply;
      Multiply: if (product_done) state_d = last_q ? LeadIn : Load;
      LeadIn:   if (drain_read) state_d = Drain;
      Drain:    if (drain_read && sum_count_q == '1) state_d = Load;
    endcase
  end

  assign busy_o = state_q != Load || sec_count_q != '0 || pub_count_q != '0 || storing || draining;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Load;
      sec_count_q <= '0;
      pub_count_q <= '0;
      round_q <= '0;
      step_q <= '0;
      sum_count_q <= '0;
      fresh_q <= 1'b1;
      {store_q, will_store_q} <= '0;
      {ring_o, ring_q} <= '0;
      {sum_valid_o, drain_fetched_q} <= '0;
    end else begin
      state_q <= state_d;
      if (product_done) begin
        sec_count_q <= '0;
        pub_count_q <= '0;
        round_q <= '0;
        fresh_q <= last_q;
      end else begin
        if (sec_take) sec_count_q <= sec_count_q + 1'b1;
        if (pub_take) pub_count_q <= pub_count_q + 1'b1;
        if (round_done) round_q <= round_q + 1'b1;
      end
      if (multiplying) step_q <= round_done || product_done ? '0 : step_q + 1'b1;
      if (store_q || (drain_read && state_q == Drain)) sum_count_q <= sum_count_q + 1'b1;
      {store_q, will_store_q} <= {will_store_q, flushing && round_q != '0};
      {ring_o, ring_q} <= {ring_q, ring_d};
      if (!sum_hold_i) {sum_valid_o, drain_fetched_q} <= {drain_fetched_q, drain_read};
    end
  end

  always_ff @(posedge clk_i) begin
    if (pub_take) last_q <= pub_last_i;
    if (!sum_hold_i) {sum_lead_in_o, lead_in_fetched_q} <= {lead_in_fetched_q, state_q == LeadIn};
  end

endmodule
