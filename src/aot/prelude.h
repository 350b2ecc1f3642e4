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

#ifndef ROWMATCH_IP_DEFINED
#define ROWMATCH_IP_DEFINED
/* An address, by its place in the order of all addresses. The functions below make and read one. */
typedef struct { uint64_t high; uint64_t low; } rowmatch_ip;

/* An IPv4 address from its number: 10.0.0.1 is 0x0A000001. */
static inline rowmatch_ip rowmatch_ipv4(uint32_t number) {
  rowmatch_ip ip = {0, number};
  return ip;
}

/* An address from the 16 bytes of IPv6, in which ::ffff:10.0.0.1 is the IPv4 address 10.0.0.1. */
static inline rowmatch_ip rowmatch_ipv6(const uint8_t *bytes) {
  rowmatch_ip ip = {0, 0};
  for (int at = 0; at < 8; at++) {
    ip.high = ip.high << 8 | bytes[at];
    ip.low = ip.low << 8 | bytes[at + 8];
  }
  if (ip.high == 0 && ip.low >> 48 == 0) ip.low = (ip.low + 0x100000000) & 0xFFFFFFFFFFFF;
  return ip;
}

/* Writes the 16 bytes that rowmatch_ipv6 reads. */
static inline void rowmatch_ip_bytes(rowmatch_ip ip, uint8_t *bytes) {
  if (ip.high == 0 && ip.low >> 48 == 0) ip.low = (ip.low - 0x100000000) & 0xFFFFFFFFFFFF;
  for (int at = 0; at < 8; at++) {
    bytes[7 - at] = (uint8_t)(ip.high >> 8 * at);
    bytes[15 - at] = (uint8_t)(ip.low >> 8 * at);
  }
}
#endif
