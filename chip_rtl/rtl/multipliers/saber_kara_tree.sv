// Karatsuba levels laid out in space: a negacyclic product, two cycles after its operands.
//
// Each level holds three trees of half the size, so 16 coefficients end in 81 multipliers. They are
// truncated twice: the secret is only as wide as the sums above it have made it, and only the low 13
// bits of the product are formed.
module saber_kara_tree
  import saber_pkg::*;
  import saber_ripple_pkg::*;
#(
    parameter int Size = 16,  // coefficients
    parameter int Bits = 8    // of a secret coefficient
) (
    input  logic                   clk_i,
    input  logic                   load_i,      // take the operands
    input  logic                   multiply_i,  // multiply those that were taken
    input  coeff_t                 pub_i    [Size],
    input  logic signed [Bits-1:0] sec_i    [Size],
    output coeff_t                 product_o[Size]
);

  // The trees of these sizes hold the pipeline's registers. Nearer the root they are fewer, but the
  // logic between them is deeper, and so slower and richer in glitches. The secret is held later
  // than the public operand because it must be recoded before the multipliers can start.
  localparam int PublicHeldAt = 4;
  localparam int SecretHeldAt = 2;
  localparam int ProductHeldAt = 2;

  coeff_t pub[Size], product[Size];
  logic signed [Bits-1:0] sec[Size];

  if (Size == PublicHeldAt) begin : g_public_held
    always_ff @(posedge clk_i) begin
      if (load_i) pub <= pub_i;
    end
  end else begin : g_public_passed
    assign pub = pub_i;
  end

  if (Size == SecretHeldAt) begin : g_secret_held
    always_ff @(posedge clk_i) begin
      if (load_i) sec <= sec_i;
    end
  end else begin : g_secret_passed
    assign sec = sec_i;
  end

  if (Size == ProductHeldAt) begin : g_product_held
    always_ff @(posedge clk_i) begin
      if (multiply_i) product_o <= product;
    end
  end else begin : g_product_passed
    assign product_o = product;
  end

  if (Size == 1) begin : g_multiplier
    logic unused_controls;

    assign unused_controls = ^{clk_i, load_i, multiply_i};

    saber_booth_mac #(.Width(CoeffBits), .SecretBits(Bits)) u_multiply (
        .pub_i(pub[0]), .sec_i(sec[0]), .sum_i('0), .sum_o(product[0])
    );
  end else begin : g_level
    localparam int Half = Size / 2;

    coeff_t pub_shared[Half], pub_for_even[Half], pub_for_odd[Half];
    logic signed [Bits:0] sec_shared[Half];
    logic signed [Bits-1:0] sec_for_even[Half], sec_for_odd[Half];
    coeff_t shared[Half], for_even[Half], for_odd[Half];

    for (genvar i = 0; i < Half; i++) begin : g_pair
      assign pub_shared[i] = pub[2*i];
      // Times y, the top coefficient comes round negated.
      assign pub_for_even[i] =
          i == 0 ? add(pub[0], pub[Size-1]) : subtract(pub[2*i], pub[(2*i+Size-1)%Size]);
      assign pub_for_odd[i] = subtract(pub[2*i], pub[2*i+1]);
      assign sec_shared[i] = (Bits + 1)'(add(CoeffBits'(sec[2*i]), CoeffBits'(sec[2*i+1])));
      assign sec_for_even[i] = sec[2*i+1];
      assign sec_for_odd[i] = sec[2*i];
      assign product[2*i] = subtract(shared[i], for_even[i]);
      assign product[2*i+1] = subtract(shared[i], for_odd[i]);
    end

    saber_kara_tree #(.Size(Half), .Bits(Bits + 1)) u_shared (
        .clk_i, .load_i, .multiply_i, .pub_i(pub_shared), .sec_i(sec_shared), .product_o(shared)
    );
    saber_kara_tree #(.Size(Half), .Bits(Bits)) u_for_even (
        .clk_i, .load_i, .multiply_i, .pub_i(pub_for_even), .sec_i(sec_for_even), .product_o(for_even)
    );
    saber_kara_tree #(.Size(Half), .Bits(Bits)) u_for_odd (
        .clk_i, .load_i, .multiply_i, .pub_i(pub_for_odd), .sec_i(sec_for_odd), .product_o(for_odd)
    );
  end

endmodule
