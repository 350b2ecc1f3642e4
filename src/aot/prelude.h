#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ROWMATCH_STR_DEFINED
#define ROWMATCH_STR_DEFINED
/* UTF-8, which needs no terminator. It is null if `ptr` is. */
typedef struct { const char *ptr; size_t len; } rowmatch_str;
#endif

#ifndef ROWMATCH_DECIMAL_DEFINED
#define ROWMATCH_DECIMAL_DEFINED
/* The number (high * 2^64 + low) / 10^scale, of at most 38 digits. -0.05 is {-5, -1, 2}. */
typedef struct { uint64_t low; int64_t high; int32_t scale; } rowmatch_decimal;
#endif

#ifndef ROWMATCH_MOMENT_DEFINED
#define ROWMATCH_MOMENT_DEFINED
/* A duration, or a time counted from 1970-01-01T00:00. `nanos` is below a billion. */
typedef struct { int64_t seconds; uint32_t nanos; } rowmatch_moment;
#endif
