#include "system.h"

#include "pins.h"

enum {
  HSE_TOLERANCE_PPM = 100,    // The ST-LINK's crystal.
  HSI_TOLERANCE_PPM = 40000,  // From -10 to 85 degrees Celsius.
};

static sk_oscillator oscillator;

// After a power cycle these two do not agree.
static struct {
  uint32_t count;
  uint32_t complement;
} boots __attribute__((section(".noinit")));

// What the HAL expects of a system file.
uint32_t SystemCoreClock = HSI_VALUE;
const uint8_t AHBPrescTable[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 6, 7, 8, 9};
const uint8_t APBPrescTable[8] = {0, 0, 0, 0, 1, 2, 3, 4};

void system_fail(void) { NVIC_SystemReset(); }

// The cycle counter wraps every 26 s, and feeding the watchdog calls this more often than that.
uint64_t sk_port_now(sk_port* port) {
  (void)port;
  static uint64_t now;
  now += (uint32_t)(DWT->CYCCNT - (uint32_t)now);
  return now;
}

// A debugger may stop the cycle counter as it detaches, and the link timeout with it. That calls for a reset.
void sk_port_feed_watchdog(sk_port* port) {
  static uint32_t last_fed;
  const uint32_t now = (uint32_t)sk_port_now(port);
  if (now != last_fed) {
    last_fed = now;
    system_reload_watchdog();
  }
}

// The HAL's timeouts run on the cycle counter too, so that no interrupt ever disturbs a timing.
HAL_StatusTypeDef HAL_InitTick(uint32_t priority) {
  (void)priority;
  CoreDebug->DEMCR |= CoreDebug_DEMCR_TRCENA_Msk;
  DWT->CTRL |= DWT_CTRL_CYCCNTENA_Msk;
  return HAL_OK;
}

uint32_t HAL_GetTick(void) { return (uint32_t)(sk_port_now(NULL) / (SystemCoreClock / 1000)); }

// 1 s at the LSI's nominal 32 kHz, and 0.68 s at its fastest.
static void start_watchdog(void) {
  IWDG->KR = 0xCCCC;
  IWDG->KR = 0x5555;
  IWDG->PR = 3;  // Divides by 32.
  IWDG->RLR = 1000;
  while (IWDG->SR != 0) {
  }
  system_reload_watchdog();
}

static HAL_StatusTypeDef start_pll(sk_oscillator source) {
  const bool external = source == SK_OSCILLATOR_HSE;
  RCC_OscInitTypeDef setting = {
      .OscillatorType = RCC_OSCILLATORTYPE_HSE,
      .HSEState = external ? RCC_HSE_BYPASS : RCC_HSE_OFF,
      .PLL =
          {
              .PLLState = RCC_PLL_ON,
              .PLLSource = external ? RCC_PLLSOURCE_HSE : RCC_PLLSOURCE_HSI,
              .PLLM = (external ? HSE_VALUE : HSI_VALUE) / 2000000,
              .PLLN = CORE_HZ / 1000000,
              .PLLP = RCC_PLLP_DIV2,
              .PLLQ = 7,
#ifdef STM32F446xx
              .PLLR = 2,
#endif
          },
  };
  oscillator = source;
  return HAL_RCC_OscConfig(&setting);
}

static void start_clock(void) {
  __HAL_RCC_PWR_CLK_ENABLE();
  __HAL_PWR_VOLTAGESCALING_CONFIG(PWR_REGULATOR_VOLTAGE_SCALE1);
  // Early boards, and those cut from their ST-LINK, have no external clock.
  if (start_pll(SK_OSCILLATOR_HSE) != HAL_OK) {
    system_require(start_pll(SK_OSCILLATOR_HSI));
  }
  RCC_ClkInitTypeDef buses = {
      .ClockType = RCC_CLOCKTYPE_SYSCLK | RCC_CLOCKTYPE_HCLK | RCC_CLOCKTYPE_PCLK1 | RCC_CLOCKTYPE_PCLK2,
      .SYSCLKSource = RCC_SYSCLKSOURCE_PLLCLK,
      .AHBCLKDivider = RCC_SYSCLK_DIV1,
      .APB1CLKDivider = RCC_HCLK_DIV4,
      .APB2CLKDivider = RCC_HCLK_DIV2,  // Its timers run at twice that, so at the core's rate.
  };
  system_require(HAL_RCC_ClockConfig(&buses, FLASH_LATENCY_5));
  // A PLL that loses its input drifts, and every timeout with it. This raises an NMI instead, and so a reset.
  HAL_RCC_EnableCSS();
}

void system_start(void) {
  boots.count = boots.complement == ~boots.count ? boots.count + 1 : 1;
  boots.complement = ~boots.count;
  start_watchdog();
  system_require(HAL_Init());
  start_clock();
}

sk_identity sk_port_identity(sk_port* port) {
  (void)port;
  return (sk_identity){
#ifdef SK_EMULATED
      .platform = "sim:elf",
      .simulated = true,
#else
      .platform = "stm32f446",
#endif
      .oscillator = oscillator,
      .tick_hz = CORE_HZ,
      .tolerance_ppm = oscillator == SK_OSCILLATOR_HSE ? HSE_TOLERANCE_PPM : HSI_TOLERANCE_PPM,
      .resolution_ticks = PINS_TIMING_RESOLUTION_TICKS,
      .boot_count = (uint16_t)boots.count,
  };
}
