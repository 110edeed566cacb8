// Runs a program from the ROM or from memory, and owns the start, cont and done pins.
//
// Instructions issue in order, each as soon as its units are free, and then run concurrently. There
// are no jumps and no conditions, so the time of a program cannot depend on its data.
//
// Clock crossing. `start_i` and `cont_i` are asynchronous levels, and the pin protocol lets either
// last a single edge, which leaves no room for a two-stage synchronizer. Instead each is sampled by
// exactly one flip-flop (go_q and done_q), so the chip cannot see two values of it, and that
// flip-flop has most of a cycle to settle. `op_i` is steady from before `start_i`. Reset is released
// asynchronously, which is safe: only go_q can change on the edge after it.
module saber_sequencer
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
(
    input  logic          clk_i,
    input  logic          rst_i,
    input  logic          test_en_i,  // opens every clock gate
    input  logic          start_i,
    input  logic          cont_i,
    input  logic [2:0]    op_i,
    output logic          done_o,
    output logic          running_o,
    output logic          core_rst_no,  // the first cycle of each operation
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

  state_e state_q, state_d;
  logic clk, go_q, done_q, clear_q;
  logic [2:0] code_q;

  addr_t pc_q, entry;
  instr_t instr_q, rom_instr;
  logic instr_valid_q;
  logic oversized_q;  // the word had bits above an instruction's
  logic fetching_q;
  logic [13:0] waited_q;  // outlasts the longest wait of any good program
  status_e status_q, status_d;

  assign done_o = done_q;
  assign running_o = state_q != Idle;
  assign core_rst_no = !clear_q;

  always_ff @(posedge clk_i or posedge rst_i) begin
    if (rst_i) begin
      state_q <= Idle;
      go_q <= 1'b0;
      done_q <= 1'b0;
      clear_q <= 1'b0;
    end else begin
      state_q <= state_d;
      go_q <= start_i && op_i != '0 && !running_o && !go_q && !done_q;
      done_q <= (running_o && state_d == Idle) || (done_q && !cont_i);
      clear_q <= go_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!running_o && !go_q) code_q <= op_i;
  end

  saber_clock_gate u_gate (
      .clk_i,
      .test_en_i,
      .en_i (go_q || running_o),
      .clk_o(clk)
  );

  units_t units;
  logic decodes, legal, external, from_memory, described, drained, ends, issue;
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
      .operation_i(code_q[1:0]),
      .rank_i     (code_q[2] ? SaberRank : descriptor[2:0]),
      .entry_o    (entry),
      .addr_i     (pc_q),
      .instr_o    (rom_instr)
  );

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
      Idle: if (go_q) state_d = code_q > CodeProgram ? Run : Describe;
      Describe: if (instr_valid_q) state_d = described ? Run : Report;
      Run: begin
        status_d = &waited_q ? StatusStalled : legal ? StatusFinished : StatusIllegal;
        if (&waited_q || (issue && ends)) state_d = external ? Report : Idle;
      end
      default: state_d = Idle;
    endcase
  end

  assign access_o = '{
          valid: state_q == Report || (from_memory && running_o && !instr_valid_q && !fetching_q),
          write: state_q == Report,
          addr: state_q == Report ? StatusAddr : pc_q,
          wdata: word_t'({status_q, 6'b0, pc_q})
      };

  // The ROM is read one instruction ahead. Memory is read on demand, so that pc_q names a fault.
  always_ff @(posedge clk) begin
    fetching_q <= access_o.valid;
    if (state_d == Report) status_q <= status_d;
    if (state_q == Idle) begin
      pc_q <= code_q > CodeProgram ? entry : DescriptorAddr;
      instr_valid_q <= 1'b0;
    end else if (from_memory && fetching_q) begin
      instr_q <= rdata_i[InstrBits-1:0];
      oversized_q <= |rdata_i[WordBits-1:InstrBits];
      instr_valid_q <= 1'b1;
    end else if (state_q == Describe) begin
      if (instr_valid_q && described) pc_q <= external ? descriptor[9:0] : entry;
      instr_valid_q <= 1'b0;
    end else if (external) begin
      if (issue && !ends) pc_q <= pc_q + 1'b1;
      if (issue) instr_valid_q <= 1'b0;
    end else if (issue || !instr_valid_q) begin
      pc_q <= pc_q + 1'b1;
      instr_q <= rom_instr;
      oversized_q <= 1'b0;
      instr_valid_q <= 1'b1;
    end
  end

  // Only programs from outside are watched, so the counter costs the KEM no power.
  always_ff @(posedge clk) begin
    if (state_q == Idle || external) waited_q <= state_q == Idle || issue ? '0 : waited_q + 1'b1;
  end

endmodule
