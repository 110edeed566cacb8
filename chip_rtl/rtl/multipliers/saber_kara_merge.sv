// One scheduled level on the way up. Its products arrive in pieces of 16 coefficients, one from each lane.
//
// The pieces of `shared` are stored. Each piece of the other two products is subtracted from its stored
// fellow and leaves in the next cycle, so three pieces in give two pieces out.
module saber_kara_merge
  import saber_pkg::*;
  import saber_ripple_pkg::*;
  import saber_kara_pkg::*;
#(
    parameter int Pieces = 1  // in a product
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic                    run_i,  // low while the whole pipeline stands still
    input  logic                    valid_i,
    input  coeff_t [KernelSize-1:0] piece_i,
    output logic                    valid_o,
    output coeff_t [KernelSize-1:0] piece_o
);

  phase_t phase_d, phase_q;
  logic [Pieces-1:0] slot_d, slot_q;  // one-hot: of the next piece
  logic [Pieces-1:0] fellow_q;  // and of the one in `term_q`
  logic take;
  coeff_t [Pieces-1:0][KernelSize-1:0] shared_q;
  coeff_t [KernelSize-1:0] shared_d, term_q, fellow;

  assign take = run_i && valid_i;
  assign slot_d = slot_q << 1 | slot_q >> Pieces - 1;
  assign phase_d = slot_q[Pieces-1] ? next_phase(phase_q) : phase_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      phase_q <= FirstPhase;
      slot_q  <= Pieces'(1);
      valid_o <= 1'b0;
    end else begin
      if (take) {phase_q, slot_q} <= {phase_d, slot_d};
      if (run_i) valid_o <= valid_i && !phase_q.shared;
    end
  end

  // Where there are many slots, it pays to keep the other products' pieces from their inputs.
  assign shared_d = piece_i & {$bits(piece_i){Pieces < 4 || phase_q.shared}};

  always_ff @(posedge clk_i) begin
    for (int slot = 0; slot < Pieces; slot++) begin
      if (take && phase_q.shared && slot_q[slot]) shared_q[slot] <= shared_d;
    end
    if (take && !phase_q.shared) {fellow_q, term_q} <= {slot_q, piece_i};
  end

  always_comb begin
    fellow = '0;
    for (int slot = 0; slot < Pieces; slot++) begin
      fellow |= shared_q[slot] & {$bits(fellow){Pieces == 1 || fellow_q[slot]}};
    end
    for (int i = 0; i < KernelSize; i++) piece_o[i] = subtract(fellow[i], term_q[i]);
  end

endmodule
