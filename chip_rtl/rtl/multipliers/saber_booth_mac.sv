// sum_o = sum_i + the sum over t of pub_i[t] sec_i[t], in the low Width bits.
//
// A secret value is seldom as large as its width allows. In two's complement its upper bits would still
// switch with every change of sign, and a row of adders with each. Its radix-4 Booth digits, -2 to 2,
// are zero there instead. The upper digits' rows are added first, so that their adders lie still.
module saber_booth_mac
  import saber_ripple_pkg::*;
#(
    parameter int Terms      = 1,  // a power of two
    parameter int Width      = 13,
    parameter int SecretBits = 8
) (
    input  logic [Terms-1:0][Width-1:0]      pub_i,
    input  logic [Terms-1:0][SecretBits-1:0] sec_i,  // two's complement
    input  logic [Width-1:0]                 sum_i,
    output logic [Width-1:0]                 sum_o
);

  localparam int Digits = (SecretBits + 1) / 2;

  // A negative row is only inverted. The 1 that completes its negation is the carry into an adder.
  always_comb begin
    ripple_t total, row[Terms];
    logic [Terms-1:0] negative;
    logic [2*Digits:0] bits;
    logic once, twice;

    total = ripple_t'(sum_i) >> 2 * Digits;
    for (int d = Digits - 1; d >= 0; d--) begin
      for (int t = 0; t < Terms; t++) begin
        bits = {(2 * Digits)'(signed'(sec_i[t])), 1'b0};
        once = bits[2*d] != bits[2*d+1];
        twice = !once && bits[2*d+1] != bits[2*d+2];
        negative[t] = bits[2*d+2] && (once || twice);
        row[t] = ripple_t'(pub_i[t]) & {RippleBits{once}} | ripple_t'(pub_i[t]) << 1 & {RippleBits{twice}};
        row[t] ^= {RippleBits{negative[t]}};
      end
      for (int half = Terms / 2; half > 0; half /= 2) begin
        for (int t = 0; t < half; t++) row[t] = ripple(row[t], row[half+t], negative[half+t]);
      end
      total = ripple(total << 2 | ripple_t'(sum_i[2*d+:2]), row[0], negative[0]);
    end
    sum_o = total[Width-1:0];
  end

endmodule
