// The board's trip latches, and its rails and temperature as the ADC sees them.

#ifndef MONITORS_H
#define MONITORS_H

// Call this after pins_start(). It leaves the latches transparent.
void monitors_start(void);

#endif
