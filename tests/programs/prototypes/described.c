/* Functions and probes for tests/e2e/prototypes/described.conf to describe. */
#include "prototypes/rounds.h"

#include <errno.h>
#include <sys/sdt.h>

/* They take whatever they are given: only the prototypes give it a meaning. */
#define DESCRIBED(name)                       \
    __attribute__((noipa)) static long name() \
    {                                         \
        return 3;                             \
    }
DESCRIBED(d_lenses)
DESCRIBED(d_arrays)
DESCRIBED(d_strings)
DESCRIBED(d_structs)
DESCRIBED(d_links)
DESCRIBED(d_output)
DESCRIBED(d_log)

__attribute__((noipa)) static int d_failing(int *out)
{
    errno = ERANGE;
    return out ? -1 : 0;
}

struct pair {
    int number;
    double real;
};
struct link {
    int value;
    struct link *next, *previous;
};

static void one_round(void)
{
    int numbers[] = {1, 2, 3, 0, 5};
    d_lenses(8, 255, 0.5, 1, 99, 0xfffffffeU, 0xb8, 6, 7, 0x13);
    d_arrays(numbers, 2, numbers, numbers, (const char *[]){"a", "b", NULL}, &(int){2}, numbers);
    d_strings("abcdef", 3, "ab\0cd", "ab\0cd", "x", 1L);
    struct {
        long count;
        int items[2];
    } flexible = {2, {7, 8}};
    struct {
        char tag[4];
        int count;
        int *items;
    } counted = {"abcd", 3, numbers};
    d_structs((struct pair){1, 2}, &flexible, &counted);
    struct link second = {2};
    struct link first = {1, &second};
    second.previous = &first;
    d_links(&first);
    d_output("result", numbers);
    d_log(1, "%s %d", "two", 3);
    d_failing((int *)16);
    DTRACE_PROBE3(shop, order, "tea", -2, 16UL);
    DTRACE_PROBE2(shop, other, -2, 16UL);
}
