/* Holds every way of deciding to the outcomes in expected.h, which cases.rs writes. */
#include "check.h"

struct outcome {
  const char *error;
  const int64_t *ids;
  size_t id_count, result_count;
  bool is_default;
  const rowmatch_value *values; /* Result after result. */
  const char *json;
};

struct event {
  const char *json;
  const rowmatch_value *values;
  struct outcome alone, in_batch;
};

struct shared_case {
  const char *model;
  const struct event *events;
  size_t count;
  struct ArrowArray *array;
  struct ArrowSchema *schema;
};

#include "expected.h"

static bool same(rowmatch_value left, rowmatch_value right) {
  rowmatch_payload a = left.as, b = right.as;
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case ROWMATCH_NULL: return true;
    case ROWMATCH_BOOL: return a.boolean == b.boolean;
    case ROWMATCH_INT:
    case ROWMATCH_DATE: return a.int32 == b.int32;
    case ROWMATCH_LONG:
    case ROWMATCH_DOUBLE:
    case ROWMATCH_TIME: return a.int64 == b.int64;
    case ROWMATCH_DECIMAL:
      return a.decimal.low == b.decimal.low && a.decimal.high == b.decimal.high &&
             a.decimal.scale == b.decimal.scale;
    case ROWMATCH_IP: return a.ip.high == b.ip.high && a.ip.low == b.ip.low;
    case ROWMATCH_STRING:
      return a.string.len == b.string.len && !memcmp(a.string.ptr, b.string.ptr, a.string.len);
    case ROWMATCH_LIST:
    case ROWMATCH_RECORD:
      for (size_t at = 0; at < a.items.len && at < b.items.len; at++)
        if (!same(a.items.ptr[at], b.items.ptr[at])) return false;
      return a.items.len == b.items.len;
    default: return a.moment.seconds == b.moment.seconds && a.moment.nanos == b.moment.nanos;
  }
}

static void compare(rowmatch_session *session, rowmatch_fields output, rowmatch_status status,
                    const rowmatch_decision *got, struct outcome expected) {
  if (expected.error) {
    CHECK(status == ROWMATCH_EVENT_FAILED && !strcmp(rowmatch_error(), expected.error));
    return;
  }
  OK(status);
  CHECK(got->id_count == expected.id_count && got->result_count == expected.result_count);
  CHECK(got->is_default == expected.is_default && got->version == 1);
  for (size_t at = 0; at < got->id_count; at++) CHECK(got->ids[at] == expected.ids[at]);
  for (size_t at = 0; at < got->result_count * output.len; at++) {
    rowmatch_value value;
    rowmatch_field field = output.ptr[at % output.len];
    OK(rowmatch_result_value(session, at / output.len, at % output.len, &value));
    CHECK(same(value, expected.values[at]));
    CHECK(value.kind == field.kind || (value.kind == ROWMATCH_NULL && field.nullable));
  }
  rowmatch_str json;
  OK(rowmatch_results_json(session, &json));
  CHECK(!strcmp(json.ptr, expected.json) && json.len == strlen(expected.json));
}

int main(void) {
  size_t checked = 0;
  for (const struct shared_case *it = cases; it->model; it++) {
    rowmatch_model *model;
    rowmatch_matcher *matcher;
    rowmatch_session *session;
    rowmatch_fields input, output;
    rowmatch_decision got;
    fprintf(stderr, "%s\n", it->model);
    OK(rowmatch_model_load(it->model, &model));
    OK(rowmatch_model_input(model, &input));
    OK(rowmatch_model_output(model, &output));
    OK(rowmatch_matcher_new(model, &matcher));
    OK(rowmatch_session_new(matcher, &session));
    for (const struct event *event = it->events; event < it->events + it->count; event++) {
      compare(session, output, rowmatch_decide(session, event->values, input.len, &got), &got, event->alone);
      compare(session, output, rowmatch_decide_json(session, rowmatch_text(event->json), &got), &got, event->alone);
    }
    OK(rowmatch_decide_arrow(session, it->array, it->schema));
    CHECK(!it->array->release && arrays_released == it - cases + 1);
    for (size_t at = it->count; at-- > 0; checked++)
      compare(session, output, rowmatch_batch_decision(session, at, &got), &got, it->events[at].in_batch);
    rowmatch_session_free(session);
    rowmatch_matcher_free(matcher);
    rowmatch_model_free(model);
  }
  printf("%zu\n", checked);
  return 0;
}
