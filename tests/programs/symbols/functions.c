/* Functions that are awkward to find, each called 200 times. */
#include "checkpoint.h"

static volatile int sink;

TRACED int plain(int value)
{
    return value + 1;
}

int second_name(int value) __attribute__((alias("plain")));

/* gcc keeps only a copy of this, renamed for its constant argument. */
__attribute__((noinline)) static int specialised(int value, int constant)
{
    sink = value;
    return value * constant;
}

__attribute__((cold, noinline)) static void rarely(void)
{
    sink++;
}

/* The branch that calls a cold function moves out, to with_cold_part.cold. */
TRACED int with_cold_part(int value)
{
    int before = sink;
    if (value % 2) {
        rarely();
        sink += before;
        rarely();
    }
    return plain(before) + before;
}

static int chosen(int value)
{
    return value - 1;
}

static int (*choose(void))(int)
{
    return chosen;
}

int indirect(int value) __attribute__((ifunc("choose")));

int main(void)
{
    for (int i = 0; i < 200; i++)
        sink += specialised(i, 7) + with_cold_part(i) + indirect(i);
    return 0;
}
