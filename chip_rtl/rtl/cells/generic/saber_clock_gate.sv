// Latch-based clock gate, for simulation and for libraries that have no version of their own here.
//
// Logic behind a gate keeps its own enables and must be indifferent to extra edges, because
// `test_en_i` hands it every edge, and so does an FPGA.
module saber_clock_gate (
    input  logic clk_i,
    input  logic test_en_i,  // passes every edge
    input  logic en_i,       // passes the next rising edge
    output logic clk_o
);

  logic en_latched;

  always_latch begin
    if (!clk_i) en_latched = en_i || test_en_i;
  end

  assign clk_o = clk_i & en_latched;

endmodule
