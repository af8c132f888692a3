/* The parent sleeps uninterruptibly in vfork for as long as the test holds its child. */
#include "hazard.h"

static void run(void)
{
    tick_times(HOT);
    pid_t child = vfork();
    if (child == 0) {
        checkpoint("in the child");
        _exit(0);
    }
    expect_exit(child, 0);
    tick_times(HOT);
}
