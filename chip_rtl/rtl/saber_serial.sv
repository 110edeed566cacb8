// The serial port: shift registers and latches on clk1, and the memory accesses they ask for on clk2.
//
// Clock crossing. Three bits cross, each through a synchronizer: a toggle that says the latches are
// new, `we_i`, and the mode that opens the clock gates. The access is made on the third clk2 edge
// after its cause, and the latches reach the memory in that cycle alone. The host keeps them still
// until then. A memory's output holds until its next read, so clk1 takes the bits straight from there.
//
// A toggle and not a level, because clk2 may be so slow that it misses the gap between two strobes.
module saber_serial
  import saber_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int Core = CoreSchoolbook,
    parameter bit Fpga = 1'b0
) (
    input  logic       clk1_i,
    input  logic       rst_ni,        // from the pad: see saber_chip
    input  logic [1:0] mode_i,        // lad2, lad1
    input  logic       addr_i,
    input  logic       din_i,
    input  logic       addr_ready_i,
    output logic       dout_o,
    input  logic       clk2_i,
    input  logic       awake_i,       // the synchronizers hold nothing from before the reset
    input  logic       we_i,
    output logic       gates_open_o,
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

  // The key is long so that a tester which leaves `din` high between words cannot hit on it.
  localparam logic [31:0] OpenGatesKey = 32'h4e45_504f;  // "OPEN"
  localparam logic [23:0] Signature = 24'h5abe12;

  addr_t addr_shift_d, addr_shift_q, addr_q;
  word_t data_shift_d, data_shift_q, data_q, identity, word;
  logic [6:0] edges_d, edges_q;
  logic dout_d, dout_q;
  logic toggle_d, toggle_q;
  logic was_ready_q;
  logic addressed_d, addressed_q;  // since reset; until then a read gives the identity
  logic gates_open_d, gates_open_q;

  assign identity = word_t'({Signature, 4'b0, gates_open_q, Fpga, 2'(Core)});
  assign word = addressed_q ? rdata_i : identity;
  assign addressed_d = addressed_q || addr_ready_i;

  // A read holds `addr_ready_i` for three edges. To fetch again would disturb the word on its way out.
  assign toggle_d = toggle_q ^ (addr_ready_i && (!was_ready_q || addr_shift_q != addr_q));

  always_comb begin
    addr_shift_d = addr_shift_q;
    data_shift_d = data_shift_q;
    edges_d = edges_q;
    dout_d = dout_q;
    gates_open_d = gates_open_q;
    case (mode_i)
      ModeClear: begin
        edges_d = '0;
        if (din_i && data_shift_q[WordBits-1-:32] == OpenGatesKey) gates_open_d = 1'b1;
      end
      ModeAddress: addr_shift_d = {addr_i, addr_shift_q[9:1]};
      ModeData: data_shift_d = {din_i, data_shift_q[WordBits-1:1]};
      ModeRead: begin
        edges_d = edges_q == LastEdge ? '0 : edges_q + 1'b1;
        if (edges_q == LastEdge) dout_d = 1'b0;
        else if (edges_q >= LeadEdges) dout_d = word[6'(edges_q-LeadEdges)];
        else if (edges_q != '0) dout_d = word[0];
      end
    endcase
  end

  always_ff @(posedge clk1_i or negedge rst_ni) begin
    if (!rst_ni) begin
      addr_shift_q <= '0;
      data_shift_q <= '0;
      addr_q <= '0;
      data_q <= '0;
      edges_q <= '0;
      dout_q <= 1'b0;
      toggle_q <= 1'b0;
      was_ready_q <= 1'b0;
      addressed_q <= 1'b0;
      gates_open_q <= 1'b0;
    end else begin
      addr_shift_q <= addr_shift_d;
      data_shift_q <= data_shift_d;
      if (addr_ready_i) begin
        addr_q <= addr_shift_q;
        data_q <= data_shift_q;
      end
      edges_q <= edges_d;
      dout_q <= dout_d;
      toggle_q <= toggle_d;
      was_ready_q <= addr_ready_i;
      addressed_q <= addressed_d;
      gates_open_q <= gates_open_d;
    end
  end

  assign dout_o = dout_q;

  logic toggle, we, latched, write, valid;
  logic toggle_seen_d, toggle_seen_q, we_seen_d, we_seen_q;

  saber_sync #(.Width(3)) u_sync (
      .clk_i  (clk2_i),
      .async_i({toggle_q, we_i, gates_open_q}),
      .sync_o ({toggle, we, gates_open_o})
  );

  // Cleared on a clock edge: an asynchronous clear would race `awake_i`, and glitch a memory's enable.
  assign toggle_seen_d = awake_i && toggle;
  assign we_seen_d = awake_i && we;

  always_ff @(posedge clk2_i) begin
    toggle_seen_q <= toggle_seen_d;
    we_seen_q <= we_seen_d;
  end

  // A word is written once. By a later edge with `we` the latches may be moving on.
  assign latched = toggle != toggle_seen_q;
  assign write = awake_i && we && (latched || !we_seen_q);
  assign valid = write || (awake_i && latched);
  assign access_o = '{valid: valid, write: write, addr: valid ? addr_q : '0, wdata: write ? data_q : '0};

  saber_assert u_read_sequence_wraps (.clk_i(clk1_i), .rst_ni, .holds_i(edges_q <= LastEdge));
  saber_assert_steady #(.Width($bits(addr_q))) u_new_address_is_announced (
      .clk_i  (clk1_i),
      .rst_ni,
      .hold_i (toggle_d == toggle_q),
      .value_i(addr_q)
  );

endmodule
