// Synchronous single-port RAM, for simulation and for tools that infer memories.
//
// Read data appears after the edge that takes the address, and holds until the next read, through
// writes and idle cycles alike.
module saber_ram #(
    parameter int Depth = 256,
    parameter int Width = 64
) (
    input  logic                     clk_i,
    input  logic                     en_i,  // access on the next edge
    input  logic                     write_i,
    input  logic [$clog2(Depth)-1:0] addr_i,
    input  logic [Width-1:0]         wdata_i,
    output logic [Width-1:0]         rdata_o
);

  logic [Width-1:0] cells_q[Depth];

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      if (write_i) cells_q[addr_i] <= wdata_i;
      else rdata_o <= cells_q[addr_i];
    end
  end

endmodule
