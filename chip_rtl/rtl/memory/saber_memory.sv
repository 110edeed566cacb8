// 1024 words in four single-port banks, shared by fixed priority.
//
// BusWords = 1: a bank is 256 consecutive words, and clients in different banks proceed at once.
// BusWords = 4: a bank is every fourth word, and one client a cycle gets a 256-bit row.
//
// Read data is valid in the cycle after the grant. Grants depend on addresses alone, and no address
// depends on data, so the memory cannot make an operation's time depend on a secret.
module saber_memory
  import saber_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords = 1
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,     // for the assertions alone
    input  logic                 test_en_i,  // opens every clock gate
    input  logic                 running_i,  // else the host owns the memory
    input  access_t              host_i,
    input  access_t              sequencer_i,
    output word_t                word_o,     // read data of those two
    input  request_t             request_i[Clients],
    output logic [Clients-1:0]   grant_o,
    input  word_t [BusWords-1:0] wdata_i,    // of ClientWriter
    output word_t [BusWords-1:0] rdata_o[1:Clients-1]
);

  localparam bit Wide = BusWords == Banks;

  typedef logic [1:0] bank_t;
  typedef logic [7:0] row_t;

  function automatic bank_t bank_of(addr_t address);
    return 2'(Wide ? address : address >> 8);
  endfunction

  function automatic row_t row_of(addr_t address);
    return 8'(Wide ? address >> 2 : address);
  endfunction

  logic streaming;
  logic [Banks-1:0] stream_en, stream_write;
  row_t stream_row[Banks];

  assign streaming = running_i && !sequencer_i.valid;

  always_comb begin
    logic [Banks-1:0] wanted, taken;

    stream_en = '0;
    stream_write = '0;
    stream_row = '{default: '0};
    taken = streaming ? '0 : '1;
    for (int c = 0; c < Clients; c++) begin
      wanted = !request_i[c].valid ? '0 : Wide ? '1 : Banks'(1) << bank_of(request_i[c].addr);
      grant_o[c] = |(wanted & ~taken);
      for (int b = 0; b < Banks; b++) begin
        if (wanted[b] && !taken[b]) begin
          stream_en[b] = 1'b1;
          stream_write[b] = c == ClientWriter;
          stream_row[b] |= row_of(request_i[c].addr);
        end
      end
      taken |= wanted;
    end
  end

  access_t single;
  word_t bank_rdata[Banks];

  assign single = running_i || sequencer_i.valid ? sequencer_i : host_i;

  for (genvar b = 0; b < Banks; b++) begin : g_bank
    logic en, clk_bank;

    assign en = stream_en[b] || (single.valid && bank_of(single.addr) == b);

    saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(en), .clk_o(clk_bank));

    saber_ram #(
        .Depth(256),
        .Width(WordBits)
    ) u_ram (
        .clk_i  (clk_bank),
        .en_i   (en),
        .write_i(streaming ? stream_write[b] : single.write),
        .addr_i (streaming ? stream_row[b] : row_of(single.addr)),
        .wdata_i(streaming ? wdata_i[b%BusWords] : single.wdata),
        .rdata_o(bank_rdata[b])
    );
  end

  // Each output follows the bank of its last read, not of its present address.
  logic clk_select, single_read;
  bank_t single_bank_d, single_bank_q;

  assign single_read = single.valid && !single.write;
  assign single_bank_d = bank_of(single.addr);

  saber_clock_gate u_gate (
      .clk_i,
      .test_en_i,
      .en_i (single_read || (!Wide && |grant_o)),
      .clk_o(clk_select)
  );

  always_ff @(posedge clk_select) begin
    if (single_read) single_bank_q <= single_bank_d;
  end

  assign word_o = bank_rdata[single_bank_q];

  for (genvar c = 1; c < Clients; c++) begin : g_reader
    if (Wide) begin : g_row
      assign rdata_o[c] = {bank_rdata[3], bank_rdata[2], bank_rdata[1], bank_rdata[0]};
    end else begin : g_word
      bank_t bank_d, bank_q;

      assign bank_d = bank_of(request_i[c].addr);

      always_ff @(posedge clk_select) begin
        if (grant_o[c]) bank_q <= bank_d;
      end

      assign rdata_o[c] = bank_rdata[bank_q];
    end
  end

  for (genvar c = 1; c < Clients; c++) begin : g_later
    for (genvar d = 0; d < c; d++) begin : g_earlier
      saber_assert u_one_client_a_bank (
          .clk_i,
          .rst_ni,
          .holds_i(!(grant_o[c] && request_i[d].valid &&
                     (Wide || bank_of(request_i[c].addr) == bank_of(request_i[d].addr))))
      );
    end
  end

  saber_assert u_single_word_goes_alone (.clk_i, .rst_ni, .holds_i(!(single.valid && |grant_o)));

endmodule
