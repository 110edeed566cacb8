#include "pins.h"

#define SAME_BIT(signal) (MASK(signal) == SK_PIN_##signal)

_Static_assert(SAME_BIT(CLK1) && SAME_BIT(RST) && SAME_BIT(LAD1) && SAME_BIT(LAD2) && SAME_BIT(ADDR) &&
                   SAME_BIT(DIN) && SAME_BIT(ADDR_READY) && SAME_BIT(WE) && SAME_BIT(START) &&
                   SAME_BIT(CONT) && SAME_BIT(CRYPTO_OP_1) && SAME_BIT(CRYPTO_OP_2) && SAME_BIT(CRYPTO_OP_3),
               "the core's pin bits go to the GPIO port unchanged");

enum { TIMER_COUNTS = 1 << 16, TICKS_BETWEEN_FEEDS = CORE_HZ / 10 };

static TIM_HandleTypeDef clk2_timer;

static struct {
  uint32_t since, ticks;
} hold;

void pins_configure(GPIO_TypeDef* gpio, uint32_t pins, uint32_t mode) {
  GPIO_InitTypeDef setting = {
      .Pin = pins,
      .Mode = mode,
      .Pull = mode == GPIO_MODE_INPUT ? GPIO_PULLDOWN : GPIO_NOPULL,
      .Speed = GPIO_SPEED_FREQ_HIGH,
      .Alternate = GPIO_AF1_TIM1,
  };
  HAL_GPIO_Init(gpio, &setting);
}

// Setting a bit wins over clearing it.
static inline void store(uint16_t pins) { PORT_CLK1->BSRR = (uint32_t)SK_ALL_PINS << 16 | pins; }

// A hold is waited out only before the next use of the pins, so that the core's own work counts towards it.
static inline void begin_hold(uint32_t ticks) {
  hold.since = DWT->CYCCNT;
  hold.ticks = ticks;
}

static inline void finish_hold(void) {
  const uint32_t since = hold.since, ticks = hold.ticks;
  while (DWT->CYCCNT - since < ticks) {
  }
}

static inline bool done_is_high(void) { return IS_HIGH(DONE); }

void pins_start(void) {
  __HAL_RCC_GPIOA_CLK_ENABLE();
  __HAL_RCC_GPIOB_CLK_ENABLE();
  __HAL_RCC_GPIOC_CLK_ENABLE();
  __HAL_RCC_TIM1_CLK_ENABLE();
  // Output registers are zero after a reset, which is the safe level for all but rst.
  store(SK_PIN_RST);
  pins_configure(PORT_IO_ENABLE, MASK(IO_ENABLE), GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_CLK2_SELECT, MASK(CLK2_SELECT), GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_CLK2, MASK(CLK2), GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_CLK1, SK_ALL_PINS, GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_TRIGGER, MASK(TRIGGER), GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_DOUT, MASK(DOUT), GPIO_MODE_INPUT);
  pins_configure(PORT_DONE, MASK(DONE), GPIO_MODE_INPUT);
}

void sk_port_enable_pins(sk_port* port, bool on) {
  (void)port;
  finish_hold();
  SET_PIN(IO_ENABLE, on);
}

void sk_port_drive(sk_port* port, uint16_t pins, uint32_t hold_ticks) {
  (void)port;
  finish_hold();
  store(pins);
  begin_hold(hold_ticks);
}

void sk_port_trigger(sk_port* port, bool high) {
  (void)port;
  finish_hold();
  SET_PIN(TRIGGER, high);
}

uint8_t sk_port_sense(sk_port* port) {
  (void)port;
  finish_hold();
  const uint32_t levels = PORT_DOUT->IDR;  // done is on the same GPIO port.
  return (levels & MASK(DOUT) ? SK_SENSE_DOUT : 0) | (levels & MASK(DONE) ? SK_SENSE_DONE : 0);
}

// Kept this short because its length is the resolution of every duration.
static inline bool await_done(uint32_t start, uint32_t limit_ticks) {
  do {
    if (done_is_high() && done_is_high()) {
      return true;
    }
  } while (DWT->CYCCNT - start < limit_ticks);
  return false;
}

bool sk_port_time_done(sk_port* port, uint16_t pins, uint32_t limit_ticks, uint32_t* elapsed_ticks) {
  (void)port;
  finish_hold();
  store(pins);
  const uint32_t start = DWT->CYCCNT;
  uint32_t until = 0;
  bool done = false;
  while (!done && until < limit_ticks) {
    until = limit_ticks - until > TICKS_BETWEEN_FEEDS ? until + TICKS_BETWEEN_FEEDS : limit_ticks;
    done = await_done(start, until);
    *elapsed_ticks = DWT->CYCCNT - start;
    system_reload_watchdog();
  }
  return done;
}

static uint32_t prescaler_for(uint32_t ticks) { return (ticks + TIMER_COUNTS - 1) / TIMER_COUNTS; }

uint32_t sk_port_clk2_period(sk_port* port, uint32_t ticks) {
  (void)port;
  const uint32_t prescaler = prescaler_for(ticks);
  return (ticks + prescaler - 1) / prescaler * prescaler;
}

static void start_timer(uint32_t period_ticks) {
  const uint32_t prescaler = prescaler_for(period_ticks);
  const uint32_t counts = period_ticks / prescaler;
  clk2_timer.Instance = TIM1;
  clk2_timer.Init = (TIM_Base_InitTypeDef){.Prescaler = prescaler - 1, .Period = counts - 1};
  TIM_OC_InitTypeDef channel = {.OCMode = TIM_OCMODE_PWM1, .Pulse = counts / 2};
  system_require(HAL_TIM_PWM_Init(&clk2_timer));
  system_require(HAL_TIM_PWM_ConfigChannel(&clk2_timer, &channel, TIM_CHANNEL_1));
  // The pulse width is buffered. Without an update now, the first period would be lost.
  system_require(HAL_TIM_GenerateEvent(&clk2_timer, TIM_EVENTSOURCE_UPDATE));
  system_require(HAL_TIM_PWM_Start(&clk2_timer, TIM_CHANNEL_1));
}

void sk_port_select_clk2(sk_port* port, sk_clock_source source, uint32_t period_ticks) {
  (void)port;
  finish_hold();
  pins_configure(PORT_CLK2, MASK(CLK2), GPIO_MODE_OUTPUT_PP);
  if (clk2_timer.Instance != NULL) {
    system_require(HAL_TIM_PWM_Stop(&clk2_timer, TIM_CHANNEL_1));
  }
  SET_PIN(CLK2_SELECT, source == SK_CLOCK_SOURCE_GENERATOR);
  if (source == SK_CLOCK_SOURCE_MCU) {
    start_timer(period_ticks);
    pins_configure(PORT_CLK2, MASK(CLK2), GPIO_MODE_AF_PP);
  }
}

void sk_port_step_clk2(sk_port* port, uint32_t half_ticks) {
  (void)port;
  finish_hold();
  SET_PIN(CLK2, true);
  begin_hold(half_ticks);
  finish_hold();
  SET_PIN(CLK2, false);
  begin_hold(half_ticks);
}
