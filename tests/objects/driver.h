/* What a generated test program uses to call an object file and print its answers. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROWS = 400000, GUARD = 32 };

static void print_double(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value != value) printf("nan "); else printf("%" PRId64 " ", bits);
}

static void print_text(const char *text, size_t len) {
    for (size_t at = 0; at < len; at++) printf("%02x", (unsigned char)text[at]);
    printf("; ");
}

typedef int64_t (*search)(const void *input, uint32_t *rows, size_t capacity);

/* Prints the rows, and whatever differs with less room for them. Gives the result. */
static int64_t print_rows(search find, const void *input) {
    static const size_t capacities[] = {0, 1, 2, 7, 8, 9, 16, 40, 513, 520, 521, 700};
    static uint32_t all[MOST_ROWS], some[700 + GUARD];
    int64_t count = find(input, all, MOST_ROWS);
    for (int64_t at = 0; at < count; at++) printf("%" PRIu32 " ", all[at]);
    for (size_t at = 0; at < sizeof capacities / sizeof *capacities; at++) {
        size_t capacity = capacities[at], written = count < 0 ? 0 : (size_t)count;
        memset(some, 0xEE, sizeof some);
        int wrong = find(input, capacity ? some : NULL, capacity) != count;
        wrong |= memcmp(some, all, 4 * (written < capacity ? written : capacity));
        for (size_t past = 0; past < GUARD; past++) wrong |= some[capacity + past] != 0xEEEEEEEE;
        if (wrong) printf("(not so with room for %zu) ", capacity);
    }
    return count;
}
