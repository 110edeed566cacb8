// The tester's way into a memory of 1024 words of 64 bits, as docs/chip-interface.md describes it.
// Nothing here is particular to one design, so copy it as it is.
module serial_port (
    input  logic        clk1_i,
    input  logic        clk2_i,
    input  logic        rst_i,
    input  logic [ 1:0] mode_i,        // lad2, lad1
    input  logic        addr_i,
    input  logic        din_i,
    input  logic        addr_ready_i,
    output logic        dout_o,
    output logic [ 9:0] address_o,     // of the word to read or write
    output logic [63:0] wdata_o,
    input  logic [63:0] rdata_i
);

  // A read is 68 edges of clk1: three that give nothing yet, one for each bit, and one that ends it.
  localparam logic [6:0] LeadEdges = 7'd3;
  localparam logic [6:0] LastEdge = 7'd67;

  logic [9:0] address_shift_q;
  logic [63:0] data_shift_q, buffer_q;
  logic [6:0] edges_q;

  always_ff @(posedge clk1_i or posedge rst_i) begin
    if (rst_i) begin
      {address_shift_q, data_shift_q, address_o, wdata_o, edges_q, dout_o} <= '0;
    end else begin
      if (addr_ready_i) {address_o, wdata_o} <= {address_shift_q, data_shift_q};
      unique case (mode_i)
        2'b00: edges_q <= '0;
        2'b01: address_shift_q <= {addr_i, address_shift_q[9:1]};
        2'b10: data_shift_q <= {din_i, data_shift_q[63:1]};
        2'b11: begin
          edges_q <= edges_q == LastEdge ? '0 : edges_q + 1'b1;
          if (edges_q == LastEdge) dout_o <= 1'b0;
          else if (edges_q >= LeadEdges) dout_o <= buffer_q[6'(edges_q-LeadEdges)];
          else if (edges_q != '0) dout_o <= buffer_q[0];
        end
      endcase
    end
  end

  always_ff @(posedge clk2_i) begin
    if (addr_ready_i) buffer_q <= rdata_i;
  end

endmodule
