/* Recursion as deep as the argument says. */
#include "hazard.h"

TRACED long descend(long depth)
{
    if (depth == 1) {
        tick_times(HOT);
        return 1;
    }
    volatile long below = descend(depth - 1);
    return below + 1;
}

static void run(void)
{
    printf("%ld\n", descend(atol(arguments[1])));
}
