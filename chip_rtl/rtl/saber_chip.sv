// A SABER test chip with 16 pins. docs/chip-interface.md describes them, docs/datapath.md the inside.
module saber_chip
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int Core        = 0,    // 0 schoolbook, 1 wide, 2 toomcook, 3 karatsuba
    parameter bit ClockGating = 1'b1, // 0 holds every clock gate open, with the same results
    parameter bit Fpga        = 1'b0  // says in the identity word that this is no silicon
) (
    input  logic clk1,  // serial clock
    input  logic clk2,  // core and memory clock
    input  logic rst,   // asynchronous; keeps the memory
    input  logic start,
    input  logic we,
    input  logic cont,
    input  logic addr,
    input  logic addr_ready,
    input  logic din,
    input  logic lad1,
    input  logic lad2,
    input  logic crypto_op_1,
    input  logic crypto_op_2,
    input  logic crypto_op_3,
    output logic dout,
    output logic done
);

  if (Core < CoreSchoolbook || Core > CoreKaratsuba) begin : g_bad_core
    $error("Core must be 0 (schoolbook), 1 (wide), 2 (toomcook) or 3 (karatsuba)");
  end

  localparam int BusWords = is_fast(Core) ? Banks : 1;

  // Every reset below here is asynchronous and active low. The serial port takes the pad's, because
  // the first clk1 edge after it already counts: its release is timed at the pin, like the data.
  // `awake` is `rst_n` again, for logic that takes it as a level.
  logic pad_rst_n, rst_n, awake, gates_open, test_en;

  assign pad_rst_n = !rst;
  assign test_en = gates_open || !ClockGating;

  saber_reset_sync u_reset (.clk_i(clk2), .rst_ni(pad_rst_n), .release_i(1'b1), .rst_no(rst_n));
  saber_reset_sync u_awake (.clk_i(clk2), .rst_ni(pad_rst_n), .release_i(1'b1), .rst_no(awake));

  logic running, core_rst_n, xof_claimed, multiplying;
  access_t host_access, sequencer_access;
  word_t word;
  units_t unit_start, unit_busy;
  sponge_cmd_t sponge_cmd;
  feeder_cmd_t feeder_cmd;
  finisher_cmd_t finisher_cmd;
  request_t request[Clients];
  logic [Clients-1:0] grant;
  word_t [BusWords-1:0] wdata, rdata[1:Clients-1];

  saber_serial #(
      .Core(Core),
      .Fpga(Fpga)
  ) u_serial (
      .clk1_i(clk1),
      .rst_ni(pad_rst_n),
      .mode_i({lad2, lad1}),
      .addr_i(addr),
      .din_i(din),
      .addr_ready_i(addr_ready),
      .dout_o(dout),
      .clk2_i(clk2),
      .awake_i(awake),
      .we_i(we),
      .gates_open_o(gates_open),
      .access_o(host_access),
      .rdata_i(word)
  );

  saber_sequencer u_sequencer (
      .clk_i(clk2),
      .rst_ni(rst_n),
      .test_en_i(test_en),
      .awake_i(awake),
      .start_i(start),
      .cont_i(cont),
      .op_i({crypto_op_3, crypto_op_2, crypto_op_1}),
      .done_o(done),
      .running_o(running),
      .core_rst_no(core_rst_n),
      .access_o(sequencer_access),
      .rdata_i(word),
      .start_o(unit_start),
      .sponge_cmd_o(sponge_cmd),
      .feeder_cmd_o(feeder_cmd),
      .finisher_cmd_o(finisher_cmd),
      .busy_i(unit_busy),
      .xof_claimed_i(xof_claimed),
      .multiplying_i(multiplying)
  );

  saber_memory #(.BusWords(BusWords)) u_memory (
      .clk_i(clk2),
      .rst_ni(rst_n),
      .test_en_i(test_en),
      .running_i(running),
      .host_i(host_access),
      .sequencer_i(sequencer_access),
      .word_o(word),
      .request_i(request),
      .grant_o(grant),
      .wdata_i(wdata),
      .rdata_o(rdata)
  );

  saber_datapath #(
      .Core    (Core),
      .BusWords(BusWords)
  ) u_datapath (
      .clk_i(clk2),
      .rst_ni(core_rst_n),
      .test_en_i(test_en),
      .running_i(running),
      .start_i(unit_start),
      .sponge_cmd_i(sponge_cmd),
      .feeder_cmd_i(feeder_cmd),
      .finisher_cmd_i(finisher_cmd),
      .busy_o(unit_busy),
      .xof_claimed_o(xof_claimed),
      .multiplying_o(multiplying),
      .request_o(request),
      .grant_i(grant),
      .wdata_o(wdata),
      .rdata_i(rdata)
  );

endmodule
