// Brings asynchronous levels into a clock's domain. Each bit crosses on its own, in two edges.
//
// It has no reset: the two edges that release the chip's reset also flush it.
module saber_sync #(
    parameter int Width = 1
) (
    input  logic             clk_i,
    input  logic [Width-1:0] async_i,
    output logic [Width-1:0] sync_o
);

  logic [Width-1:0] settling_q, settled_q;

  always_ff @(posedge clk_i) begin
    settling_q <= async_i;
    settled_q  <= settling_q;
  end

  assign sync_o = settled_q;

endmodule
