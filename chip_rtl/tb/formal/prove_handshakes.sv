// Each module here gives a block every input that its contract allows. What is proved is the block's own
// assertions, and any that stand here.

// Holds the reset for the first clock edge.
module first_reset (input logic clk_i, rst_ni, output logic rst_no);
  logic begun_q = 1'b0;

  always_ff @(posedge clk_i) begun_q <= 1'b1;

  assign rst_no = rst_ni && begun_q;
endmodule

module prove_reader
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
(
    input logic     clk_i, rst_ni, start_i, grant_i, xof_valid_i, ready_i,
    input span_t    span_i,
    input width_t   units_i,
    input pending_t pending_i,
    input word_t    rdata_i, xof_i
);
  logic rst_n, busy, start;
  request_t request;
  width_t units_q;

  first_reset u_reset (.clk_i, .rst_ni, .rst_no(rst_n));

  assign start = start_i && !busy && units_i <= 4'd13;

  always_ff @(posedge clk_i or negedge rst_n) begin
    if (!rst_n) units_q <= '0;
    else if (start) units_q <= units_i;
  end

  saber_reader #(.RingWords(2), .UnitBits(4), .MaxUnits(13), .TakesXof(1'b1)) u_reader (
      .clk_i, .rst_ni(rst_n), .start_i(start), .span_i, .units_i(units_q), .busy_o(busy), .pending_i,
      .request_o(request), .grant_i(grant_i && request.valid), .rdata_i,
      .xof_wanted_o(), .xof_valid_i, .xof_ready_o(), .xof_i, .valid_o(), .ready_i, .last_o(), .data_o()
  );
endmodule

module prove_writer
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
(
    input logic         clk_i, rst_ni, start_i, grant_i, valid_i,
    input block_t       addr_i, blocks_i,
    input width_t       width_i,
    input coeff_t [3:0] coeffs_i
);
  logic rst_n, start;
  request_t request;
  pending_t pending;
  width_t width_q;

  first_reset u_reset (.clk_i, .rst_ni, .rst_no(rst_n));

  assign start = start_i && !pending.busy && width_i <= 4'd13;

  always_ff @(posedge clk_i or negedge rst_n) begin
    if (!rst_n) width_q <= '0;
    else if (start) width_q <= width_i;
  end

  saber_writer #(.Lanes(4)) u_writer (
      .clk_i, .rst_ni(rst_n), .start_i(start), .addr_i, .blocks_i, .width_i(width_q), .pending_o(pending),
      .valid_i, .ready_o(), .coeffs_i, .request_o(request), .grant_i(grant_i && request.valid), .wdata_o()
  );
endmodule

module prove_memory
  import saber_pkg::*;
  import saber_memory_pkg::*;
(
    input logic     clk_i, rst_ni, running_i,
    input access_t  host_i, sequencer_i,
    input request_t request_i[Clients]
);
  for (genvar words = 1; words <= Banks; words *= Banks) begin : g_bus
    logic [Clients-1:0] grant;

    saber_memory #(.BusWords(words)) u_memory (
        .clk_i, .rst_ni, .test_en_i(1'b0), .running_i, .host_i, .sequencer_i, .word_o(),
        .request_i, .grant_o(grant), .wdata_i('0), .rdata_o()
    );

    for (genvar c = 0; c < Clients; c++) begin : g_client
      saber_assert u_grants_what_is_asked (.clk_i, .rst_ni, .holds_i(!grant[c] || request_i[c].valid));
    end

    saber_assert u_writer_never_waits_for_a_reader (
        .clk_i, .rst_ni,
        .holds_i(grant[ClientWriter] == (running_i && !sequencer_i.valid && request_i[ClientWriter].valid))
    );
  end
endmodule

// The handshake of start, done and cont, whatever the pins, the memory and the units do.
module prove_sequencer
  import saber_pkg::*;
  import saber_isa_pkg::*;
(
    input logic       clk_i, rst_ni, start_i, cont_i, xof_claimed_i, multiplying_i,
    input logic [2:0] op_i,
    input word_t      rdata_i,
    input units_t     busy_i
);
  logic pad_rst_n, rst_n, done, running, core_rst_n, was_running_q;
  logic [2:0] asked_q;  // on each of the last three edges
  units_t start;

  first_reset u_first (.clk_i, .rst_ni, .rst_no(pad_rst_n));
  saber_reset_sync u_reset (.clk_i, .rst_ni(pad_rst_n), .release_i(1'b1), .rst_no(rst_n));

  saber_sequencer u_sequencer (
      .clk_i, .rst_ni(rst_n), .test_en_i(1'b0), .awake_i(rst_n), .start_i, .cont_i, .op_i,
      .done_o(done), .running_o(running), .core_rst_no(core_rst_n), .access_o(), .rdata_i, .start_o(start),
      .sponge_cmd_o(), .feeder_cmd_o(), .finisher_cmd_o(), .busy_i, .xof_claimed_i, .multiplying_i
  );

  always_ff @(posedge clk_i or negedge pad_rst_n) begin
    if (!pad_rst_n) {asked_q, was_running_q} <= '0;
    else {asked_q, was_running_q} <= {asked_q[1:0], start_i && op_i != '0 && !running && !done, running};
  end

  saber_assert u_runs_if_asked (.clk_i, .rst_ni(rst_n), .holds_i(!asked_q[2] || running));
  saber_assert u_runs_only_if_asked (.clk_i, .rst_ni(rst_n), .holds_i(!running || was_running_q || asked_q[2]));
  saber_assert u_ends_with_done (.clk_i, .rst_ni(rst_n), .holds_i(!was_running_q || running || done));
  saber_assert u_units_reset_while_idle (.clk_i, .rst_ni(rst_n), .holds_i(core_rst_n == running));
  saber_assert u_issues_only_while_running (.clk_i, .rst_ni(rst_n), .holds_i(start == '0 || running));
endmodule
