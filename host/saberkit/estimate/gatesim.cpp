// A two-state, zero-delay simulator that takes a netlist as data and counts each net's toggles.
//
// Every gate is a truth table. Gates are numbered in dependency order and a bitmap marks those whose
// inputs changed, so one sweep settles the logic, each gate is evaluated once, and idle logic is free.
// While glitches are counted, each settling is then replayed under the cells' delays.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "glitches.h"

namespace {

constexpr int kGateInputs = 6;
constexpr Net kLow = 0;
constexpr Net kHigh = 1;

struct Gate {
  uint64_t table = 0;
  uint32_t first_sink = 0;
  uint32_t toggles = 0;
};

// A flip-flop is a gate whose first input is its own output, and whose others clear or preset it.
struct Flop {
  Net data, output;
};

struct ClockGate {
  Net enable, output;
};

struct Ram {
  Net enable, write;
  int active_low;  // 2 for enable, 1 for write
  std::vector<Net> address, data_in, data_out;
  std::vector<uint8_t> bits;
  uint64_t edges[4] = {};  // by 2 * enable + write
};

struct Domain {
  std::vector<Flop> flops;
  std::vector<ClockGate> gates;
  std::vector<Ram*> rams;
};

struct Change {
  Net net;
  bool level;
};

class Simulator {
 public:
  // Returns false for a combinational loop. Nets that no gate drives keep the level they are given.
  bool load(size_t net_count, size_t gate_count, const int64_t* outputs, const int64_t* inputs,
            const uint64_t* tables) {
    std::vector<const int64_t*> drivers(net_count);
    for (size_t g = 0; g < gate_count; g++)
      drivers[outputs[g]] = inputs + g * kGateInputs;
    if (!number_in_order(drivers))
      return false;

    gates_.resize(net_count + 1);
    levels_.resize(net_count);
    rows_.resize(net_count);
    is_logic_.resize(net_count);
    dirty_.resize(net_count / 64 + 1);
    domains_.resize(net_count);
    std::vector<std::vector<uint32_t>> sinks(net_count);
    for (size_t g = 0; g < gate_count; g++) {
      const Net net = place_[outputs[g]];
      gates_[net].table = tables[g];
      is_logic_[net] = inputs[g * kGateInputs] != outputs[g];
      mark(net);
      for (int pin = 0; pin < kGateInputs; pin++) {
        const int64_t input = inputs[g * kGateInputs + pin];
        if (input != kLow)
          sinks[place_[input]].push_back(net << 8 | 1 << pin);
      }
    }
    for (size_t net = 0; net < net_count; net++) {
      sinks_.insert(sinks_.end(), sinks[net].begin(), sinks[net].end());
      gates_[net + 1].first_sink = sinks_.size();
    }
    set(place_[kHigh], true);
    return true;
  }

  // `delays` has a row for each of the caller's nets: the ticks from each input of its gate, or for
  // a net that is no gate's function of others, from the clock edge in the first column.
  void load_delays(const uint16_t* delays) {
    std::vector<const uint16_t*> ticks(place_.size());
    for (size_t net = 0; net < place_.size(); net++)
      ticks[place_[net]] = delays + net * kGateInputs;
    for (Net net = 0; net < place_.size(); net++) {
      replay_.add_gate(gates_[net].table);
      if (!is_logic_[net])
        replay_.add_source(net, ticks[net][0]);
      for (uint32_t k = gates_[net].first_sink; k < gates_[net + 1].first_sink; k++) {
        const Net sink = sinks_[k] >> 8;
        const uint8_t row_bit = sinks_[k] & 0xFF;
        if (is_logic_[sink])
          replay_.add_sink(sink, row_bit, ticks[sink][__builtin_ctz(row_bit)]);
      }
    }
  }

  void count_glitches(bool on) {
    settle();
    if (on)
      replay_.start_from(levels_, rows_);
    replaying_ = on;
  }

  Net place(int64_t net) const { return place_[net]; }
  bool level(Net net) const { return levels_[net]; }

  void add_flop(Net clock, Flop flop) {
    domain(clock).flops.push_back(flop);
    set(flop.output, random_() & 1);
  }

  void add_clock_gate(Net clock, ClockGate gate) { domain(clock).gates.push_back(gate); }

  void add_ram(Net clock, Ram ram) {
    ram.bits.resize(ram.data_in.size() << ram.address.size());
    for (uint8_t& bit : ram.bits)
      bit = random_() & 1;
    for (Net net : ram.data_out)
      set(net, random_() & 1);
    rams_.push_back(std::make_unique<Ram>(std::move(ram)));
    domain(clock).rams.push_back(rams_.back().get());
  }

  void set(Net net, bool level) {
    if (levels_[net] != level)
      toggle(net);
  }

  void settle() {
    for (size_t word = 0; word < dirty_.size(); word++) {
      while (const uint64_t pending = dirty_[word]) {
        dirty_[word] = pending & (pending - 1);
        const Net net = word * 64 + __builtin_ctzll(pending);
        set(net, gates_[net].table >> rows_[net] & 1);
      }
    }
    if (replaying_)
      replay_.follow(levels_);
  }

  // One rising and one falling edge. Everything is sampled before anything changes.
  void pulse(Net clock) {
    settle();
    changes_.clear();
    sample(clock);
    for (const Change& change : changes_)
      set(change.net, change.level);
    settle();
  }

  void take_counts(int64_t* toggles, int64_t* replayed, int64_t* ram_edges) {
    for (size_t net = 0; net < place_.size(); net++) {
      toggles[net] = gates_[place_[net]].toggles;
      replayed[net] = replay_.take_toggles(place_[net]);
    }
    for (Gate& gate : gates_)
      gate.toggles = 0;
    for (auto& ram : rams_) {
      ram_edges = std::copy_n(ram->edges, 4, ram_edges);
      std::fill_n(ram->edges, 4, 0);
    }
  }

 private:
  // Level by level, so that a gate's sinks are marked well before the sweep reaches them.
  bool number_in_order(const std::vector<const int64_t*>& drivers) {
    std::vector<std::vector<Net>> sinks(drivers.size());
    std::vector<int> waiting(drivers.size());
    std::vector<Net> order;
    for (Net net = 0; net < drivers.size(); net++) {
      for (int pin = 0; drivers[net] && pin < kGateInputs; pin++) {
        const Net input = drivers[net][pin];
        if (input == kLow || (pin == 0 && input == net))
          continue;
        sinks[input].push_back(net);
        waiting[net]++;
      }
      if (!waiting[net])
        order.push_back(net);
    }
    place_.resize(drivers.size());
    for (size_t next = 0; next < order.size(); next++) {
      place_[order[next]] = next;
      for (Net sink : sinks[order[next]]) {
        if (!--waiting[sink])
          order.push_back(sink);
      }
    }
    return order.size() == drivers.size();
  }

  Domain& domain(Net clock) {
    if (!domains_[clock])
      domains_[clock] = std::make_unique<Domain>();
    return *domains_[clock];
  }

  void mark(Net net) { dirty_[net / 64] |= uint64_t{1} << net % 64; }

  void toggle(Net net) {
    levels_[net] ^= 1;
    gates_[net].toggles++;
    const uint32_t* sink = sinks_.data() + gates_[net].first_sink;
    for (const uint32_t* end = sinks_.data() + gates_[net + 1].first_sink; sink != end; sink++) {
      rows_[*sink >> 8] ^= *sink & 0xFF;
      mark(*sink >> 8);
    }
  }

  // A gate's latch is open while the clock is low, so it passes the pulse if its enable is now high.
  void sample(Net clock) {
    gates_[clock].toggles += 2;
    const Domain& here = domain(clock);
    for (const auto [data, output] : here.flops) {
      if (levels_[data] == levels_[output])
        continue;
      changes_.push_back({output, bool(gates_[output].table >> (rows_[output] ^ 1) & 1)});
    }
    for (Ram* ram : here.rams)
      access(*ram);
    for (const auto [enable, output] : here.gates) {
      if (levels_[enable])
        sample(output);
    }
  }

  void access(Ram& ram) {
    const int mode = (2 * levels_[ram.enable] + levels_[ram.write]) ^ ram.active_low;
    ram.edges[mode]++;
    if (!(mode & 2))
      return;
    size_t address = 0;
    for (size_t bit = 0; bit < ram.address.size(); bit++)
      address |= levels_[ram.address[bit]] << bit;
    uint8_t* word = &ram.bits[address * ram.data_in.size()];
    for (size_t bit = 0; bit < ram.data_in.size(); bit++) {
      if (mode & 1) {
        word[bit] = levels_[ram.data_in[bit]];
      } else {
        changes_.push_back({ram.data_out[bit], bool(word[bit])});
      }
    }
  }

  std::vector<Net> place_;  // from the caller's net numbers to ours
  std::vector<Gate> gates_;
  std::vector<uint8_t> levels_;
  std::vector<uint8_t> rows_;    // each gate's input levels: the present row of its table
  std::vector<uint32_t> sinks_;  // gate << 8 | the bit of its row
  std::vector<uint64_t> dirty_;
  std::vector<std::unique_ptr<Domain>> domains_;
  std::vector<std::unique_ptr<Ram>> rams_;
  std::vector<Change> changes_;
  std::vector<bool> is_logic_;
  Replay replay_;
  bool replaying_ = false;
  std::mt19937 random_;  // power-up state, the same in every run
};

}  // namespace

extern "C" {

Simulator* sim_create(int64_t net_count, int64_t gate_count, const int64_t* outputs, const int64_t* inputs,
                      const uint64_t* tables) {
  auto sim = std::make_unique<Simulator>();
  return sim->load(net_count, gate_count, outputs, inputs, tables) ? sim.release() : nullptr;
}

void sim_destroy(Simulator* sim) { delete sim; }

// Rows of clock, data, output.
void sim_add_flops(Simulator* sim, int64_t count, const int64_t* rows) {
  for (; count--; rows += 3)
    sim->add_flop(sim->place(rows[0]), {sim->place(rows[1]), sim->place(rows[2])});
}

// Rows of clock, enable, output.
void sim_add_clock_gates(Simulator* sim, int64_t count, const int64_t* rows) {
  for (; count--; rows += 3) {
    sim->add_clock_gate(sim->place(rows[0]), {sim->place(rows[1]), sim->place(rows[2])});
  }
}

// Clock, enable, write, then the address, the data in and the data out.
void sim_add_ram(Simulator* sim, int64_t address_bits, int64_t width, int64_t active_low,
                 const int64_t* nets) {
  const auto take = [&](int64_t count) {
    std::vector<Net> taken;
    while (count--)
      taken.push_back(sim->place(*nets++));
    return taken;
  };
  const std::vector<Net> control = take(3);
  sim->add_ram(control[0],
               {control[1], control[2], int(active_low), take(address_bits), take(width), take(width), {}});
}

void sim_load_delays(Simulator* sim, const uint16_t* delays) { sim->load_delays(delays); }

void sim_count_glitches(Simulator* sim, int64_t on) { sim->count_glitches(on); }

void sim_set(Simulator* sim, int64_t net, int64_t level) { sim->set(sim->place(net), level); }

int64_t sim_get(Simulator* sim, int64_t net) {
  sim->settle();
  return sim->level(sim->place(net));
}

void sim_pulse(Simulator* sim, int64_t clock) { sim->pulse(sim->place(clock)); }

void sim_take_counts(Simulator* sim, int64_t* toggles, int64_t* replayed, int64_t* ram_edges) {
  sim->settle();
  sim->take_counts(toggles, replayed, ram_edges);
}
}
