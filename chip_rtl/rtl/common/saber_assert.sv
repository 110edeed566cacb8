// An assertion, named by its instance: `holds_i` is true at every clock edge outside reset.
//
// It is a module because Verilator 5.006, Icarus and Yosys share only immediate assertions, and
// because it must stay silent until the first reset, while registers hold what power-up gave them.
module saber_assert (
    input logic clk_i,
    input logic rst_ni,
    input logic holds_i
);

`ifndef SYNTHESIS
  logic was_reset_q;

  initial was_reset_q = 1'b0;

  always @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) was_reset_q <= 1'b1;
    else begin
      was_reset_q <= was_reset_q;  // without this Yosys makes no flip-flop, and the assertion never runs
      if (was_reset_q) assert (holds_i);
    end
  end
`endif

endmodule
