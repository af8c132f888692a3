/* The second unit of orders.c, with a static variable of the same name. */
#include "orders.h"

#include <sys/sdt.h>

static long counter = 4144;

__attribute__((section(".far"))) TRACED int count_stock(void)
{
    counter++;
    return 1;
}

static inline __attribute__((always_inline)) void await_payment(void)
{
    if (checkpoint("ready") == 'x') /* line: await_payment */
        abort();
}

TRACED int place_order(const struct item *item, int quantity)
{
    DTRACE_PROBE1(shop, second_unit, counter);
    await_payment(); /* line: place_order */
    return item->size == 3 && ++counter ? quantity : 0;
}
