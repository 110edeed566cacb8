// The Verilated chip as a shared library for pins.py. It is reached through its pins alone.
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "Vsaber_chip.h"
#include "Vsaber_chip__Dpi.h"
#include "verilated.h"

namespace {

struct Gate {
  std::string path;
  uint64_t edges;
};

std::unique_ptr<VerilatedContext> context;
std::unique_ptr<Vsaber_chip> chip;
std::vector<Gate> gates;

// The bits are in the order of the pin traces, with rst as the most significant.
void drive(unsigned pins) {
  for (CData* pin :
       {&chip->crypto_op_3, &chip->crypto_op_2, &chip->crypto_op_1, &chip->lad2, &chip->lad1, &chip->din,
        &chip->addr_ready, &chip->addr, &chip->cont, &chip->we, &chip->start, &chip->rst}) {
    *pin = pins & 1;
    pins >>= 1;
  }
  chip->eval();
}

void pulse(CData& clock, int edges) {
  for (int i = 0; i < 2 * edges; i++) {
    clock ^= 1;
    chip->eval();
  }
}

}  // namespace

int register_gate(const char* path) {
  gates.push_back({path, 0});
  return static_cast<int>(gates.size()) - 1;
}

void count_edge(int gate) { gates[gate].edges++; }

extern "C" {

// A new chip whose registers and memory hold noise from `seed`, with the inputs at `pins`.
void power_up(int seed, unsigned pins) {
  chip.reset();
  gates.clear();
  context = std::make_unique<VerilatedContext>();
  context->threads(1);
  context->fatalOnError(false);  // pins.py asks for the count
  context->randReset(2);
  context->randSeed(seed);
  chip = std::make_unique<Vsaber_chip>(context.get());
  chip->clk1 = chip->clk2 = 0;
  drive(pins);
}

// For each row: set the pins, then clk2 edges, `serial` clk1 edges and more clk2 edges.
// The row is replaced by dout in bit 0 and done in bit 1.
void play(uint16_t* rows, int count, int before, int serial, int after) {
  for (int i = 0; i < count; i++) {
    drive(rows[i]);
    pulse(chip->clk2, before);
    pulse(chip->clk1, serial);
    pulse(chip->clk2, after);
    rows[i] = chip->dout | chip->done << 1;
  }
}

// The clk2 edges until done is high, or -1 after `limit` of them.
int wait_done(unsigned pins, int limit) {
  drive(pins);
  for (int edges = 1; edges <= limit; edges++) {
    pulse(chip->clk2, 1);
    if (chip->done)
      return edges;
  }
  return -1;
}

int failed_assertions() { return context->errorCount(); }
int gate_count() { return static_cast<int>(gates.size()); }
const char* gate_path(int gate) { return gates[gate].path.c_str(); }
uint64_t gate_edges(int gate) { return gates[gate].edges; }
}
