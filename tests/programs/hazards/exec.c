/*
 * Replaces itself, with an empty environment; given "thread", from a thread that is not the leader.
 */
#include "hazard.h"

static void *replace_image(void *unused)
{
    tick_times(HOT);
    report_ticks();
    char *no_environment[] = {NULL};
    execle(arguments[0], arguments[0], NEW_IMAGE, "report", NULL, no_environment);
    CHECK(false);
    return unused;
}

static void run(void)
{
    if (has_argument("thread"))
        join_thread(start_thread(replace_image));
    replace_image(NULL);
}
