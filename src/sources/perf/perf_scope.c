#include "sources/perf/perf_scope.h"

#include "sources/perf/perf_ring.h"

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ATTEMPTS = 8
};

struct request {
    struct perf_event_attr attributes;
    int first_processor, last_processor;
    const char *name;
    /* A hardware counter works on one kind of core, which the high half of its config names. */
    uint64_t configs[MOST_CORE_KINDS];
    size_t config_count;
};

void perf_scope_find_core_kinds(struct perf_scope *scope, const char *event_sources)
{
    AUTO_FREE char *pattern = xasprintf("%s/*/cpus", event_sources);
    CLEANUP(globfree) glob_t found = {0};
    CLEANUP(buffer_deinit) struct buffer type = {0};
    scope->core_kind_count = 0;
    if (glob(pattern, 0, NULL, &found) != 0 || found.gl_pathc < 2)
        return;
    for (size_t i = 0; i < min_u64(found.gl_pathc, MOST_CORE_KINDS); i++) {
        AUTO_FREE char *path = xasprintf("%s/type", dirname(found.gl_pathv[i]));
        type.length = 0;
        if (buffer_add_file(&type, path))
            scope->core_kinds[scope->core_kind_count++] =
                (uint32_t)strtoul(buffer_text(&type), NULL, 10);
    }
}

/* A kind may lack the event, and an older kernel takes no kind at all. */
static void choose_configs(struct request *request, const struct perf_scope *scope)
{
    struct perf_event_attr trial = request->attributes;
    for (size_t i = 0; is_hardware_counter(&trial) && i < scope->core_kind_count; i++) {
        trial.config = request->attributes.config | (uint64_t)scope->core_kinds[i]
                                                        << PERF_PMU_TYPE_SHIFT;
        if (perf_can_open(&trial))
            request->configs[request->config_count++] = trial.config;
    }
    if (!request->config_count)
        request->configs[request->config_count++] = request->attributes.config;
}

/* A thread that has ended, a processor that is offline and a core of another kind are passed over.
 */
static bool open_on(struct perf_spread *spread, const struct request *request, pid_t tid,
                    struct error *error)
{
    struct perf_event_attr attributes = request->attributes;
    for (int processor = request->first_processor; processor <= request->last_processor;
         processor++) {
        for (size_t kind = 0; kind < request->config_count; kind++) {
            attributes.config = request->configs[kind];
            int fd = perf_open(&attributes, tid, processor);
            bool is_other_kind = errno == ENOENT && attributes.config != request->attributes.config;
            if (fd >= 0)
                vec_push(&spread->descriptors,
                         (struct perf_descriptor){fd, processor, tid, kind && processor < 0});
            else if (errno != ESRCH && (errno != ENODEV || processor <= 0) && !is_other_kind)
                return perf_explain_refusal(&attributes, tid, request->name, error);
        }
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
    choose_configs(&request, scope);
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
