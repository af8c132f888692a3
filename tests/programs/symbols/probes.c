/* USDT probes with every kind of operand, a semaphore, and a pair that makes a span. */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT(bugprone-reserved-identifier): <sys/sdt.h> asks for it */
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) \
    volatile unsigned short shop_##name##_semaphore __attribute__((section(".probes")))
SEMAPHORE(operands);
SEMAPHORE(weight);
SEMAPHORE(order__start);
SEMAPHORE(order__done);

int stock = -42;
long prices[] = {10, 20, 30, 40};

int main(int argc, char **argv)
{
    (void)argv;
    int enabled = 0;
    for (int i = 0; i < 200; i++) {
        enabled += shop_operands_semaphore > 0;
        STAP_PROBE4(shop, operands, i, 7, stock, prices[argc + 1]);
        STAP_PROBE1(shop, order__start, i);
        if (i % 2)
            STAP_PROBE(shop, order__done);
        else
            STAP_PROBE1(shop, order__done, i);
    }
    STAP_PROBE2(shop, weight, argc * 1.5, (float)argc / 4);
    printf("enabled %d\n", enabled);
    return 0;
}
