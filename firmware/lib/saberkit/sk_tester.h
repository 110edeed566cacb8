// The tester: takes requests from the link, executes each once, and releases the pins if the host goes quiet.

#ifndef SK_TESTER_H
#define SK_TESTER_H

#ifdef __cplusplus
extern "C" {
#endif

#include "sk_chip.h"
#include "sk_frame.h"
#include "sk_job.h"

typedef struct {
  sk_frame_reader reader;
  uint32_t baud;
  uint32_t next_baud;      // Takes effect once the reply has left.
  uint64_t probation_end;  // When a doubtful rate is given up, or 0 while the rate is not in doubt.
  bool saw_boundary;       // Since the last whole frame.
  bool reported_damage;    // Since the last whole frame.
  uint64_t last_heard;
  uint32_t timeout_ms;

  // The last request and its reply, to answer a repetition without executing it.
  uint16_t sequence;
  uint32_t checksum;
  size_t reply_size;
  uint8_t reply[SK_MAX_WIRE_BYTES];
} sk_link;

// About 100 kB, so keep it off the stack.
typedef struct {
  sk_port* port;
  sk_identity identity;
  sk_link link;
  sk_chip chip;
  sk_store store;
  bool greeted;
  bool lapsed;
  bool reports_trips;  // Only to a host that has asked, since an older one does not know the status.
  uint64_t loop_started;
  bool loop_done_stayed_low;
} sk_tester;

void sk_tester_init(sk_tester* tester, sk_port* port);

// Sees to the timeouts, then executes every request that has arrived. Call it as often as possible.
void sk_tester_poll(sk_tester* tester);

#ifdef __cplusplus
}
#endif

#endif
