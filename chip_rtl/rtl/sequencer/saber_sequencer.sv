// Runs a program from the ROM or from memory, and owns the start, cont and done pins.
//
// Instructions issue in order, each as soon as its units are free, and then run concurrently. There
// are no jumps and no conditions, so the time of a program cannot depend on its data.
//
// Clock crossing. `start_i` comes through a synchronizer, and `op_i`, which is steady from before it,
// comes along so that both may last a single edge. The first fetch is made as they arrive, so the
// synchronizer costs no cycle. `cont_i` must act on the next edge, so done_q samples it; that flip-flop
// drives only its pin and the synchronizer.
module saber_sequencer
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
(
    input  logic          clk_i,
    input  logic          rst_ni,
    input  logic          test_en_i,  // opens every clock gate
    input  logic          awake_i,    // the synchronizer holds nothing from before the reset
    input  logic          start_i,
    input  logic          cont_i,
    input  logic [2:0]    op_i,
    output logic          done_o,
    output logic          running_o,
    output logic          core_rst_no,  // holds the units in reset between operations
    output access_t       access_o,
    input  word_t         rdata_i,
    output units_t        start_o,
    output sponge_cmd_t   sponge_cmd_o,
    output feeder_cmd_t   feeder_cmd_o,
    output finisher_cmd_t finisher_cmd_o,
    input  units_t        busy_i,
    input  logic          xof_claimed_i,
    input  logic          multiplying_i
);

  // Pin codes 1 to 3 and 5 to 7 are KeyGen, Encaps and Decaps: the former at the rank that the
  // descriptor word gives, the latter for Saber. Code 4 runs the program at the descriptor's address.
  localparam logic [2:0] CodeProgram = 3'd4;
  localparam logic [2:0] SaberRank = 3'd3;
  localparam int InstrBits = $bits(instr_t);

  typedef enum logic [1:0] {
    Idle,
    Describe,
    Run,
    Report
  } state_e;

  state_e state_d, state_q;
  logic clk, asked, go, done_d, done_q;
  logic [2:0] asked_code, code, code_q;

  addr_t pc_d, pc_q, entry;
  instr_t instr_d, instr_q, rom_instr;
  logic instr_valid_d, instr_valid_q;
  logic oversized_d, oversized_q;  // the word had bits above an instruction's
  logic fetching_q;
  logic [13:0] waited_d, waited_q;  // outlasts the longest wait of any good program
  status_e status_d, status_q;

  assign done_o = done_q;
  assign running_o = state_q != Idle;

  saber_sync #(.Width(4)) u_sync (
      .clk_i,
      .async_i({start_i && !running_o && !done_q, op_i}),
      .sync_o ({asked, asked_code})
  );

  assign go = awake_i && asked && asked_code != '0 && !running_o;
  assign code = running_o ? code_q : asked_code;
  assign done_d = (running_o && state_d == Idle) || (done_q && !cont_i);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Idle;
      done_q  <= 1'b0;
    end else begin
      state_q <= state_d;
      done_q  <= done_d;
    end
  end

  // The units' reset ends on the edge that starts an operation, a whole cycle before the first issue.
  saber_reset_sync #(.TwoStages(1'b0)) u_core_reset (
      .clk_i,
      .rst_ni,
      .release_i(state_d != Idle),
      .rst_no   (core_rst_no)
  );

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(go || running_o), .clk_o(clk));

  units_t units;
  logic decodes, legal, direct, external, from_memory, described, drained, ends, issue;
  logic [InstrBits-1:0] descriptor;

  saber_decoder u_decoder (
      .instr_i(instr_q),
      .legal_o(decodes),
      .units_o(units),
      .sponge_cmd_o,
      .feeder_cmd_o,
      .finisher_cmd_o
  );

  saber_rom u_rom (
      .operation_i(code[1:0]),
      .rank_i     (code[2] ? SaberRank : descriptor[2:0]),
      .entry_o    (entry),
      .addr_i     (running_o ? pc_q : entry),
      .instr_o    (rom_instr)
  );

  assign direct = asked_code > CodeProgram;  // needs no descriptor
  assign external = code_q == CodeProgram;
  assign from_memory = state_q == Describe || external;
  assign descriptor = instr_q;
  assign described = !oversized_q && descriptor[InstrBits-1:10] == '0 &&
                     (external || (descriptor[9:0] >= 10'd2 && descriptor[9:0] <= 10'd4));

  // An illegal instruction acts as a stop: what was issued before it still completes.
  assign legal = decodes && !oversized_q;
  assign ends = !legal || instr_q.op == OpStop;
  assign drained = busy_i == '0 && !(ends && multiplying_i);

  always_comb begin
    if (state_q != Run || !instr_valid_q) issue = 1'b0;
    else if (ends || instr_q.op == OpWait) issue = drained;
    else issue = (units & busy_i) == '0 && !(instr_q.xof && xof_claimed_i);
  end

  assign start_o = issue && legal ? units : '0;

  always_comb begin
    state_d  = state_q;
    status_d = StatusDescriptor;
    case (state_q)
      Idle: if (go) state_d = direct ? Run : Describe;
      Describe: if (instr_valid_q) state_d = described ? Run : Report;
      Run: begin
        status_d = &waited_q ? StatusStalled : legal ? StatusFinished : StatusIllegal;
        if (&waited_q || (issue && ends)) state_d = external ? Report : Idle;
      end
      default: state_d = Idle;
    endcase
  end

  logic fetch;

  assign fetch = running_o ? from_memory && !instr_valid_q && !fetching_q : go && !direct;
  assign access_o = '{
          valid: state_q == Report || fetch,
          write: state_q == Report,
          addr: state_q == Report ? StatusAddr : running_o ? pc_q : DescriptorAddr,
          wdata: word_t'({status_q, 6'b0, pc_q})
      };

  // The ROM is read one instruction ahead. Memory is read on demand, so that pc_q names a fault.
  always_comb begin
    pc_d = pc_q;
    instr_d = instr_q;
    oversized_d = oversized_q;
    instr_valid_d = instr_valid_q;
    if (state_q == Idle) begin
      pc_d = direct ? entry + 1'b1 : DescriptorAddr;
      instr_d = rom_instr;
      oversized_d = 1'b0;
      instr_valid_d = direct;
    end else if (from_memory && fetching_q) begin
      instr_d = rdata_i[InstrBits-1:0];
      oversized_d = |rdata_i[WordBits-1:InstrBits];
      instr_valid_d = 1'b1;
    end else if (state_q == Describe) begin
      if (instr_valid_q && described) pc_d = external ? descriptor[9:0] : entry;
      instr_valid_d = 1'b0;
    end else if (external) begin
      if (issue && !ends) pc_d = pc_q + 1'b1;
      if (issue) instr_valid_d = 1'b0;
    end else if (issue || !instr_valid_q) begin
      pc_d = pc_q + 1'b1;
      instr_d = rom_instr;
      oversized_d = 1'b0;
      instr_valid_d = 1'b1;
    end
  end

  // Only programs from outside are watched, so the counter costs the KEM no power.
  always_comb begin
    if (state_q == Idle) waited_d = '0;
    else if (external) waited_d = issue ? '0 : waited_q + 1'b1;
    else waited_d = waited_q;
  end

  always_ff @(posedge clk) begin
    if (state_q == Idle) code_q <= asked_code;
    if (state_d == Report) status_q <= status_d;
    fetching_q <= access_o.valid;
    pc_q <= pc_d;
    instr_q <= instr_d;
    oversized_q <= oversized_d;
    instr_valid_q <= instr_valid_d;
    waited_q <= waited_d;
  end

  saber_assert u_issues_to_free_units (.clk_i, .rst_ni, .holds_i((start_o & busy_i) == '0));
  saber_assert u_never_done_and_running (.clk_i, .rst_ni, .holds_i(!(done_q && (running_o || go))));
  saber_assert_steady u_done_waits_for_cont (.clk_i, .rst_ni, .hold_i(done_q && !cont_i), .value_i(done_q));

endmodule
