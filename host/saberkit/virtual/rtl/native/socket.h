// The chip in its socket: the wires and their faults, clk2, and the failures that the silicon profile orders.
//
// The RTL is a black box. To spoil a word, the socket follows the serial protocol and flips dout.
// The RTL gets only the clk2 edges that can matter: all of a run's, and a few after each change of a pin that
// clk2 samples. Of a loop it gets the first pass, and the part of a pass that is left when the pins change.

#ifndef SABERKIT_SOCKET_H
#define SABERKIT_SOCKET_H

#include <cstdint>
#include <memory>
#include <random>

#include "model.h"
#include "sk_protocol.h"

// Shared with Python; `Shared` in chip.py has the same fields.
struct Shared {
  // Written here.
  uint64_t now;  // In ticks.
  uint64_t writes;
  uint64_t clk1_edges;
  uint64_t inputs;
  uint64_t gates_open;
  uint64_t trigger_pulses, trigger_ticks;  // The width is that of the last.
  uint64_t written[SK_MEMORY_WORDS];       // What the host last stored.
  char stopped[256];                       // Why the RTL ended the simulation, if it did.

  // The conditions.
  double clk2_per_tick;
  uint64_t has_monitors, trips;
  uint64_t connected, clk2_wired, garbled;
  uint64_t wires_low, wires_high, wires_swapped;
  uint64_t address_mask, stuck_address, bits_low, bits_high;

  // The defects of the present run.
  uint64_t hangs, extra_cycles, start_lost_at;
  uint64_t damage[SK_MEMORY_WORDS];
};

class Socket {
 public:
  // `on_start` is called as the chip accepts start, and sets the run's defects.
  explicit Socket(void (*on_start)()) : on_start_(on_start) {}

  Shared shared{};

  void power_up(int seed);
  void drive(uint16_t pins);
  // Lets the chip see the pins again, after the conditions have changed.
  void carry_inputs();
  uint8_t sense() const;
  void pass(uint64_t ticks);
  // As pass(), but stops once the MCU sees done, and says whether it did.
  bool pass_until_done(uint64_t ticks);
  // One pulse from the MCU.
  void step();
  // Gives the RTL a period of clk1 for each row, past the wires and in no time. Its outputs replace the rows.
  void play(uint16_t* rows, size_t count);

 private:
  enum class Phase { kIdle, kRunning, kLooping, kDone };

  uint64_t carry(uint64_t levels) const;
  uint16_t through_serial_port(uint16_t inputs, bool clk1_rises);
  uint8_t spoiled_dout() const;
  uint64_t edges_in(uint64_t ticks);
  uint64_t give(uint64_t edges, bool until_done);
  bool wants_edge() const;
  void edge();
  void follow_run(bool was_done);
  void repay_loop();
  bool done() const { return outputs_ & SK_SENSE_DONE; }
  template <typename Action>
  void simulate(Action action);

  void (*on_start_)();
  std::unique_ptr<Model> model_;
  std::minstd_rand random_;
  uint16_t driven_ = SK_PIN_RST;
  uint8_t outputs_ = 0;
  double edge_fraction_ = 0;

  Phase phase_ = Phase::kIdle;
  bool start_lost_ = false;
  uint64_t allowance_ = 0;  // The edges that may still matter.
  uint64_t pass_cycles_ = 0;
  uint64_t owed_ = 0;  // To a loop.

  // The serial port, as seen from outside.
  uint64_t data_shift_ = 0, data_ = 0;
  uint16_t address_shift_ = 0, address_ = 0;
  int address_bits_ = 0, read_edges_ = 0;
  bool flip_dout_ = false;
};

#endif
