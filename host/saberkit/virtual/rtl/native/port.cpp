// The firmware's port on the virtual board, and the functions through which Python runs both.

#include <deque>
#include <vector>

#include "sk_tester.h"
#include "socket.h"

namespace {

constexpr uint64_t kBitsPerByte = 10;
constexpr uint64_t kConversionsPerSecond = 40000;

using ControlsHandler = void (*)(bool pins_enabled, int clk2_source, uint32_t period_ticks);
using LatchHandler = void (*)(bool on);
using ConvertHandler = uint16_t (*)(int input);

}  // namespace

struct sk_port {
  Socket socket;
  ControlsHandler on_controls;
  LatchHandler on_latch;
  ConvertHandler on_convert;
  sk_identity identity;

  bool pins_enabled = false;
  sk_clock_source clk2_source = SK_CLOCK_SOURCE_PARKED;
  uint32_t period_ticks = 0;
  bool trigger = false;
  uint64_t trigger_rose_at = 0;

  uint32_t baud = SK_BASE_BAUD;
  std::deque<uint8_t> received{};
  std::vector<uint8_t> sent{};
  sk_tester tester{};

  void report_controls() { on_controls(pins_enabled, clk2_source, period_ticks); }
  void transfer(size_t bytes) { socket.pass(bytes * kBitsPerByte * identity.tick_hz / baud); }
};

extern "C" {

sk_identity sk_port_identity(sk_port* port) { return port->identity; }

uint64_t sk_port_now(sk_port* port) { return port->socket.shared.now; }

void sk_port_feed_watchdog(sk_port*) {}

bool sk_port_receive(sk_port* port, uint8_t* byte) {
  if (port->received.empty()) {
    return false;
  }
  *byte = port->received.front();
  port->received.pop_front();
  port->transfer(1);
  return true;
}

void sk_port_send(sk_port* port, const uint8_t* bytes, size_t count) {
  port->sent.insert(port->sent.end(), bytes, bytes + count);
  port->transfer(count);
}

void sk_port_set_baud(sk_port* port, uint32_t baud) { port->baud = baud; }

void sk_port_enable_pins(sk_port* port, bool on) {
  port->pins_enabled = on;
  port->report_controls();
}

void sk_port_drive(sk_port* port, uint16_t pins, uint32_t hold_ticks) {
  port->socket.drive(pins);
  port->socket.pass(hold_ticks);
}

uint8_t sk_port_sense(sk_port* port) { return port->socket.sense(); }

bool sk_port_time_done(sk_port* port, uint16_t pins, uint32_t limit_ticks, uint32_t* elapsed_ticks) {
  const uint64_t began = sk_port_now(port);
  port->socket.drive(pins);
  const bool done = port->socket.pass_until_done(limit_ticks);
  *elapsed_ticks = static_cast<uint32_t>(sk_port_now(port) - began);
  return done;
}

uint32_t sk_port_clk2_period(sk_port*, uint32_t ticks) { return ticks; }

void sk_port_select_clk2(sk_port* port, sk_clock_source source, uint32_t period_ticks) {
  port->clk2_source = source;
  port->period_ticks = period_ticks;
  port->report_controls();
}

void sk_port_step_clk2(sk_port* port, uint32_t half_ticks) {
  port->socket.step();
  port->socket.pass(2 * uint64_t{half_ticks});
}

void sk_port_trigger(sk_port* port, bool high) {
  Shared& shared = port->socket.shared;
  if (high && !port->trigger) {
    port->trigger_rose_at = shared.now;
  } else if (!high && port->trigger) {
    shared.trigger_pulses++;
    shared.trigger_ticks = shared.now - port->trigger_rose_at;
  }
  port->trigger = high;
}

bool sk_port_has_monitors(sk_port* port) { return port->socket.shared.has_monitors; }

uint8_t sk_port_trips(sk_port* port) { return static_cast<uint8_t>(port->socket.shared.trips); }

void sk_port_latch_trips(sk_port* port, bool on) { port->on_latch(on); }

uint16_t sk_port_convert(sk_port* port, sk_analog input) {
  port->socket.pass(port->identity.tick_hz / kConversionsPerSecond);
  return port->on_convert(input);
}

sk_port* bench_create(void (*on_start)(), ControlsHandler on_controls, LatchHandler on_latch,
                      ConvertHandler on_convert, uint32_t tick_hz, uint32_t tolerance_ppm,
                      uint16_t resolution_ticks) {
  const sk_identity identity = {"sim:rtl",        true, SK_OSCILLATOR_HSE, tick_hz, tolerance_ppm,
                                resolution_ticks, 0};
  return new sk_port{Socket(on_start), on_controls, on_latch, on_convert, identity};
}

void bench_destroy(sk_port* port) { delete port; }

Shared* bench_shared(sk_port* port) { return &port->socket.shared; }

void bench_power_up(sk_port* port, int seed) { port->socket.power_up(seed); }

void bench_apply(sk_port* port) { port->socket.carry_inputs(); }

void bench_play(sk_port* port, uint16_t* rows, size_t count) { port->socket.play(rows, count); }

void bench_pass(sk_port* port, uint64_t ticks) { port->socket.pass(ticks); }

void bench_boot(sk_port* port) {
  port->identity.boot_count++;
  port->baud = SK_BASE_BAUD;
  port->received.clear();
  port->pins_enabled = false;
  sk_port_select_clk2(port, SK_CLOCK_SOURCE_PARKED, 0);
  sk_port_latch_trips(port, false);
  sk_tester_init(&port->tester, port);
}

// Runs the firmware until it has taken these bytes. Its answer stays valid until the next call.
const uint8_t* bench_exchange(sk_port* port, const uint8_t* bytes, size_t count, size_t* answer_size) {
  port->sent.clear();
  port->received.insert(port->received.end(), bytes, bytes + count);
  sk_tester_poll(&port->tester);
  *answer_size = port->sent.size();
  return port->sent.data();
}

}  // extern "C"
