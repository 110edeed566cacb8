// An assertion, named by its instance: after an edge with `hold_i`, `value_i` is what it was before.
module saber_assert_steady #(
    parameter int Width = 1
) (
    input logic             clk_i,
    input logic             rst_ni,
    input logic             hold_i,
    input logic [Width-1:0] value_i
);

`ifndef SYNTHESIS
  logic held_q;
  logic [Width-1:0] value_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) held_q <= 1'b0;
    else held_q <= hold_i;
  end

  always_ff @(posedge clk_i) value_q <= value_i;

  saber_assert u_assert (.clk_i, .rst_ni, .holds_i(!held_q || value_i === value_q));
`endif

endmodule
