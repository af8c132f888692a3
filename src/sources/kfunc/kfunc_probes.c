/* Counting in the kernel: a kprobe on each function, all of one event, with a histogram trigger. */
#include "sources/kfunc/kfunc_parts.h"

#include <inttypes.h>

enum {
    TABLE_SIZE = 16384, /* pairs of a thread and a function */
    SMALL_TABLE_SIZE = 256,
};

struct probes {
    struct kfunc_method method;
    struct kfunc_job *job;
    /* The kernel's numbers only grow, as clearing them would lose calls. These were the last. */
    struct map totals;
    uint64_t dropped, missed;
};

static struct probes *probes_of(struct kfunc_method *method)
{
    return CONTAINER_OF(method, struct probes, method);
}

/* The first of these makes the trigger, and arms the probes. */
static bool set_counting(struct kfunc_method *method, bool is_on, struct error *error)
{
    const struct kfunc_job *job = probes_of(method)->job;
    CLEANUP(buffer_deinit) struct buffer trigger = {0};
    buffer_printf(&trigger, "hist:keys=function%s:size=%d:%s", job->by_thread ? ",common_pid" : "",
                  job->by_thread ? TABLE_SIZE : SMALL_TABLE_SIZE, is_on ? "cont" : "pause");
    if (job->own_tid > 0)
        buffer_printf(&trigger, " if common_pid != %d || common_flags & %d", job->own_tid,
                      IN_INTERRUPT);
    AUTO_FREE char *file = trace_instance_kprobe_file(&job->instance, "trigger");
    return trace_instance_write(&job->instance, file, buffer_text(&trigger), error);
}

/* Returns by how much it has grown. */
static uint64_t advance(uint64_t *last, uint64_t now)
{
    uint64_t growth = excess(now, *last);
    *last += growth;
    return growth;
}

/* "{ function: 3, common_pid: 812 } hitcount: 40" */
static void take_row(struct probes *probes, const char *row)
{
    uint64_t function = number_after(row, "function:");
    if (function >= probes->job->functions.count)
        return;
    uint64_t key = tally_key((pid_t)number_after(row, "common_pid:"), (uint32_t)function);
    uint64_t calls = advance(tally_slot(&probes->totals, key), number_after(row, "hitcount:"));
    if (calls)
        *tally_slot(&probes->job->tally, key) += calls;
}

/* Each line of kprobe_profile is "EVENT HITS MISSES", for one probe. */
static uint64_t read_misses(const struct trace_instance *instance)
{
    AUTO_FREE char *path = xasprintf("%s/kprobe_profile", instance->root);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_file(&text, path);
    uint64_t misses = 0;
    for (const char *at = buffer_text(&text); (at = strstr(at, instance->name));) {
        char *after_hits;
        at += strlen(instance->name);
        strtoull(at, &after_hits, 10);
        misses += strtoull(after_hits, NULL, 10);
    }
    return misses;
}

static bool collect(struct kfunc_method *method, struct sink *notices, struct error *error)
{
    struct probes *probes = probes_of(method);
    const struct trace_instance *instance = &probes->job->instance;
    AUTO_FREE char *file = trace_instance_kprobe_file(instance, "hist");
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!trace_instance_read(instance, file, &text, error))
        return false;
    uint64_t dropped = advance(&probes->dropped, number_after(buffer_text(&text), "Dropped:"));
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        if (*line == '{')
            take_row(probes, line);

    if (dropped)
        sink_notice(notices,
                    "%" PRIu64 " calls of kernel functions were not counted, as too many threads "
                    "and children have filled the kernel's table; with -f there is no such limit",
                    dropped);
    uint64_t missed = advance(&probes->missed, read_misses(instance));
    if (missed)
        sink_notice(notices,
                    "%" PRIu64 " calls of kernel functions, by any process, were not counted, as "
                    "they came while the kernel was counting another",
                    missed);
    return true;
}

static void destroy(struct kfunc_method *method)
{
    struct probes *probes = probes_of(method);
    map_deinit_and_free(&probes->totals);
    free(probes);
}

/* Each probe's one argument is a constant: its function's place in the list. */
static bool define_probes(const struct kfunc_job *job, struct error *error)
{
    vec_for_each (function, &job->functions) {
        AUTO_FREE char *definition =
            xasprintf("%s%s%s function=\\%td:u32", function->module ? function->module : "",
                      function->module ? ":" : "", function->name, function - job->functions.items);
        if (!trace_instance_add_kprobe(&job->instance, definition, error))
            return false;
    }
    return true;
}

struct kfunc_method *kfunc_probes_create(struct kfunc_job *job, struct error *error)
{
    struct probes *probes = NEW(struct probes);
    *probes = (struct probes){
        .method = {"set_event_pid", "options/event-fork", set_counting, NULL, collect, destroy},
        .job = job,
    };
    if (define_probes(job, error) && set_counting(&probes->method, false, error))
        return &probes->method;
    destroy(&probes->method);
    return NULL;
}
