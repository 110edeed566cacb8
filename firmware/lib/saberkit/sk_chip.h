// The chip's pin sequences.
//
// The chip rests with rst high and every other pin low. Each function here starts and ends at rest, but for
// the loop and the raw vectors, which last until sk_chip_rest().

#ifndef SK_CHIP_H
#define SK_CHIP_H

#include "sk_port.h"

typedef struct {
  sk_port* port;
  uint32_t tick_hz;
  uint32_t half_ticks;  // Of clk1.
  uint32_t clk2_ticks;  // A period, rounded up.
  sk_clock_source clk2_source;
  bool enabled;
  bool open_gates;     // Every sequence but the raw vectors begins with the key.
  bool stepping;       // clk2 is parked for the time being, to be stepped.
  uint16_t loop_pins;  // Zero unless the chip loops.
} sk_chip;

typedef struct {
  bool done;
  uint32_t ticks;
} sk_run;

// Disables the pins, and sets the clocks to their defaults.
void sk_chip_init(sk_chip* chip, sk_port* port, uint32_t tick_hz);
void sk_chip_enable(sk_chip* chip, bool on);
void sk_chip_rest(sk_chip* chip);
void sk_chip_set_clk1(sk_chip* chip, uint32_t hz);
void sk_chip_set_clk2(sk_chip* chip, sk_clock_source source, uint32_t hz);

// Writes from the last word down, because on the fabricated chip a write to 768 also lands on 512.
void sk_chip_write_down(sk_chip* chip, uint16_t address, const uint64_t* words, size_t count);
void sk_chip_write(sk_chip* chip, uint16_t address, const uint64_t* words, size_t count);
void sk_chip_fill(sk_chip* chip, uint16_t address, uint64_t word, size_t count);
void sk_chip_read(sk_chip* chip, uint16_t address, uint64_t* words, size_t count);

sk_run sk_chip_run(sk_chip* chip, uint8_t opcode, uint32_t timeout_us);

// The clk2 edges from start to done, or 0 if `limit` are too few.
uint32_t sk_chip_count_cycles(sk_chip* chip, uint8_t opcode, uint32_t limit);

// Returns whether done was low beforehand.
bool sk_chip_loop_start(sk_chip* chip, uint8_t opcode);

// Whether done stays high for longer than the single cycle that it may in a loop.
bool sk_chip_loop_is_stuck(sk_chip* chip);

sk_run sk_chip_loop_stop(sk_chip* chip, uint32_t timeout_us);

// Applies a raw state of the pins and some clk2 pulses, and returns the chip's outputs.
uint8_t sk_chip_apply(sk_chip* chip, uint16_t pins, uint8_t clk2_steps);

#endif
