#include "peripherals.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

constexpr double kHsiHz = 16e6;
constexpr double kHseHz = 8e6;
constexpr double kFastestLsiHz = 47e3;
constexpr double kHzPerWaitState = 30e6;
constexpr double kBitsPerCharacter = 10;
constexpr double kHostBauds[] = {115200, 230400, 460800, 921600, 2000000};
constexpr double kBaudTolerance = 0.02;

// A waiting loop is skipped through in steps of this share of the time that it has waited so far.
constexpr int kSkipDivisor = 8;
constexpr uint64_t kLongestSkipCycles = 1 << 20;
constexpr int kLooksBeforeSkipping = 4;

// The board's wiring, from pcb/pins.csv. The chip's inputs are on port C.
// Port A, where a pin's number is that of its input to the ADC.
constexpr int kCoreSense = 0, kIoSense = 1, kUartTx = 2, kUartRx = 3, kTemperature = 4, kClk2 = 8,
              kTrigger = 11;
// Port B, whose pin 0 is the ADC's input 8.
constexpr int kRevision = 0, kTripArm = 1, kDout = 5, kDone = 10, kIoEnable = 12, kClk2Select = 13;
constexpr int kCoreTrip = 14, kIoTrip = 15, kRevisionInput = 8;
constexpr double kFastestAdcHz = 36e6;

uint32_t mode(const Block& port, int pin) { return field(port[gpio::MODER], 2 * pin, 2); }

bool drives(const Block& port, int pin) {
  return mode(port, pin) == gpio::kOutput && !(port[gpio::OTYPER] & bit(pin));
}

bool drives_high(const Block& port, int pin) { return drives(port, pin) && port[gpio::ODR] & bit(pin); }

bool has_function(const Block& port, int pin, uint32_t function) {
  return mode(port, pin) == gpio::kAlternate &&
         field(port[gpio::AFRL + pin / 8 * 4], pin % 8 * 4, 4) == function;
}

uint16_t driven_pins(const Block& port) {
  uint16_t pins = 0;
  for (int pin = 0; pin < 16; pin++) {
    pins |= drives(port, pin) ? bit(pin) : 0;
  }
  return pins & SK_ALL_PINS;
}

uint64_t skip_after(uint64_t cycles) { return std::min(cycles / kSkipDivisor, kLongestSkipCycles); }

}  // namespace

void Peripherals::reset() {
  state_ = State{};
  state_.rcc[rcc::CR] = 0x83;
  state_.rcc[rcc::PLLCFGR] = 0x24003010;
  state_.gpio_a[gpio::MODER] = 0xA8000000;
  state_.gpio_b[gpio::MODER] = 0x280;
  state_.usart2[usart::SR] = usart::TXE | usart::TC;
  state_.iwdg[iwdg::RLR] = 0xFFF;
  // Firmware that hangs without a watchdog would hang the emulator, so it has a second to start one.
  state_.reset_time = now_ + Board::kTickHz;
  update_clocks();
  update_wires();
}

void Peripherals::fail(const char* what, uint32_t value) {
  char text[120];
  std::snprintf(text, sizeof text, "%s (0x%08X)", what, value);
  if (error.empty()) {
    error = text;
  }
  state_.reset_time = now_;
}

Block* Peripherals::clocked_block(uint32_t base) {
  State& s = state_;
  const auto gated = [&](Block& block, uint32_t enables, int n) {
    return s.rcc[enables] & bit(n) ? &block : nullptr;
  };
  switch (base) {
    case kDwt:
      return s.scb[scb::DEMCR] & scb::TRCENA ? &s.dwt : nullptr;
    case kGpioA:
      return gated(s.gpio_a, rcc::AHB1ENR, 0);
    case kGpioB:
      return gated(s.gpio_b, rcc::AHB1ENR, 1);
    case kGpioC:
      return gated(s.gpio_c, rcc::AHB1ENR, 2);
    case kDma1:
      return gated(s.dma1, rcc::AHB1ENR, 21);
    case kUsart2:
      return gated(s.usart2, rcc::APB1ENR, 17);
    case kPwr:
      return gated(s.pwr, rcc::APB1ENR, 28);
    case kTim1:
      return gated(s.tim1, rcc::APB2ENR, 0);
    case kAdc1:
      return gated(s.adc1, rcc::APB2ENR, 8);
    case kIwdg:
      return &s.iwdg;
    case kRcc:
      return &s.rcc;
    case kFlashInterface:
      return &s.flash;
    case kScb:
      return &s.scb;
    default:
      fail("it used a peripheral that is not emulated", base);
      return nullptr;
  }
}

uint32_t Peripherals::read(uint32_t address) {
  Block* block = clocked_block(address & ~0x3FFu);
  if (address == kDwt + dwt::CYCCNT) {
    const uint32_t count = read_cycle_counter();
    return block ? count : 0;
  }
  looks_at_time_ = 0;
  if (address == kGpioB + gpio::IDR) {
    const uint32_t levels = read_port_b();
    return block ? levels : 0;
  }
  looks_at_chip_ = 0;
  if (address == kDma1 + dma::NDTR) {
    run_dma();
  } else if (address == kAdc1 + adc::DR) {
    state_.adc1[adc::SR] &= ~adc::EOC;
  }
  return block ? (*block)[address & 0x3FF] : 0;
}

void Peripherals::write(uint32_t address, uint32_t value) {
  const uint32_t base = address & ~0x3FFu, offset = address & 0x3FF;
  Block* block = clocked_block(base);
  if (address == options_.forgotten_address) {
    value &= ~options_.forgotten_bits;
  }
  looks_at_time_ = 0;
  if (base == kIwdg) {
    return write_watchdog(offset, value);
  }
  looks_at_chip_ = 0;
  if (!block) {
    return;
  }
  (*block)[offset] = value;
  if (base == kGpioA || base == kGpioB || base == kGpioC) {
    if (offset == gpio::BSRR) {
      (*block)[gpio::ODR] = ((*block)[gpio::ODR] & ~(value >> 16)) | (value & 0xFFFF);
    } else {
      state_.driven_pins = driven_pins(state_.gpio_c);
    }
    update_wires();
  } else if (base == kTim1) {
    update_wires();
  } else if (address == kAdc1 + adc::CR2 && value & adc::ADON && value & adc::SWSTART) {
    convert();
  } else if (base == kRcc) {
    update_clocks();
  } else if (address == kUsart2 + usart::DR) {
    transmit(static_cast<uint8_t>(value));
  } else if (address == kDma1 + dma::NDTR) {
    state_.ring_size = value;
  } else if (address == kScb + scb::AIRCR && value & scb::SYSRESETREQ) {
    state_.reset_time = now_;
  }
}

// Clocks and time.

// Zero unless it would lock.
double Peripherals::pll_hz() const {
  const uint32_t control = state_.rcc[rcc::CR], setting = state_.rcc[rcc::PLLCFGR];
  const bool external = setting & rcc::PLLSRC;
  if (!(control & rcc::PLLON) || !(control & (external ? rcc::HSERDY : rcc::HSIRDY))) {
    return 0;
  }
  const double input_hz = (external ? kHseHz : kHsiHz) / std::max(field(setting, 0, 6), 1u);
  const double vco_hz = input_hz * field(setting, 6, 9);
  const bool locks = 0.95e6 <= input_hz && input_hz <= 2.1e6 && 100e6 <= vco_hz && vco_hz <= 432e6;
  return locks ? vco_hz / (2 + 2 * field(setting, 16, 2)) : 0;
}

uint32_t Peripherals::bus_divider(int low_bit) const {
  const uint32_t code = field(state_.rcc[rcc::CFGR], low_bit, 3);
  return code < 4 ? 1 : bit(code - 3);
}

void Peripherals::update_clocks() {
  uint32_t& control = state_.rcc[rcc::CR];
  uint32_t& setting = state_.rcc[rcc::CFGR];
  // The Nucleo has a clock signal and no crystal, so the oscillator must be bypassed.
  const bool hse_runs = options_.has_hse && control & rcc::HSEON && control & rcc::HSEBYP;
  control &= ~(rcc::HSIRDY | rcc::HSERDY | rcc::PLLRDY);
  control |= (control & rcc::HSION ? bit(1) : 0) | (hse_runs ? bit(17) : 0);
  control |= pll_hz() > 0 ? bit(25) : 0;

  const double sources_hz[] = {kHsiHz, hse_runs ? kHseHz : 0, pll_hz(), 0};
  const uint32_t source = sources_hz[field(setting, 0, 2)] > 0 ? field(setting, 0, 2) : 0;
  setting = (setting & ~0xCu) | source << 2;
  state_.ticks_per_cycle = Board::kTickHz / sources_hz[source];
  if (field(setting, 4, 4) >= 8) {
    fail("it divided the AHB clock, which is not emulated", setting);
  }
  if (core_hz() > kHzPerWaitState * (1 + field(state_.flash[0], 0, 4))) {
    fail("the flash has too few wait states for the core's clock", state_.flash[0]);
  }
  if (core_hz() / bus_divider(10) > 45e6 || core_hz() / bus_divider(13) > 90e6) {
    fail("a peripheral bus is clocked too fast", setting);
  }
}

bool Peripherals::stop_hse() {
  const bool watched = state_.rcc[rcc::CR] & rcc::CSSON && state_.rcc[rcc::CR] & rcc::HSERDY;
  options_.has_hse = false;
  update_clocks();
  return watched;
}

void Peripherals::write_watchdog(uint32_t offset, uint32_t value) {
  Block& registers = state_.iwdg;
  if (offset == iwdg::KR || registers[iwdg::KR] == iwdg::kUnlock) {
    registers[offset] = value;
  }
  const bool starts = offset == iwdg::KR && value == iwdg::kStart;
  state_.watchdog_runs |= starts;
  if (state_.watchdog_runs && !wants_reset() && (starts || (offset == iwdg::KR && value == iwdg::kReload))) {
    const double counts = (4 << field(registers[iwdg::PR], 0, 3)) * field(registers[iwdg::RLR], 0, 12);
    state_.reset_time = now_ + counts / kFastestLsiHz * Board::kTickHz;
  }
}

uint32_t Peripherals::read_cycle_counter() {
  if (looks_at_time_++ == 0) {
    watching_time_since_ = cycles_;
  } else if (looks_at_time_ > kLooksBeforeSkipping) {
    spend(skip_after(cycles_ - watching_time_since_));
  }
  return state_.dwt[dwt::CTRL] & dwt::CYCCNTENA ? static_cast<uint32_t>(cycles_) : 0;
}

// The pins.

// Zero unless TIM1 makes a clock on its pin.
uint32_t Peripherals::timer_period() const {
  const Block& timer = state_.tim1;
  const uint32_t top = field(timer[tim::ARR], 0, 16), compare = field(timer[tim::CCR1], 0, 16);
  const bool toggles = timer[tim::CR1] & tim::CEN && timer[tim::CCER] & tim::CC1E &&
                       timer[tim::BDTR] & tim::MOE && field(timer[tim::CCMR1], 4, 3) >= 6 && 0 < compare &&
                       compare <= top;
  if (!toggles || !has_function(state_.gpio_a, kClk2, 1)) {
    return 0;
  }
  const double cycles = (field(timer[tim::PSC], 0, 16) + 1.0) * (top + 1) * std::max(bus_divider(13) / 2, 1u);
  return static_cast<uint32_t>(std::lround(cycles * state_.ticks_per_cycle));
}

void Peripherals::update_wires() {
  Wires wires;
  wires.enabled = drives_high(state_.gpio_b, kIoEnable);
  wires.trigger = drives_high(state_.gpio_a, kTrigger);
  wires.latch_trips = drives_high(state_.gpio_b, kTripArm);
  // The board pulls every pin low on the MCU's side of the translators, and rst high only on the chip's.
  const uint32_t undriven = wires.enabled ? 0 : SK_PIN_RST & ~state_.driven_pins;
  wires.pins = (state_.gpio_c[gpio::ODR] & state_.driven_pins) | undriven;
  if (drives_high(state_.gpio_b, kClk2Select)) {
    wires.clk2_source = SK_CLOCK_SOURCE_GENERATOR;
  } else if ((wires.clk2_period = timer_period()) != 0) {
    wires.clk2_source = SK_CLOCK_SOURCE_MCU;
  } else {
    wires.clk2_high = drives_high(state_.gpio_a, kClk2);
  }
  board_.change(wires);
}

uint32_t Peripherals::read_port_b() {
  uint8_t sense = board_.sense();
  if (looks_at_chip_++ == 0) {
    watching_chip_since_ = cycles_;
  } else if (looks_at_chip_ > kLooksBeforeSkipping && !(sense & SK_SENSE_DONE)) {
    catch_up(board_.await_done(static_cast<uint32_t>(skip_after(cycles_ - watching_chip_since_))));
    sense = board_.sense();
  }
  const Block& port = state_.gpio_b;
  const auto level = [&](int pin, bool high) {
    return high && mode(port, pin) == gpio::kInput ? bit(pin) : 0;
  };
  const uint8_t trips = board_.trips();
  return level(kDout, sense & SK_SENSE_DOUT) | level(kDone, sense & SK_SENSE_DONE) |
         level(kRevision, board_.has_monitors()) | level(kCoreTrip, trips & SK_TRIP_CORE) |
         level(kIoTrip, trips & SK_TRIP_IO);
}

// A pin that is not in analog mode reads as zero, as does one that the board does not use.
void Peripherals::convert() {
  Block& registers = state_.adc1;
  if (core_hz() / bus_divider(13) / (2 + 2 * field(registers[adc::CCR], 16, 2)) > kFastestAdcHz) {
    return fail("the ADC is clocked too fast", registers[adc::CCR]);
  }
  constexpr int kInputs[] = {kCoreSense, kIoSense, kTemperature, kRevisionInput};  // By sk_analog.
  const int input = field(registers[adc::SQR3], 0, 5);
  const auto wired = std::find(std::begin(kInputs), std::end(kInputs), input);
  const bool analog =
      mode(input < kRevisionInput ? state_.gpio_a : state_.gpio_b, input % 8) == gpio::kAnalog;
  registers[adc::DR] = 0;
  if (analog && wired != std::end(kInputs)) {
    board_.flush();
    const uint64_t began = board_.now();
    registers[adc::DR] = board_.convert(static_cast<sk_analog>(wired - kInputs));
    catch_up(board_.now() - began);
  }
  registers[adc::SR] |= adc::EOC;
}

// The serial port.

double Peripherals::baud() const {
  const uint32_t divider = state_.usart2[usart::BRR];
  return divider ? core_hz() / bus_divider(10) / divider : kHostBauds[0];
}

// A socket has no baud rate, so the host is taken to be at whichever of its rates is nearest.
bool Peripherals::line_works(uint32_t direction, int pin) const {
  const uint32_t control = state_.usart2[usart::CR1];
  const auto is_near = [&](double host) { return std::abs(baud() / host - 1) < kBaudTolerance; };
  return control & usart::UE && control & direction && !(control & (usart::PCE | usart::M | usart::OVER8)) &&
         state_.usart2[usart::BRR] != 0 && has_function(state_.gpio_a, pin, 7) &&
         std::any_of(std::begin(kHostBauds), std::end(kHostBauds), is_near);
}

void Peripherals::transmit(uint8_t byte) {
  if (line_works(usart::TE, kUartTx)) {
    sent.push_back(byte);
  }
  spend(static_cast<uint64_t>(kBitsPerCharacter / baud() * core_hz()));
}

void Peripherals::host_sends(const uint8_t* bytes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    incoming_.push_back({now_ + (i + 1) * kBitsPerCharacter / baud() * Board::kTickHz, bytes[i]});
  }
}

// Only the end of a frame gives the firmware work, so the wait is for the next zero or a frame's length.
void Peripherals::wait_for_host() {
  const auto last = incoming_.begin() + std::min<size_t>(incoming_.size() - 1, SK_MAX_FRAME);
  const auto next = std::find_if(incoming_.begin(), last, [](const Arrival& a) { return a.byte == 0; });
  spend(static_cast<uint64_t>(std::max(next->time - now_, 0.0) / state_.ticks_per_cycle) + 1);
  run_dma();
}

void Peripherals::run_dma() {
  Block& stream = state_.dma1;
  const uint32_t control = stream[dma::CR];
  const bool wired = line_works(usart::RE, kUartRx) && state_.usart2[usart::CR3] & usart::DMAR &&
                     control & dma::EN && field(control, 25, 3) == 4 && field(control, 6, 2) == 0 &&
                     field(control, 11, 4) == 0 && stream[dma::PAR] == kUsart2 + usart::DR;
  for (; !incoming_.empty() && incoming_.front().time <= now_; incoming_.pop_front()) {
    uint32_t& left = stream[dma::NDTR];
    const uint32_t at = stream[dma::M0AR] - kRamBase + (control & dma::MINC ? state_.ring_size - left : 0);
    if (wired && left > 0 && at < kRamBytes) {
      ram_[at] = incoming_.front().byte;
      left = left == 1 && control & dma::CIRC ? state_.ring_size : left - 1;
    }
  }
}
