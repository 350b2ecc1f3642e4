/* What the test programs share. */
#include <stdio.h>
#include <stdlib.h>

#include "rowmatch.h"

#define CHECK(condition) \
  ((condition) ? (void)0 \
               : (fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, rowmatch_error()), exit(1)))
#define OK(call) CHECK((call) == ROWMATCH_OK)
#define FAILS(call, status, phrase) CHECK((call) == status && strstr(rowmatch_error(), phrase))

/* The layouts that the Arrow C data interface fixes. */
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  struct ArrowSchema **children, *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void **buffers;
  struct ArrowArray **children, *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

static int arrays_released;

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static void release_array(struct ArrowArray *array) {
  array->release = NULL;
  arrays_released++;
}
