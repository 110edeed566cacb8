// The integrated clock gate of IHP's SG13G2.
module saber_clock_gate (
    input  logic clk_i,
    input  logic test_en_i,
    input  logic en_i,
    output logic clk_o
);

  sg13g2_slgcp_1 u_cell (.CLK(clk_i), .SCE(test_en_i), .GATE(en_i), .GCLK(clk_o));

endmodule
