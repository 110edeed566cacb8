// One of the seven point multipliers: four multipliers, which add four terms to a sum in each step.
//
// The four public values stay for a block of 16 steps, one for each sum, while the secret values slide
// past them. The next block has the four public values below, so its secrets start four further on:
// with the window of this block's fifth step, which is saved for that.
module saber_toom_unit
  import saber_toom_pkg::*;
#(
    parameter int Width = 16,
    parameter int SecretBits = 8
) (
    input  logic                  clk_i,
    input  operand_control_t      operands_i,
    input  logic [SecretBits-1:0] sec_i,     // two's complement
    input  logic [     Width-1:0] pub_i,
    input  logic [     Width-1:0] sum_i,
    output logic [     Width-1:0] sum_o
);

  logic [Ways-2:0][Width-1:0] next_pub_q;  // the fourth waits in `pub_i`
  logic [Ways-1:0][Width-1:0] pub_d, pub_q;
  logic [Ways-1:0][SecretBits-1:0] sec_d, sec_q, next_sec_q;

  assign pub_d = {pub_i, next_pub_q};
  assign sec_d = operands_i.open_block ? next_sec_q : {sec_q[Ways-2:0], sec_i};

  always_ff @(posedge clk_i) begin
    for (int m = 0; m < Ways - 1; m++) begin
      if (operands_i.keep_public[m]) next_pub_q[m] <= pub_i;
    end
    if (operands_i.open_block) pub_q <= pub_d;
    if (operands_i.move_secrets) sec_q <= sec_d;
    if (operands_i.save_secrets) next_sec_q <= sec_q;
  end

  saber_booth_mac #(.Terms(Ways), .Width(Width), .SecretBits(SecretBits)) u_mac (
      .pub_i(pub_q), .sec_i(sec_q), .sum_i, .sum_o
  );

endmodule
