// An FPGA has too few clock nets to gate them, and the logic behind a gate keeps its own enables.
module saber_clock_gate (
    input  logic clk_i,
    input  logic test_en_i,
    input  logic en_i,
    output logic clk_o
);

  logic unused_enables;

  assign unused_enables = en_i || test_en_i;
  assign clk_o = clk_i;

endmodule
