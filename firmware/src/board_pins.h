// Where the board meets the MCU. A test holds this to pcb/pins.csv.

#ifndef BOARD_PINS_H
#define BOARD_PINS_H

#define PORT_CLK1        GPIOC
#define PIN_CLK1         0
#define PORT_RST         GPIOC
#define PIN_RST          1
#define PORT_LAD1        GPIOC
#define PIN_LAD1         2
#define PORT_LAD2        GPIOC
#define PIN_LAD2         3
#define PORT_ADDR        GPIOC
#define PIN_ADDR         4
#define PORT_DIN         GPIOC
#define PIN_DIN          5
#define PORT_ADDR_READY  GPIOC
#define PIN_ADDR_READY   6
#define PORT_WE          GPIOC
#define PIN_WE           7
#define PORT_START       GPIOC
#define PIN_START        8
#define PORT_CONT        GPIOC
#define PIN_CONT         9
#define PORT_CRYPTO_OP_1 GPIOC
#define PIN_CRYPTO_OP_1  10
#define PORT_CRYPTO_OP_2 GPIOC
#define PIN_CRYPTO_OP_2  11
#define PORT_CRYPTO_OP_3 GPIOC
#define PIN_CRYPTO_OP_3  12
#define PORT_CLK2        GPIOA
#define PIN_CLK2         8
#define PORT_DOUT        GPIOB
#define PIN_DOUT         5
#define PORT_DONE        GPIOB
#define PIN_DONE         10
#define PORT_IO_ENABLE   GPIOB
#define PIN_IO_ENABLE    12
#define PORT_CLK2_SELECT GPIOB
#define PIN_CLK2_SELECT  13

// From revision B.
#define PORT_CORE_TRIP   GPIOB
#define PIN_CORE_TRIP    14
#define PORT_IO_TRIP     GPIOB
#define PIN_IO_TRIP      15
#define PORT_TRIP_ARM    GPIOB
#define PIN_TRIP_ARM     1
#define PORT_REVISION    GPIOB
#define PIN_REVISION     0
#define PORT_VCORE_SENSE GPIOA
#define PIN_VCORE_SENSE  0
#define PORT_VIO_SENSE   GPIOA
#define PIN_VIO_SENSE    1
#define PORT_TEMPERATURE GPIOA
#define PIN_TEMPERATURE  4
#define PORT_TRIGGER     GPIOA
#define PIN_TRIGGER      11

#endif
