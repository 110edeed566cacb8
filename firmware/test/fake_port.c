#include "fake_port.h"

#include <stdio.h>
#include <stdlib.h>

enum { TICKS_PER_MS = FAKE_TICK_HZ / 1000, WATCHDOG_TICKS = 300 * TICKS_PER_MS };

void fake_fail(const char* condition, const char* file, int line) {
  fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
  abort();
}

// The chip.

static uint16_t chip_pins(const sk_port* port) { return port->pins & (uint16_t)~port->stuck_low; }

static void clk1_edge(fake_chip* chip, uint16_t pins) {
  if (pins & SK_PIN_ADDR_READY) {
    chip->address_latch = chip->address_shift;
    chip->data_latch = chip->data_shift;
  }
  switch (pins & (SK_PIN_LAD1 | SK_PIN_LAD2)) {
    case SK_PIN_LAD1:
      chip->address_shift = (uint16_t)(chip->address_shift >> 1 | (pins & SK_PIN_ADDR ? 1 << 9 : 0));
      break;
    case SK_PIN_LAD2:
      chip->data_shift = chip->data_shift >> 1 | (uint64_t)((pins & SK_PIN_DIN) != 0) << 63;
      break;
    case SK_PIN_LAD1 | SK_PIN_LAD2:
      chip->read_count = (chip->read_count + 1) % 68;
      chip->dout =
          chip->read_count && chip->read_buffer >> (chip->read_count < 4 ? 0 : chip->read_count - 4) & 1;
      break;
    default:
      chip->read_count = 0;
  }
}

static void clk2_edge(fake_chip* chip, uint16_t pins) {
  if (pins & SK_PIN_ADDR_READY) {
    chip->read_buffer = chip->ram_output;
  }
  if (pins & SK_PIN_WE) {
    chip->memory[chip->address_latch] = chip->data_latch;
    chip->memory[chip->address_latch == 768 ? 512 : chip->address_latch] = chip->data_latch;
  } else {
    chip->ram_output = chip->memory[chip->address_latch];
  }
  const int opcode = pins / SK_PIN_CRYPTO_OP_1;
  if (chip->done) {
    chip->done = !(pins & SK_PIN_CONT);
  } else if (chip->cycles_left > 0 && --chip->cycles_left == 0) {
    for (int i = 0; i < 4; i++) {
      chip->memory[900 + i] = chip->memory[i] + (uint64_t)chip->opcode;
    }
    chip->done = true;
  } else if (chip->cycles_left == 0 && pins & SK_PIN_START && !(pins & SK_PIN_RST) && opcode >= 5) {
    chip->opcode = opcode;
    chip->cycles_left = FAKE_CYCLES - 1;
  }
}

static void set_pins(sk_port* port, uint16_t pins) {
  REQUIRE(pins <= SK_ALL_PINS && (port->enabled || pins == SK_PIN_RST));
  const bool clk1_rises = pins & ~port->pins & SK_PIN_CLK1;
  port->pins = pins;
  port->clk1_edges += clk1_rises;
  fake_chip* chip = &port->chip;
  if (chip_pins(port) & SK_PIN_RST) {
    chip->data_latch = chip->address_latch = 0;
    chip->cycles_left = chip->done = chip->dout = 0;
  } else if (clk1_rises) {
    clk1_edge(chip, chip_pins(port));
  }
}

// Gives the clk2 edges that fall in so many ticks, but no more than a few operations take. Returns the ticks
// that passed, which are fewer if it was to stop at done.
static uint32_t pass(sk_port* port, uint32_t ticks, bool until_done) {
  const uint64_t start = port->now, period = port->clk2_period;
  port->now += ticks;
  uint64_t edge = period ? (start / period + 1) * period : UINT64_MAX;
  const int most = port->pins & SK_PIN_START ? 3 * FAKE_CYCLES : 3;
  for (int n = 0; n < most && edge <= port->now; n++, edge += period) {
    clk2_edge(&port->chip, chip_pins(port));
    if (until_done && port->chip.done) {
      port->now = edge;
    }
  }
  return (uint32_t)(port->now - start);
}

// The port.

sk_identity sk_port_identity(sk_port* port) {
  return (sk_identity){"fake", false, SK_OSCILLATOR_HSI, FAKE_TICK_HZ, 10000, 16, port->boot_count};
}

uint64_t sk_port_now(sk_port* port) { return port->now; }

void sk_port_feed_watchdog(sk_port* port) {
  REQUIRE(port->now - port->last_fed <= WATCHDOG_TICKS);
  port->last_fed = port->now;
}

bool sk_port_receive(sk_port* port, uint8_t* byte) {
  if (port->input_size == 0) {
    return false;
  }
  port->input_size--;
  *byte = *port->input++;
  return true;
}

void sk_port_send(sk_port* port, const uint8_t* bytes, size_t count) {
  REQUIRE(count <= SK_MAX_WIRE_BYTES && port->output_size + count <= sizeof port->output);
  for (size_t i = 0; i < count; i++) {
    port->output[port->output_size++] = bytes[i];
  }
  pass(port, (uint32_t)(count * 10 * (FAKE_TICK_HZ / port->baud)), false);
}

void sk_port_set_baud(sk_port* port, uint32_t baud) {
  REQUIRE(SK_BASE_BAUD <= baud && baud <= SK_MAX_BAUD);
  port->baud = baud;
}

void sk_port_enable_pins(sk_port* port, bool on) {
  REQUIRE(port->pins == SK_PIN_RST && (on == port->enabled || port->clk2_source == SK_CLOCK_SOURCE_PARKED));
  port->enabled = on;
}

void sk_port_drive(sk_port* port, uint16_t pins, uint32_t hold_ticks) {
  set_pins(port, pins);
  pass(port, hold_ticks, false);
}

uint8_t sk_port_sense(sk_port* port) {
  const bool done = port->chip.done || port->done_stuck_high;
  return (uint8_t)((port->chip.dout ? SK_SENSE_DOUT : 0) | (done ? SK_SENSE_DONE : 0));
}

bool sk_port_time_done(sk_port* port, uint16_t pins, uint32_t limit_ticks, uint32_t* elapsed_ticks) {
  REQUIRE(limit_ticks > 0);
  sk_port_feed_watchdog(port);
  set_pins(port, pins);
  *elapsed_ticks = sk_port_sense(port) & SK_SENSE_DONE ? 0 : pass(port, limit_ticks, true);
  port->last_fed = port->now;
  return sk_port_sense(port) & SK_SENSE_DONE;
}

uint32_t sk_port_clk2_period(sk_port* port, uint32_t ticks) {
  (void)port;
  return ticks;
}

void sk_port_select_clk2(sk_port* port, sk_clock_source source, uint32_t period_ticks) {
  REQUIRE(port->pins == SK_PIN_RST && (port->enabled || source == SK_CLOCK_SOURCE_PARKED));
  const uint32_t periods[] = {0, port->generator_period, period_ticks};
  port->clk2_source = source;
  port->clk2_period = periods[source];
}

void sk_port_step_clk2(sk_port* port, uint32_t half_ticks) {
  REQUIRE(port->enabled && port->clk2_source == SK_CLOCK_SOURCE_PARKED);
  clk2_edge(&port->chip, chip_pins(port));
  port->now += 2 * half_ticks;
}

void sk_port_trigger(sk_port* port, bool high) {
  REQUIRE(!high || (port->enabled && !(port->pins & (SK_PIN_START | SK_PIN_RST))));
  port->trigger = high;
}

bool sk_port_has_monitors(sk_port* port) { return port != NULL; }

uint8_t sk_port_trips(sk_port* port) {
  port->trips = port->trip_causes | (port->latching ? port->trips : 0);
  return port->trips;
}

void sk_port_latch_trips(sk_port* port, bool on) {
  port->latching = on;
  sk_port_trips(port);
}

// 1.2 V, 2.5 V, 25 degrees Celsius and the 3 V reference, against 3.3 V.
uint16_t sk_port_convert(sk_port* port, sk_analog input) {
  (void)port;
  return (const uint16_t[]){1489, 3103, 931, 3724}[input];
}

// The test's side.

void fake_boot(sk_port* port, sk_tester* tester) {
  port->boot_count++;
  port->baud = SK_BASE_BAUD;
  port->enabled = port->latching = port->trigger = false;
  port->clk2_source = SK_CLOCK_SOURCE_PARKED;
  port->clk2_period = 0;
  port->generator_period = FAKE_TICK_HZ / 10000000;
  set_pins(port, SK_PIN_RST);
  sk_tester_init(tester, port);
}

void fake_send(sk_port* port, sk_tester* tester, const uint8_t* bytes, size_t count) {
  port->input = bytes;
  port->input_size = count;
  port->output_size = 0;
  sk_tester_poll(tester);
  REQUIRE(port->input_size == 0);
}

void fake_wait(sk_port* port, sk_tester* tester, uint32_t ms) {
  port->output_size = 0;
  while (ms > 0) {
    const uint32_t step = ms < 100 ? ms : 100;
    pass(port, step * TICKS_PER_MS, false);
    sk_tester_poll(tester);
    ms -= step;
  }
  REQUIRE(port->output_size == 0);
}
