// Replays a settled simulation under the cells' delays, and counts every toggle, glitches included.
//
// Flip-flops, RAM macros and ports are sources: their levels are the settled simulation's, so no
// glitch can change a result. Delays are inertial: a gate swallows a pulse shorter than its delay.

#pragma once

#include <cstdint>
#include <vector>

using Net = uint32_t;  // gate n drives net n

class Replay {
 public:
  // Call in the order of the nets, each gate followed by its sinks. Times are in ticks, at least 1.
  void add_gate(uint64_t table) { gates_.push_back({table, uint32_t(sinks_.size())}); }
  void add_sink(Net gate, uint8_t row_bit, uint16_t delay) {
    sinks_.push_back({gate, delay, row_bit});
    gates_.back().sink_count++;
  }
  void add_source(Net net, uint16_t delay) { sources_.push_back({net, delay}); }

  void start_from(const std::vector<uint8_t>& levels, const std::vector<uint8_t>& rows) {
    for (size_t net = 0; net < gates_.size(); net++) {
      gates_[net].level = levels[net];
      gates_[net].row = rows[net];
    }
    for (Source& source : sources_)
      source.level = levels[source.net];
  }

  // Launch every source that differs from `levels`, and run until all is still.
  void follow(const std::vector<uint8_t>& levels) {
    for (Source& source : sources_) {
      if (source.level != levels[source.net]) {
        source.level ^= 1;
        schedule(source.net, source.delay);
      }
    }
    for (uint32_t now = 1; now < calendar_.size(); now++) {
      due_.swap(calendar_[now]);
      for (Net net : due_) {
        if (gates_[net].due == now)
          toggle(gates_[net], now);
      }
      due_.clear();
    }
  }

  uint32_t take_toggles(Net net) {
    const uint32_t toggles = gates_[net].toggles;
    gates_[net].toggles = 0;
    return toggles;
  }

 private:
  struct Gate {
    uint64_t table;
    uint32_t first_sink;
    uint32_t sink_count = 0;
    uint32_t toggles = 0;
    uint32_t due = 0;  // the tick of its next toggle, or 0 for none
    uint8_t level = 0;
    uint8_t row = 0;
  };

  struct Sink {
    Net gate;
    uint16_t delay;
    uint8_t row_bit;
  };

  struct Source {
    Net net;
    uint16_t delay;
    uint8_t level = 0;
  };

  void schedule(Net net, uint32_t tick) {
    if (tick >= calendar_.size())
      calendar_.resize(tick + 1);
    calendar_[tick].push_back(net);
    gates_[net].due = tick;
  }

  void toggle(Gate& gate, uint32_t now) {
    gate.level ^= 1;
    gate.toggles++;
    gate.due = 0;
    const Sink* sink = sinks_.data() + gate.first_sink;
    for (const Sink* end = sink + gate.sink_count; sink != end; sink++) {
      Gate& next = gates_[sink->gate];
      next.row ^= sink->row_bit;
      if ((next.table >> next.row & 1) == next.level) {
        next.due = 0;
      } else if (!next.due) {
        schedule(sink->gate, now + sink->delay);
      }
    }
  }

  std::vector<Gate> gates_;
  std::vector<Sink> sinks_;
  std::vector<Source> sources_;
  std::vector<std::vector<Net>> calendar_;  // by tick; a cancelled toggle stays, and is passed over
  std::vector<Net> due_;
};
