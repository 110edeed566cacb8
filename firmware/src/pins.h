// The chip's pins, the level translators and clk2.

#ifndef PINS_H
#define PINS_H

#include "board_pins.h"
#include "system.h"

#define MASK(signal)          (1u << PIN_##signal)
#define SET_PIN(signal, high) (PORT_##signal->BSRR = MASK(signal) << ((high) ? 0 : 16))
#define IS_HIGH(signal)       ((PORT_##signal->IDR & MASK(signal)) != 0)

// One turn of the loop that waits for done, and the synchronisers on the way out and in.
enum { PINS_TIMING_RESOLUTION_TICKS = 32 };

// Leaves the translators off and clk2 parked.
void pins_start(void);

// An input gets a pull-down.
void pins_configure(GPIO_TypeDef* gpio, uint32_t pins, uint32_t mode);

#endif
