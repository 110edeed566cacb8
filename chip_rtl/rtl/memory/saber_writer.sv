// Packs the top bits of each coefficient of a stream, least significant first, into memory.
//
// A unit is one bit of every lane, so a beat of w-bit coefficients fills w units of a ring of 32.
module saber_writer
  import saber_pkg::*;
  import saber_isa_pkg::*;
  import saber_memory_pkg::*;
#(
    parameter int BusWords = 1,
    parameter int Lanes    = 8
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 start_i,  // only while nothing is pending
    input  block_t               addr_i,
    input  block_t               blocks_i,
    input  width_t               width_i,  // bits kept of a coefficient; steady until the end
    output pending_t             pending_o,
    input  logic                 valid_i,
    output logic                 ready_o,
    input  coeff_t [Lanes-1:0]   coeffs_i,
    output request_t             request_o,
    input  logic                 grant_i,
    output word_t [BusWords-1:0] wdata_o
);

  localparam int Units = 32;
  localparam int BusUnits = BusWords * WordBits / Lanes;
  localparam int HalfBits = Units / 2 * Lanes;

  // Positions in the ring, in units. The top bit tells a full ring from an empty one.
  typedef logic [$clog2(Units):0] position_t;

  logic [10:0] next_d, next_q, limit_d, limit_q;
  position_t filled_d, filled_q, written_d, written_q, held;
  logic [Units-1:0][Lanes-1:0] ring_q;
  logic [Units/2-1:0][Lanes-1:0] beat;
  logic [Units-1:0] landing;
  logic push;

  assign pending_o = '{busy: next_q != limit_q, next: next_q, limit: limit_q};
  assign held = filled_q - written_q;
  assign ready_o = held + position_t'(width_i) <= position_t'(Units);
  assign push = valid_i && ready_o;
  assign request_o = '{valid: pending_o.busy && held >= position_t'(BusUnits), addr: next_q[9:0]};
  assign wdata_o = ring_q[int'(written_q)/BusUnits%(Units/BusUnits)*BusUnits+:BusUnits];

  assign filled_d = push ? filled_q + position_t'(width_i) : filled_q;

  always_comb begin
    next_d = next_q;
    limit_d = limit_q;
    written_d = written_q;
    if (start_i) begin
      next_d  = {1'b0, addr_i, 2'b00};
      limit_d = {9'(addr_i) + 9'(blocks_i), 2'b00};
    end else if (grant_i) begin
      next_d = next_q + 11'(BusWords);
      written_d = written_q + position_t'(BusUnits);
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      next_q <= '0;
      limit_q <= '0;
      filled_q <= '0;
      written_q <= '0;
    end else begin
      next_q <= next_d;
      limit_q <= limit_d;
      filled_q <= filled_d;
      written_q <= written_d;
    end
  end

  // A beat is shorter than half the ring, so one rotation serves both halves.
  always_comb begin
    logic [HalfBits-1:0] bits;

    bits = '0;
    for (int i = 0; i < Lanes; i++) begin
      case (width_i)
        4'd1: bits[i] = coeffs_i[i][12];
        4'd3: bits[3*i+:3] = coeffs_i[i][12-:3];
        4'd4: bits[4*i+:4] = coeffs_i[i][12-:4];
        4'd6: bits[6*i+:6] = coeffs_i[i][12-:6];
        4'd8: bits[8*i+:8] = coeffs_i[i][12-:8];
        4'd10: bits[10*i+:10] = coeffs_i[i][12-:10];
        default: bits[13*i+:13] = coeffs_i[i];
      endcase
    end
    landing = ~({Units{1'b1}} << width_i);
    for (int k = 0; k < $clog2(Units); k++) begin
      if (filled_q[k]) begin
        landing = landing << (1 << k) | landing >> (Units - (1 << k));
        bits = bits << (Lanes << k) | bits >> (HalfBits - (Lanes << k));
      end
    end
    beat = bits;
  end

  always_ff @(posedge clk_i) begin
    if (push) begin
      for (int u = 0; u < Units; u++) begin
        if (landing[u]) ring_q[u] <= beat[u%(Units/2)];
      end
    end
  end

  saber_assert u_starts_while_free (.clk_i, .rst_ni, .holds_i(!(start_i && pending_o.busy)));
  saber_assert u_granted_what_it_asked (.clk_i, .rst_ni, .holds_i(!grant_i || request_o.valid));
  saber_assert u_ring_never_overflows (.clk_i, .rst_ni, .holds_i(held <= position_t'(Units)));
  saber_assert_steady #(.Width($bits(width_i))) u_width_steady (
      .clk_i, .rst_ni, .hold_i(pending_o.busy), .value_i(width_i)
  );
  saber_assert_steady #(.Width($bits({request_o, wdata_o}))) u_write_waits (
      .clk_i, .rst_ni, .hold_i(request_o.valid && !grant_i), .value_i({request_o, wdata_o})
  );

endmodule
