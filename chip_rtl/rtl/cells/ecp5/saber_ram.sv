// The RAM in block RAM, however small it is: look-up tables are what the cores run out of.
//
// A block is widest with one port that writes and one that reads, so that is how this is written.
// The two are never enabled together.
module saber_ram #(
    parameter int Depth = 256,
    parameter int Width = 64
) (
    input  logic                     clk_i,
    input  logic                     en_i,
    input  logic                     write_i,
    input  logic [$clog2(Depth)-1:0] addr_i,
    input  logic [Width-1:0]         wdata_i,
    output logic [Width-1:0]         rdata_o
);

  (* ram_style = "block", no_rw_check *) logic [Width-1:0] cells_q[Depth];

  always_ff @(posedge clk_i) begin
    if (en_i && write_i) cells_q[addr_i] <= wdata_i;
  end

  always_ff @(posedge clk_i) begin
    if (en_i && !write_i) rdata_o <= cells_q[addr_i];
  end

endmodule
