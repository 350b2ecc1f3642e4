/* Copies that lie against a page that cannot be read, so that a stray read stops the program. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    char *start;
    size_t used;
    bool is_after;
} fence;

/* Frees the copies so far, and says on which side of the next ones the page lies. */
static inline void fence_anew(bool is_after) {
    enum { BYTES = 1 << 26 };
    if (fence.start) munmap(fence.start, BYTES);
    fence.start = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fence.start == MAP_FAILED) abort();
    fence.used = 0;
    fence.is_after = is_after;
}

static inline const void *fenced(const void *bytes, size_t len) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (len + page - 1) / page * page;
    char *start = fence.start + fence.used + page;
    fence.used += page + room;
    if (room && mprotect(start, room, PROT_READ | PROT_WRITE)) abort();
    return memcpy(fence.is_after ? start + room - len : start, bytes, len);
}
