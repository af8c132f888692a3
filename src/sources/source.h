/*
 * A source reads the machine, and sends what it finds as events. The engine is the first; those
 * here run beside it, each only if a view needs what it sends.
 *
 * A source may listen too, and gets each event before any view does. The session calls the hooks
 * between runs of the engine, so a hook may call the engine, and a sink may not. Any may be NULL.
 */
#pragma once

#include "model/event.h"
#include "model/split_by.h"
#include "sources/needs.h"
#include "sources/perf/collector.h"

struct descriptor_namer;
struct region_guide;

/* What a source may use. It outlives the sources. */
struct source_context {
    struct sink *events;
    struct perf_scope *scope;                  /* the targets, from `start` on */
    struct collector *collector;               /* takes requests until `start` */
    struct engine *engine;                     /* from `start` on; NULL if nothing needs ptrace */
    struct syscall_source *syscalls;           /* from `start` on: all that anyone needs */
    struct region_guide *region_guide;         /* or NULL */
    struct descriptor_namer *descriptor_namer; /* NULL unless a source sets it */

    /* From the command line. */
    bool is_machine;    /* --system */
    bool is_untraced;   /* there will be no engine */
    bool spares_ptrace; /* with that: though there could be, so that other tools can attach */
    bool follows_forks;
    enum split_by by;
    const struct pattern_list *kernel_events, *kernel_functions;

    /* Ends the trace soon, with its reports and exit status 1. */
    void (*give_up)(struct source_context *self, const struct error *error);
};

/* Embed it in the source's own state. */
struct source {
    struct sink *sink;
    unsigned events; /* the EVENT_BITs that `sink` wants */
    /* Called once for each new callee that it needs, to ask for more: see callee_capture_also. */
    void (*prepare)(struct source *self, struct callee *callee);

    /* Once the targets are traced. A command has not reached its execve yet. */
    bool (*start)(struct source *self, struct error *error);
    /* Called at `next_tick`, which it must move on or set to 0. */
    void (*tick)(struct source *self);
    uint64_t next_tick;
    /* Called when `fd` is readable. */
    void (*ready)(struct source *self);
    int fd;
    /* The needs have changed, as they do under --watch. */
    void (*retune)(struct source *self, const struct needs *needs);
    /* Sends what it has counted, or can read now. It is called before each report. */
    void (*measure)(struct source *self);
    /* Just before the detach, while the targets that are left can still be looked at. */
    void (*stop)(struct source *self);
    /* After the last report has been written. */
    void (*finish)(struct source *self);
    void (*destroy)(struct source *self);
};

struct source_type {
    bool (*is_needed)(const struct needs *needs, const struct source_context *context);
    /* Fills in the calls that it must see to meet those needs. May be NULL. */
    void (*calls)(const struct needs *needs, bool is_machine, struct call_needs *calls);
    struct source *(*create)(struct source_context *context, const struct needs *needs,
                             struct error *error);
};

extern const struct source_type sampling_source, transfers_source, usage_source, mappings_source,
    regions_source, process_source, snoop_source, machine_io_source, kernel_events_source,
    kfunc_source, machine_syscalls_source, deaths_source;
