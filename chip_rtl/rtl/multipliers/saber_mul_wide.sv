// Sums of products modulo x^256 + 1, by three schoolbook multipliers side by side.
//
// The public polynomial streams through and is never stored. The secret stands still, so no lane's
// select toggles, and the sum rotates past it: in the step for position p the register holds
// sum / x^p, and row r adds coefficient p - r times secret / x^r. So a product is 86 steps. The rows
// share the secret and the sum, which lets them serve any rank, on a matrix that arrives one polynomial
// at a time.
//
// A full turn divides by x^256 = -1. Every other secret is therefore negated as it loads, and so is
// the result after an odd number of products.
module saber_mul_wide
  import saber_pkg::*;
#(
    parameter int Lanes       = 16,
    parameter int SecretLanes = 64
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      test_en_i,  // opens every clock gate
    input  logic                      sec_valid_i,
    output logic                      sec_ready_o,
    input  secret_t [SecretLanes-1:0] sec_i,
    input  logic                      pub_valid_i,
    output logic                      pub_ready_o,
    input  coeff_t [Lanes-1:0]        pub_i,       // steady while valid
    input  logic                      pub_last_i,  // this product ends the sum
    output logic                      res_valid_o,
    input  logic                      res_ready_i,
    output coeff_t [Lanes-1:0]        res_o,
    output logic                      busy_o
);

  localparam int Rows = 3;  // its steps land on position 255
  localparam int SecretBeats = Coeffs / SecretLanes;
  localparam int Beats = Coeffs / Lanes;

  logic clk, clk_secret, clk_sum;
  logic loaded_d, loaded_q, draining_d, draining_q;
  logic adding_q;  // the rows hold coefficients
  logic by_one_d, by_one_q, by_rows_d, by_rows_q;  // how far the sum turns; a new sum takes neither
  logic negated_d, negated_q;  // after an odd number of products
  logic fresh_d, fresh_q;  // the next product starts a sum
  logic [$clog2(SecretBeats)-1:0] secret_beat_d, secret_beat_q;
  logic [$clog2(Beats)-1:0] result_beat_d, result_beat_q;
  logic [7:0] position_d, position_q;
  logic [$clog2(Lanes)-1:0] lane;
  logic load_secret, can_step, step, last_step, drain;

  assign lane = position_q[$clog2(Lanes)-1:0];
  assign sec_ready_o = !loaded_q && !adding_q;
  assign load_secret = sec_valid_i && sec_ready_o;
  assign can_step = loaded_q && !draining_q;
  assign step = can_step && pub_valid_i;
  assign last_step = position_q == 8'd255;
  assign pub_ready_o = can_step && int'(lane) + Rows >= Lanes;
  assign res_valid_o = draining_q && !adding_q;
  assign drain = res_valid_o && res_ready_i;
  assign busy_o = loaded_q || secret_beat_q != '0 || adding_q || draining_q;

  saber_clock_gate u_gate (.clk_i, .test_en_i, .en_i(load_secret || step || adding_q || drain), .clk_o(clk));

  always_comb begin
    {loaded_d, draining_d, negated_d, fresh_d} = {loaded_q, draining_q, negated_q, fresh_q};
    {secret_beat_d, result_beat_d, position_d} = {secret_beat_q, result_beat_q, position_q};
    {by_one_d, by_rows_d} = {by_one_q, by_rows_q};
    if (load_secret) {loaded_d, secret_beat_d} = {1'b0, secret_beat_q} + 1'b1;
    if (step) begin
      // Position 0 follows the previous product's 255, so that step is by one.
      by_one_d = position_q == '0 && !fresh_q;
      by_rows_d = position_q != '0;
      position_d = last_step ? '0 : position_q + 8'(Rows);
      loaded_d = !last_step;
      draining_d = last_step && pub_last_i;
      fresh_d = draining_d;
      negated_d = negated_q ^ last_step;
    end
    if (drain) {draining_d, result_beat_d} = {1'b1, result_beat_q} + 1'b1;
  end

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) begin
      {loaded_q, draining_q, negated_q, adding_q, by_one_q, by_rows_q} <= '0;
      {secret_beat_q, result_beat_q, position_q} <= '0;
      fresh_q <= 1'b1;
    end else begin
      {loaded_q, draining_q, negated_q, fresh_q} <= {loaded_d, draining_d, negated_d, fresh_d};
      {secret_beat_q, result_beat_q, position_q} <= {secret_beat_d, result_beat_d, position_d};
      {adding_q, by_one_q, by_rows_q} <= {step, by_one_d, by_rows_d};
    end
  end

  secret_t [SecretLanes-1:0] secret_d, secret_q[SecretBeats];

  assign secret_d = sec_i ^ {SecretLanes{negated_q, 3'b000}};

  saber_clock_gate u_secret_gate (
      .clk_i(clk),
      .test_en_i,
      .en_i (load_secret),
      .clk_o(clk_secret)
  );

  always_ff @(posedge clk_secret) begin
    for (int beat = 0; beat < SecretBeats; beat++) begin
      if (load_secret && int'(secret_beat_q) == beat) secret_q[beat] <= secret_d;
    end
  end

  // Three coefficients may straddle two beats. Before a polynomial's first beat lie zeros.
  coeff_t [Lanes+Rows-2:0] window;
  coeff_t [Rows-2:0] before_d, before_q;

  assign before_d = last_step ? '0 : pub_i[Lanes-1-:Rows-1];
  assign window = {pub_i, before_q};

  always_ff @(posedge clk or negedge rst_ni) begin
    if (!rst_ni) before_q <= '0;
    else if (step && pub_ready_o) before_q <= before_d;
  end

  coeff_t sum_q[Coeffs], rotated[Coeffs];

  always_comb begin
    coeff_t extended[Coeffs+Rows];  // past the end lies the start, negated

    for (int i = 0; i < Coeffs; i++) extended[i] = sum_q[i];
    for (int i = 0; i < Rows; i++) extended[Coeffs+i] = -sum_q[i];
    for (int i = 0; i < Coeffs; i++) begin
      rotated[i] = extended[i+1] & {CoeffBits{by_one_q}} | extended[i+Rows] & {CoeffBits{by_rows_q}};
    end
  end

  for (genvar r = 0; r < Rows; r++) begin : g_row
    secret_t secret[Coeffs];
    coeff_t sum_in[Coeffs], sum_out[Coeffs];

    always_comb begin
      for (int i = r; i < Coeffs + r; i++) begin
        secret[i-r] = secret_q[i%Coeffs/SecretLanes][i%SecretLanes] ^ {i >= Coeffs, 3'b000};
      end
    end

    if (r == 0) begin : g_first
      assign sum_in = rotated;
    end else begin : g_chained
      assign sum_in = g_row[r-1].sum_out;
    end

    saber_mac_row u_row (
        .clk_i(clk),
        .load_i(step),
        .coeff_i(window[int'(lane)+Rows-1-r]),
        .secret_i(secret),
        .sum_i(sum_in),
        .sum_o(sum_out)
    );
  end

  saber_clock_gate u_sum_gate (.clk_i(clk), .test_en_i, .en_i(adding_q), .clk_o(clk_sum));

  always_ff @(posedge clk_sum) begin
    if (adding_q) sum_q <= g_row[Rows-1].sum_out;
  end

  // The result is one step further round, so its last coefficient comes from across the wrap. No
  // beat is selected while the sum is still changing.
  always_comb begin
    coeff_t picked[Lanes];
    logic negate;

    picked = '{default: '0};
    for (int beat = 0; beat < Beats; beat++) begin
      if (res_valid_o && int'(result_beat_q) == beat) begin
        for (int i = 0; i < Lanes; i++) picked[i] |= sum_q[(beat*Lanes+i+1)%Coeffs];
      end
    end
    for (int i = 0; i < Lanes; i++) begin
      negate   = negated_q ^ (i == Lanes - 1 && &result_beat_q);
      res_o[i] = (picked[i] ^ {CoeffBits{negate}}) + coeff_t'(negate);
    end
  end

endmodule
