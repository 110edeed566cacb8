// A port for testing the core alone. It aborts if the core breaks a promise of sk_port.h.
//
// Its chip has the real serial interface, with the fabricated chip's write alias from 768 to 512. Its one
// operation, for opcodes 5 to 7, takes FAKE_CYCLES and sets words 900 to 903 to words 0 to 3 plus the opcode.

#ifndef FAKE_PORT_H
#define FAKE_PORT_H

#include "sk_tester.h"

enum { FAKE_TICK_HZ = 160000000, FAKE_CYCLES = 100, FAKE_OUTPUT_BYTES = 1 << 16 };

typedef struct {
  uint64_t memory[SK_MEMORY_WORDS];
  uint64_t data_shift, data_latch, ram_output, read_buffer;
  uint16_t address_shift, address_latch;
  int read_count, cycles_left, opcode;
  bool dout, done;
} fake_chip;

struct sk_port {
  uint64_t now, last_fed;
  uint16_t boot_count;
  uint32_t baud;
  const uint8_t* input;
  size_t input_size;
  uint8_t output[FAKE_OUTPUT_BYTES];
  size_t output_size;

  bool enabled;
  uint16_t pins;
  sk_clock_source clk2_source;
  uint32_t clk2_period, generator_period;
  uint16_t stuck_low;  // Pins that do not reach the chip.
  bool done_stuck_high;
  uint8_t trip_causes, trips;
  bool latching, trigger;
  uint64_t clk1_edges;
  fake_chip chip;
};

#define REQUIRE(condition) ((condition) ? (void)0 : fake_fail(#condition, __FILE__, __LINE__))
_Noreturn void fake_fail(const char* condition, const char* file, int line);

// Starts or restarts the MCU. The chip keeps its memory.
void fake_boot(sk_port* port, sk_tester* tester);

// Delivers bytes, and leaves what the tester sent in `output`.
void fake_send(sk_port* port, sk_tester* tester, const uint8_t* bytes, size_t count);

void fake_wait(sk_port* port, sk_tester* tester, uint32_t ms);

#endif
