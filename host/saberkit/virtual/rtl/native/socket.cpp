#include "socket.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

namespace {

constexpr uint16_t kLoopPins = SK_PIN_START | SK_PIN_CONT;
constexpr uint16_t kSerialPins = SK_PIN_CLK1 | SK_SHIFT_OUT | SK_PIN_ADDR | SK_PIN_DIN;
constexpr uint64_t kSettleEdges = 4;
constexpr uint64_t kLongestRun = 1 << 19;  // A run that takes more has hung.

}  // namespace

// RTL that has ended the simulation is a dead chip from then on, and Python reports why.
template <typename Action>
void Socket::simulate(Action action) {
  try {
    outputs_ = model_ ? action() : 0;
  } catch (const std::runtime_error& error) {
    std::snprintf(shared.stopped, sizeof shared.stopped, "%s", error.what());
    model_.reset();
  }
}

void Socket::power_up(int seed) {
  model_.reset();
  try {
    model_ = make_model(seed);
  } catch (const std::runtime_error& error) {
    std::snprintf(shared.stopped, sizeof shared.stopped, "%s", error.what());
  }
  random_.seed(seed);
  phase_ = Phase::kIdle;
  shared.inputs = SK_PIN_RST;
  std::fill_n(shared.written, SK_MEMORY_WORDS, 0);
  std::fill_n(shared.damage, SK_MEMORY_WORDS, 0);
}

uint64_t Socket::carry(uint64_t levels) const {
  const uint64_t pair = levels & shared.wires_swapped;
  if (pair != 0 && pair != shared.wires_swapped) {
    levels ^= shared.wires_swapped;
  }
  return (levels & ~shared.wires_low) | shared.wires_high;
}

void Socket::drive(uint16_t pins) {
  shared.clk1_edges += pins & ~driven_ & SK_PIN_CLK1;
  driven_ = pins;
  carry_inputs();
}

void Socket::carry_inputs() {
  uint16_t inputs = shared.connected ? carry(driven_) & SK_ALL_PINS : uint16_t{SK_PIN_RST};
  start_lost_ &= !(inputs & SK_PIN_RST);
  inputs &= start_lost_ ? ~SK_PIN_START : SK_ALL_PINS;
  const uint16_t changed = inputs ^ shared.inputs;
  if (!changed) {
    return;
  }
  if (phase_ == Phase::kLooping && changed & ~kSerialPins && !(inputs & SK_PIN_RST)) {
    repay_loop();
  }
  const bool clk1_rises = changed & inputs & SK_PIN_CLK1;
  if (changed & ~kSerialPins || (clk1_rises && inputs & SK_PIN_ADDR_READY)) {
    allowance_ = std::max(allowance_, kSettleEdges);
  }
  if (inputs & SK_PIN_RST) {
    phase_ = Phase::kIdle;
    allowance_ = kSettleEdges;
  }
  shared.inputs = inputs;
  const uint16_t seen = through_serial_port(inputs, clk1_rises);
  simulate([&] { return model_->drive(seen); });
}

// Follows the protocol, and returns the inputs as a faulty or overclocked memory makes them seem.
uint16_t Socket::through_serial_port(uint16_t inputs, bool clk1_rises) {
  if (inputs & SK_PIN_RST) {
    address_ = address_bits_ = read_edges_ = 0;
    data_ = data_shift_ = shared.gates_open = flip_dout_ = false;
    return inputs;
  }
  if (!(shared.address_mask >> address_bits_ & 1)) {
    inputs &= ~SK_PIN_ADDR;
  }
  if (!clk1_rises) {
    return inputs;
  }
  const bool garble = shared.garbled && random_() >> 8 & 1;
  inputs ^= garble ? SK_PIN_DIN : 0;
  flip_dout_ = garble;
  if (inputs & SK_PIN_ADDR_READY) {
    address_ = address_shift_;
    data_ = data_shift_;
  }
  const uint16_t mode = inputs & SK_SHIFT_OUT;
  address_bits_ = mode == SK_SHIFT_ADDRESS ? (address_bits_ + 1) % SK_ADDRESS_BITS : 0;
  if (mode == SK_SHIFT_ADDRESS) {
    address_shift_ = address_shift_ >> 1 | bool(inputs & SK_PIN_ADDR) << (SK_ADDRESS_BITS - 1);
  } else if (mode == SK_SHIFT_DATA) {
    data_shift_ = data_shift_ >> 1 | uint64_t{bool(inputs & SK_PIN_DIN)} << (SK_DATA_BITS - 1);
  } else {
    read_edges_ = mode ? (read_edges_ + 1) % SK_READ_EDGES : 0;
    shared.gates_open |=
        !mode && inputs & SK_PIN_DIN && data_shift_ >> (SK_DATA_BITS - SK_KEY_BITS) == SK_OPEN_GATES_KEY;
  }
  return inputs;
}

uint8_t Socket::spoiled_dout() const {
  const uint8_t dout = outputs_ & SK_SENSE_DOUT;
  if (read_edges_ == 0) {
    return dout;
  }
  const int bit = std::max(read_edges_ - SK_READ_LEAD_EDGES - 1, 0);
  uint64_t word = uint64_t{dout != flip_dout_} << bit ^ shared.damage[address_];
  if (address_ == shared.stuck_address) {
    word = (word & ~shared.bits_low) | shared.bits_high;
  }
  return word >> bit & 1;
}

uint8_t Socket::sense() const {
  const uint64_t outputs = shared.connected ? (outputs_ & SK_SENSE_DONE) | spoiled_dout() : 0;
  return carry(outputs << SK_OUTPUT_SHIFT) >> SK_OUTPUT_SHIFT;
}

uint64_t Socket::edges_in(uint64_t ticks) {
  const double edges = edge_fraction_ + static_cast<double>(ticks) * shared.clk2_per_tick;
  const uint64_t whole = static_cast<uint64_t>(edges);
  edge_fraction_ = edges - static_cast<double>(whole);
  return whole;
}

void Socket::pass(uint64_t ticks) {
  const uint64_t end = shared.now + ticks;
  if (phase_ != Phase::kIdle && !start_lost_ && shared.start_lost_at < end) {
    const uint64_t before = std::max(shared.start_lost_at, shared.now) - shared.now;
    give(edges_in(before), false);
    shared.now += before;
    start_lost_ = true;
    carry_inputs();
  }
  give(edges_in(end - shared.now), false);
  shared.now = end;
}

bool Socket::pass_until_done(uint64_t ticks) {
  if (phase_ == Phase::kLooping) {
    repay_loop();
  }
  const uint64_t used = give(edges_in(ticks), true);
  const bool seen = sense() & SK_SENSE_DONE;
  if (!seen) {
    shared.now += ticks;
  } else if (used) {
    shared.now += std::min(ticks, static_cast<uint64_t>(std::ceil(used / shared.clk2_per_tick)));
  }
  return seen;
}

void Socket::step() {
  if (shared.connected && shared.clk2_wired) {
    allowance_ = std::max<uint64_t>(allowance_, 1);
    give(1, false);
  }
}

void Socket::play(uint16_t* rows, size_t count) {
  simulate([&] {
    for (uint16_t* row = rows; row < rows + count; row++) {
      const uint16_t pins = *row;
      model_->drive(pins);
      *row = model_->drive(pins | SK_PIN_CLK1);
      // Shifting needs no clk2. Anything else may have to cross a synchroniser.
      for (uint64_t edges = pins & SK_SHIFT_OUT ? 0 : kSettleEdges; edges > 0; edges--) {
        model_->pulse();
      }
    }
    return model_->drive(shared.inputs);
  });
}

// Returns how many of the edges were needed.
uint64_t Socket::give(uint64_t edges, bool until_done) {
  uint64_t used = 0;
  for (; used < edges && wants_edge() && !(until_done && sense() & SK_SENSE_DONE); used++) {
    edge();
  }
  owed_ = phase_ == Phase::kLooping ? (owed_ + edges - used) % pass_cycles_ : 0;
  return used;
}

bool Socket::wants_edge() const {
  const bool in_a_run = phase_ == Phase::kRunning || phase_ == Phase::kLooping;
  return allowance_ > 0 && !(in_a_run && shared.hangs);
}

void Socket::edge() {
  const uint64_t inputs = shared.inputs;
  if (phase_ == Phase::kIdle && (inputs & (SK_PIN_START | SK_PIN_RST)) == SK_PIN_START) {
    on_start_();
    phase_ = Phase::kRunning;
    allowance_ = kLongestRun;
    pass_cycles_ = 0;
  } else if (phase_ == Phase::kRunning && shared.extra_cycles > 0) {
    shared.extra_cycles--;
    return;
  }
  if (inputs & SK_PIN_WE) {
    shared.writes++;
    shared.written[address_] = data_;
    shared.damage[address_] = 0;
  }
  const bool was_done = done();
  simulate([&] { return model_->pulse(); });
  allowance_--;
  follow_run(was_done);
}

void Socket::follow_run(bool was_done) {
  if (phase_ == Phase::kRunning) {
    pass_cycles_++;
    if (done() && !was_done) {
      phase_ = (shared.inputs & kLoopPins) == kLoopPins ? Phase::kLooping : Phase::kDone;
      allowance_ = kSettleEdges;
    }
  } else if (phase_ == Phase::kDone && !done()) {
    phase_ = Phase::kIdle;
  }
}

// Brings a loop to where it is in its pass, now that it matters.
void Socket::repay_loop() {
  for (; owed_ > 0 && !shared.hangs; owed_--) {
    simulate([&] { return model_->pulse(); });
  }
  phase_ = Phase::kRunning;
  allowance_ = kLongestRun;
}
