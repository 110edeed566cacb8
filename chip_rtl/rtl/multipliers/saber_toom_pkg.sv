// The seven evaluation points of the Toom-Cook-4 multiplier, and the words that its parts exchange.
package saber_toom_pkg;

  localparam int Points = 7;
  localparam int Ways   = 4;   // coefficients evaluated together, and multipliers in a unit
  localparam int Words  = 64;  // evaluated words in a polynomial

  // Public values and sums of products: 13 bits, and as many more as interpolation shifts out.
  // The points 1/2 and -1/2 are scaled by 8 to stay integers.
  typedef struct packed {
    logic [14:0] infinity;
    logic [13:0] two;
    logic [15:0] minus_half;
    logic [15:0] half;
    logic [13:0] minus_one;
    logic [13:0] one;
    logic [13:0] zero;
  } points_t;

  // Secret values, exact in two's complement for coefficients of -7 to 7.
  typedef struct packed {
    logic [3:0] infinity;
    logic [7:0] two;
    logic [7:0] minus_half;
    logic [7:0] half;
    logic [5:0] minus_one;
    logic [5:0] one;
    logic [3:0] zero;
  } secret_points_t;

  // Where each field starts, from `zero` up, and where the last one ends.
  localparam int PointLsb[Points+1]  = '{0, 14, 28, 42, 58, 74, 88, 103};
  localparam int SecretLsb[Points+1] = '{0, 4, 10, 16, 24, 32, 40, 44};

  // What every unit does on the next edge.
  typedef struct packed {
    logic [Ways-1:0] load_secret;    // which multiplier takes the secret value
    logic            negate_secret;  // the value has come round the end of the polynomial
    logic            step;           // multiply, and move the sums on
    logic            second_bank;    // with step: whose turn it is
    logic            flush;          // with step: add nothing, give a sum out and take a zero in
    logic            add_cached;     // with step: add the cached sum to the one that comes round
  } ring_control_t;

  // One cache's next access.
  typedef struct packed {
    logic                     en;
    logic                     write;
    logic [$clog2(Words)-1:0] addr;
  } cache_access_t;

endpackage
