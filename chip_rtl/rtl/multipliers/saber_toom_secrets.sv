// The secret's cache: 64 words of four coefficients, whose read data appears one cycle after the address.
//
// It is read in every step, and a RAM macro's read costs many times more than picking one of 64 words
// of flip-flops. At 16 bits a word they take about the area of the smallest macro.
module saber_toom_secrets
  import saber_pkg::*;
  import saber_toom_pkg::*;
(
    input  logic               clk_i,
    input  cache_access_t      access_i,
    input  secret_t [Ways-1:0] wdata_i,
    input  logic               negate_i,  // the word that is read
    output secret_t [Ways-1:0] rdata_o
);

  secret_t [Words-1:0][Ways-1:0] words_q;
  secret_t [Ways-1:0] word;
  logic [5:0] write_addr;  // still during reads, so that its decoder is

  assign write_addr = access_i.addr & {6{access_i.write}};

  saber_register_file #(.Words(Words), .Width($bits(wdata_i)), .GroupWords(8)) u_words (
      .clk_i, .write_i(Words'(access_i.en && access_i.write) << write_addr), .wdata_i, .words_o(words_q)
  );

  always_comb begin
    word = '0;
    for (int w = 0; w < Words; w++) word |= words_q[w] & {$bits(word){access_i.addr == 6'(w)}};
  end

  always_ff @(posedge clk_i) begin
    if (access_i.en && !access_i.write) rdata_o <= word ^ {Ways{negate_i, 3'b000}};
  end

endmodule
