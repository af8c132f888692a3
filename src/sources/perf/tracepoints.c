/* Tracepoints, as tracefs describes them. */
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/map.h"
#include "host/tracefs.h"
#include "sources/perf/perf_ring.h"
#include "sources/perf/perf_scope.h"

#include <endian.h>
#include <errno.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

static struct tep_handle *parser(void)
{
    static struct tep_handle *handle;
    if (handle)
        return handle;
    tep_set_loglevel(TEP_LOG_NONE);
    handle = tep_alloc();
    if (!handle)
        abort();
    tep_set_long_size(handle, sizeof(long));
    tep_set_file_bigendian(handle, BYTE_ORDER == BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
    return handle;
}

static bool explain_unreadable(const char *path, struct error *error)
{
    error_set(error, errno, "cannot read %s: %s%s", path, strerror(errno),
              errno == EACCES ? "; run xtrace with sudo" : "");
    return false;
}

static bool read_format(const char *name, struct tep_event **format, struct error *error)
{
    const char *root = tracefs_locate(error);
    if (!root)
        return false;
    const char *colon = strchrnul(name, ':');
    AUTO_FREE char *system = xstrndup(name, (size_t)(colon - name));
    AUTO_FREE char *path = xasprintf("%s/events/%s/%s/format", root, system, colon + !!*colon);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, path)) {
        if (errno != ENOENT && errno != ENOTDIR)
            return explain_unreadable(path, error);
        error_set(error, ENOENT,
                  "this kernel has no tracepoint %s; use one that has it, or load its module",
                  name);
        return false;
    }
    /* Of a format whose way of printing it cannot parse, the library still keeps the fields. */
    tep_parse_format(parser(), format, buffer_text(&text), text.length, system);
    return *format || fail(error, "cannot parse %s; leave out %s", path, name);
}

const struct kernel_event *tracepoint_find(const char *name, struct error *error)
{
    static struct map known;
    name = intern(name);
    struct kernel_event *tracepoint = map_get(&known, (uintptr_t)name);
    struct tep_event *format = NULL;
    if (tracepoint || !read_format(name, &format, error))
        return tracepoint;
    tracepoint = NEW(struct kernel_event);
    *tracepoint = (struct kernel_event){name, PERF_TYPE_TRACEPOINT, (uint64_t)format->id,
                                        OCCURS_IN_KERNEL, format};
    map_put(&known, (uintptr_t)name, tracepoint);
    return tracepoint;
}

const struct kernel_event *tracepoint_if_allowed(const char *name)
{
    struct error error;
    if (!tracefs_locate(&error))
        tracefs_mount_unseen();
    const struct kernel_event *tracepoint = tracepoint_find(name, &error);
    /* Its own last close would be slow, so another event is tried. Only root may read fields. */
    struct perf_event_attr trial = perf_software_event(PERF_COUNT_SW_DUMMY);
    trial.exclude_kernel = false;
    return tracepoint && geteuid() == 0 && perf_can_open(&trial) ? tracepoint : NULL;
}

bool tracepoints_list(void (*visit)(void *context, const char *name), void *context,
                      struct error *error)
{
    const char *root = tracefs_locate(error);
    if (!root)
        return false;
    AUTO_FREE char *path = xasprintf("%s/available_events", root);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, path))
        return explain_unreadable(path, error);
    buffer_text(&text);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            visit(context, intern(line));
    return true;
}
