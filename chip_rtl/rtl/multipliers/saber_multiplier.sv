// The multiplier of each core, behind one interface.
//
// A product takes one secret and one public polynomial from their streams, lowest coefficient first,
// and is added to a running sum modulo (x^256 + 1, 2^13). After a product marked last the sum streams
// out, and the next product starts from zero. Any stream may pause on any cycle.
module saber_multiplier
  import saber_pkg::*;
#(
    parameter  int Core        = CoreSchoolbook,
    localparam int Lanes       = lanes(Core),
    localparam int SecretLanes = secret_lanes(Core)
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      test_en_i,  // opens every clock gate
    input  logic                      sec_valid_i,
    output logic                      sec_ready_o,
    input  secret_t [SecretLanes-1:0] sec_i,       // magnitudes up to 5
    input  logic                      pub_valid_i,
    output logic                      pub_ready_o,
    input  coeff_t [Lanes-1:0]        pub_i,       // steady while valid
    input  logic                      pub_last_i,  // steady over a polynomial
    output logic                      res_valid_o,
    input  logic                      res_ready_i,
    output coeff_t [Lanes-1:0]        res_o,
    output logic                      busy_o
);

  if (Core == CoreToomCook) begin : g_toomcook
    saber_mul_toomcook u_core (
        .clk_i, .rst_ni, .test_en_i, .sec_valid_i, .sec_ready_o, .sec_i,
        .pub_valid_i, .pub_ready_o, .pub_i, .pub_last_i, .res_valid_o, .res_ready_i, .res_o, .busy_o
    );
  end else if (Core == CoreKaratsuba) begin : g_karatsuba
    saber_mul_karatsuba u_core (
        .clk_i, .rst_ni, .test_en_i, .sec_valid_i, .sec_ready_o, .sec_i,
        .pub_valid_i, .pub_ready_o, .pub_i, .pub_last_i, .res_valid_o, .res_ready_i, .res_o, .busy_o
    );
  end else if (Core == CoreWide) begin : g_wide
    saber_mul_wide #(.Lanes(Lanes), .SecretLanes(SecretLanes)) u_core (
        .clk_i, .rst_ni, .test_en_i, .sec_valid_i, .sec_ready_o, .sec_i,
        .pub_valid_i, .pub_ready_o, .pub_i, .pub_last_i, .res_valid_o, .res_ready_i, .res_o, .busy_o
    );
  end else begin : g_schoolbook
    saber_mul_schoolbook #(.Lanes(Lanes), .SecretLanes(SecretLanes)) u_core (
        .clk_i, .rst_ni, .test_en_i, .sec_valid_i, .sec_ready_o, .sec_i,
        .pub_valid_i, .pub_ready_o, .pub_i, .pub_last_i, .res_valid_o, .res_ready_i, .res_o, .busy_o
    );
  end

  logic too_large;

  always_comb begin
    too_large = 1'b0;
    for (int i = 0; i < SecretLanes; i++) too_large |= sec_i[i].magnitude > 3'd5;
  end

  // The other two cores take any magnitude.
  localparam bit Schoolbook = Core == CoreSchoolbook || Core == CoreWide;

  saber_assert u_secrets_are_small (.clk_i, .rst_ni, .holds_i(!(Schoolbook && sec_valid_i && too_large)));
  saber_assert_steady #(.Width($bits({pub_valid_i, pub_last_i, pub_i}))) u_public_waits (
      .clk_i, .rst_ni, .hold_i(pub_valid_i && !pub_ready_o), .value_i({pub_valid_i, pub_last_i, pub_i})
  );
  saber_assert u_a_result_means_busy (.clk_i, .rst_ni, .holds_i(busy_o || !res_valid_o));

endmodule
