// Words in flip-flops, written one at a time.
//
// A flip-flop's input latch follows its data even while its clock is stopped, at about a quarter of the
// cost of a write. So the data reaches only the group of words that is being written.
module saber_register_file #(
    parameter int Words      = 16,
    parameter int Width      = 13,
    parameter int GroupWords = 4
) (
    input  logic                        clk_i,
    input  logic [Words-1:0]            write_i,  // one-hot, or zero
    input  logic [Width-1:0]            wdata_i,
    output logic [Words-1:0][Width-1:0] words_o
);

  for (genvar w = 0; w < Words; w++) begin : g_word
    localparam int First = w - w % GroupWords;

    logic [Width-1:0] word_d, word_q;

    assign word_d = wdata_i & {Width{|write_i[First+:GroupWords]}};
    assign words_o[w] = word_q;

    always_ff @(posedge clk_i) begin
      if (write_i[w]) word_q <= word_d;
    end
  end

endmodule
