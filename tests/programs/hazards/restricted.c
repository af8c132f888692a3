/* Takes away, in the way that the argument names, something that a tracer may have relied on. */
#include "hazard.h"

#include <sys/resource.h>

static void limit(int resource, rlim_t value)
{
    CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void restrict_once(void)
{
    static bool restricted;
    if (restricted)
        return;
    restricted = true;
    if (has_argument("address-space"))
        limit(RLIMIT_AS, PAGE);
    else if (has_argument("no-descriptors"))
        limit(RLIMIT_NOFILE, 0);
    else if (has_argument("undumpable"))
        CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    else if (has_argument("user"))
        CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    else if (has_argument("chroot"))
        CHECK(chroot(".") == 0);
}

static void run(void)
{
    restrict_once();
    tick_times(HOT);
    if (has_argument("close-all")) {
        CHECK(dup(STDIN_FILENO) == 3);
        closefrom(3);
        tick_times(HOT);
    }
}
