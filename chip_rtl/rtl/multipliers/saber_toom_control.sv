// Schedules the Toom-Cook multiplier's caches and units: load, multiply, and after the last product, drain.
//
// A product is 4 rounds, and round r makes the sums 16r to 16r + 15 at every point. A round is 16 blocks
// of 16 steps. In block b, step s adds to sum 16r + s its terms with the public words 60 - 4b to 63 - 4b:
//
//   every step     the next secret word is read, and negated if its index is below zero
//   steps 0 to 3   the next block's public words are read
//   block 0        starts from the cached sums of earlier products, or from zero
//   block 15       gives its sums to the cache
//
// Before block 0 comes a block -1 of six steps, which only fetches operands. The units take a step's
// operands one cycle after it, and add its products two cycles after it.
module saber_toom_control
  import saber_toom_pkg::*;
(
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             sec_valid_i,
    output logic             sec_ready_o,
    input  logic             pub_valid_i,
    output logic             pub_ready_o,
    input  logic             pub_last_i,
    output cache_access_t    sec_cache_o,
    output logic             sec_negate_o,   // with a read
    output cache_access_t    pub_cache_o,
    output cache_access_t    sum_cache_o,
    output operand_control_t operands_o,
    output sum_control_t     sums_o,
    output logic             sum_valid_o,    // the sum cache shows a word to interpolate
    input  logic             sum_hold_i,     // which is not taken in this cycle
    output logic             sum_lead_in_o,
    output logic             busy_o
);

  localparam logic [4:0] Priming = '1;  // block -1
  localparam logic [3:0] SavingStep = 4'(Ways + 1);

  typedef enum logic [1:0] {Load, Multiply, LeadIn, Drain} state_e;

  // A step on its way to the sums.
  typedef struct packed {
    logic       adding;
    logic       first;  // of the blocks
    logic       last;
    logic       fresh;
    logic [3:0] step;
  } issued_t;

  state_e state_d, state_q;
  logic [6:0] sec_count_d, sec_count_q, pub_count_d, pub_count_q;  // words loaded
  logic [1:0] round_d, round_q;
  logic [4:0] block_d, block_q;
  logic [3:0] step_d, step_q;
  logic [5:0] sum_count_d, sum_count_q;
  logic [6:0] sec_index;  // two's complement
  logic last_q, fresh_d, fresh_q;
  logic drain_fetched_q, lead_in_fetched_q;
  logic sec_take, pub_take, multiplying, priming, adding, last_block, block_done, round_done, product_done;
  logic sec_read, pub_read, sum_read, drain_read, storing, draining;
  issued_t issued_d, issued_q;
  operand_control_t operands_d;
  sum_control_t sums_d;

  assign sec_ready_o = !sec_count_q[6];
  assign pub_ready_o = !pub_count_q[6];
  assign sec_take = sec_valid_i && sec_ready_o;
  assign pub_take = pub_valid_i && pub_ready_o;

  assign multiplying = state_q == Multiply;
  assign priming = block_q[4];
  assign adding = multiplying && !priming;
  assign last_block = block_q == 5'd15;
  assign block_done = priming ? step_q == SavingStep : &step_q;
  assign round_done = last_block && &step_q;
  assign product_done = round_done && &round_q;

  assign sec_index = {1'b0, round_q, step_q} + {block_q, 2'b00} - 7'(Words - Ways);
  assign sec_read = step_q != '0 && !(priming && block_done);
  assign pub_read = multiplying && !last_block && step_q < 4'(Ways);
  assign sum_read = !fresh_q && block_q == '0;
  assign storing = (issued_q.adding && issued_q.last) || sums_o.to_cache;
  assign draining = drain_fetched_q || sum_valid_o;
  assign drain_read = state_q inside {LeadIn, Drain} && !storing && !sum_hold_i;

  assign sec_negate_o = sec_index[6];
  assign sec_cache_o = '{
      en: sec_take || sec_read,
      write: sec_ready_o,
      addr: sec_ready_o ? sec_count_q[5:0] : sec_index[5:0]
  };
  assign pub_cache_o = '{
      en: pub_take || pub_read,
      write: pub_ready_o,
      addr: pub_ready_o ? pub_count_q[5:0] : {4'd14 - block_q[3:0], step_q[1:0]}
  };
  assign sum_cache_o = '{
      en: sums_o.to_cache || sum_read || drain_read,
      write: sums_o.to_cache,
      addr: sum_read ? {round_q, step_q} : state_q == LeadIn && !storing ? '1 : sum_count_q
  };

  // A public word takes a cycle longer than a secret one, since it comes from a RAM macro.
  assign operands_d = '{
      keep_public: (Ways - 1)'(!last_block && step_q != '0) << step_q - 1'b1,
      open_block: adding && step_q == '0,
      move_secrets: adding || sec_read,
      save_secrets: step_q == SavingStep
  };
  assign issued_d = '{adding: adding, first: block_q == '0, last: last_block, fresh: fresh_q, step: step_q};
  assign sums_d = '{
      read: Sums'(issued_q.adding && !issued_q.first) << issued_q.step,
      write: Sums'(issued_q.adding && !issued_q.last) << issued_q.step,
      from_cache: issued_q.first && !issued_q.fresh,
      to_cache: issued_q.last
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

  always_comb begin
    {sec_count_d, pub_count_d, sum_count_d} = {sec_count_q, pub_count_q, sum_count_q};
    {round_d, block_d, step_d, fresh_d} = {round_q, block_q, step_q, fresh_q};
    if (sec_take) sec_count_d = sec_count_q + 1'b1;
    if (pub_take) pub_count_d = pub_count_q + 1'b1;
    if (sums_o.to_cache || (drain_read && state_q == Drain)) sum_count_d = sum_count_q + 1'b1;
    if (multiplying) step_d = block_done ? '0 : step_q + 1'b1;
    if (block_done) block_d = round_done ? Priming : block_q + 1'b1;
    if (round_done) round_d = round_q + 1'b1;
    if (product_done) begin
      {sec_count_d, pub_count_d} = '0;
      fresh_d = last_q;
    end
  end

  assign busy_o = state_q != Load || sec_count_q != '0 || pub_count_q != '0 || storing || draining;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Load;
      sec_count_q <= '0;
      pub_count_q <= '0;
      round_q <= '0;
      block_q <= Priming;
      step_q <= '0;
      sum_count_q <= '0;
      fresh_q <= 1'b1;
      operands_o <= '0;
      {sums_o, issued_q} <= '0;
      {sum_valid_o, drain_fetched_q} <= '0;
    end else begin
      state_q <= state_d;
      {sec_count_q, pub_count_q, sum_count_q} <= {sec_count_d, pub_count_d, sum_count_d};
      {round_q, block_q, step_q, fresh_q} <= {round_d, block_d, step_d, fresh_d};
      operands_o <= operands_d;
      {sums_o, issued_q} <= {sums_d, issued_d};
      if (!sum_hold_i) {sum_valid_o, drain_fetched_q} <= {drain_fetched_q, drain_read};
    end
  end

  always_ff @(posedge clk_i) begin
    if (pub_take) last_q <= pub_last_i;
    if (!sum_hold_i) {sum_lead_in_o, lead_in_fetched_q} <= {lead_in_fetched_q, state_q == LeadIn};
  end

  saber_assert u_the_sum_cache_has_one_port (
      .clk_i, .rst_ni, .holds_i(2'(sums_o.to_cache) + 2'(sum_read) + 2'(drain_read) <= 2'd1)
  );
  saber_assert u_no_operand_loads_while_in_use (
      .clk_i, .rst_ni, .holds_i(!(multiplying && (sec_take || pub_take)))
  );

endmodule
