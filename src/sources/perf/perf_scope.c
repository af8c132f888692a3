#include "sources/perf/perf_scope.h"

#include "sources/perf/perf_ring.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ATTEMPTS = 8
};

struct request {
    struct perf_event_attr attributes;
    int first_processor, last_processor;
    const char *name;
};

/* A thread that has ended and a processor that is offline are passed over. */
static bool open_on(struct perf_spread *spread, const struct request *request, pid_t tid,
                    struct error *error)
{
    for (int processor = request->first_processor; processor <= request->last_processor;
         processor++) {
        int fd = perf_open(&request->attributes, tid, processor);
        if (fd >= 0)
            vec_push(&spread->descriptors, (struct perf_descriptor){fd, processor, tid});
        else if (errno != ESRCH && (errno != ENODEV || processor <= 0))
            return perf_explain_refusal(&request->attributes, tid, request->name, error);
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

static void list_threads(const struct perf_scope *scope, pid_list *tids)
{
    tids->count = 0;
    vec_for_each (pid, &scope->pids)
        procfs_threads(*pid, tids);
    vec_sort(tids, compare_ids);
}

static bool has_new_threads(const struct perf_scope *scope, const pid_list *before)
{
    pid_list now = {0};
    bool found = false;
    list_threads(scope, &now);
    vec_for_each (tid, &now)
        found |=
            !before->count || !bsearch(tid, before->items, before->count, sizeof *tid, compare_ids);
    vec_deinit(&now);
    return found;
}

/*
 * There is no telling whether a thread that began meanwhile has inherited the event, so then all is
 * opened again. The earlier set is closed afterwards, as a tracepoint's last close is slow.
 */
static bool open_on_threads(struct perf_spread *spread, struct perf_scope *scope,
                            const struct request *request, struct error *error)
{
    pid_list tids = {0};
    bool opened = true, raced = true;
    for (int attempt = 0; opened && raced && attempt < ATTEMPTS; attempt++) {
        struct perf_spread earlier = *spread;
        *spread = (struct perf_spread){0};
        list_threads(scope, &tids);
        /* Two ids given may be of one process. */
        vec_for_each (tid, &tids)
            if (opened && (tid == tids.items || *tid != tid[-1]))
                opened = open_on(spread, request, *tid, error);
        raced = has_new_threads(scope, &tids);
        perf_spread_close(&earlier);
    }
    scope->may_miss_threads |= raced;
    vec_deinit(&tids);
    return opened;
}

bool perf_spread_open(struct perf_spread *spread, struct perf_scope *scope,
                      const struct perf_event_attr *attributes, enum perf_processors processors,
                      const char *name, struct error *error)
{
    struct request request = {*attributes, -1, -1, name};
    if (scope->is_machine || processors != ANY_PROCESSOR)
        request.first_processor = request.last_processor = 0;
    if (scope->is_machine || processors == EACH_PROCESSOR)
        request.last_processor = (int)sysconf(_SC_NPROCESSORS_CONF) - 1;
    if (scope->is_machine)
        return open_on(spread, &request, -1, error);

    request.attributes.inherit = true;
    request.attributes.inherit_thread = !scope->follows_forks;
    if (!open_on_threads(spread, scope, &request, error))
        return false;
    request.attributes.enable_on_exec = true;
    return !scope->command || open_on(spread, &request, scope->command, error);
}

void perf_spread_enable(const struct perf_spread *spread, const struct perf_scope *scope)
{
    vec_for_each (descriptor, &spread->descriptors)
        if (descriptor->tid != scope->command)
            ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_spread_disable(const struct perf_spread *spread)
{
    vec_for_each (descriptor, &spread->descriptors)
        ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void perf_spread_close(struct perf_spread *spread)
{
    vec_for_each (descriptor, &spread->descriptors)
        close(descriptor->fd);
    vec_deinit(&spread->descriptors);
}
