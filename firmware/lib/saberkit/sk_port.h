// All that the portable core knows of the hardware.
//
// A port defines `struct sk_port` and these functions, calls sk_tester_init() once after every reset, and
// then calls sk_tester_poll() for ever. Time is counted in ticks of the MCU's core clock.

#ifndef SK_PORT_H
#define SK_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sk_protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sk_port sk_port;

typedef struct {
  const char* platform;  // At most 12 characters, such as "stm32f446" or "sim:rtl".
  bool simulated;
  sk_oscillator oscillator;
  uint32_t tick_hz;           // A whole number of MHz, at most 200.
  uint32_t tolerance_ppm;     // Of tick_hz.
  uint16_t resolution_ticks;  // The largest error of sk_port_time_done().
  uint16_t boot_count;
} sk_identity;

sk_identity sk_port_identity(sk_port* port);

// Ticks since an arbitrary start.
uint64_t sk_port_now(sk_port* port);

// Called at least every 300 ms for as long as the core is healthy.
void sk_port_feed_watchdog(sk_port* port);

// Takes the next byte from the host. Returns false at once if there is none.
bool sk_port_receive(sk_port* port, uint8_t* byte);

// Returns when the last byte has left.
void sk_port_send(sk_port* port, const uint8_t* bytes, size_t count);

// The rate is SK_BASE_BAUD after a reset.
void sk_port_set_baud(sk_port* port, uint32_t baud);

// Switches the level translators, which are off after a reset. While they are off, the core holds rst high,
// every other pin low and clk2 parked, as the board's pull resistors do.
void sk_port_enable_pins(sk_port* port, bool on);

// Sets all SK_PIN_ inputs of the chip at once, then holds them for at least `hold_ticks`.
void sk_port_drive(sk_port* port, uint16_t pins, uint32_t hold_ticks);

// The SK_SENSE_ outputs of the chip, now.
uint8_t sk_port_sense(sk_port* port);

// Sets the pins, then waits for two successive samples of done to be high, feeding the watchdog meanwhile.
// Returns false if `limit_ticks` pass first. Either way `elapsed_ticks` counts from the change of the pins.
bool sk_port_time_done(sk_port* port, uint16_t pins, uint32_t limit_ticks, uint32_t* elapsed_ticks);

// The shortest period, of at least `ticks`, at which the MCU can make clk2.
uint32_t sk_port_clk2_period(sk_port* port, uint32_t ticks);

// Connects clk2, which is parked low after a reset. `period_ticks` matters for the MCU's clock alone.
void sk_port_select_clk2(sk_port* port, sk_clock_source source, uint32_t period_ticks);

// One pulse on the parked clk2: high for `half_ticks`, then low for as long.
void sk_port_step_clk2(sk_port* port, uint32_t half_ticks);

// The scope's trigger, which is low after a reset. Any hold of the pins is waited out first.
void sk_port_trigger(sk_port* port, bool high);

// Whether the board has the trip latches and the ADC's inputs, as revision B does.
bool sk_port_has_monitors(sk_port* port);

// The SK_TRIP_ flags, now. Zero on a board without monitors.
uint8_t sk_port_trips(sk_port* port);

// While this is on, a trip holds its rail off. Off, as after a reset, the latches are clear and a rail comes
// back by itself. Returns once the board has had the time to follow.
void sk_port_latch_trips(sk_port* port, bool on);

// One 12-bit conversion.
uint16_t sk_port_convert(sk_port* port, sk_analog input);

#ifdef __cplusplus
}
#endif

#endif
