// What each command does, and in which states it may.

#ifndef SK_COMMANDS_H
#define SK_COMMANDS_H

#include "sk_tester.h"

// The payloads of one request and of its reply.
typedef struct {
  const uint8_t* request;
  size_t request_size;
  uint8_t* reply;  // With room for the longest.
  size_t reply_size;
} sk_call;

// A command that is refused changes nothing and has an empty reply. SK_STATUS_TRIPPED is no refusal: the
// command ran, its result is void, and the reply is the SK_TRIP_ flags.
sk_status sk_commands_execute(sk_tester* tester, uint8_t command, sk_call* call);

#endif
