// The four scheduled levels on the way down: from the secret polynomial to its part in one kernel call.
module saber_kara_split_secret
  import saber_pkg::*;
  import saber_kara_pkg::*;
(
    input  phase_t [Levels-1:0]                 phase_i,
    input  logic   [Coeffs-1:0][SecretBits-1:0] poly_i,  // two's complement
    output logic signed [SecretBits+Levels-1:0] part_o[KernelSize]
);

  for (genvar level = 0; level <= Levels; level++) begin : g_level
    localparam int Size = KernelSize << level;
    localparam int Bits = SecretBits + Levels - level;

    logic signed [Bits-1:0] part[Size];

    for (genvar i = 0; i < Size; i++) begin : g_coeff
      if (level == Levels) begin : g_whole
        assign part[i] = poly_i[i];
      end else begin : g_half
        logic [Bits-1:0] s0, s1;

        assign s0 = Bits'(g_level[level+1].part[2*i]);
        assign s1 = Bits'(g_level[level+1].part[2*i+1]);
        assign part[i] = (s0 & {Bits{!phase_i[level].for_even}}) + (s1 & {Bits{!phase_i[level].for_odd}});
      end
    end
  end

  assign part_o = g_level[0].part;

endmodule
