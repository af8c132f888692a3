/*
 * A view is one way to show a trace: it joins an analysis to an output. Each lives in a file
 * src/cli/view_NAME.c, which defines a `struct view_type`; a row of the option table picks it.
 *
 * The session creates the views, attaches, calls `start`, and then runs the engine, calling the
 * other hooks between runs. So a hook may call the engine, and a sink may not. Every hook may be
 * NULL.
 */
#pragma once

#include "report/stream.h"
#include "sources/perf/collector.h"
#include "sources/ptrace/engine.h"
#include "views/options.h"

/* What a view may use. It outlives the views. */
struct session {
    const struct options *options;
    struct stream *out;       /* the session flushes it, and has written any JSON header */
    struct stream *messages;  /* standard error, which may be `out` too */
    struct sink *events;      /* reaches every view: for notices, and for sources of a view's own */
    struct engine *engine;    /* from `start` on; NULL under options->without_engine */
    struct perf_scope *scope; /* from `start` on: the targets, for perf events */
    struct syscall_source *syscalls; /* from `start` on: those selected */
    struct collector *collector;     /* takes requests until `start`; the session runs it */
    pid_t command;                   /* from `start` on; 0 if there is none */
    uint64_t start_time;             /* JSON times count from here */
};

/*
 * Both end the trace soon, with its reports; the second with exit status 1. A sink may call them.
 */
void session_finish(struct session *session);
void session_fail(struct session *session, const struct error *error);

/* The time that a report covers. */
struct period {
    uint64_t start, end;
    bool is_last; /* the targets are gone or detached */
};

/* For text under --interval: a blank line, and with -t the time. */
void period_write_heading(const struct session *session, const struct period *period);

/* Embed it in the view's own state. */
struct view {
    struct sink *sink;
    unsigned events; /* the EVENT_BITs that `sink` wants */

    /* Every callee gets its signature, and plans that copy its arguments. */
    bool decodes_arguments;
    /* Called once for each new callee, after that, to ask for more: see callee_capture_also. */
    void (*prepare)(struct view *self, struct callee *callee);

    /* Once the targets are traced. A command has not reached its execve yet. */
    bool (*start)(struct view *self, struct error *error);
    /* Called at `next_tick`, which it must move on or set to 0. */
    void (*tick)(struct view *self, uint64_t now);
    uint64_t next_tick;
    /* Called when `fd` is readable. */
    void (*ready)(struct view *self);
    int fd;
    /* Called for SIGUSR1 and SIGWINCH. */
    void (*signalled)(struct view *self, int signal);
    /* Just before the detach, while the targets that are left can still be looked at. */
    void (*stop)(struct view *self);
    /* Before any view's `report`: a source sends what it has counted. */
    void (*settle)(struct view *self);
    /* Prints and resets, at each --interval and at the end. */
    void (*report)(struct view *self, const struct period *period);
    void (*destroy)(struct view *self);
};

#define FORMAT_BIT(format) (1U << (format))
#define TEXT_AND_JSON (FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON))

struct view_type {
    const char *name;      /* as messages call it: "--tree" */
    unsigned formats;      /* the FORMAT_BITs that it can write */
    unsigned honours;      /* bits of enum option_use; other such options are refused */
    bool shows_calls;      /* with no selector, it gets the default selection */
    bool to_stdout;        /* unless there is -o */
    bool shows_notices;    /* and nothing else may write where it draws */
    bool takes_pid;        /* a lone number in place of the command is a -p */
    bool reports_periods;  /* --interval means something to it */
    bool takes_system;     /* it works under --system, with no engine */
    bool ignores_commands; /* with `run_alone`: needs neither a command nor -p */

    /*
     * After parsing, and before the default selection is made: checks the options, and adds what it
     * needs to `syscalls` and `probes`. Failure is a usage error. May be NULL.
     */
    bool (*configure)(struct options *options, struct error *error);

    /* One of these two is set. `run_alone` is for a view that traces nothing, such as --list. */
    struct view *(*create)(struct session *session, struct error *error);
    bool (*run_alone)(struct session *session, struct error *error);
};

extern const struct view_type live_view;
extern const struct view_type summary_view;
extern const struct view_type messages_view, crash_view;
extern const struct view_type events_source, kfunc_source, machine_syscalls_source;
extern const struct view_type list_view;
extern const struct view_type cpu_profile_view, offcpu_profile_view, wall_profile_view;
extern const struct view_type io_profile_view;
extern const struct view_type snoop_view;
extern const struct view_type memory_view, alloc_profile_view;
extern const struct view_type explain_view;
extern const struct view_type funccount_view;
extern const struct view_type stack_view;
extern const struct view_type stack_on_request_view;
extern const struct view_type tree_view;
extern const struct view_type timeline_view;
extern const struct view_type locks_view;
extern const struct view_type stats_view, io_view;
extern const struct view_type watch_view, processes_view;
