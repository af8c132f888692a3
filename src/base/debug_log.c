#include "base/debug_log.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

unsigned debug_subsystems;

static const char *const subsystem_names[DEBUG_SUBSYSTEM_COUNT] = {
    [DEBUG_STOPS] = "stops",
    [DEBUG_PATCHES] = "patches",
    [DEBUG_LOANS] = "loans",
    [DEBUG_DECISIONS] = "decisions",
};

/* DEBUG_SUBSYSTEM_COUNT if there is none. */
static unsigned subsystem_named(const char *name, size_t length)
{
    unsigned found = 0;
    while (found < DEBUG_SUBSYSTEM_COUNT && (strlen(subsystem_names[found]) != length ||
                                             memcmp(subsystem_names[found], name, length) != 0))
        found++;
    return found;
}

bool debug_enable(const char *names, struct error *error)
{
    if (!names)
        debug_subsystems = (1U << DEBUG_SUBSYSTEM_COUNT) - 1;
    while (names) {
        size_t length = strcspn(names, ",");
        unsigned subsystem = subsystem_named(names, length);
        if (subsystem == DEBUG_SUBSYSTEM_COUNT)
            return fail(error,
                        "there is no log of '%.*s': choose stops, patches, loans or decisions",
                        (int)length, names);
        debug_subsystems |= 1U << subsystem;
        names = names[length] ? names + length + 1 : NULL;
    }
    return true;
}

/* It allocates nothing and keeps nothing back, so the log is whole up to a crash. */
void debug_write(enum debug_subsystem subsystem, int tid, const char *format, ...)
{
    int saved_errno = errno;
    char line[1024];
    uint64_t now = clock_now();
    int prefix = snprintf(line, sizeof line,
                          "xtrace: debug: %" PRIu64 ".%06" PRIu64 " %s %d: ", now / NS_PER_SECOND,
                          now % NS_PER_SECOND / NS_PER_US, subsystem_names[subsystem], tid);
    va_list args;
    va_start(args, format);
    vsnprintf(line + prefix, sizeof line - (size_t)prefix, format, args);
    va_end(args);

    /* A name from the target must not steer the terminal, or forge a line. */
    size_t length = strlen(line);
    for (size_t i = 0; i < length; i++)
        if (line[i] < ' ' || line[i] > '~')
            line[i] = '?';
    line[length] = '\n';
    (void)!write(STDERR_FILENO, line, length + 1);
    errno = saved_errno;
}
