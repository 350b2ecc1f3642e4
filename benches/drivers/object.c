/* object EVENTS ANSWERS SECONDS: checks, then times, an object file that is called `model`.
 * FIELDS is defined when this is compiled: one of the three macros below for each field. */
#include "driver.h"
#include "model.h"

#include "events.h"

#define REQUIRED(name, type) if (next_field()) event->name = read_##type();
#define OPTIONAL(name, type) \
    if ((event->name.has_value = next_field())) event->name.value = read_##type();
#define LIST(name, type) if (next_field()) READ_LIST(event->name, read_##type())

static model_input *events;
static size_t count;

static void pass(void) {
    uint32_t rows[1024];
    for (size_t n = 0; n < count; n++) model_match(&events[n], rows, 1024);
}

int main(int argc, char **argv) {
    if (argc != 4) fail("give the events, the answers and the seconds to spend");
    count = open_events(argv[1]);
    events = calloc(count, sizeof *events);
    char *answers = read_file(argv[2]);
    /* Room for the longest answer, so that all of it is checked. */
    size_t capacity = strlen(answers);
    uint32_t *rows = calloc(capacity, sizeof *rows);
    for (model_input *event = events; event < events + count; event++) {
        FIELDS
        int64_t found = model_match(event, rows, capacity);
        for (int64_t n = 0; n < found; n++)
            if (!take_id(&answers, rows[n])) fail("wrong answers");
        if (found < 0 || !take_end(&answers)) fail("wrong answers");
    }
    report("object", pass, count, atof(argv[3]));
}
