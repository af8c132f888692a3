/* Two bursts of half a million calls, with over half a second between them. */
#include "checkpoint.h"

static volatile int count;

TRACED void leaf(void)
{
    count++;
}

TRACED void burst(void)
{
    for (int i = 0; i < 500000; i++)
        leaf();
    count++;
}

int main(void)
{
    for (volatile int round = 0; round < 2; round++) {
        usleep(round ? 600000 : 0);
        burst();
    }
    return 0;
}
