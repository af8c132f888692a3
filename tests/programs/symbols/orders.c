/* Two units, for the ways to build and to package debug data. It waits under an inlined frame. */
#include "orders.h"

#include <sys/sdt.h>

static long counter = 1110;

TRACED void advance(void)
{
    counter++;
}

/* An optimiser drops `unused`, and then only a location list says where `weight` is. */
static __attribute__((noinline)) int weigh(int unused, int weight)
{
    (void)unused;
    return weight * getpid();
}

int main(int count, char **arguments)
{
    (void)arguments;
    advance();
    DTRACE_PROBE1(shop, first_unit, counter);
    struct item item = {"pears", 3};
    int total = weigh(count + 1, count + 40) != 0;
    for (int i = 0; i < 300; i++)
        total += count_stock();
    total += place_order(&item, 4217); /* line: main */
    return total != 1 + 300 + 4217;
}
