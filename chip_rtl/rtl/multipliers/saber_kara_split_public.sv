// The four scheduled levels on the way down: from the public polynomial to its part in one kernel call.
//
// No level stores anything, so a level's subtractors switch once for every three phases of the level
// below, and the widest switch least.
module saber_kara_split_public
  import saber_pkg::*;
  import saber_ripple_pkg::*;
  import saber_kara_pkg::*;
(
    input  phase_t [Levels-1:0] phase_i,
    input  coeff_t [Coeffs-1:0] poly_i,
    output coeff_t              part_o[KernelSize]
);

  for (genvar level = 0; level <= Levels; level++) begin : g_level
    localparam int Size = KernelSize << level;

    coeff_t part[Size];

    for (genvar i = 0; i < Size; i++) begin : g_coeff
      if (level == Levels) begin : g_whole
        assign part[i] = poly_i[i];
      end else begin : g_half
        localparam bit Wraps = i == 0;  // times y, the top coefficient comes round negated

        coeff_t a0, a1, y_a1, taken;

        assign a0 = g_level[level+1].part[2*i];
        assign a1 = g_level[level+1].part[2*i+1];
        assign y_a1 = g_level[level+1].part[(2*i+2*Size-1)%(2*Size)] ^ {CoeffBits{Wraps}};
        assign taken = y_a1 & {CoeffBits{phase_i[level].for_even}} | a1 & {CoeffBits{phase_i[level].for_odd}};
        assign part[i] = subtract(a0, taken, Wraps && phase_i[level].for_even);
      end
    end
  end

  assign part_o = g_level[0].part;

endmodule
