/*
 * Five phases of different kinds take turns, and it prints the nanoseconds that each had in all.
 * With "functions" they are its own functions, and with "tiny" most of those make calls of a few
 * nanoseconds. With "library", each is named for the library function that it calls.
 */
#include "checkpoint.h"

#include <string.h>
#include <time.h>

enum {
    ROUNDS = 40,
    PHASES = 5,
};

struct phase {
    const char *name;
    void (*run)(void);
};

static volatile unsigned long sink;
static char text[4096], copy[sizeof text];

static inline void compute(long steps)
{
    unsigned long value = sink;
    while (steps--)
        value = value * value + 1;
    sink = value;
}

TRACED void short_step(void)
{
    compute(40);
}

TRACED void medium_step(void)
{
    compute(2000);
}

TRACED void branch(int levels)
{
    for (int i = 0; levels && i < 2; i++)
        branch(levels - 1);
    compute(80);
}

TRACED void one_loop(void)
{
    compute(6000000);
}

TRACED void short_calls(void)
{
    for (int i = 0; i < 100000; i++)
        short_step();
}

TRACED void recursion(void)
{
    branch(14);
    sink++;
}

TRACED void medium_calls(void)
{
    for (int i = 0; i < 800; i++)
        medium_step();
}

TRACED void syscalls(void)
{
    for (int i = 0; i < 4000; i++)
        getppid();
}

TRACED unsigned long tiny_step(unsigned long value)
{
    return 3 * value + 1;
}

TRACED void tiny_calls(void)
{
    unsigned long value = sink;
    for (int i = 0; i < 500000; i++)
        value = tiny_step(value);
    sink = value;
}

TRACED void tiny_branch(int levels)
{
    for (int i = 0; levels && i < 2; i++)
        tiny_branch(levels - 1);
    sink++;
}

TRACED void tiny_recursion(void)
{
    tiny_branch(17);
    sink++;
}

TRACED int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

TRACED void callbacks(void)
{
    static int numbers[10000];
    unsigned state = 1;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = (int)((state = state * 69069 + 1) >> 8);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    sink++;
}

static void print_numbers(void)
{
    for (int i = 0; i < 30000; i++)
        snprintf(copy, sizeof copy, "%d %s %f", i, "is not", i / 7.0);
}

static void parse_numbers(void)
{
    for (int i = 0; i < 60000; i++)
        sink += (unsigned long)strtod("12345.678901e-7", NULL);
}

static void copy_text(void)
{
    for (int i = 0; i < 80000; i++)
        memcpy(copy, text, sizeof text);
}

static void measure_text(void)
{
    for (int i = 0; i < 50000; i++)
        sink += strlen(text);
}

static const struct phase functions[PHASES] = {
    {"one_loop", one_loop},         {"short_calls", short_calls}, {"recursion", recursion},
    {"medium_calls", medium_calls}, {"syscalls", syscalls},
};
static const struct phase tiny[PHASES] = {
    {"one_loop", one_loop},   {"tiny_calls", tiny_calls},     {"tiny_recursion", tiny_recursion},
    {"callbacks", callbacks}, {"medium_calls", medium_calls},
};
static const struct phase library[PHASES] = {
    {"snprintf", print_numbers}, {"strtod", parse_numbers}, {"memcpy", copy_text},
    {"strlen", measure_text},    {"getppid", syscalls},
};

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const struct phase *phases = strcmp(argv[1], "library") == 0 ? library
                                 : strcmp(argv[1], "tiny") == 0  ? tiny
                                                                 : functions;
    long times[PHASES] = {0};
    memset(text, 'x', sizeof text - 1);
    for (int turn = 0; turn < ROUNDS * PHASES; turn++) {
        long start = now();
        phases[turn % PHASES].run();
        times[turn % PHASES] += now() - start;
    }
    for (int i = 0; i < PHASES; i++)
        printf("%s %ld\n", phases[i].name, times[i]);
    return 0;
}
