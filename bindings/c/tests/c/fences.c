/* Strings and Arrow buffers against a page that cannot be read: empty, sliced and unaligned too. */
#include "../../../../tests/fence.h"
#include "check.h"

static const char TOML[] =
    "input = { s = 'string', n = 'long?', r = '{n: long?}' }\n"
    "match = { table = 't.csv', columns.T = 'string', "
    "when = '#s.startsWith(#ROW.T) and #n == #r.n and #n != null' }";
static const char TABLE[] = "T\nabc\nabcdefghijklmnopq\n";
static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz";

/* The event at `at` has this many letters, and every fifth has no number. */
static size_t letters(size_t at) { return at % sizeof LETTERS; }

static size_t rows(size_t at) { return at % 5 == 4 ? 0 : (size_t)(letters(at) >= 3) + (letters(at) >= 17); }

static void events(rowmatch_session *session) {
  for (size_t at = 0; at < sizeof LETTERS; at++) {
    rowmatch_decision got;
    rowmatch_value n = at % 5 == 4 ? rowmatch_of_null() : rowmatch_of_long(7);
    rowmatch_value event[] = {rowmatch_of_string((rowmatch_str){fenced(LETTERS, at), at}), n,
                              rowmatch_of_record((rowmatch_items){fenced(&n, sizeof n), 1})};
    OK(rowmatch_decide(session, fenced(event, sizeof event), 3, &got));
    CHECK(got.id_count == rows(at));

    char json[99];
    size_t len = (size_t)sprintf(json, "{\"n\": %s, \"r\": {\"n\": 7}, \"s\": \"%.*s\"}",
                                 at % 5 == 4 ? "null" : "7", (int)at, LETTERS);
    OK(rowmatch_decide_json(session, (rowmatch_str){fenced(json, len), len}, &got));
    CHECK(got.id_count == rows(at));
    CHECK(rowmatch_decide_json(session, (rowmatch_str){fenced(json, len - 2), len - 2}, &got) == ROWMATCH_EVENT_FAILED);
  }
}

enum { MOST_EVENTS = 140 };

/* A copy that is `shift` bytes away from its fence, and so from its alignment. A buffer of no events is null. */
static const void *buffer(const void *bytes, size_t len, size_t shift, size_t events) {
  static char padded[MOST_EVENTS * sizeof LETTERS];
  size_t before = fence.is_after ? 0 : shift;
  memcpy(padded + before, bytes, len);
  return events ? (const char *)fenced(padded, len + shift) + before : NULL;
}

/* The batch begins `outer` events into its columns, and those `inner` events into their buffers. */
static void batch(rowmatch_session *session, int64_t count, int64_t outer, int64_t inner, size_t shift) {
  size_t all = (size_t)(count + outer + inner);
  char text[MOST_EVENTS * sizeof LETTERS];
  int32_t offsets[MOST_EVENTS + 1] = {0};
  int64_t numbers[MOST_EVENTS];
  uint8_t valid[MOST_EVENTS] = {0};
  for (size_t at = 0; at < all; at++) {
    memcpy(text + offsets[at], LETTERS, letters(at));
    offsets[at + 1] = offsets[at] + (int32_t)letters(at);
    numbers[at] = (int64_t)at;
    valid[at / 8] |= (uint8_t)((at % 5 != 4) << at % 8);
  }
  const void *none[] = {NULL};
  const void *strings[] = {NULL, buffer(offsets, 4 * (all + 1), shift, all), buffer(text, (size_t)offsets[all], shift, all)};
  const void *longs[] = {buffer(valid, (all + 7) / 8, shift, all), buffer(numbers, 8 * all, shift, all)};
  struct ArrowArray s = {count + outer, 0, inner, 3, 0, strings, NULL, NULL, release_array, NULL};
  struct ArrowArray n = {count + outer, -1, inner, 2, 0, longs, NULL, NULL, release_array, NULL};
  struct ArrowArray member = {(int64_t)all, -1, 0, 2, 0, longs, NULL, NULL, release_array, NULL};
  struct ArrowArray r = {count + outer, 0, inner, 1, 1, none, (struct ArrowArray *[]){&member}, NULL, release_array, NULL};
  struct ArrowArray array = {count, 0, outer, 1, 3, none, (struct ArrowArray *[]){&s, &n, &r}, NULL, release_array, NULL};

  struct ArrowSchema s_type = {"u", "s", NULL, 0, 0, NULL, NULL, release_schema, NULL};
  struct ArrowSchema n_type = {"l", "n", NULL, 2, 0, NULL, NULL, release_schema, NULL};
  struct ArrowSchema r_type = {"+s", "r", NULL, 0, 1, (struct ArrowSchema *[]){&n_type}, NULL, release_schema, NULL};
  struct ArrowSchema schema = {"+s", "", NULL, 0, 3, (struct ArrowSchema *[]){&s_type, &n_type, &r_type}, NULL, release_schema, NULL};

  rowmatch_decision got;
  int released = arrays_released;
  OK(rowmatch_decide_arrow(session, &array, &schema));
  CHECK(arrays_released == released + 1);
  for (size_t at = 0; at < (size_t)count; at++) {
    OK(rowmatch_batch_decision(session, at, &got));
    CHECK(got.id_count == rows(at + (size_t)(outer + inner)));
  }
  FAILS(rowmatch_batch_decision(session, (size_t)count, &got), ROWMATCH_BAD_CALL, "no event");
}

int main(void) {
  static const int64_t counts[] = {0, 1, 64, 65, 128};
  rowmatch_model *model;
  rowmatch_matcher *matcher;
  rowmatch_session *session;
  for (int side = 0; side < 2; side++) {
    fence_anew(side);
    OK(rowmatch_model_parse(fenced(TOML, sizeof TOML), &(rowmatch_file){"t.csv", fenced(TABLE, strlen(TABLE)), strlen(TABLE)}, 1, &model));
    OK(rowmatch_matcher_new(model, &matcher));
    OK(rowmatch_session_new(matcher, &session));
    events(session);
    for (size_t at = 0; at < sizeof counts / sizeof *counts; at++)
      for (int shape = 0; shape < 8; shape++) batch(session, counts[at], shape & 1 ? 3 : 0, shape & 2 ? 6 : 0, shape & 4 ? 1 : 0);
    rowmatch_session_free(session);
    rowmatch_matcher_free(matcher);
    rowmatch_model_free(model);
  }
  return 0;
}
