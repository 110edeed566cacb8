// The seven evaluation points of the Toom-Cook-4 multiplier, and the words that its parts exchange.
package saber_toom_pkg;

  localparam int Points = 7;
  localparam int Ways   = 4;   // coefficients evaluated together, and multipliers in a unit
  localparam int Words  = 64;  // of four coefficients, in a polynomial
  localparam int Sums   = 16;  // in a round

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

  // What every unit does with its operands on the next edge.
  typedef struct packed {
    logic [Ways-2:0] keep_public;   // which of the next block's public values has come
    logic            open_block;    // take the next block's public values, and its first secrets
    logic            move_secrets;  // with open_block, or to slide them by one
    logic            save_secrets;  // they are the next block's first
  } operand_control_t;

  // Where every unit takes this cycle's sum from, and where it puts it.
  typedef struct packed {
    logic [Sums-1:0] read;  // one-hot, or zero
    logic [Sums-1:0] write;
    logic            from_cache;
    logic            to_cache;
  } sum_control_t;

  // One cache's next access.
  typedef struct packed {
    logic                     en;
    logic                     write;
    logic [$clog2(Words)-1:0] addr;
  } cache_access_t;

endpackage
