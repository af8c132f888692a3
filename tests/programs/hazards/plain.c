/* Nothing unusual: the hazard is in how it is built. */
#include "hazard.h"

static void run(void)
{
    tick_times(HOT);
}
