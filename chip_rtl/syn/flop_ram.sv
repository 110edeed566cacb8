// What an estimate builds in place of a saber_ram for which the library has no macro.
//
// Its words stand in equal rows, so that one row is mapped for all. Only the addressed row sees the data.
module flop_ram #(
    parameter int AddressBits = 8,
    parameter int Width       = 64
) (
    input  logic                   clk_i,
    input  logic                   en_i,
    input  logic                   write_i,
    input  logic [AddressBits-1:0] addr_i,
    input  logic [Width-1:0]       wdata_i,
    output logic [Width-1:0]       rdata_o
);

  localparam int WordBits = AddressBits / 2;  // of the address, within a row
  localparam int Rows = 1 << AddressBits - WordBits;

  logic [Width-1:0] row_data[Rows], rdata_d;

  for (genvar r = 0; r < Rows; r++) begin : g_row
    flop_ram_row #(.AddressBits(WordBits), .Width(Width)) u_row (
        .clk_i, .en_i(en_i && int'(addr_i) >> WordBits == r), .write_i, .addr_i(addr_i[WordBits-1:0]),
        .wdata_i, .rdata_o(row_data[r])
    );
  end

  always_comb begin
    rdata_d = '0;
    for (int r = 0; r < Rows; r++) rdata_d |= row_data[r];
  end

  always_ff @(posedge clk_i) begin
    if (en_i && !write_i) rdata_o <= rdata_d;
  end

endmodule

module flop_ram_row #(
    parameter int AddressBits = 4,
    parameter int Width       = 64
) (
    input  logic                   clk_i,
    input  logic                   en_i,
    input  logic                   write_i,
    input  logic [AddressBits-1:0] addr_i,
    input  logic [Width-1:0]       wdata_i,
    output logic [Width-1:0]       rdata_o  // zero unless this row is read
);

  localparam int Words = 1 << AddressBits;

  logic [Words-1:0] addressed;
  logic [Width-1:0] word_d, words_q[Words];

  assign addressed = Words'(en_i) << addr_i;
  assign word_d = wdata_i & {Width{en_i && write_i}};

  always_ff @(posedge clk_i) begin
    for (int w = 0; w < Words; w++) begin
      if (write_i && addressed[w]) words_q[w] <= word_d;
    end
  end

  always_comb begin
    rdata_o = '0;
    for (int w = 0; w < Words; w++) rdata_o |= words_q[w] & {Width{!write_i && addressed[w]}};
  end

endmodule
