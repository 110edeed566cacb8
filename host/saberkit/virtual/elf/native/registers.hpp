// The STM32F446's registers, as far as the emulator has them. The names are those of its reference manual.

#pragma once

#include <array>
#include <cstdint>

constexpr uint32_t bit(int n) { return 1u << n; }

constexpr uint32_t field(uint32_t value, int low, int width) { return value >> low & (bit(width) - 1); }

// One peripheral's kilobyte of the address space.
struct Block {
  std::array<uint32_t, 256> words{};
  uint32_t& operator[](uint32_t offset) { return words[offset / 4]; }
  uint32_t operator[](uint32_t offset) const { return words[offset / 4]; }
};

enum Base : uint32_t {
  kIwdg = 0x40003000,
  kUsart2 = 0x40004400,
  kPwr = 0x40007000,
  kTim1 = 0x40010000,
  kAdc1 = 0x40012000,
  kGpioA = 0x40020000,
  kGpioB = 0x40020400,
  kGpioC = 0x40020800,
  kRcc = 0x40023800,
  kFlashInterface = 0x40023C00,
  kDma1 = 0x40026000,
  kDwt = 0xE0001000,
  kScb = 0xE000EC00,
};

namespace rcc {
enum : uint32_t { CR = 0x00, PLLCFGR = 0x04, CFGR = 0x08, AHB1ENR = 0x30, APB1ENR = 0x40, APB2ENR = 0x44 };
enum : uint32_t { HSION = bit(0), HSIRDY = bit(1), HSEON = bit(16), HSERDY = bit(17), HSEBYP = bit(18) };
enum : uint32_t { CSSON = bit(19), PLLON = bit(24), PLLRDY = bit(25), PLLSRC = bit(22) };
}  // namespace rcc

namespace gpio {
enum : uint32_t { MODER = 0x00, OTYPER = 0x04, IDR = 0x10, ODR = 0x14, BSRR = 0x18, AFRL = 0x20 };
enum Mode : uint32_t { kInput, kOutput, kAlternate, kAnalog };
}  // namespace gpio

namespace usart {
enum : uint32_t { SR = 0x00, DR = 0x04, BRR = 0x08, CR1 = 0x0C, CR3 = 0x14 };
enum : uint32_t { TC = bit(6), TXE = bit(7), RE = bit(2), TE = bit(3), UE = bit(13), DMAR = bit(6) };
enum : uint32_t { PCE = bit(10), M = bit(12), OVER8 = bit(15) };
}  // namespace usart

// Stream 5, the one that USART2's receiver can ask for.
namespace dma {
enum : uint32_t { CR = 0x88, NDTR = 0x8C, PAR = 0x90, M0AR = 0x94 };
enum : uint32_t { EN = bit(0), CIRC = bit(8), MINC = bit(10) };
}  // namespace dma

namespace tim {
enum : uint32_t { CR1 = 0x00, CCMR1 = 0x18, CCER = 0x20, PSC = 0x28, ARR = 0x2C, CCR1 = 0x34, BDTR = 0x44 };
enum : uint32_t { CEN = bit(0), CC1E = bit(0), MOE = bit(15) };
}  // namespace tim

namespace adc {
enum : uint32_t { SR = 0x00, CR2 = 0x08, SQR3 = 0x34, DR = 0x4C, CCR = 0x304 };
enum : uint32_t { EOC = bit(1), ADON = bit(0), SWSTART = bit(30) };
}  // namespace adc

namespace iwdg {
enum : uint32_t { KR = 0x00, PR = 0x04, RLR = 0x08 };
enum : uint32_t { kUnlock = 0x5555, kReload = 0xAAAA, kStart = 0xCCCC };
}  // namespace iwdg

namespace dwt {
enum : uint32_t { CTRL = 0x00, CYCCNT = 0x04, CYCCNTENA = bit(0) };
}  // namespace dwt

namespace scb {
enum : uint32_t { AIRCR = 0x10C, DEMCR = 0x1FC, SYSRESETREQ = bit(2), TRCENA = bit(24) };
}  // namespace scb
