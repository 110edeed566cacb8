// Everything that ends in memory: sampling, rounding, packing, copying, compare and select.
//
// Each is the same pipeline: unpack an operand, combine it lane by lane with the multiplier's result
// or a second operand, and pack. Values are left-aligned in 13 bits, so that reducing modulo q or p
// is an overflow, and rounding is keeping the top bits.
module saber_finisher
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords  = 1,
    parameter int Lanes     = 8,
    parameter int RingWords = 8
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic                  test_en_i,  // opens every clock gate
    input  logic                  start_i,        // only while not busy
    input  finisher_cmd_t         cmd_i,
    output logic                  busy_o,
    output pending_t              pending_o,
    output request_t              read_request_o,
    input  logic                  read_grant_i,
    input  word_t [BusWords-1:0]  rdata_i,
    output request_t              write_request_o,
    input  logic                  write_grant_i,
    output word_t [BusWords-1:0]  wdata_o,
    output logic                  xof_wanted_o,
    input  logic                  xof_valid_i,
    output logic                  xof_ready_o,
    input  word_t                 xof_i,
    input  logic                  res_valid_i,    // from the multiplier
    output logic                  res_ready_o,
    input  coeff_t [Lanes-1:0]    res_i,
    input  logic                  bytes_valid_i,  // from the feeder
    output logic                  bytes_ready_o,
    input  logic [Lanes-1:0][7:0] bytes_i
);

  localparam int Beats = Coeffs / Lanes;

  logic clk, reading, operand_valid, writer_ready, step, unused_last;
  logic [Lanes*CoeffBits-1:0] bits;

  op_e op_d, op_q;
  width_t operand_width_d, operand_width_q;  // an operand of width 0 is absent
  width_t result_width_d, result_width_q;
  logic draining_d, draining_q;  // the multiplier owes part of a polynomial
  logic [$clog2(Beats)-1:0] beat_d, beat_q;
  logic differ_d, differ_q;  // the verdict of the last verify
  logic staged_d, staged_q;
  coeff_t [Lanes-1:0] operand, sum, value_d, value_q;
  secret_t [Lanes-1:0] secret;

  assign busy_o = reading || draining_q || staged_q || pending_o.busy;

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(start_i || busy_o), .clk_o(clk));

  saber_reader #(
      .BusWords (BusWords),
      .RingWords(RingWords),
      .UnitBits (Lanes),
      .MaxUnits (CoeffBits),
      .TakesXof (1'b1)
  ) u_reader (
      .clk_i(clk),
      .rst_ni,
      .start_i,
      .span_i(cmd_i.operand),
      .units_i(operand_width_q),
      .busy_o(reading),
      .pending_i('0),  // all earlier writes have landed by the time a command starts
      .request_o(read_request_o),
      .grant_i(read_grant_i),
      .rdata_i,
      .xof_wanted_o,
      .xof_valid_i,
      .xof_ready_o,
      .xof_i,
      .valid_o(operand_valid),
      .ready_i(step),
      .last_o(unused_last),
      .data_o(bits)
  );

  function automatic logic drains(op_e op);
    return op == OpStore || op == OpRound || op == OpEncrypt || op == OpDecrypt;
  endfunction

  logic paired, can_step;

  assign paired = op_q == OpVerify || op_q == OpSelect;
  assign can_step = (!staged_q || writer_ready) && (operand_valid || operand_width_q == '0);
  assign res_ready_o = can_step && draining_q;
  assign bytes_ready_o = can_step && paired;
  assign step = drains(op_q) ? res_ready_o && res_valid_i : can_step && (!paired || bytes_valid_i);

  always_comb begin
    for (int i = 0; i < Lanes; i++) begin
      case (operand_width_q)
        4'd1: operand[i] = {bits[i], 12'b0};
        4'd3: operand[i] = {bits[3*i+:3], 10'b0};
        4'd4: operand[i] = {bits[4*i+:4], 9'b0};
        4'd6: operand[i] = {bits[6*i+:6], 7'b0};
        4'd8: operand[i] = {bits[8*i+:8], 5'b0};
        4'd10: operand[i] = {bits[10*i+:10], 3'b0};
        4'd13: operand[i] = bits[13*i+:13];
        default: operand[i] = '0;
      endcase
    end
  end

  for (genvar i = 0; i < Lanes; i++) begin : g_lane
    saber_sampler u_sampler (
        .mu_i    (op_q == OpSample ? operand_width_q : '0),
        .bits_i  (operand[i][12:3]),
        .secret_o(secret[i])
    );
  end

  // Saber's h1 and h2, shifted up where the sum is modulo p. Decrypt subtracts by inverting its
  // operand, which leaves a 1 to add here.
  localparam coeff_t H1 = 13'd4;
  coeff_t constant;

  always_comb begin
    case (op_q)
      OpRound: constant = H1;
      OpEncrypt: constant = H1 << 3;
      OpDecrypt: constant = 13'd2048 - (13'd4096 >> operand_width_q) + (H1 << 3) + 13'd1;
      default: constant = '0;
    endcase
  end

  // The inputs are held still unless the sum is wanted: the multiplier's may toggle every cycle.
  always_comb begin
    for (int i = 0; i < Lanes; i++) begin
      coeff_t product, addend;

      product = draining_q && res_valid_i ? res_i[i] : '0;
      addend = !draining_q ? '0 : op_q == OpDecrypt ? ~operand[i] : operand[i];
      sum[i] = product + addend + constant;
    end
  end

  // Select reads both operands in full, so neither time nor addresses give the verdict away.
  always_comb begin
    for (int i = 0; i < Lanes; i++) begin
      value_d[i] = sum[i];
      case (op_q)
        OpCopy: value_d[i][12:5] = operand[i][12:5];
        OpSelect: value_d[i][12:5] = differ_q ? bytes_i[i] : operand[i][12:5];
        OpSample: value_d[i][12:9] = secret[i];
        default: ;
      endcase
    end
  end

  assign staged_d = (step && op_q != OpVerify) || (staged_q && !writer_ready);

  always_comb begin
    op_d = op_q;
    operand_width_d = operand_width_q;
    result_width_d = result_width_q;
    draining_d = draining_q;
    beat_d = beat_q;
    differ_d = differ_q;
    if (start_i) begin
      op_d = cmd_i.op;
      operand_width_d = cmd_i.operand_width;
      result_width_d = cmd_i.result_width;
      draining_d = drains(cmd_i.op);
      if (cmd_i.op == OpVerify) differ_d = 1'b0;
    end else if (step) begin
      if (draining_q) {draining_d, beat_d} = {1'b1, beat_q} + 1'b1;
      if (op_q == OpVerify) differ_d = differ_q | (bits[8*Lanes-1:0] != bytes_i);
    end
  end

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) begin
      op_q <= OpCopy;
      operand_width_q <= 4'd8;
      result_width_q <= 4'd8;
      draining_q <= 1'b0;
      beat_q <= '0;
      differ_q <= 1'b0;
      staged_q <= 1'b0;
    end else begin
      op_q <= op_d;
      operand_width_q <= operand_width_d;
      result_width_q <= result_width_d;
      draining_q <= draining_d;
      beat_q <= beat_d;
      differ_q <= differ_d;
      staged_q <= staged_d;
    end
  end

  always_ff @(posedge clk) begin
    if (step && op_q != OpVerify) value_q <= value_d;
  end

  saber_writer #(
      .BusWords(BusWords),
      .Lanes   (Lanes)
  ) u_writer (
      .clk_i(clk),
      .rst_ni,
      .start_i,
      .addr_i(cmd_i.result_addr),
      .blocks_i(cmd_i.result_blocks),
      .width_i(result_width_q),
      .pending_o,
      .valid_i(staged_q),
      .ready_o(writer_ready),
      .coeffs_i(value_q),
      .request_o(write_request_o),
      .grant_i(write_grant_i),
      .wdata_o
  );

  saber_assert u_starts_while_free (.clk_i, .rst_ni, .holds_i(!(start_i && busy_o)));

endmodule
