#include "base/time_namespace.h"

#include "base/buffer.h"
#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* An inode number, or 0. */
static uint64_t namespace_of(pid_t tid, const char *kind)
{
    char link[64];
    char name[64] = "";
    snprintf(link, sizeof link, "/proc/%d/ns/%s", tid, kind);
    const char *bracket = readlink(link, name, sizeof name - 1) > 0 ? strchr(name, '[') : NULL;
    return bracket ? strtoull(bracket + 1, NULL, 10) : 0;
}

/* Each line is a clock's name, seconds and nanoseconds. */
static int64_t parse_offset(const char *text, const char *clock)
{
    char *line = strstr(text, clock);
    if (!line)
        return 0;
    uint64_t seconds = (uint64_t)strtoll(line + strlen(clock), &line, 10);
    return (int64_t)(seconds * NS_PER_SECOND + strtoull(line, NULL, 10));
}

static bool read_offsets(const char *path, struct clock_offsets *offsets)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, path) || !text.length)
        return false;
    offsets->monotonic = parse_offset(buffer_text(&text), "monotonic");
    offsets->boottime = parse_offset(buffer_text(&text), "boottime");
    return true;
}

void clock_offsets_update(struct clock_offsets *offsets, pid_t tid)
{
    char path[64];
    struct clock_offsets found;
    snprintf(path, sizeof path, "/proc/%d/timens_offsets", tid);
    /* The file is of the namespace that its children get, which after unshare is another. */
    if (read_offsets(path, &found) &&
        namespace_of(tid, "time") == namespace_of(tid, "time_for_children"))
        *offsets = found;
}

const struct clock_offsets *own_clock_offsets(void)
{
    static struct clock_offsets offsets;
    static bool is_read;
    if (!is_read) {
        int error = errno;
        read_offsets("/proc/self/timens_offsets", &offsets);
        is_read = true;
        errno = error;
    }
    return &offsets;
}

int64_t clock_offset_for(const struct clock_offsets *offsets, clockid_t clock)
{
    return clock == CLOCK_MONOTONIC                                   ? offsets->monotonic
           : clock == CLOCK_BOOTTIME || clock == CLOCK_BOOTTIME_ALARM ? offsets->boottime
                                                                      : 0;
}
