/* The offers example from an object file:
 *
 *   rowmatch compile examples/offers/model.toml --out build --name offers
 *   cc -Ibuild examples/ahead-of-time/offers.c build/offers.o -o build/offers && build/offers
 */
#include <stdio.h>

#include "offers.h"

int main(void) {
    offers_input event = {.age = 45, .gender = {"Male", 4}, .isBigSpender = true};
    uint32_t rows[16];
    int64_t count = offers_match(&event, rows, 16);
    if (count < 0) {
        fprintf(stderr, "%s\n", rowmatch_failure_text(count));
        return 1;
    }
    for (int64_t at = 0; at < count && at < 16; at++) {
        offers_row row;
        offers_get_row(rows[at], &row);
        printf("%.*s\n", (int)row.RecommendedPlan.len, row.RecommendedPlan.ptr);
    }
    return 0;
}
