// Loads the operands beat by beat, then counts the four scheduled levels through their 3^4 = 81 kernel calls.
module saber_kara_issue
  import saber_kara_pkg::*;
(
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic                    sec_valid_i,
    output logic                    sec_ready_o,
    output logic   [KernelSize-1:0] sec_load_o,    // the lane that takes this beat
    input  logic                    pub_valid_i,
    output logic                    pub_ready_o,
    output logic   [KernelSize-1:0] pub_load_o,
    input  logic                    pub_last_i,
    output logic                    start_o,
    output logic                    call_valid_o,
    input  logic                    call_ready_i,
    output phase_t [    Levels-1:0] phase_o,
    output logic                    last_o,        // of the product whose calls were finished last
    output logic                    busy_o
);

  logic [$clog2(KernelSize):0] sec_count_d, sec_count_q, pub_count_d, pub_count_q;  // beats loaded
  phase_t [Levels-1:0] phase_d;
  logic call_valid_d, sec_take, pub_take, last_loaded_q, last_running_q;
  logic [Levels:0] advance;  // level i goes to its next phase; the top bit ends the product

  assign sec_ready_o = !sec_count_q[$clog2(KernelSize)];
  assign pub_ready_o = !pub_count_q[$clog2(KernelSize)];
  assign sec_take = sec_valid_i && sec_ready_o;
  assign pub_take = pub_valid_i && pub_ready_o;
  assign sec_load_o = KernelSize'(sec_valid_i) << sec_count_q;
  assign pub_load_o = KernelSize'(pub_valid_i) << pub_count_q;

  always_comb begin
    logic carry;
    carry = call_valid_o && call_ready_i;
    for (int i = 0; i < Levels; i++) begin
      advance[i] = carry;
      carry &= phase_o[i].for_odd;
    end
    advance[Levels] = carry;
  end

  assign start_o = !sec_ready_o && !pub_ready_o && (!call_valid_o || advance[Levels]);
  assign busy_o = sec_count_q != '0 || pub_count_q != '0 || call_valid_o;

  always_comb begin
    {sec_count_d, pub_count_d, call_valid_d} = {sec_count_q, pub_count_q, call_valid_o};
    if (sec_take) sec_count_d = sec_count_q + 1'b1;
    if (pub_take) pub_count_d = pub_count_q + 1'b1;
    if (advance[Levels]) call_valid_d = 1'b0;
    if (start_o) begin
      {sec_count_d, pub_count_d} = '0;
      call_valid_d = 1'b1;
    end
    for (int i = 0; i < Levels; i++) phase_d[i] = advance[i] ? next_phase(phase_o[i]) : phase_o[i];
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      sec_count_q <= '0;
      pub_count_q <= '0;
      call_valid_o <= 1'b0;
      phase_o <= {Levels{FirstPhase}};
    end else begin
      sec_count_q <= sec_count_d;
      pub_count_q <= pub_count_d;
      call_valid_o <= call_valid_d;
      phase_o <= phase_d;
    end
  end

  // The kernel and the levels hold fewer calls than a product has, so `last_o` stays until the
  // product is in the running sum, however long the result stream stalls.
  always_ff @(posedge clk_i) begin
    if (pub_take) last_loaded_q <= pub_last_i;
    if (start_o) last_running_q <= last_loaded_q;
    if (advance[Levels]) last_o <= last_running_q;
  end

endmodule
