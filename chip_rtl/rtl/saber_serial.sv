// The serial port: shift registers and latches on clk1, and the read buffer on clk2.
//
// Clock crossing. The pin protocol allows one clk2 edge for a write and two for a read, which leaves
// no room for synchronizers. The crossing is safe because the host keeps everything else still:
//  - The latches change only on a clk1 edge with `addr_ready_i`, before `we_i` rises.
//  - A clk2 edge too close to either end of `we_i` may or may not write, but only the right word at
//    the right address, and the host gives one clean edge.
//  - A clk2 edge that catches the address changing reads nonsense, which two clean edges replace.
//  - Once `addr_ready_i` falls the buffer is frozen, and its first bit is due a clk1 edge later. An
//    edge too close to that fall can only load the value that the buffer already holds.
module saber_serial
  import saber_pkg::*;
  import saber_memory_pkg::*;
(
    input  logic       clk1_i,
    input  logic       clk2_i,
    input  logic       rst_i,
    input  logic       test_en_i,  // opens every clock gate
    input  logic [1:0] mode_i,  // lad2, lad1
    input  logic       addr_i,
    input  logic       din_i,
    input  logic       addr_ready_i,
    input  logic       we_i,
    output logic       dout_o,
    output access_t    access_o,
    input  word_t      rdata_i
);

  localparam logic [1:0] ModeClear = 2'b00;
  localparam logic [1:0] ModeAddress = 2'b01;
  localparam logic [1:0] ModeData = 2'b10;
  localparam logic [1:0] ModeRead = 2'b11;

  // Bit 0 comes out on read edges 2, 3 and 4, bit 63 on edge 67, and a zero on edge 68.
  localparam logic [6:0] LeadEdges = 7'd3;
  localparam logic [6:0] LastEdge = 7'd67;

  addr_t addr_shift_q, addr_q;
  word_t data_shift_q, data_q, buffer_q;
  logic [6:0] edges_q;
  logic clk_buffer;

  always_ff @(posedge clk1_i or posedge rst_i) begin
    if (rst_i) begin
      addr_shift_q <= '0;
      data_shift_q <= '0;
      addr_q <= '0;
      data_q <= '0;
      edges_q <= '0;
      dout_o <= 1'b0;
    end else begin
      if (addr_ready_i) begin
        addr_q <= addr_shift_q;
        data_q <= data_shift_q;
      end
      unique case (mode_i)
        ModeClear: edges_q <= '0;
        ModeAddress: addr_shift_q <= {addr_i, addr_shift_q[9:1]};
        ModeData: data_shift_q <= {din_i, data_shift_q[WordBits-1:1]};
        ModeRead: begin
          edges_q <= edges_q == LastEdge ? '0 : edges_q + 1'b1;
          if (edges_q == LastEdge) dout_o <= 1'b0;
          else if (edges_q >= LeadEdges) dout_o <= buffer_q[6'(edges_q-LeadEdges)];
          else if (edges_q != '0) dout_o <= buffer_q[0];
        end
      endcase
    end
  end

  assign access_o = '{valid: we_i || addr_ready_i, write: we_i, addr: addr_q, wdata: data_q};

  saber_clock_gate u_gate (
      .clk_i(clk2_i),
      .test_en_i,
      .en_i (addr_ready_i),
      .clk_o(clk_buffer)
  );

  always_ff @(posedge clk_buffer) begin
    if (addr_ready_i) buffer_q <= rdata_i;
  end

endmodule
