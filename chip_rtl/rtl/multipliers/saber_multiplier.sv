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
  end else begin : g_schoolbook
    saber_mul_schoolbook #(
        .Rows       (Core == CoreWide ? 3 : 1),
        .Lanes      (Lanes),
        .SecretLanes(SecretLanes)
    ) u_core (
        .clk_i, .rst_ni, .test_en_i, .sec_valid_i, .sec_ready_o, .sec_i,
        .pub_valid_i, .pub_ready_o, .pub_i, .pub_last_i, .res_valid_o, .res_ready_i, .res_o, .busy_o
    );
  end

endmodule
