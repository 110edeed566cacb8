// A reset that starts at once and ends on a clock edge, so that its release can be timed.
module saber_reset_sync #(
    parameter bit TwoStages = 1'b1  // one will do if `rst_ni` is itself released on this clock
) (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic release_i,  // low starts the reset too, but on a clock edge
    output logic rst_no
);

  logic settling_q, released_d, released_q;

  assign released_d = TwoStages ? settling_q : release_i;

  always @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      settling_q <= 1'b0;
      released_q <= 1'b0;
    end else begin
      settling_q <= release_i;
      released_q <= released_d;
    end
  end

  assign rst_no = released_q;

`ifdef VERILATOR
  // A real flip-flop obeys the level of its reset, and a simulated one the edge. With no X to fall
  // from, a reset that happened to power up low would never reach those whose clock is gated.
  initial {settling_q, released_q} = '1;
`endif

endmodule
