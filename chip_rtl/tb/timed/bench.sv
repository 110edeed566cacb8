// Plays stores.hex at the chip's pins while clk2 runs free, and prints dout where it is asked to.
//
// A line is a kind (4 bits), the pins in the order of pins.py with clk1 above them (16), and the
// picoseconds to hold them (44).
`timescale 1ns / 1ps

module bench;
  localparam logic [3:0] Sample = 4'd1, AwaitDone = 4'd2;

  logic clk1, rst, start, we, cont, addr, addr_ready, din, lad1, lad2, crypto_op_1, crypto_op_2, crypto_op_3;
  logic dout, done;
  logic clk2 = 1'b0, powered = 1'b0;
  realtime clk2_rose_at = 0;
  integer half_period_ps, stores, edges;
  logic [63:0] store;

  saber_chip u_chip (.*);

  initial begin
    if (!$value$plusargs("half_period_ps=%d", half_period_ps)) $fatal;
    forever begin
      #(half_period_ps * 1ps) clk2_rose_at = $realtime;
      clk2 = 1'b1;
      #(half_period_ps * 1ps) clk2 = 1'b0;
    end
  end

  initial begin
    stores = $fopen("stores.hex", "r");
    while ($fscanf(stores, "%h", store) == 1) begin
      {clk1, rst, start, we, cont, addr, addr_ready, din, lad1, lad2, crypto_op_1, crypto_op_2, crypto_op_3} =
          store[56:44];
      if (store[63:60] == AwaitDone) begin
        for (edges = 0; done === 1'b0 && edges < 50_000; edges++) @(posedge clk2) #1ps;
        $display("done %b after %0d", done, edges);
      end
      #(store[43:0] * 1ps);
      if (store[63:60] == Sample) $display("dout %b", dout);
      powered = 1'b1;
    end
    $finish;
  end
endmodule
