// The test board, as the MCU's pins see it. It is the virtual bench's, reached through its port functions.

#pragma once

#include <dlfcn.h>

#include <cstdint>

#include "sk_port.h"

// What the MCU asks of the board.
struct Wires {
  uint16_t pins = SK_PIN_RST;
  bool enabled = false;
  sk_clock_source clk2_source = SK_CLOCK_SOURCE_PARKED;
  uint32_t clk2_period = 0;
  bool clk2_high = false;  // Where the MCU steps it.
  bool trigger = false;
  bool latch_trips = false;
};

class Board {
 public:
  static constexpr double kTickHz = 160e6;

  Board(void* library, sk_port* port) : library_(library), port_(port) {}

  uint64_t now() { return now_(port_); }

  // The board hears of a state of the pins once it is known how long that state lasted.
  void pass(double ticks) { owed_ += ticks; }

  void flush() {
    const auto whole = static_cast<uint32_t>(owed_);
    owed_ -= whole;
    drive_(port_, wires_.pins, whole);
  }

  void change(const Wires& wires) {
    const bool clock_changes =
        wires.clk2_source != wires_.clk2_source || wires.clk2_period != wires_.clk2_period;
    if (wires.pins == wires_.pins && wires.enabled == wires_.enabled && wires.clk2_high == wires_.clk2_high &&
        wires.trigger == wires_.trigger && wires.latch_trips == wires_.latch_trips && !clock_changes) {
      return;
    }
    flush();
    if (wires.enabled != wires_.enabled) {
      enable_pins_(port_, wires.enabled);
    }
    if (clock_changes) {
      select_clk2_(port_, wires.clk2_source, wires.clk2_period);
    }
    if (wires.clk2_high && !wires_.clk2_high) {
      step_clk2_(port_, 0);
    }
    if (wires.trigger != wires_.trigger) {
      trigger_(port_, wires.trigger);
    }
    if (wires.latch_trips != wires_.latch_trips) {
      latch_trips_(port_, wires.latch_trips);
    }
    wires_ = wires;
  }

  uint8_t sense() {
    flush();
    return sense_(port_);
  }

  bool has_monitors() { return has_monitors_(port_); }
  uint8_t trips() { return trips_(port_); }

  // The board's time passes while the ADC converts.
  uint16_t convert(sk_analog input) {
    flush();
    return convert_(port_, input);
  }

  // Lets time pass until done rises, for at most `limit` ticks. Returns how many passed.
  uint32_t await_done(uint32_t limit) {
    uint32_t elapsed = 0;
    time_done_(port_, wires_.pins, limit, &elapsed);
    return elapsed;
  }

 private:
  template <typename Function>
  Function* find(const char* name) {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_;
  sk_port* port_;
  Wires wires_;
  double owed_ = 0;

#define PORT_FUNCTION(name) \
  decltype(sk_port_##name)* name##_ = find<decltype(sk_port_##name)>("sk_port_" #name)
  PORT_FUNCTION(now);
  PORT_FUNCTION(enable_pins);
  PORT_FUNCTION(drive);
  PORT_FUNCTION(sense);
  PORT_FUNCTION(time_done);
  PORT_FUNCTION(select_clk2);
  PORT_FUNCTION(step_clk2);
  PORT_FUNCTION(trigger);
  PORT_FUNCTION(has_monitors);
  PORT_FUNCTION(trips);
  PORT_FUNCTION(latch_trips);
  PORT_FUNCTION(convert);
#undef PORT_FUNCTION
};
