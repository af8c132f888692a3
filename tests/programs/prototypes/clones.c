/* Private functions whose parameters an optimiser drops, folds or moves. */
#include "prototypes/rounds.h"

struct pair {
    long first, second;
};

static volatile long sink = 7;

__attribute__((noinline)) static long t_folded(long constant, long value)
{
    return sink = constant * value;
}

__attribute__((noinline)) static long t_narrowed(long unused, const struct pair *pair, long value)
{
    (void)unused;
    return sink = pair->second + value;
}

static void one_round(void)
{
    sink = 7;
    sink = t_folded(3, sink);
    struct pair pair = {sink, sink + 1};
    sink = t_narrowed(sink + 100, &pair, sink + 2);
}
