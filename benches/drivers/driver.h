/* What the C drivers share: reading a workload's files, checking answers and timing. */
#define _DEFAULT_SOURCE
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static inline char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail(path);
    size_t size = (size_t)ftell(file);
    char *text = calloc(size + 1, 1);
    rewind(file);
    if (fread(text, 1, size, file) != size) fail(path);
    fclose(file);
    return text;
}

static inline size_t count_lines(const char *text) {
    size_t lines = 0;
    while ((text = strchr(text, '\n'))) text++, lines++;
    return lines;
}

/* Takes the next id of a line such as `[3,14]`, and says whether it is `id`. */
static inline bool take_id(char **answers, int64_t id) {
    return **answers != ']' && strtoll(*answers + 1, answers, 10) == id;
}

/* Goes to the next line, and says whether all the ids of this one were taken. */
static inline bool take_end(char **answers) {
    bool done = **answers == ']' || (**answers == '[' && (*answers)[1] == ']');
    *answers = strchr(*answers, '\n') + 1;
    return done;
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Prints the time per event of the best pass among those that fit in `seconds`. */
static inline void report(const char *figure, void (*pass)(void), size_t events, double seconds) {
    double best = 1e300, end = now() + seconds;
    do {
        double start = now();
        pass();
        double spent = now() - start;
        if (spent < best) best = spent;
    } while (now() + best < end);
    printf("{\"%s\": %.3f}\n", figure, best * 1e9 / (double)events);
}
