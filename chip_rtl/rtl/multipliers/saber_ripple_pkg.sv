// Ripple-carry arithmetic.
//
// A ripple adder spends about an eighth less than the prefix adder that synthesis makes of `+`. One alone
// is slower, but a chain of them is not: each starts on its low bits while the one before still ripples.
package saber_ripple_pkg;

  import saber_pkg::*;

  localparam int RippleBits = 16;  // the widest that is needed; synthesis drops the bits that go unused

  typedef logic [RippleBits-1:0] ripple_t;

  function automatic ripple_t bit_by_bit(ripple_t a, ripple_t b, logic carry);
    ripple_t differ = a ^ b;
    ripple_t both = a & b;
    ripple_t carries = ripple_t'(carry);
    for (int i = 1; i < RippleBits; i++) carries[i] = both[i-1] | differ[i-1] & carries[i-1];
    return differ ^ carries;
  endfunction

  function automatic ripple_t ripple(ripple_t a, ripple_t b, logic carry);
`ifdef SABER_PLAIN_ADDERS
    // For an FPGA's carry chain. The extra low bit brings the carry in, and keeps Yosys from merging a
    // row of sums into one tree of look-up tables, which takes more of them.
    return ripple_t'(({a, 1'b1} + {b, carry}) >> 1);
`elsif SYNTHESIS
    return bit_by_bit(a, b, carry);
`else
    return a + b + ripple_t'(carry);  // a simulator runs this many times faster
`endif
  endfunction

  function automatic coeff_t add(coeff_t a, coeff_t b, logic carry = 1'b0);
    return coeff_t'(ripple(ripple_t'(a), ripple_t'(b), carry));
  endfunction

  function automatic coeff_t subtract(coeff_t a, coeff_t b, logic borrow = 1'b0);
    return ~add(~a, b, borrow);
  endfunction

endpackage
