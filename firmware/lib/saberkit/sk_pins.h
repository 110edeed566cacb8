// The chip's pin protocol, as docs/chip-interface.md describes it.
// A test holds every value here to host/saberkit/pins.py.

#ifndef SK_PINS_H
#define SK_PINS_H

// The chip's inputs, but for clk2. Bit n is PCn, so that one store sets them all.
enum {
  SK_PIN_CLK1 = 1 << 0,
  SK_PIN_RST = 1 << 1,
  SK_PIN_LAD1 = 1 << 2,
  SK_PIN_LAD2 = 1 << 3,
  SK_PIN_ADDR = 1 << 4,
  SK_PIN_DIN = 1 << 5,
  SK_PIN_ADDR_READY = 1 << 6,
  SK_PIN_WE = 1 << 7,
  SK_PIN_START = 1 << 8,
  SK_PIN_CONT = 1 << 9,
  SK_PIN_CRYPTO_OP_1 = 1 << 10,
  SK_PIN_CRYPTO_OP_2 = 1 << 11,
  SK_PIN_CRYPTO_OP_3 = 1 << 12,
  SK_ALL_PINS = (1 << 13) - 1,
};

// The chip's outputs.
enum {
  SK_SENSE_DOUT = 1 << 0,
  SK_SENSE_DONE = 1 << 1,
};

enum {
  SK_OUTPUT_SHIFT = 13,  // In a mask of all the wires, the outputs follow the inputs.
  SK_ADDRESS_BITS = 10,
  SK_DATA_BITS = 64,
  SK_MEMORY_WORDS = 1 << SK_ADDRESS_BITS,
  SK_MAX_OPCODE = 7,

  // What lad1 and lad2 make of a clk1 edge.
  SK_SHIFT_ADDRESS = SK_PIN_LAD1,
  SK_SHIFT_DATA = SK_PIN_LAD2,
  SK_SHIFT_OUT = SK_PIN_LAD1 | SK_PIN_LAD2,

  // The read sequence: some edges that give nothing yet, one for each bit, and one that restarts it.
  SK_READ_LEAD_EDGES = 3,
  SK_READ_EDGES = SK_READ_LEAD_EDGES + SK_DATA_BITS + 1,

  // The last 32 bits shifted in as data, which open every clock gate of our chip until its next reset.
  SK_OPEN_GATES_KEY = 0x4e45504f,
  SK_KEY_BITS = 32,
};

#endif
