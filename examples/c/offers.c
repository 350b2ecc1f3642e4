/* Finds a customer's plan. From the root of the repository:
 *
 *   cargo build --release -p rowmatch-c
 *   cc examples/c/offers.c -I bindings/c/include target/release/librowmatch.a -lm -o offers
 *   ./offers
 */
#include <stdio.h>
#include <stdlib.h>

#include "rowmatch.h"

enum { PLAN = 4 }; /* The position of RecommendedPlan in rowmatch_model_output. */

static void check(rowmatch_status status) {
  if (status != ROWMATCH_OK) {
    fprintf(stderr, "%s\n", rowmatch_error());
    exit(1);
  }
}

int main(void) {
  rowmatch_model *model;
  rowmatch_matcher *matcher; /* Shared by all threads. */
  rowmatch_session *session; /* One for each thread. */
  check(rowmatch_model_load("examples/offers/model.toml", &model));
  check(rowmatch_matcher_new(model, &matcher));
  check(rowmatch_session_new(matcher, &session));

  rowmatch_value customer[] = {
      rowmatch_of_int(45), rowmatch_of_string(rowmatch_text("Male")), rowmatch_of_bool(true)};
  rowmatch_decision decision;
  check(rowmatch_decide(session, customer, 3, &decision));
  for (size_t result = 0; result < decision.result_count; result++) {
    rowmatch_value plan;
    check(rowmatch_result_value(session, result, PLAN, &plan));
    printf("row %d: %.*s\n", (int)decision.ids[result], (int)plan.as.string.len, plan.as.string.ptr);
  }

  rowmatch_session_free(session);
  rowmatch_matcher_free(matcher);
  rowmatch_model_free(model);
  return 0;
}
