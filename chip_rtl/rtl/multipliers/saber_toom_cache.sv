// A single-port cache of 64 words, whose read data appears two cycles after the address.
//
// A RAM macro takes most of a cycle to answer, so its word goes into a register before any arithmetic.
module saber_toom_cache
  import saber_toom_pkg::*;
#(
    parameter int Width = 64
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  cache_access_t    access_i,
    input  logic [Width-1:0] wdata_i,
    input  logic             hold_i,    // keep `rdata_o` and the word behind it; no read may come
    output logic [Width-1:0] rdata_o
);

  logic fetched_d, fetched_q;
  logic [Width-1:0] word;

  assign fetched_d = access_i.en && !access_i.write;

  saber_ram #(.Depth(Words), .Width(Width)) u_ram (
      .clk_i, .en_i(access_i.en), .write_i(access_i.write), .addr_i(access_i.addr), .wdata_i, .rdata_o(word)
  );

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) fetched_q <= 1'b0;
    else if (!hold_i) fetched_q <= fetched_d;
  end

  always_ff @(posedge clk_i) begin
    if (fetched_q && !hold_i) rdata_o <= word;
  end

  saber_assert u_no_read_while_held (.clk_i, .rst_ni, .holds_i(!(hold_i && fetched_d)));

endmodule
