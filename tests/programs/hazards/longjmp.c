/* setjmp returns twice, and longjmp abandons calls, qsort among them. */
#include "hazard.h"

#include <setjmp.h>

static jmp_buf landing;

TRACED int jumping_compare(const void *a, const void *b)
{
    tick();
    longjmp(landing, *(const int *)a + *(const int *)b);
}

static void run(void)
{
    volatile int landings = 0;
    for (volatile int i = 0; i < HOT; i++) {
        int values[] = {1, 2};
        if (setjmp(landing) == 3)
            landings++;
        else
            qsort(values, 2, sizeof values[0], jumping_compare);
    }
    printf("%d landings\n", landings);
}
