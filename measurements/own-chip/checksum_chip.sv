// A small design that is not SABER, behind the test board's 16 pins. It has two operations.
//
//   code  name  cycles  reads                        leaves in word 256
//   1     crc   1026    words 0 to 15                zlib's CRC-32 of those 128 bytes
//   2     dot    258    words 0 to 63 and 64 to 127  the dot product of two vectors of 256 unsigned
//                                                    16-bit numbers
//
// Bytes and numbers fill each word from its least significant end.
module checksum_chip (
    input  logic clk1,
    input  logic clk2,
    input  logic rst,
    input  logic lad1,
    input  logic lad2,
    input  logic addr,
    input  logic din,
    input  logic addr_ready,
    input  logic we,
    input  logic start,
    input  logic cont,
    input  logic op0,
    input  logic op1,
    input  logic op2,
    output logic dout,
    output logic done
);

  localparam logic [2:0] Crc = 3'd1, Dot = 3'd2;
  localparam logic [9:0] ResultAddress = 10'd256;
  localparam logic [31:0] Polynomial = 32'hEDB88320;

  typedef enum logic [1:0] {Idle, Work, Store, Done} state_e;

  logic [63:0] memory[1024];
  logic [9:0] address, step_q;
  logic [63:0] wdata, sum_q;
  logic [31:0] crc_q;
  logic [2:0] code, code_q;
  state_e state_q;

  serial_port u_port (
      .clk1_i(clk1),
      .clk2_i(clk2),
      .rst_i(rst),
      .mode_i({lad2, lad1}),
      .addr_i(addr),
      .din_i(din),
      .addr_ready_i(addr_ready),
      .dout_o(dout),
      .address_o(address),
      .wdata_o(wdata),
      .rdata_i(memory[address])
  );

  // Each step takes one bit of the message, or one number of each vector.
  logic message_bit;
  logic [15:0] left, right;
  assign message_bit = memory[{6'd0, step_q[9:6]}][step_q[5:0]];
  assign left = memory[{4'd0, step_q[7:2]}][16*step_q[1:0]+:16];
  assign right = memory[{4'd1, step_q[7:2]}][16*step_q[1:0]+:16];

  assign code = {op2, op1, op0};
  assign done = state_q == Done;

  always_ff @(posedge clk2 or posedge rst) begin
    if (rst) begin
      state_q <= Idle;
      {code_q, step_q, crc_q, sum_q} <= '0;
    end else begin
      unique case (state_q)
        Idle: begin
          {code_q, step_q, crc_q, sum_q} <= {code, 10'd0, 32'hFFFFFFFF, 64'd0};
          if (start && (code == Crc || code == Dot)) state_q <= Work;
        end
        Work: begin
          step_q <= step_q + 1'b1;
          if (code_q == Crc) crc_q <= (crc_q >> 1) ^ (crc_q[0] != message_bit ? Polynomial : '0);
          else sum_q <= sum_q + 64'(left) * 64'(right);
          if (step_q == (code_q == Crc ? 10'd1023 : 10'd255)) state_q <= Store;
        end
        Store: state_q <= Done;
        // With cont and start both held the operation repeats, which is how its power is measured.
        Done: if (cont) state_q <= Idle;
      endcase
    end
  end

  // The memory has no reset: the tester loads it, resets the chip while it retunes the clock, and then runs.
  always_ff @(posedge clk2) begin
    if (state_q == Store) memory[ResultAddress] <= code_q == Crc ? {32'd0, ~crc_q} : sum_q;
    else if (we && state_q != Work) memory[address] <= wdata;
  end

endmodule
