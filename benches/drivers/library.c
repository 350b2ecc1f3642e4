/* library EVENTS ANSWERS SECONDS MODEL: checks, then times, the C library, one event a call.
 * FIELDS is defined when this is compiled: one of the three macros below for each field. */
#include "driver.h"
#include "rowmatch.h"

#include "events.h"

#define VALUE(code, member, read) ((rowmatch_value){.kind = ROWMATCH_##code, .as.member = read})
#define READ_bool VALUE(BOOL, boolean, read_bool())
#define READ_int VALUE(INT, int32, read_int())
#define READ_long VALUE(LONG, int64, read_long())
#define READ_double VALUE(DOUBLE, real, read_double())
#define READ_decimal VALUE(DECIMAL, decimal, read_decimal())
#define READ_string VALUE(STRING, string, read_string())
#define READ_date VALUE(DATE, date, read_date())
#define READ_time VALUE(TIME, time, read_time())
#define READ_instant VALUE(INSTANT, moment, read_instant())

#define REQUIRED(name, type) *value++ = next_field() ? READ_##type : VALUE(NULL, int64, 0);
#define OPTIONAL(name, type) *value++ = next_field() ? READ_##type : VALUE(NULL, int64, 0);
#define LIST(name, type) \
    if (next_field()) READ_LIST(value->as.items, READ_##type) \
    value++->kind = ROWMATCH_LIST;

static rowmatch_session *session;
static rowmatch_value *values;
static size_t count, width;

static void pass(void) {
    rowmatch_decision decision;
    for (size_t n = 0; n < count; n++) rowmatch_decide(session, values + n * width, width, &decision);
}

int main(int argc, char **argv) {
    if (argc != 5) fail("give the events, the answers, the seconds to spend and the model");
    rowmatch_model *model;
    rowmatch_matcher *matcher;
    rowmatch_fields input;
    if (rowmatch_model_load(argv[4], &model) || rowmatch_model_input(model, &input) ||
        rowmatch_matcher_new(model, &matcher) || rowmatch_session_new(matcher, &session))
        fail(rowmatch_error());

    count = open_events(argv[1]);
    width = input.len;
    values = calloc(count * width, sizeof *values);
    char *answers = read_file(argv[2]);
    for (rowmatch_value *value = values; value < values + count * width;) {
        FIELDS
        rowmatch_decision decision;
        if (rowmatch_decide(session, value - width, width, &decision)) fail(rowmatch_error());
        for (size_t n = 0; n < decision.id_count; n++)
            if (!take_id(&answers, decision.ids[n])) fail("wrong answers");
        if (!take_end(&answers)) fail("wrong answers");
    }
    report("C", pass, count, atof(argv[3]));
}
