// Stand-ins for the IHP cells that rtl/cells/ihp/ names, with the RAM's timing checks.
// Yosys sees only their ports.
`timescale 1ns / 1ps

module sg13g2_slgcp_1 (input logic CLK, SCE, GATE, output logic GCLK);
`ifndef PORTS_ONLY
  logic enabled;

  window_check #(.Width(2)) u_check (.clk_i(CLK), .pins_i({SCE, GATE}));

  always @* if (!CLK) enabled = GATE || SCE;

  assign GCLK = CLK && enabled;
`endif
endmodule

`define RAM_MACRO(name, address_bits) \
module name ( \
    input logic A_CLK, A_MEN, A_WEN, A_REN, A_DLY, A_BIST_EN, A_BIST_CLK, A_BIST_MEN, A_BIST_WEN, A_BIST_REN, \
    input logic [address_bits-1:0] A_ADDR, A_BIST_ADDR, \
    input logic [63:0] A_DIN, A_BM, A_BIST_DIN, A_BIST_BM, \
    output logic [63:0] A_DOUT \
); \
`ifndef PORTS_ONLY \
  ram_macro #(address_bits) u_ram (.*); \
`endif \
endmodule

`RAM_MACRO(RM_IHPSG13_1P_64x64_c2_bm_bist, 6)
`RAM_MACRO(RM_IHPSG13_1P_256x64_c2_bm_bist, 8)

`ifndef PORTS_ONLY
module ram_macro #(parameter int AddressBits = 8) (
    input logic A_CLK, A_MEN, A_WEN, A_REN, A_DLY, A_BIST_EN,
    input logic [AddressBits-1:0] A_ADDR,
    input logic [63:0] A_DIN, A_BM,
    output logic [63:0] A_DOUT
);
  logic [63:0] cells[2**AddressBits];

  // Stricter than the macro, which checks the address only during an access.
  window_check #(.Width(AddressBits + 67)) u_check (
      .clk_i(A_CLK), .pins_i({A_MEN, A_WEN, A_REN, A_ADDR, A_DIN})
  );

  always @(posedge A_CLK) begin
    if (A_MEN && A_DLY && !A_BIST_EN) begin
      if (A_WEN) cells[A_ADDR] <= A_DIN & A_BM | cells[A_ADDR] & ~A_BM;
      else if (A_REN) A_DOUT <= cells[A_ADDR];
    end
  end
endmodule

// Reports pins that change near a rising clock edge. The macro's window ends up to 0.93 ns after the
// edge at the typical corner; IHP's own Verilog model takes 1 ns on each side, and so does this.
//
// The logic has no delays here, so a change at the very instant of an edge was launched by that edge.
// Such paths are for static timing. Any other came from the pins or from clk1.
module window_check #(parameter int Width = 1) (input logic clk_i, input logic [Width-1:0] pins_i);
  localparam realtime Window = 1.0;
  realtime edge_at = -1e9, changed_at = -1e9;

  always @(posedge clk_i) begin
    edge_at = $realtime;
    if (bench.powered && changed_at < edge_at && edge_at - changed_at < Window) $display("violation setup %m");
  end

  always @(pins_i) begin
    if ($realtime > bench.clk2_rose_at) begin
      changed_at = $realtime;
      if (bench.powered && changed_at - edge_at < Window) $display("violation hold %m");
    end
  end
endmodule
`endif
