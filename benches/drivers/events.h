/* Reads the JSON that workloads have: fields in order, no spaces or escapes, times in UTC and
 * decimals that are not negative. Include it after a header that declares rowmatch's types. */

static char *at;
/* Strings and lists are kept close together, as in decoded events. */
static char *space;

/* Starts to read a file, and says how many events it has. */
static size_t open_events(const char *path) {
    at = read_file(path);
    /* An item of a list takes at least two characters, and at most 32 bytes. */
    space = malloc(20 * strlen(at));
    return count_lines(at);
}

static void *keep(const void *bytes, size_t size, size_t alignment) {
    space += -(uintptr_t)space % alignment;
    void *kept = memcpy(space, bytes, size);
    space += size;
    return kept;
}

/* Reads digits, and skips the character before them. */
static int64_t next_number(void) { return strtoll(at + 1, &at, 10); }

static int64_t read_long(void) { return strtoll(at, &at, 10); }
static int32_t read_int(void) { return (int32_t)read_long(); }
static double read_double(void) { return strtod(at, &at); }
static bool read_bool(void) { return *at == 't'; }

static rowmatch_str read_string(void) {
    const char *start = at + 1;
    size_t length = strcspn(start, "\"");
    at += length + 2;
    return (rowmatch_str){keep(start, length, 1), length};
}

static rowmatch_decimal read_decimal(void) {
    rowmatch_decimal number = {(uint64_t)next_number(), 0, 0};
    if (*at == '.')
        for (; *++at != '"'; number.scale++) number.low = 10 * number.low + (uint64_t)(*at - '0');
    return number;
}

static int32_t read_date(void) {
    struct tm day = {.tm_year = (int)next_number() - 1900};
    day.tm_mon = (int)next_number() - 1;
    day.tm_mday = (int)next_number();
    return (int32_t)(timegm(&day) / 86400);
}

static int64_t read_time(void) {
    int64_t seconds = 0;
    for (int part = 0; part < 3; part++) seconds = 60 * seconds + next_number();
    return seconds * 1000000000;
}

static rowmatch_moment read_instant(void) {
    int64_t day = read_date();
    rowmatch_moment moment = {day * 86400 + read_time() / 1000000000, 0};
    at = strchr(at, '"');
    return moment;
}

/* Goes to the value of the next field, and says whether it has one. */
static bool next_field(void) {
    at = strchr(at, ':') + 1;
    return *at != 'n';
}

/* Sets the `ptr` and `len` of `list` to items that are each the value of `read`. */
#define READ_LIST(list, read) \
    { \
        __typeof__(read) items[256]; \
        for (list.len = 0; *at != ']' && *++at != ']' && list.len < 256;) items[list.len++] = read; \
        list.ptr = keep(items, list.len * sizeof *items, sizeof(size_t)); \
    }
