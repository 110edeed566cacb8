// The STM32 port. There is one MCU, so the port needs no context and its pointer is null.

#include "monitors.h"
#include "pins.h"
#include "sk_tester.h"
#include "system.h"
#include "uart.h"

int main(void) {
  static sk_tester tester;
  system_start();
  pins_start();
  monitors_start();
  uart_start();
  sk_tester_init(&tester, NULL);
  for (;;) {
    sk_tester_poll(&tester);
  }
}
