// The shape of the Karatsuba multiplier, and its algebra.
//
// Each level splits by stride, a(x) = a0(y) + x a1(y) with y = x^2, and makes three half-size products:
//
//   shared = a0 (s0 + s1)      for_even = (a0 - y a1) s1      for_odd = (a0 - a1) s0
//
// The result has the even half shared - for_even, and the odd half shared - for_odd. This is Karatsuba
// transposed: it has two adders before the multipliers and two after them, where the usual form has
// one and three. Only `shared` is ever stored, and each of the other two gives half of the result at once.
package saber_kara_pkg;

  localparam int Levels = 4;  // scheduled in time; level 0 is next to the kernel
  localparam int LaneSize = 1 << Levels;  // coefficients in a lane, and in a beat
  localparam int KernelSize = saber_pkg::Coeffs / LaneSize;  // coefficients in the kernel, and lanes
  localparam int SecretBits = 4;  // each level's sum adds one

  // Which of its three products a level is at: one-hot, from `shared` up.
  typedef struct packed {
    logic for_odd;
    logic for_even;
    logic shared;
  } phase_t;

  localparam phase_t FirstPhase = 3'b001;

  function automatic phase_t next_phase(phase_t phase);
    return {phase.for_even, phase.shared, phase.for_odd};
  endfunction

endpackage
