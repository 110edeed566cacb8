#include "sk_commands.h"

#include <string.h>

enum {
  WORD_BYTES = 8,
  VECTOR_BYTES = 3,
  TEXT_BYTES = 12,
  MAX_REPLY = SK_MAX_BODY - SK_REPLY_HEADER_BYTES,
};

_Static_assert(SK_MAX_WORDS == MAX_REPLY / WORD_BYTES, "a read must fit its reply");
_Static_assert(SK_MAX_WORDS == (SK_MAX_BODY - SK_REQUEST_HEADER_BYTES) / WORD_BYTES, "a write must fit");

// The dispatcher has checked that the request holds every field that its command takes.
static uint64_t take(sk_call* call, size_t size) {
  const uint64_t value = sk_get(call->request, size);
  call->request += size;
  call->request_size -= size;
  return value;
}

static uint8_t take8(sk_call* call) { return (uint8_t)take(call, 1); }
static uint16_t take16(sk_call* call) { return (uint16_t)take(call, 2); }
static uint32_t take32(sk_call* call) { return (uint32_t)take(call, 4); }

static void give(sk_call* call, size_t size, uint64_t value) {
  sk_put(call->reply + call->reply_size, size, value);
  call->reply_size += size;
}

static void give_text(sk_call* call, const char* text) {
  for (size_t i = 0; i < TEXT_BYTES; i++) {
    give(call, 1, *text ? (uint8_t)*text++ : 0);
  }
}

static void give_run(sk_call* call, sk_run run) {
  give(call, 1, run.done);
  give(call, 4, run.ticks);
}

static void give_verdict(sk_call* call, sk_verdict verdict) {
  give(call, 4, verdict.wrong_bits);
  give(call, 2, verdict.first_wrong_address);
}

static bool within(uint32_t value, uint32_t low, uint32_t high) { return low <= value && value <= high; }

static bool fits(size_t first, size_t count, size_t size) { return count > 0 && first + count <= size; }

static bool is_timeout(uint32_t us) { return within(us, 1, SK_MAX_RUN_US); }

// Each handler returns false, having done nothing, if an argument is out of range.

static bool hello(sk_tester* tester, sk_call* call) {
  const sk_identity* identity = &tester->identity;
  sk_chip_init(&tester->chip, tester->port, identity->tick_hz);
  sk_store_init(&tester->store);
  tester->link.timeout_ms = SK_DEFAULT_LINK_TIMEOUT_MS;
  tester->greeted = true;
  tester->lapsed = tester->reports_trips = false;
  sk_port_latch_trips(tester->port, false);
  give(call, 1, SK_PROTOCOL_VERSION);
  give(call, 1, identity->simulated);
  give(call, 1, identity->oscillator);
  give(call, 4, identity->tick_hz);
  give(call, 4, identity->tolerance_ppm);
  give(call, 2, identity->resolution_ticks);
  give_text(call, identity->platform);
  give_text(call, SK_FIRMWARE_VERSION);
  return true;
}

static bool ping(sk_tester* tester, sk_call* call) {
  (void)tester;
  if (call->request_size > MAX_REPLY) {
    return false;
  }
  memcpy(call->reply, call->request, call->request_size);
  call->reply_size = call->request_size;
  return true;
}

static bool set_baud(sk_tester* tester, sk_call* call) {
  const uint32_t baud = take32(call);
  if (!within(baud, SK_BASE_BAUD, SK_MAX_BAUD)) {
    return false;
  }
  tester->link.next_baud = baud;
  return true;
}

static bool set_link_timeout(sk_tester* tester, sk_call* call) {
  const uint32_t ms = take32(call);
  if (!within(ms, SK_MIN_LINK_TIMEOUT_MS, SK_MAX_LINK_TIMEOUT_MS)) {
    return false;
  }
  tester->link.timeout_ms = ms;
  return true;
}

static bool enable_pins(sk_tester* tester, sk_call* call) {
  (void)call;
  sk_chip_enable(&tester->chip, true);
  return true;
}

static bool disable_pins(sk_tester* tester, sk_call* call) {
  (void)call;
  sk_chip_enable(&tester->chip, false);
  return true;
}

static bool set_clk1(sk_tester* tester, sk_call* call) {
  const uint32_t hz = take32(call);
  if (!within(hz, SK_MIN_CLOCK_HZ, SK_MAX_CLK1_HZ)) {
    return false;
  }
  sk_chip_set_clk1(&tester->chip, hz);
  return true;
}

static bool set_clk2(sk_tester* tester, sk_call* call) {
  const uint8_t source = take8(call);
  const uint32_t hz = take32(call);
  const bool from_mcu = source == SK_CLOCK_SOURCE_MCU;
  const bool in_range = within(hz, SK_MIN_CLOCK_HZ, from_mcu ? SK_MAX_MCU_CLK2_HZ : UINT32_MAX);
  if (source > SK_CLOCK_SOURCE_MCU || (source != SK_CLOCK_SOURCE_PARKED && !in_range)) {
    return false;
  }
  sk_chip_set_clk2(&tester->chip, (sk_clock_source)source, hz);
  give(call, 4, from_mcu ? tester->chip.clk2_ticks : 0);
  return true;
}

static bool reset(sk_tester* tester, sk_call* call) {
  (void)call;
  sk_chip_rest(&tester->chip);
  return true;
}

static void take_words(sk_call* call, uint64_t* words) {
  while (call->request_size > 0) {
    *words++ = take(call, WORD_BYTES);
  }
}

static bool write_words(sk_tester* tester, sk_call* call) {
  const uint16_t address = take16(call);
  const size_t count = call->request_size / WORD_BYTES;
  if (!fits(address, count, SK_MEMORY_WORDS)) {
    return false;
  }
  uint64_t words[SK_MAX_WORDS];
  take_words(call, words);
  sk_chip_write(&tester->chip, address, words, count);
  return true;
}

static bool read_words(sk_tester* tester, sk_call* call) {
  const uint16_t address = take16(call);
  const uint8_t count = take8(call);
  if (count > SK_MAX_WORDS || !fits(address, count, SK_MEMORY_WORDS)) {
    return false;
  }
  uint64_t words[SK_MAX_WORDS];
  sk_chip_read(&tester->chip, address, words, count);
  for (size_t i = 0; i < count; i++) {
    give(call, WORD_BYTES, words[i]);
  }
  return true;
}

static bool fill(sk_tester* tester, sk_call* call) {
  const uint16_t address = take16(call);
  const uint16_t count = take16(call);
  if (!fits(address, count, SK_MEMORY_WORDS)) {
    return false;
  }
  sk_chip_fill(&tester->chip, address, take(call, WORD_BYTES), count);
  return true;
}

static bool run(sk_tester* tester, sk_call* call) {
  const uint8_t opcode = take8(call);
  const uint32_t timeout_us = take32(call);
  if (opcode > SK_MAX_OPCODE || !is_timeout(timeout_us)) {
    return false;
  }
  give_run(call, sk_chip_run(&tester->chip, opcode, timeout_us));
  return true;
}

static bool count_cycles(sk_tester* tester, sk_call* call) {
  const uint8_t opcode = take8(call);
  const uint32_t limit = take32(call);
  if (opcode > SK_MAX_OPCODE || !within(limit, 1, SK_MAX_COUNTED_CYCLES)) {
    return false;
  }
  give(call, 4, sk_chip_count_cycles(&tester->chip, opcode, limit));
  return true;
}

static bool loop_start(sk_tester* tester, sk_call* call) {
  const uint8_t opcode = take8(call);
  if (opcode > SK_MAX_OPCODE) {
    return false;
  }
  tester->loop_done_stayed_low = sk_chip_loop_start(&tester->chip, opcode);
  tester->loop_started = sk_port_now(tester->port);
  return true;
}

static bool loop_stop(sk_tester* tester, sk_call* call) {
  const uint32_t timeout_us = take32(call);
  if (!is_timeout(timeout_us)) {
    return false;
  }
  give(call, 1, tester->loop_done_stayed_low && !sk_chip_loop_is_stuck(&tester->chip));
  const uint64_t ticks = sk_port_now(tester->port) - tester->loop_started;
  const sk_run last_pass = sk_chip_loop_stop(&tester->chip, timeout_us);
  give(call, 1, last_pass.done);
  give(call, 8, ticks);
  give(call, 4, last_pass.ticks);
  return true;
}

static bool upload(sk_tester* tester, sk_call* call) {
  const uint16_t place = take16(call);
  if (!fits(place, call->request_size / WORD_BYTES, SK_STORE_WORDS)) {
    return false;
  }
  take_words(call, tester->store.words + place);
  return true;
}

static bool load(sk_tester* tester, sk_call* call) {
  const uint16_t place = take16(call);
  if (!sk_job_is_valid(&tester->store, place)) {
    return false;
  }
  sk_job_load(&tester->store, place, &tester->chip);
  return true;
}

static bool check(sk_tester* tester, sk_call* call) {
  const uint16_t place = take16(call);
  if (!sk_job_is_valid(&tester->store, place)) {
    return false;
  }
  give_verdict(call, sk_job_check(&tester->store, place, &tester->chip));
  return true;
}

static bool point(sk_tester* tester, sk_call* call) {
  const uint16_t place = take16(call);
  const uint8_t opcode = take8(call);
  const uint32_t timeout_us = take32(call);
  if (!sk_job_is_valid(&tester->store, place) || opcode > SK_MAX_OPCODE || !is_timeout(timeout_us)) {
    return false;
  }
  sk_job_load(&tester->store, place, &tester->chip);
  give_run(call, sk_chip_run(&tester->chip, opcode, timeout_us));
  give_verdict(call, sk_job_check(&tester->store, place, &tester->chip));
  return true;
}

static bool drive(sk_tester* tester, sk_call* call) {
  const bool more_follows = take8(call);
  for (size_t at = 0; at < call->request_size; at += VECTOR_BYTES) {
    if (sk_get(call->request + at, 2) > SK_ALL_PINS) {
      return false;
    }
  }
  while (call->request_size > 0) {
    const uint16_t pins = take16(call);
    give(call, 1, sk_chip_apply(&tester->chip, pins, take8(call)));
  }
  if (!more_follows) {
    sk_chip_rest(&tester->chip);
  }
  return true;
}

static bool monitor(sk_tester* tester, sk_call* call) {
  give(call, 1, sk_port_has_monitors(tester->port));
  give(call, 1, sk_port_trips(tester->port));
  for (int input = SK_ANALOG_CORE; input <= SK_ANALOG_REFERENCE; input++) {
    uint32_t sum = 0;
    for (int i = 0; i < SK_ADC_SAMPLES; i++) {
      sum += sk_port_convert(tester->port, (sk_analog)input);
    }
    give(call, 2, sum);
  }
  return true;
}

static bool clear_trips(sk_tester* tester, sk_call* call) {
  (void)call;
  sk_port_latch_trips(tester->port, false);
  sk_port_latch_trips(tester->port, true);
  tester->reports_trips = true;
  return true;
}

static bool open_gates(sk_tester* tester, sk_call* call) {
  tester->chip.open_gates = take8(call);
  return true;
}

// What a command needs of the tester's state.
enum {
  GREETED = 1 << 0,  // And no lapse since.
  NO_LOOP = 1 << 1,
  PINS = 1 << 2,
  CLOCK = 1 << 3,
  LOOP = 1 << 4,
  RAW = 1 << 5,  // Leaves the last raw vector on the pins, where others would first bring the chip to rest.

  IDLE = GREETED | NO_LOOP,
  STEPPED = IDLE | PINS,
  CLOCKED = IDLE | PINS | CLOCK,
};

typedef struct {
  bool (*handle)(sk_tester* tester, sk_call* call);
  uint8_t fixed_bytes;
  uint8_t item_bytes;  // Of the items that may follow the fixed fields.
  uint8_t needs;
} command_entry;

static const command_entry COMMANDS[] = {
    [SK_COMMAND_HELLO] = {hello, 0, 0, 0},
    [SK_COMMAND_PING] = {ping, 0, 1, GREETED | RAW},
    [SK_COMMAND_SET_BAUD] = {set_baud, 4, 0, GREETED},
    [SK_COMMAND_SET_LINK_TIMEOUT] = {set_link_timeout, 4, 0, GREETED},
    [SK_COMMAND_ENABLE_PINS] = {enable_pins, 0, 0, IDLE},
    [SK_COMMAND_DISABLE_PINS] = {disable_pins, 0, 0, 0},
    [SK_COMMAND_SET_CLK1] = {set_clk1, 4, 0, IDLE},
    [SK_COMMAND_SET_CLK2] = {set_clk2, 5, 0, IDLE},
    [SK_COMMAND_RESET] = {reset, 0, 0, GREETED},
    [SK_COMMAND_WRITE] = {write_words, 2, WORD_BYTES, CLOCKED},
    [SK_COMMAND_READ] = {read_words, 3, 0, CLOCKED},
    [SK_COMMAND_FILL] = {fill, 12, 0, CLOCKED},
    [SK_COMMAND_RUN] = {run, 5, 0, CLOCKED},
    [SK_COMMAND_COUNT_CYCLES] = {count_cycles, 5, 0, STEPPED},
    [SK_COMMAND_LOOP_START] = {loop_start, 1, 0, CLOCKED},
    [SK_COMMAND_LOOP_STOP] = {loop_stop, 4, 0, GREETED | LOOP},
    [SK_COMMAND_UPLOAD] = {upload, 2, WORD_BYTES, GREETED},
    [SK_COMMAND_LOAD] = {load, 2, 0, CLOCKED},
    [SK_COMMAND_CHECK] = {check, 2, 0, CLOCKED},
    [SK_COMMAND_POINT] = {point, 7, 0, CLOCKED},
    [SK_COMMAND_DRIVE] = {drive, 1, VECTOR_BYTES, STEPPED | RAW},
    [SK_COMMAND_MONITOR] = {monitor, 0, 0, GREETED | RAW},
    [SK_COMMAND_CLEAR_TRIPS] = {clear_trips, 0, 0, IDLE},
    [SK_COMMAND_OPEN_GATES] = {open_gates, 1, 0, IDLE},
};

static sk_status check_state(const sk_tester* tester, uint8_t needs) {
  const sk_chip* chip = &tester->chip;
  if (needs & GREETED && !tester->greeted) {
    return SK_STATUS_NOT_GREETED;
  }
  if (needs & GREETED && tester->lapsed) {
    return SK_STATUS_LAPSED;
  }
  if (needs & NO_LOOP && chip->loop_pins != 0) {
    return SK_STATUS_LOOPING;
  }
  if (needs & LOOP && chip->loop_pins == 0) {
    return SK_STATUS_NOT_LOOPING;
  }
  if (needs & PINS && !chip->enabled) {
    return SK_STATUS_PINS_DISABLED;
  }
  if (needs & CLOCK && chip->clk2_source == SK_CLOCK_SOURCE_PARKED) {
    return SK_STATUS_NO_CLOCK;
  }
  return SK_STATUS_OK;
}

static bool has_right_size(const command_entry* entry, size_t size) {
  if (entry->item_bytes == 0 || size < entry->fixed_bytes) {
    return size == entry->fixed_bytes;
  }
  return (size - entry->fixed_bytes) % entry->item_bytes == 0;
}

sk_status sk_commands_execute(sk_tester* tester, uint8_t command, sk_call* call) {
  if (command >= sizeof COMMANDS / sizeof *COMMANDS || COMMANDS[command].handle == NULL) {
    return SK_STATUS_UNKNOWN_COMMAND;
  }
  const command_entry* entry = &COMMANDS[command];
  const sk_status state = check_state(tester, entry->needs);
  if (state != SK_STATUS_OK) {
    return state;
  }
  if (tester->chip.stepping && !(entry->needs & RAW)) {
    sk_chip_rest(&tester->chip);
  }
  if (!has_right_size(entry, call->request_size) || !entry->handle(tester, call)) {
    return SK_STATUS_BAD_ARGUMENT;
  }
  // Asked afterwards, so that a trip in the middle of a command cannot pass for a failing chip.
  const uint8_t trips =
      tester->reports_trips && entry->needs & (PINS | LOOP) ? sk_port_trips(tester->port) : 0;
  if (trips) {
    call->reply_size = 0;
    give(call, 1, trips);
  }
  return trips ? SK_STATUS_TRIPPED : SK_STATUS_OK;
}
