#include "sk_chip.h"

enum {
  // A read or a write needs three clk2 edges. The fourth is margin for one that comes too close to count.
  SETTLE_PERIODS = 4,
  CLK2_SWITCH_US = 10,
  STUCK_SAMPLES = 4,
};

static uint32_t divide_up(uint32_t dividend, uint32_t divisor) {
  return dividend / divisor + (dividend % divisor != 0);
}

static uint32_t microseconds(const sk_chip* chip, uint32_t us) { return us * (chip->tick_hz / 1000000); }

// A phase of clk1, stretched until clk2 is sure to have seen it.
static uint32_t settle_ticks(const sk_chip* chip) {
  const uint32_t ticks = SETTLE_PERIODS * chip->clk2_ticks;
  return ticks > chip->half_ticks ? ticks : chip->half_ticks;
}

static void settle(sk_chip* chip, uint16_t pins) { sk_port_drive(chip->port, pins, settle_ticks(chip)); }

static bool done_is_high(sk_chip* chip) { return sk_port_sense(chip->port) & SK_SENSE_DONE; }

static uint16_t opcode_pins(uint8_t opcode) { return (uint16_t)(opcode * SK_PIN_CRYPTO_OP_1); }

// Switching may make a runt pulse, so the chip is in reset for it.
static void connect_clk2(sk_chip* chip) {
  const bool runs = chip->enabled && !chip->stepping;
  sk_port_select_clk2(chip->port, runs ? chip->clk2_source : SK_CLOCK_SOURCE_PARKED, chip->clk2_ticks);
  sk_port_drive(chip->port, SK_PIN_RST, microseconds(chip, CLK2_SWITCH_US));
}

void sk_chip_rest(sk_chip* chip) {
  sk_port_trigger(chip->port, false);
  settle(chip, SK_PIN_RST);
  chip->loop_pins = 0;
  if (chip->stepping) {
    chip->stepping = false;
    connect_clk2(chip);
  }
}

void sk_chip_enable(sk_chip* chip, bool on) {
  sk_chip_rest(chip);
  chip->enabled = on;
  // clk2 is the last to start and the first to stop.
  if (on) {
    sk_port_enable_pins(chip->port, true);
    connect_clk2(chip);
  } else {
    connect_clk2(chip);
    sk_port_enable_pins(chip->port, false);
  }
}

void sk_chip_init(sk_chip* chip, sk_port* port, uint32_t tick_hz) {
  *chip = (sk_chip){.port = port, .tick_hz = tick_hz, .clk2_source = SK_CLOCK_SOURCE_PARKED};
  sk_chip_set_clk1(chip, SK_DEFAULT_CLK1_HZ);
  sk_chip_enable(chip, false);
}

void sk_chip_set_clk1(sk_chip* chip, uint32_t hz) { chip->half_ticks = divide_up(chip->tick_hz, 2 * hz); }

void sk_chip_set_clk2(sk_chip* chip, sk_clock_source source, uint32_t hz) {
  sk_chip_rest(chip);
  chip->clk2_source = source;
  chip->clk2_ticks = source == SK_CLOCK_SOURCE_PARKED ? 0 : divide_up(chip->tick_hz, hz);
  if (source == SK_CLOCK_SOURCE_MCU) {
    chip->clk2_ticks = sk_port_clk2_period(chip->port, chip->clk2_ticks);
  }
  connect_clk2(chip);
}

// Word access.

static inline void cycle(sk_chip* chip, uint16_t pins, uint32_t high_ticks) {
  sk_port_drive(chip->port, pins, chip->half_ticks);
  sk_port_drive(chip->port, pins | SK_PIN_CLK1, high_ticks);
}

// Stores the word that was last shifted in. The two cycles may shift the first bits of the next one.
static void store(sk_chip* chip, uint16_t first_pins, uint16_t second_pins) {
  cycle(chip, first_pins | SK_PIN_ADDR_READY, chip->half_ticks);
  cycle(chip, second_pins | SK_PIN_WE, settle_ticks(chip));
}

static void shift_in(sk_chip* chip, uint16_t mode, uint64_t value, int bits, bool store_previous) {
  const uint16_t one = mode | (mode == SK_SHIFT_DATA ? SK_PIN_DIN : SK_PIN_ADDR);
  sk_port_feed_watchdog(chip->port);
  if (store_previous) {
    store(chip, value & 1 ? one : mode, value & 2 ? one : mode);
    value >>= 2;
    bits -= 2;
  }
  for (; bits > 0; bits--, value >>= 1) {
    cycle(chip, value & 1 ? one : mode, chip->half_ticks);
  }
}

// Leaves the reset, which has closed the chip's clock gates, and holds these pins.
static void wake(sk_chip* chip, uint16_t pins) {
  if (chip->open_gates) {
    shift_in(chip, SK_SHIFT_DATA, SK_OPEN_GATES_KEY, SK_KEY_BITS, false);
    cycle(chip, SK_PIN_DIN, chip->half_ticks);
  }
  settle(chip, pins);
}

static void shift_word_in(sk_chip* chip, size_t address, uint64_t word, bool store_previous) {
  shift_in(chip, SK_SHIFT_DATA, word, SK_DATA_BITS, store_previous);
  shift_in(chip, SK_SHIFT_ADDRESS, address, SK_ADDRESS_BITS, false);
}

static void finish_writing(sk_chip* chip) {
  store(chip, 0, 0);
  settle(chip, 0);  // we must be low before rst rises, or word 0 is lost.
  sk_chip_rest(chip);
}

void sk_chip_write(sk_chip* chip, uint16_t address, const uint64_t* words, size_t count) {
  wake(chip, 0);
  for (size_t i = 0; i < count; i++) {
    shift_word_in(chip, address + i, words[i], i > 0);
  }
  finish_writing(chip);
}

void sk_chip_write_down(sk_chip* chip, uint16_t address, const uint64_t* words, size_t count) {
  wake(chip, 0);
  for (size_t i = count; i-- > 0;) {
    shift_word_in(chip, address + i, words[i], i < count - 1);
  }
  finish_writing(chip);
}

void sk_chip_fill(sk_chip* chip, uint16_t address, uint64_t word, size_t count) {
  wake(chip, 0);
  shift_word_in(chip, address, word, false);
  for (size_t i = 1; i < count; i++) {
    shift_in(chip, SK_SHIFT_ADDRESS, address + i, SK_ADDRESS_BITS, true);
  }
  finish_writing(chip);
}

static uint64_t read_word(sk_chip* chip, size_t address) {
  shift_in(chip, SK_SHIFT_ADDRESS, address, SK_ADDRESS_BITS, false);
  cycle(chip, SK_SHIFT_OUT | SK_PIN_ADDR_READY, settle_ticks(chip));
  cycle(chip, SK_SHIFT_OUT | SK_PIN_ADDR_READY, chip->half_ticks);
  cycle(chip, SK_SHIFT_OUT | SK_PIN_ADDR_READY, chip->half_ticks);
  uint64_t word = 0;
  for (int bit = 0; bit < SK_DATA_BITS; bit++) {
    cycle(chip, SK_SHIFT_OUT, chip->half_ticks);
    word = word >> 1 | (uint64_t)(sk_port_sense(chip->port) & SK_SENSE_DOUT) << (SK_DATA_BITS - 1);
  }
  cycle(chip, SK_SHIFT_OUT, chip->half_ticks);  // Clears the chip's bit counter.
  return word;
}

void sk_chip_read(sk_chip* chip, uint16_t address, uint64_t* words, size_t count) {
  wake(chip, 0);
  cycle(chip, 0, chip->half_ticks);  // Clears the chip's bit counter, wherever raw vectors left it.
  for (size_t i = 0; i < count; i++) {
    words[i] = read_word(chip, address + i);
  }
  settle(chip, 0);
  sk_chip_rest(chip);
}

// Operations.

static sk_run finish_run(sk_chip* chip, uint16_t pins, uint32_t timeout_us) {
  sk_run run;
  run.done = sk_port_time_done(chip->port, pins, microseconds(chip, timeout_us), &run.ticks);
  sk_chip_rest(chip);
  return run;
}

sk_run sk_chip_run(sk_chip* chip, uint8_t opcode, uint32_t timeout_us) {
  wake(chip, opcode_pins(opcode));
  sk_port_trigger(chip->port, true);
  return finish_run(chip, opcode_pins(opcode) | SK_PIN_START, timeout_us);
}

bool sk_chip_loop_start(sk_chip* chip, uint8_t opcode) {
  wake(chip, opcode_pins(opcode));
  const bool done_was_low = !done_is_high(chip);
  settle(chip, opcode_pins(opcode) | SK_PIN_CONT);
  chip->loop_pins = opcode_pins(opcode) | SK_PIN_CONT | SK_PIN_START;
  sk_port_trigger(chip->port, true);
  settle(chip, chip->loop_pins);
  return done_was_low;
}

bool sk_chip_loop_is_stuck(sk_chip* chip) {
  for (int i = 0; i < STUCK_SAMPLES; i++) {
    if (!done_is_high(chip)) {
      return false;
    }
    settle(chip, chip->loop_pins);
  }
  return true;
}

sk_run sk_chip_loop_stop(sk_chip* chip, uint32_t timeout_us) {
  return finish_run(chip, chip->loop_pins & (uint16_t)~SK_PIN_CONT, timeout_us);
}

// Stepping clk2.

static void step(sk_chip* chip) {
  sk_port_feed_watchdog(chip->port);
  sk_port_step_clk2(chip->port, chip->half_ticks);
}

uint8_t sk_chip_apply(sk_chip* chip, uint16_t pins, uint8_t clk2_steps) {
  if (!chip->stepping) {
    chip->stepping = true;
    connect_clk2(chip);
  }
  sk_port_drive(chip->port, pins, chip->half_ticks);
  while (clk2_steps--) {
    step(chip);
  }
  return sk_port_sense(chip->port);
}

uint32_t sk_chip_count_cycles(sk_chip* chip, uint8_t opcode, uint32_t limit) {
  if (chip->open_gates) {
    sk_chip_apply(chip, 0, 0);  // Parks clk2, which takes a reset, before the key and not after it.
    wake(chip, 0);
  }
  sk_chip_apply(chip, opcode_pins(opcode), SETTLE_PERIODS);
  // A done that is high before the first edge did not come from the operation.
  bool done = sk_chip_apply(chip, opcode_pins(opcode) | SK_PIN_START, 0) & SK_SENSE_DONE;
  uint32_t cycles = 0;
  while (!done && cycles < limit) {
    step(chip);
    cycles++;
    done = done_is_high(chip);
  }
  sk_chip_rest(chip);
  return done ? cycles : 0;
}
