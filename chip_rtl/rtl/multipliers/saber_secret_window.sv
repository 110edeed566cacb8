// The schoolbook core's secret, and the 39 of its coefficients that one step needs.
//
// Sum k takes public coefficient j times secret k - j, which is negated where its index is below zero.
// A step has 32 consecutive k and 8 consecutive j, so it needs five consecutive blocks of 8 secrets.
module saber_secret_window
  import saber_pkg::*;
#(
    parameter  int Rows        = 8,
    parameter  int Columns     = 32,
    parameter  int SecretLanes = 16,
    localparam int Blocks      = Coeffs / Rows,
    localparam int IndexBits   = $clog2(Blocks)
) (
    input  logic                          clk_i,
    input  logic [Coeffs/SecretLanes-1:0] load_i,    // which beat this is, if any
    input  secret_t [SecretLanes-1:0]     sec_i,
    input  logic                          step_i,
    input  logic [IndexBits:0]            lowest_i,  // of the step's blocks, in two's complement
    output secret_t [Rows+Columns-2:0]    window_o   // in the cycle after the step
);

  secret_t [Blocks-1:0][Rows-1:0] secret_q;
  secret_t [Columns/Rows:0][Rows-1:0] blocks;
  secret_t [Rows+Columns-2:0] window_d;
  secret_t unused_lowest;

  saber_register_file #(.Words(Coeffs / SecretLanes), .Width($bits(sec_i))) u_secret (
      .clk_i, .write_i(load_i), .wdata_i(sec_i), .words_o(secret_q)
  );

  always_comb begin
    logic negative;
    logic [IndexBits-1:0] index;

    for (int n = 0; n <= Columns / Rows; n++) begin
      {negative, index} = lowest_i + (IndexBits + 1)'(n);
      blocks[n] = '0;
      for (int b = 0; b < Blocks; b++) blocks[n] |= secret_q[b] & {$bits(blocks[n]){index == IndexBits'(b)}};
      blocks[n] ^= {Rows{negative, 3'b000}};
    end
  end

  assign {window_d, unused_lowest} = blocks;

  always_ff @(posedge clk_i) begin
    if (step_i) window_o <= window_d;
  end

endmodule
