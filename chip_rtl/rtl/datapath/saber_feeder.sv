// Unpacks the two operands of a product for the multiplier.
//
// The public polynomial comes from memory or straight from the sponge. Its reader also fetches the
// second operand of verify and select, when the multiplier has no use for it.
module saber_feeder
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords        = 1,
    parameter int Lanes           = 8,
    parameter int SecretLanes     = 16,
    parameter int PublicRingWords = 4,
    parameter int SecretRingWords = 4
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      test_en_i,  // opens every clock gate
    input  logic                      start_i,        // only while not busy
    input  feeder_cmd_t               cmd_i,
    output logic                      busy_o,
    input  pending_t                  pending_i,
    output request_t                  public_request_o,
    input  logic                      public_grant_i,
    input  word_t [BusWords-1:0]      public_rdata_i,
    output request_t                  secret_request_o,
    input  logic                      secret_grant_i,
    input  word_t [BusWords-1:0]      secret_rdata_i,
    output logic                      xof_wanted_o,
    input  logic                      xof_valid_i,
    output logic                      xof_ready_o,
    input  word_t                     xof_i,
    output logic                      pub_valid_o,
    input  logic                      pub_ready_i,
    output coeff_t [Lanes-1:0]        pub_o,
    output logic                      pub_last_o,
    output logic                      sec_valid_o,
    input  logic                      sec_ready_i,
    output secret_t [SecretLanes-1:0] sec_o,
    output logic                      bytes_valid_o,  // to the finisher
    input  logic                      bytes_ready_i,
    output logic [Lanes-1:0][7:0]     bytes_o
);

  logic clk, public_busy, public_valid, secret_busy, unused_wanted, unused_ready;
  logic [1:0] unused_last;
  logic last_q, fives_q, to_finisher_q;
  width_t width_q;
  logic [Lanes*CoeffBits-1:0] bits;
  secret_t [SecretLanes-1:0] nibbles;

  assign busy_o = public_busy || secret_busy;

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(start_i || busy_o), .clk_o(clk));

  always_ff @(posedge clk) begin
    if (start_i) begin
      width_q <= cmd_i.width;
      last_q <= cmd_i.last;
      fives_q <= cmd_i.fives;
      to_finisher_q <= cmd_i.to_finisher;
    end
  end

  saber_reader #(
      .BusWords (BusWords),
      .RingWords(PublicRingWords),
      .UnitBits (Lanes),
      .MaxUnits (CoeffBits),
      .TakesXof (1'b1)
  ) u_public (
      .clk_i(clk),
      .rst_ni,
      .start_i,
      .span_i(cmd_i.public_poly),
      .units_i(width_q),
      .busy_o(public_busy),
      .pending_i,
      .request_o(public_request_o),
      .grant_i(public_grant_i),
      .rdata_i(public_rdata_i),
      .xof_wanted_o,
      .xof_valid_i,
      .xof_ready_o,
      .xof_i,
      .valid_o(public_valid),
      .ready_i(to_finisher_q ? bytes_ready_i : pub_ready_i),
      .last_o(unused_last[0]),
      .data_o(bits)
  );

  assign pub_last_o = last_q;
  assign pub_valid_o = public_valid && !to_finisher_q;
  assign bytes_valid_o = public_valid && to_finisher_q;
  assign bytes_o = to_finisher_q ? bits[8*Lanes-1:0] : '0;

  // Coefficients modulo p are left-aligned, so the low bits of the multiplier stay zero and still.
  always_comb begin
    for (int i = 0; i < Lanes; i++) begin
      pub_o[i] = width_q == 4'd10 ? {bits[10*i+:10], 3'b000} : bits[13*i+:13];
    end
  end

  saber_reader #(
      .BusWords (BusWords),
      .RingWords(SecretRingWords),
      .UnitBits ($bits(nibbles))
  ) u_secret (
      .clk_i(clk),
      .rst_ni,
      .start_i,
      .span_i(cmd_i.secret_poly),
      .units_i(4'd1),
      .busy_o(secret_busy),
      .pending_i,
      .request_o(secret_request_o),
      .grant_i(secret_grant_i),
      .rdata_i(secret_rdata_i),
      .xof_wanted_o(unused_wanted),
      .xof_valid_i(1'b0),
      .xof_ready_o(unused_ready),
      .xof_i('0),
      .valid_o(sec_valid_o),
      .ready_i(sec_ready_i),
      .last_o(unused_last[1]),
      .data_o(nibbles)
  );

  // Magnitudes saturate at 4, as on the fabricated chip, or at 5 for LightSaber.
  localparam logic [SecretLanes*4-1:0] LowBits = {SecretLanes{4'b0001}};

  always_comb begin
    logic [SecretLanes*4-1:0] big, five;

    big = nibbles >> 2 & LowBits;
    five = fives_q ? big & (nibbles >> 1 | nibbles) : '0;
    sec_o = nibbles & ~(big | big << 1) | five;
  end

  saber_assert u_starts_while_free (.clk_i, .rst_ni, .holds_i(!(start_i && busy_o)));
  saber_assert_steady u_last_steady (.clk_i, .rst_ni, .hold_i(busy_o), .value_i(pub_last_o));
  saber_assert_steady #(.Width($bits({pub_valid_o, pub_o}))) u_public_waits (
      .clk_i, .rst_ni, .hold_i(pub_valid_o && !pub_ready_i), .value_i({pub_valid_o, pub_o})
  );

endmodule
