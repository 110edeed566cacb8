// The STM32F446 around its core: clocks, GPIO, TIM1, ADC1, USART2 with its DMA stream, the watchdog and the
// cycle counter. A peripheral without its clock, or a pin in the wrong mode, does nothing, as on the real
// part.

#pragma once

#include <deque>
#include <string>
#include <vector>

#include "board.hpp"
#include "registers.hpp"

constexpr uint32_t kRamBase = 0x20000000;
constexpr uint32_t kRamBytes = 128 * 1024;

struct Options {
  bool has_hse;
  // Bits of one register that no write can set, as if the firmware had forgotten them.
  uint32_t forgotten_address;
  uint32_t forgotten_bits;
};

class Peripherals {
 public:
  Peripherals(Board& board, uint8_t* ram, Options options) : board_(board), ram_(ram), options_(options) {}

  void reset();
  uint32_t read(uint32_t address);
  void write(uint32_t address, uint32_t value);

  // The core has executed for so long.
  void spend(uint64_t cycles) {
    const double ticks = cycles * state_.ticks_per_cycle;
    cycles_ += cycles;
    now_ += ticks;
    board_.pass(ticks);
  }

  // Time that has passed on the board already.
  void catch_up(double ticks) {
    cycles_ += static_cast<uint64_t>(ticks / state_.ticks_per_cycle);
    now_ += ticks;
  }

  bool wants_reset() const { return now_ >= state_.reset_time; }

  // Returns whether the clock security system raises its NMI.
  bool stop_hse();

  // The host starts to send these. Each arrives one character's time after the one before.
  void host_sends(const uint8_t* bytes, size_t count);
  bool host_is_sending() const { return !incoming_.empty(); }
  void wait_for_host();

  std::vector<uint8_t> sent;
  std::string error;  // The first thing that the firmware did and the real part would not survive.

 private:
  struct Arrival {
    double time;
    uint8_t byte;
  };

  // All that a reset clears.
  struct State {
    Block iwdg, usart2, pwr, tim1, adc1, gpio_a, gpio_b, gpio_c, rcc, flash, dma1, dwt, scb;
    double ticks_per_cycle = 0;
    double reset_time = 0;
    bool watchdog_runs = false;
    uint32_t ring_size = 0;
    uint16_t driven_pins = 0;
  };

  Block* clocked_block(uint32_t base);
  void fail(const char* what, uint32_t value);

  double pll_hz() const;
  double core_hz() const { return Board::kTickHz / state_.ticks_per_cycle; }
  uint32_t bus_divider(int low_bit) const;
  void update_clocks();
  void write_watchdog(uint32_t offset, uint32_t value);
  uint32_t read_cycle_counter();

  uint32_t timer_period() const;
  void update_wires();
  uint32_t read_port_b();
  void convert();

  double baud() const;
  bool line_works(uint32_t direction, int pin) const;
  void transmit(uint8_t byte);
  void run_dma();

  Board& board_;
  uint8_t* ram_;
  Options options_;
  State state_;
  double now_ = 0;
  uint64_t cycles_ = 0;
  std::deque<Arrival> incoming_;

  // Since when the firmware has done nothing but look at the time, or at the time and the chip's outputs.
  uint64_t watching_time_since_ = 0;
  uint64_t watching_chip_since_ = 0;
  int looks_at_time_ = 0;
  int looks_at_chip_ = 0;
};
