// Fuzzes the frame parser and the command dispatch.
//
// The input is read as a script of junk, requests, damaged requests, repeats, waits, trips and reboots,
// because blind bytes would never pass the checksum. With libFuzzer (`make fuzz`) that is all. Otherwise
// `fuzz SEED COUNT` runs seeded random scripts, and fails unless they reached every command and status.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fake_port.h"

enum { COMMANDS = SK_COMMAND_OPEN_GATES + 1, STATUSES = SK_STATUS_TRIPPED + 1 };

// The widths of each command's fields. Those after a star are repeated.
static const char* const FIELDS[COMMANDS] = {
    [SK_COMMAND_PING] = "*1",         [SK_COMMAND_SET_BAUD] = "4",   [SK_COMMAND_SET_LINK_TIMEOUT] = "4",
    [SK_COMMAND_SET_CLK1] = "4",      [SK_COMMAND_SET_CLK2] = "14",  [SK_COMMAND_WRITE] = "2*8",
    [SK_COMMAND_READ] = "21",         [SK_COMMAND_FILL] = "228",     [SK_COMMAND_RUN] = "14",
    [SK_COMMAND_COUNT_CYCLES] = "14", [SK_COMMAND_LOOP_START] = "1", [SK_COMMAND_LOOP_STOP] = "4",
    [SK_COMMAND_UPLOAD] = "2*224",    [SK_COMMAND_LOAD] = "2",       [SK_COMMAND_CHECK] = "2",
    [SK_COMMAND_POINT] = "214",       [SK_COMMAND_OPEN_GATES] = "1", [SK_COMMAND_DRIVE] = "1*21",
};

static sk_port port;
static sk_tester tester;
static const uint8_t* script;
static size_t script_left;
static uint16_t sequence;
static unsigned long successes[COMMANDS], statuses[STATUSES];

static uint8_t next(void) {
  if (script_left == 0) {
    return 0;
  }
  script_left--;
  return *script++;
}

// Small numbers are as likely as large ones, and the end of the store is likelier than chance.
static uint64_t next_number(size_t size) {
  const uint8_t shape = next();
  uint64_t value = 0;
  for (size_t i = 0; i < size; i++) {
    value = value << 8 | next();
  }
  if (shape >= 248) {
    return SK_STORE_WORDS - value % 16;
  }
  return shape >= 224 ? 0 : value >> shape % (8 * size);
}

static size_t add_fields(uint8_t* body, size_t size, const char* widths) {
  for (; *widths && *widths != '*' && size + 8 <= SK_MAX_BODY; widths++) {
    const size_t width = (size_t)(*widths - '0');
    sk_put(body + size, width, next_number(width));
    size += width;
  }
  return size;
}

static size_t next_request(uint8_t command, uint8_t* wire) {
  uint8_t body[SK_MAX_BODY] = {0};
  const char* widths = command < COMMANDS && FIELDS[command] ? FIELDS[command] : "";
  sk_put(body, 2, ++sequence);
  body[2] = command;
  size_t size = add_fields(body, SK_REQUEST_HEADER_BYTES, widths);
  for (uint64_t items = strchr(widths, '*') ? next_number(1) : 0; items > 0; items--) {
    size = add_fields(body, size, strchr(widths, '*') + 1);
  }
  if (next() >= 240) {
    size = SK_REQUEST_HEADER_BYTES + next() % (SK_MAX_BODY - SK_REQUEST_HEADER_BYTES + 1u);
  }
  return sk_frame_encode(body, size, wire);
}

// Requires that the tester sent whole frames only, and returns the status of the last, or -1.
static int last_status(void) {
  sk_frame_reader reader = {0};
  sk_frame frame;
  int status = -1;
  for (size_t i = 0; i < port.output_size; i++) {
    const sk_frame_event event = sk_frame_feed(&reader, port.output[i], &frame);
    REQUIRE(event != SK_FRAME_DAMAGED);
    if (event == SK_FRAME_WHOLE) {
      status = frame.body[2];
      REQUIRE(status < STATUSES && (status == SK_STATUS_DAMAGED || sk_get(frame.body, 2) == sequence));
      statuses[status]++;
    }
  }
  REQUIRE(reader.count == 0);
  return status;
}

static void request(uint8_t command, bool repeat) {
  uint8_t wire[SK_MAX_WIRE_BYTES];
  const size_t size = next_request(command, wire);
  const uint64_t edges_before = port.clk1_edges;
  fake_send(&port, &tester, wire, size);
  const int status = last_status();
  REQUIRE(status >= 0 && status != SK_STATUS_DAMAGED);
  if (status == SK_STATUS_OK) {
    successes[command]++;
  } else if (status != SK_STATUS_TRIPPED) {
    REQUIRE(port.clk1_edges == edges_before);
  }
  if (repeat) {
    const uint64_t edges_after = port.clk1_edges;
    fake_send(&port, &tester, wire, size);
    REQUIRE(last_status() == status && port.clk1_edges == edges_after);
  }
}

static void damaged_request(uint8_t command) {
  uint8_t wire[SK_MAX_WIRE_BYTES];
  const size_t size = next_request(command, wire);
  const size_t at = 1 + next() % (size - 2);
  wire[at] ^= (uint8_t)(1 + next() % 255);
  const uint64_t edges_before = port.clk1_edges;
  fake_send(&port, &tester, wire, size);
  const int status = last_status();
  REQUIRE((status == -1 || status == SK_STATUS_DAMAGED) && port.clk1_edges == edges_before);
}

// Ends with a boundary, so that it is not counted against the next request.
static void junk(void) {
  uint8_t bytes[1024];
  const size_t count = next_number(2) % sizeof bytes;
  const uint8_t filler = next();
  for (size_t i = 0; i < count; i++) {
    bytes[i] = i < 32 ? next() : filler;
  }
  fake_send(&port, &tester, bytes, count);
  fake_send(&port, &tester, (const uint8_t[]){0}, 1);
}

static void send_fixed(uint8_t command, size_t size, uint64_t payload) {
  uint8_t body[SK_MAX_BODY], wire[SK_MAX_WIRE_BYTES];
  sk_put(body, 2, ++sequence);
  body[2] = command;
  sk_put(body + SK_REQUEST_HEADER_BYTES, size, payload);
  fake_send(&port, &tester, wire, sk_frame_encode(body, SK_REQUEST_HEADER_BYTES + size, wire));
}

// The way to where the deep commands work, with the headers of a small job for uploads to disturb.
static void get_ready(void) {
  send_fixed(SK_COMMAND_HELLO, 0, 0);
  send_fixed(SK_COMMAND_SET_CLK2, 5, SK_CLOCK_SOURCE_MCU | 1000000 << 8);
  send_fixed(SK_COMMAND_ENABLE_PINS, 0, 0);
  const uint64_t job[] = {1 | 1 << 16, 7, 0 | 1 << 16, 1, 900 | 2 << 16, 6, 5};
  memcpy(tester.store.words, job, sizeof job);
  memcpy(tester.store.words + SK_STORE_WORDS - 6, job, sizeof job - sizeof *job);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  script = data;
  script_left = size;
  memset(&port, 0, sizeof port);
  fake_boot(&port, &tester);
  while (script_left > 0) {
    const uint8_t action = next();
    const uint8_t command = action % 16 == 0 ? next() : next() % COMMANDS;
    if (action < 160) {
      request(command, action % 4 == 1);
    } else if (action < 190) {
      damaged_request(command);
    } else if (action < 210) {
      junk();
    } else if (action < 220) {
      fake_wait(&port, &tester, (uint32_t)next_number(2));
    } else if (action < 222) {
      fake_boot(&port, &tester);
    } else if (action < 226) {
      port.trip_causes = next() % 4;
    } else {
      get_ready();
    }
    REQUIRE(port.pins == SK_PIN_RST || tester.chip.loop_pins != 0 || tester.chip.stepping);
    REQUIRE(port.trigger == (tester.chip.loop_pins != 0));
    REQUIRE(!port.enabled || (tester.greeted && !tester.lapsed));
  }
  return 0;
}

#ifndef WITH_LIBFUZZER
int main(int argc, char** argv) {
  REQUIRE(argc == 3);
  uint64_t state = strtoull(argv[1], NULL, 10);
  for (unsigned long runs = strtoul(argv[2], NULL, 10); runs > 0; runs--) {
    uint8_t input[1024];
    for (size_t i = 0; i < sizeof input; i++) {
      state = state * 6364136223846793005u + 1442695040888963407u;
      input[i] = (uint8_t)(state >> 56);
    }
    LLVMFuzzerTestOneInput(input, sizeof input);
  }
  unsigned long replies = 0;
  for (int command = SK_COMMAND_HELLO; command < COMMANDS; command++) {
    REQUIRE(successes[command] > 0);
  }
  for (int status = 0; status < STATUSES; status++) {
    REQUIRE(statuses[status] > 0);
    replies += statuses[status];
  }
  printf("%lu replies\n", replies);
}
#endif
