// The four units that run concurrently, and the streams between them:
//
//   memory -> sponge -> feeder -> multiplier -> finisher -> memory
//
// The feeder and the finisher also read memory, and the finisher also takes the sponge's output.
// Every stream moves a beat when valid and ready are both high.
module saber_datapath
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int Core     = CoreSchoolbook,
    parameter int BusWords = 1
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 test_en_i,  // opens every clock gate
    input  logic                 running_i,
    input  units_t               start_i,
    input  sponge_cmd_t          sponge_cmd_i,
    input  feeder_cmd_t          feeder_cmd_i,
    input  finisher_cmd_t        finisher_cmd_i,
    output units_t               busy_o,
    output logic                 xof_claimed_o,  // a unit awaits the sponge
    output logic                 multiplying_o,
    output request_t             request_o[Clients],
    input  logic [Clients-1:0]   grant_i,
    output word_t [BusWords-1:0] wdata_o,
    input  word_t [BusWords-1:0] rdata_i[1:Clients-1]
);

  localparam int Lanes = lanes(Core);
  localparam int SecretLanes = secret_lanes(Core);

  // Each ring is the smallest that keeps its core on schedule.
  localparam bit Fast = is_fast(Core);
  localparam bit Small = Core == CoreToomCook;
  localparam int MessageRingWords = Fast ? 8 : Small ? 1 : 4;
  localparam int PublicRingWords = Fast ? 8 : Small ? 2 : 4;
  localparam int SecretRingWords = Small ? 1 : 4;
  localparam int OperandRingWords = Small ? 2 : 8;

  pending_t pending;
  word_t xof;
  logic xof_valid, feeder_wants_xof, feeder_takes_xof, finisher_wants_xof, finisher_takes_xof;
  logic pub_valid, pub_ready, pub_last, sec_valid, sec_ready, res_valid, res_ready;
  logic bytes_valid, bytes_ready;
  coeff_t [Lanes-1:0] pub, res;
  secret_t [SecretLanes-1:0] sec;
  logic [Lanes-1:0][7:0] bytes;

  // Between operations the units have no clock, and the sequencer holds them in reset.
  logic clk;

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(running_i), .clk_o(clk));

  assign xof_claimed_o = feeder_wants_xof || finisher_wants_xof;

  saber_sponge #(
      .BusWords      (BusWords),
      .RingWords     (MessageRingWords),
      .RoundsPerCycle(Fast ? 2 : 1)
  ) u_sponge (
      .clk_i(clk),
      .rst_ni,
      .test_en_i,
      .start_i(start_i.sponge),
      .cmd_i(sponge_cmd_i),
      .busy_o(busy_o.sponge),
      .pending_i(pending),
      .request_o(request_o[ClientMessage]),
      .grant_i(grant_i[ClientMessage]),
      .rdata_i(rdata_i[ClientMessage]),
      .xof_valid_o(xof_valid),
      .xof_ready_i(feeder_takes_xof || finisher_takes_xof),
      .xof_o(xof)
  );

  saber_feeder #(
      .BusWords       (BusWords),
      .Lanes          (Lanes),
      .SecretLanes    (SecretLanes),
      .PublicRingWords(PublicRingWords),
      .SecretRingWords(SecretRingWords)
  ) u_feeder (
      .clk_i(clk),
      .rst_ni,
      .test_en_i,
      .start_i(start_i.feeder),
      .cmd_i(feeder_cmd_i),
      .busy_o(busy_o.feeder),
      .pending_i(pending),
      .public_request_o(request_o[ClientPublic]),
      .public_grant_i(grant_i[ClientPublic]),
      .public_rdata_i(rdata_i[ClientPublic]),
      .secret_request_o(request_o[ClientSecret]),
      .secret_grant_i(grant_i[ClientSecret]),
      .secret_rdata_i(rdata_i[ClientSecret]),
      .xof_wanted_o(feeder_wants_xof),
      .xof_valid_i(xof_valid),
      .xof_ready_o(feeder_takes_xof),
      .xof_i(xof),
      .pub_valid_o(pub_valid),
      .pub_ready_i(pub_ready),
      .pub_o(pub),
      .pub_last_o(pub_last),
      .sec_valid_o(sec_valid),
      .sec_ready_i(sec_ready),
      .sec_o(sec),
      .bytes_valid_o(bytes_valid),
      .bytes_ready_i(bytes_ready),
      .bytes_o(bytes)
  );

  saber_multiplier #(
      .Core(Core)
  ) u_multiplier (
      .clk_i(clk),
      .rst_ni,
      .test_en_i,
      .sec_valid_i(sec_valid),
      .sec_ready_o(sec_ready),
      .sec_i(sec),
      .pub_valid_i(pub_valid),
      .pub_ready_o(pub_ready),
      .pub_i(pub),
      .pub_last_i(pub_last),
      .res_valid_o(res_valid),
      .res_ready_i(res_ready),
      .res_o(res),
      .busy_o(multiplying_o)
  );

  saber_finisher #(
      .BusWords (BusWords),
      .Lanes    (Lanes),
      .RingWords(OperandRingWords)
  ) u_finisher (
      .clk_i(clk),
      .rst_ni,
      .test_en_i,
      .start_i(start_i.finisher),
      .cmd_i(finisher_cmd_i),
      .busy_o(busy_o.finisher),
      .pending_o(pending),
      .read_request_o(request_o[ClientOperand]),
      .read_grant_i(grant_i[ClientOperand]),
      .rdata_i(rdata_i[ClientOperand]),
      .write_request_o(request_o[ClientWriter]),
      .write_grant_i(grant_i[ClientWriter]),
      .wdata_o,
      .xof_wanted_o(finisher_wants_xof),
      .xof_valid_i(xof_valid),
      .xof_ready_o(finisher_takes_xof),
      .xof_i(xof),
      .res_valid_i(res_valid),
      .res_ready_o(res_ready),
      .res_i(res),
      .bytes_valid_i(bytes_valid),
      .bytes_ready_o(bytes_ready),
      .bytes_i(bytes)
  );

  saber_assert u_one_unit_takes_the_hash (
      .clk_i, .rst_ni, .holds_i(!(feeder_wants_xof && finisher_wants_xof))
  );
  saber_assert_steady #(.Width($bits({res_valid, res}))) u_result_waits (
      .clk_i, .rst_ni, .hold_i(res_valid && !res_ready), .value_i({res_valid, res})
  );

endmodule
