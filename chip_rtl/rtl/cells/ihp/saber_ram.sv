// The RAM in single-port macros of IHP's SG13G2, side by side until they are wide enough.
//
// The self-test port is unused, since the pins reach every word. A_DLY is high as the data sheet asks.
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

  if (Depth > 256) begin : g_too_deep
    $error("saber_ram has no IHP macro of more than 256 words");
  end

  localparam int Macros = (Width + 63) / 64;

  logic [Macros-1:0][63:0] wdata, rdata;
  logic unused_rdata;

  assign wdata = (64 * Macros)'(wdata_i);
  assign rdata_o = Width'(rdata);
  assign unused_rdata = ^rdata;

  for (genvar m = 0; m < Macros; m++) begin : g_macro
    if (Depth <= 64) begin : g_64
      RM_IHPSG13_1P_64x64_c2_bm_bist u_macro (
          .A_CLK(clk_i), .A_MEN(en_i), .A_WEN(write_i), .A_REN(!write_i), .A_ADDR(6'(addr_i)),
          .A_DIN(wdata[m]), .A_DOUT(rdata[m]), .A_BM({64{1'b1}}), .A_DLY(1'b1),
          .A_BIST_EN(1'b0), .A_BIST_CLK(1'b0), .A_BIST_MEN(1'b0), .A_BIST_WEN(1'b0), .A_BIST_REN(1'b0),
          .A_BIST_ADDR(6'b0), .A_BIST_DIN(64'b0), .A_BIST_BM(64'b0)
      );
    end else begin : g_256
      RM_IHPSG13_1P_256x64_c2_bm_bist u_macro (
          .A_CLK(clk_i), .A_MEN(en_i), .A_WEN(write_i), .A_REN(!write_i), .A_ADDR(8'(addr_i)),
          .A_DIN(wdata[m]), .A_DOUT(rdata[m]), .A_BM({64{1'b1}}), .A_DLY(1'b1),
          .A_BIST_EN(1'b0), .A_BIST_CLK(1'b0), .A_BIST_MEN(1'b0), .A_BIST_WEN(1'b0), .A_BIST_REN(1'b0),
          .A_BIST_ADDR(8'b0), .A_BIST_DIN(64'b0), .A_BIST_BM(64'b0)
      );
    end
  end

endmodule
