/* Mistaken calls, the schema, the clock, and swapping under threads. */
#include <pthread.h>

#include "check.h"

static const char TOML[] =
    "input = { name = 'string', at = 'time?', tags = 'list<{n: int}>?' }\n"
    "rules = { table = 't.csv', conditions = ['name'], expires = 2999-01-01T00:00:00Z, actions = "
    "{ price = 'long', echo = { type = 'string', expressions = true } } }";

static rowmatch_model *priced(uint64_t price) {
  char table[64];
  int len = snprintf(table, sizeof table, "name,price,echo\n*,%d,name\n", (int)price);
  rowmatch_file file = {"t.csv", table, (size_t)len};
  rowmatch_model *model;
  OK(rowmatch_model_parse(TOML, &file, 1, &model));
  return model;
}

static rowmatch_status decide(rowmatch_session *session, size_t at, rowmatch_value value, rowmatch_decision *out) {
  rowmatch_value event[] = {rowmatch_of_string(rowmatch_text("a")), rowmatch_of_null(), rowmatch_of_null()};
  event[at] = value;
  return rowmatch_decide(session, event, 3, out);
}

static void models(const rowmatch_model *valid) {
  rowmatch_model *model;
  rowmatch_matcher *matcher;
  rowmatch_fields input;
  FAILS(rowmatch_model_load("missing.toml", &model), ROWMATCH_BAD_MODEL, "missing.toml");
  CHECK(!model);
  FAILS(rowmatch_model_load(NULL, &model), ROWMATCH_BAD_CALL, "`path` is null");
  FAILS(rowmatch_model_load("\xff", &model), ROWMATCH_BAD_CALL, "not UTF-8");
  FAILS(rowmatch_model_load("missing.toml", NULL), ROWMATCH_BAD_CALL, "`out` is null");
  FAILS(rowmatch_model_parse(TOML, NULL, 0, &model), ROWMATCH_BAD_MODEL, "t.csv");
  FAILS(rowmatch_model_parse(TOML, NULL, 1, &model), ROWMATCH_BAD_CALL, "`files` is null");
  FAILS(rowmatch_matcher_new(NULL, &matcher), ROWMATCH_BAD_CALL, "`model` is null");
  FAILS(rowmatch_model_input(NULL, &input), ROWMATCH_BAD_CALL, "`model` is null");
  rowmatch_model_free(NULL), rowmatch_matcher_free(NULL), rowmatch_session_free(NULL);

  OK(rowmatch_model_input(valid, &input));
  rowmatch_field tags = input.ptr[2];
  CHECK(input.len == 3 && !strcmp(tags.name, "tags") && !strcmp(tags.type, "list<{n: int}>?") && tags.nullable);
  CHECK(tags.kind == ROWMATCH_LIST && tags.member_count == 1 && tags.members->members->kind == ROWMATCH_INT);
  CHECK(!*rowmatch_model_warnings(valid));
}

static void events(rowmatch_session *session) {
  rowmatch_decision got;
  rowmatch_value value, unknown = rowmatch_of_null(), endless;
  rowmatch_str json;
  unknown.kind = 99;
  endless = rowmatch_of_list((rowmatch_items){&endless, 1});
  FAILS(decide(NULL, 1, rowmatch_of_null(), &got), ROWMATCH_BAD_CALL, "`session` is null");
  FAILS(decide(session, 1, rowmatch_of_null(), NULL), ROWMATCH_BAD_CALL, "`out` is null");
  FAILS(rowmatch_decide(session, NULL, 3, &got), ROWMATCH_BAD_CALL, "`values` is null");
  FAILS(rowmatch_decide(session, &unknown, 1, &got), ROWMATCH_BAD_CALL, "1 values for 3 fields");
  FAILS(decide(session, 0, rowmatch_of_string(rowmatch_text("\xc3")), &got), ROWMATCH_EVENT_FAILED, "`name`: the text is not UTF-8");
  FAILS(decide(session, 0, rowmatch_of_string(rowmatch_text(NULL)), &got), ROWMATCH_EVENT_FAILED, "null pointer");
  FAILS(decide(session, 0, rowmatch_of_int(1), &got), ROWMATCH_EVENT_FAILED, "is not a string");
  FAILS(decide(session, 0, rowmatch_of_null(), &got), ROWMATCH_EVENT_FAILED, "required");
  FAILS(decide(session, 0, unknown, &got), ROWMATCH_EVENT_FAILED, "unknown kind");
  FAILS(decide(session, 1, rowmatch_of_time(-1), &got), ROWMATCH_EVENT_FAILED, "out of the range");
  FAILS(decide(session, 2, endless, &got), ROWMATCH_EVENT_FAILED, "`tags`: element 1: a list does not");
  rowmatch_event_error details = rowmatch_error_details();
  CHECK(!strcmp(details.kind, "input") && !strcmp(details.field, "tags[0]") && !details.step && !details.has_row);
  FAILS(rowmatch_decide_json(session, rowmatch_text("{\"name\": \"\xff\"}"), &got), ROWMATCH_EVENT_FAILED, "not UTF-8");
  FAILS(rowmatch_decide_json(session, rowmatch_text("{"), &got), ROWMATCH_EVENT_FAILED, "not JSON");
  CHECK(got.id_count == 0 && got.result_count == 0);
  FAILS(rowmatch_results_json(session, &json), ROWMATCH_BAD_CALL, "no decision");

  /* A result outlives the event that it was computed from. */
  char name[] = "Zo\xc3\xab";
  OK(decide(session, 0, rowmatch_of_string(rowmatch_text(name)), &got));
  name[0] = '?';
  OK(rowmatch_result_value(session, 0, 1, &value));
  CHECK(value.as.string.len == 4 && !memcmp(value.as.string.ptr, "Zo\xc3\xab", 4));
  FAILS(rowmatch_result_value(session, 1, 0, &value), ROWMATCH_BAD_CALL, "no result at position 1");
  FAILS(rowmatch_result_value(session, 0, 2, &value), ROWMATCH_BAD_CALL, "no field at position 2");

  OK(rowmatch_session_set_as_of(session, &(rowmatch_moment){INT64_C(40000000000), 0}));
  FAILS(decide(session, 1, rowmatch_of_null(), &got), ROWMATCH_EVENT_FAILED, "expired");
  FAILS(rowmatch_session_set_as_of(session, &(rowmatch_moment){INT64_MAX, 0}), ROWMATCH_BAD_CALL, "range");
  OK(rowmatch_session_set_as_of(session, NULL));
  OK(decide(session, 1, rowmatch_of_null(), &got));
}

/* Decides on the second of the two one-byte strings in `text`, as a slice of their column. */
static rowmatch_status decide_column(rowmatch_session *session, const char *name, const char *text) {
  const void *buffers[] = {NULL, (int32_t[]){0, 1, 2}, text};
  struct ArrowArray column = {2, 0, 0, 3, 0, buffers, NULL, NULL, release_array, NULL};
  struct ArrowArray array = {1, 0, 1, 1, 1, buffers, &(struct ArrowArray *){&column}, NULL, release_array, NULL};
  struct ArrowSchema field = {"u", name, NULL, 0, 0, NULL, NULL, release_schema, NULL};
  struct ArrowSchema schema = {"+s", "", NULL, 0, 1, &(struct ArrowSchema *){&field}, NULL, release_schema, NULL};
  int released = arrays_released;
  rowmatch_status status = rowmatch_decide_arrow(session, &array, &schema);
  CHECK(arrays_released == released + 1 && !array.release && schema.release);
  return status;
}

static void batches(rowmatch_session *session) {
  rowmatch_decision got;
  rowmatch_str json;
  OK(decide_column(session, "name", "ab"));
  OK(rowmatch_batch_decision(session, 0, &got));
  OK(rowmatch_results_json(session, &json));
  CHECK(!strcmp(json.ptr, "[{\"price\":1,\"echo\":\"b\"}]"));
  FAILS(rowmatch_batch_decision(session, 1, &got), ROWMATCH_BAD_CALL, "no event at position 1");
  FAILS(decide_column(session, "name", "a\xff"), ROWMATCH_BAD_CALL, "UTF8");
  FAILS(decide_column(session, "nmae", "ab"), ROWMATCH_BAD_CALL, "no column `name`");
  FAILS(decide_column(NULL, "name", "ab"), ROWMATCH_BAD_CALL, "`session` is null");
  FAILS(rowmatch_decide_arrow(session, NULL, NULL), ROWMATCH_BAD_CALL, "`array` is null");
  FAILS(rowmatch_decide_arrow(session, &(struct ArrowArray){0}, &(struct ArrowSchema){0}), ROWMATCH_BAD_CALL, "released");
}

static const char FLOW[] =
    "inputs = { Orders = { n = 'int' }, Returns = { back = 'int' } }\n"
    "steps.fee = { type = 'rules', from = 'Orders', table = 't.csv', conditions = ['n'], "
    "actions.share = { type = 'int', expressions = true } }\n"
    "outputs = { Priced = 'fee', Returned = 'Returns' }";

static void flows(void) {
  const char table[] = "id,n,share\n70,>= 0,12 % n\n";
  rowmatch_model *model, *orders, *audited;
  rowmatch_matcher *matcher;
  rowmatch_session *session;
  rowmatch_decision got;
  rowmatch_value row;
  rowmatch_str text;
  OK(rowmatch_model_parse(FLOW, &(rowmatch_file){"t.csv", table, strlen(table)}, 1, &model));
  FAILS(rowmatch_matcher_new(model, &matcher), ROWMATCH_BAD_MODEL, "several inputs");
  CHECK(!rowmatch_error_details().kind);
  FAILS(rowmatch_model_on_input(model, "Sales", &orders), ROWMATCH_BAD_CALL, "only Orders, Returns");
  OK(rowmatch_model_on_input(model, "Orders", &orders));
  OK(rowmatch_matcher_new(orders, &matcher));
  OK(rowmatch_session_new(matcher, &session));

  OK(rowmatch_decide(session, (rowmatch_value[]){rowmatch_of_long(5)}, 1, &got));
  OK(rowmatch_result_row(session, 0, "fee", &row));
  CHECK(got.result_count == 1 && got.ids[0] == 1 && row.kind == ROWMATCH_LONG && row.as.int64 == 70);
  FAILS(rowmatch_result_row(session, 0, "fees", &row), ROWMATCH_BAD_CALL, "`fees`");

  FAILS(rowmatch_trail_json(session, &text), ROWMATCH_BAD_CALL, "keeps no trail");
  OK(rowmatch_model_with_trail(orders, &audited));
  OK(rowmatch_matcher_replace(matcher, audited, NULL));
  FAILS(rowmatch_matcher_replace(matcher, orders, NULL), ROWMATCH_SWAP_REFUSED, "keeps a trail");
  OK(rowmatch_decide(session, (rowmatch_value[]){rowmatch_of_long(5)}, 1, &got));
  OK(rowmatch_trail_json(session, &text));
  CHECK(!strcmp(text.ptr, "{\"fee\":[70]}"));
  OK(rowmatch_decision_hash(session, &text));
  CHECK(text.len == 64 && !strcmp(text.ptr, rowmatch_model_hash(model)));
  rowmatch_model_free(audited);

  FAILS(rowmatch_decide_json(session, rowmatch_text("{\"n\": 0}"), &got), ROWMATCH_EVENT_FAILED, "zero");
  rowmatch_event_error details = rowmatch_error_details();
  CHECK(!strcmp(details.kind, "failed") && !strcmp(details.step, "fee") && !strcmp(details.table, "fee"));
  CHECK(details.has_row && details.row == 70 && !details.field);
  rowmatch_session_free(session), rowmatch_matcher_free(matcher);
  rowmatch_model_free(orders), rowmatch_model_free(model);
}

enum { LAST_VERSION = 20 };

/* Each version's price is its number. */
static void *serve(void *matcher) {
  rowmatch_session *session;
  rowmatch_decision got;
  rowmatch_value price;
  OK(rowmatch_session_new(matcher, &session));
  do {
    OK(decide(session, 1, rowmatch_of_null(), &got));
    sched_yield();
    OK(rowmatch_result_value(session, 0, 0, &price));
    CHECK(price.as.int64 == (int64_t)got.version);
  } while (got.version < LAST_VERSION);
  rowmatch_session_free(session);
  return NULL;
}

static void swaps(rowmatch_matcher *matcher) {
  pthread_t threads[2];
  rowmatch_model *model;
  for (int at = 0; at < 2; at++) CHECK(!pthread_create(&threads[at], NULL, serve, matcher));
  OK(rowmatch_model_parse("input.x = 'int'\nfilter.predicates = ['x > 1']", NULL, 0, &model));
  FAILS(rowmatch_matcher_replace(matcher, model, NULL), ROWMATCH_SWAP_REFUSED, "the input would change");
  rowmatch_model_free(model);
  for (uint64_t next = 2, version; next <= LAST_VERSION; next++) {
    OK(rowmatch_matcher_replace(matcher, model = priced(next), &version));
    CHECK(version == next);
    rowmatch_model_free(model);
  }
  for (int at = 0; at < 2; at++) CHECK(!pthread_join(threads[at], NULL));
}

int main(void) {
  rowmatch_model *model = priced(1);
  rowmatch_matcher *matcher;
  rowmatch_session *session;
  rowmatch_decision got;
  models(model);
  OK(rowmatch_matcher_new(model, &matcher));
  rowmatch_model_free(model);
  OK(rowmatch_session_new(matcher, &session));
  events(session);
  batches(session);
  flows();
  swaps(matcher);
  rowmatch_matcher_free(matcher);
  OK(decide(session, 1, rowmatch_of_null(), &got));
  CHECK(got.version == LAST_VERSION);
  rowmatch_session_free(session);
  return 0;
}
