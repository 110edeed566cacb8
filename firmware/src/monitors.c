// What revision B of the board adds: the trip latches, and the ADC's view of the rails and the socket.
// On revision A all these pins float, and the pull-downs make that read as "no monitors" and "no trip".

#include "monitors.h"

#include "pins.h"

enum {
  STRAP_SETTLE_TICKS = CORE_HZ / 100000,
  CLEAR_TICKS = CORE_HZ / 50000,  // The latches need 10 us.
};

// The ADC's input for each sk_analog. PA0 to PA7 are inputs 0 to 7, and PB0 is input 8.
static const uint8_t ADC_INPUTS[] = {
    [SK_ANALOG_CORE] = PIN_VCORE_SENSE,
    [SK_ANALOG_IO] = PIN_VIO_SENSE,
    [SK_ANALOG_TEMPERATURE] = PIN_TEMPERATURE,
    [SK_ANALOG_REFERENCE] = 8 + PIN_REVISION,
};

static void pause(uint32_t ticks) {
  const uint32_t start = DWT->CYCCNT;
  while (DWT->CYCCNT - start < ticks) {
  }
}

void monitors_start(void) {
  pins_configure(PORT_TRIP_ARM, MASK(TRIP_ARM), GPIO_MODE_OUTPUT_PP);
  pins_configure(PORT_CORE_TRIP, MASK(CORE_TRIP), GPIO_MODE_INPUT);
  pins_configure(PORT_IO_TRIP, MASK(IO_TRIP), GPIO_MODE_INPUT);
  pins_configure(PORT_VCORE_SENSE, MASK(VCORE_SENSE), GPIO_MODE_ANALOG);
  pins_configure(PORT_VIO_SENSE, MASK(VIO_SENSE), GPIO_MODE_ANALOG);
  pins_configure(PORT_TEMPERATURE, MASK(TEMPERATURE), GPIO_MODE_ANALOG);
  __HAL_RCC_ADC1_CLK_ENABLE();
  ADC->CCR = ADC_CCR_ADCPRE_0;  // A quarter of APB2's 80 MHz. The ADC takes at most 36 MHz.
  ADC1->SMPR2 = 0x3FFFFFFF;     // The longest sample, 480 cycles, on inputs 0 to 9.
  ADC1->CR2 = ADC_CR2_ADON;
}

// The strap is the board's reference voltage too, which the pull-down would lower by 2 %.
bool sk_port_has_monitors(sk_port* port) {
  (void)port;
  pins_configure(PORT_REVISION, MASK(REVISION), GPIO_MODE_INPUT);
  pause(STRAP_SETTLE_TICKS);
  const bool strapped = IS_HIGH(REVISION);
  pins_configure(PORT_REVISION, MASK(REVISION), GPIO_MODE_ANALOG);
  return strapped;
}

uint8_t sk_port_trips(sk_port* port) {
  (void)port;
  return (IS_HIGH(CORE_TRIP) ? SK_TRIP_CORE : 0) | (IS_HIGH(IO_TRIP) ? SK_TRIP_IO : 0);
}

void sk_port_latch_trips(sk_port* port, bool on) {
  (void)port;
  SET_PIN(TRIP_ARM, on);
  pause(CLEAR_TICKS);
}

// An ADC that never finishes leaves the watchdog unfed, and so resets the MCU.
uint16_t sk_port_convert(sk_port* port, sk_analog input) {
  (void)port;
  ADC1->SQR3 = ADC_INPUTS[input];
  ADC1->CR2 = ADC_CR2_ADON | ADC_CR2_SWSTART;
  while (!(ADC1->SR & ADC_SR_EOC)) {
  }
  return (uint16_t)ADC1->DR;
}
