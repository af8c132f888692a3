/* What the two ways of counting kernel functions share. */
#pragma once

#include "base/map.h"
#include "sources/kfunc/kfunc_list.h"
#include "sources/perf/trace_instance.h"

/* In a record's common_flags: it was made in a hard or a soft interrupt. */
#define IN_INTERRUPT 0x18

struct kfunc_job {
    struct trace_instance instance;
    kfunc_list functions;
    bool by_thread;
    /* xtrace's own thread, whose calls are left out but for interrupts; or -1 */
    pid_t own_tid;
    struct map tally; /* uint64_t calls since the last settlement, by tally_key */
};

static inline uint64_t tally_key(pid_t tid, uint32_t function)
{
    return (uint64_t)tid << 32 | function;
}

static inline uint64_t *tally_slot(struct map *tally, uint64_t key)
{
    uint64_t *count = map_get(tally, key);
    if (!count)
        map_put(tally, key, count = NEW(uint64_t));
    return count;
}

/* Embedded in each way's own state. */
struct kfunc_method {
    /* The instance's list of threads to watch, and the option that adds their offspring to it. */
    const char *thread_list, *fork_option;
    bool (*set_counting)(struct kfunc_method *self, bool is_on, struct error *error);
    /* Keeps a buffer from filling. May be NULL. */
    void (*drain)(struct kfunc_method *self);
    /* Brings the tally up to date, and tells of calls missed since the last time. */
    bool (*collect)(struct kfunc_method *self, struct sink *notices, struct error *error);
    void (*destroy)(struct kfunc_method *self);
};

struct kfunc_method *kfunc_probes_create(struct kfunc_job *job, struct error *error);
struct kfunc_method *kfunc_tracer_create(struct kfunc_job *job, struct error *error);

/* The number after the first `label` in a text of the kernel's, or 0. */
static inline uint64_t number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}
