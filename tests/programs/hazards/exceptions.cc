/* Throws as many C++ exceptions as the argument says, through qsort and through destructors. */
#include "hazard.h"

struct ticks_when_unwound {
    ~ticks_when_unwound()
    {
        tick();
    }
};

extern "C" TRACED int throwing_compare(const void *a, const void *)
{
    ticks_when_unwound guard;
    throw *static_cast<const int *>(a);
}

static void run(void)
{
    int sum = 0;
    tick_times(HOT);
    for (int i = 0; i < atoi(arguments[1]); i++) {
        int values[] = {i, i};
        try {
            ticks_when_unwound guard;
            qsort(values, 2, sizeof values[0], throwing_compare);
        } catch (int thrown) {
            sum += thrown;
        }
    }
    printf("%d\n", sum);
}
