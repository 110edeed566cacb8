// One operand's two registers: the next polynomial loads beat by beat while the present one is in use.
module saber_kara_operands
  import saber_kara_pkg::*;
#(
    parameter int Bits = 13  // of a coefficient
) (
    input  logic                                     clk_i,
    input  logic [KernelSize-1:0]                    load_i,   // which beat this is, if any
    input  logic [LaneSize-1:0][Bits-1:0]            beat_i,
    input  logic                                     start_i,  // the next polynomial becomes the present one
    output logic [KernelSize*LaneSize-1:0][Bits-1:0] poly_o
);

  logic [KernelSize-1:0][LaneSize*Bits-1:0] next_q;

  saber_register_file #(.Words(KernelSize), .Width(LaneSize * Bits)) u_next (
      .clk_i, .write_i(load_i), .wdata_i(beat_i), .words_o(next_q)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) poly_o <= next_q;
  end

endmodule
