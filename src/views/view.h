/*
 * A view is one way to show a trace, and a function of the events that it is sent: it asks neither
 * the machine nor a clock. Each has a folder, with its options, its analysis and its report.
 *
 * A `struct view_type` says what it needs and which options it honours. The session makes one
 * `struct view` of it for each output, and calls the hooks between runs of the sources. So a hook
 * may ask things of the session, and a sink may only end it. Every hook may be NULL.
 */
#pragma once

#include "report/stream.h"
#include "sources/needs.h"
#include "views/option_row.h"

struct path_taker;
struct playback;
struct region_guide;
struct session;

typedef bool thread_filter(void *context, const struct thread *thread);

struct session_requests {
    /* Ends the trace soon, with its reports. An error, unless NULL, makes the exit status 1. */
    void (*finish)(struct session *session, const struct error *error);
    /* Has EVENT_SNAPSHOT sent now, for each thread that `wanted` accepts. */
    void (*snapshot)(struct session *session, thread_filter *wanted, void *context);
    /* The same for every thread, with its portrait. It is cheaper if the trace ends after it. */
    void (*portray)(struct session *session, bool is_last);

    /* These are for a view that `steers`. */
    /* Each has facts sent now: samples and all else but the regions; and those, which cost more. */
    void (*measure)(struct session *session);
    void (*measure_regions)(struct session *session);
    /*
     * Takes over `needs`, in place of the view's own. Calls can only change from none or to none.
     * If a thread will not stop for that, nothing changes and it fails, so try again later.
     */
    bool (*change_needs)(struct session *session, struct needs *needs);
    void (*change_samples)(struct session *session, struct sample_needs samples);
};

/* The trace, as one view has it. It outlives the view. */
struct session {
    const struct session_requests *requests;
    const struct options *options;
    const char *path; /* of -o, or NULL */
    enum output_format format;
    struct stream *out;      /* the session flushes it, and has written any JSON header */
    struct stream *messages; /* standard error, which may be `out` too */
    struct sink *notices;
    struct sink *news;   /* for a notice that a replay, which lacks this view, should give too */
    pid_t command;       /* from `start` on; 0 if there is none */
    uint64_t start_time; /* JSON times count from here */
    /* Each is NULL as a rule: see views/path_output.h and views/playback.h. */
    struct path_taker *path_taker;
    struct playback *playback;
};

static inline void session_finish(struct session *session)
{
    session->requests->finish(session, NULL);
}

static inline void session_fail(struct session *session, const struct error *error)
{
    session->requests->finish(session, error);
}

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
    struct region_guide *region_guide;

    /* Called once for each new callee that it needs, to ask for more: see callee_capture_also. */
    void (*prepare)(struct view *self, struct callee *callee);

    /* Once the targets are traced and every source runs. A command has not reached its execve yet.
     */
    void (*start)(struct view *self, uint64_t now);
    /* Just before the detach, while the targets that are left can still be looked at. */
    void (*stop)(struct view *self);
    /* Prints and resets, at each --interval and at the end. */
    void (*report)(struct view *self, const struct period *period);
    /* Called for SIGUSR1 and SIGWINCH. */
    void (*signalled)(struct view *self, int signal);
    void (*destroy)(struct view *self);

    /* For a view that has a user to answer. `tick` must move `next_tick` on, or set it to 0. */
    void (*tick)(struct view *self, uint64_t now);
    uint64_t next_tick;
    void (*ready)(struct view *self); /* `fd` is readable */
    int fd;
};

#define FORMAT_BIT(format) (1U << (format))
#define TEXT_AND_JSON (FORMAT_BIT(FORMAT_TEXT) | FORMAT_BIT(FORMAT_JSON))

/* What to tell a user who gives such options. A list of these ends with no `uses`. */
struct refusal {
    unsigned uses;
    const char *why;
};

#define REFUSALS(...) ((const struct refusal[]){__VA_ARGS__, {0}})

struct view_type {
    const char *name;     /* as messages call it: "--tree" */
    const char *examples; /* lines for --help=VIEW */
    unsigned formats;     /* the FORMAT_BITs that it can write */
    /* Bits of enum option_use. An option that none of the chosen views honours is an error. */
    unsigned honours;
    const struct refusal *refusals; /* may be NULL */

    bool shows_calls; /* with no selector, it gets the default selection */
    bool has_title; /* its text is a report, which is headed by `name` if others share its output */
    bool to_stdout; /* unless there is -o */
    bool shows_notices;    /* and nothing else may write where it draws */
    bool runs_by_itself;   /* with no other view, and one output */
    bool steers;           /* it changes its needs, and says when to measure */
    bool follows_forks;    /* it implies -f */
    bool follows_command;  /* by itself, it follows a command's children until the command ends */
    bool can_spare_ptrace; /* it needs only samples or usage, not even threads' ends */
    bool takes_pid;        /* a lone number in place of the command is a -p */
    bool takes_system;     /* it works under --system, with no engine */
    bool ignores_commands; /* with `run_alone`: needs neither a command nor -p */
    uint64_t default_duration; /* of a trace that nothing else would end */
    uint64_t default_interval;
    const struct view_type *under_system; /* another that then runs in its place, or NULL */

    /* For what `honours` cannot say. Failure is a usage error. May be NULL. */
    bool (*check)(const struct options *options, const struct output *output, struct error *error);
    /* Fills in `needs`, which is empty. May be NULL. */
    void (*needs)(const struct options *options, enum output_format format, struct needs *needs);

    /* One of these two is set. `run_alone` is for a view that traces nothing, such as --list. */
    struct view *(*create)(struct session *session, struct error *error);
    bool (*run_alone)(struct session *session, struct error *error);
};

static inline const struct view_type *view_to_run(const struct options *options,
                                                  const struct view_type *chosen)
{
    return options->system && chosen->under_system ? chosen->under_system : chosen;
}

/* Fills in `needs`, which is empty. */
void view_find_needs(const struct view_type *view, const struct options *options,
                     enum output_format format, struct needs *needs);

/* Whether a process's death by that signal is worth telling. */
bool death_is_news(const struct session *session, pid_t pid, int signal);

/* Each of these is for a view's `needs`. */
/* The calls that the command line selects. */
void need_selected_calls(const struct options *options, struct needs *needs);
/* Of the calls that it needs, only those that -P, --where and the like keep. */
void need_filtered_calls(const struct options *options, struct needs *needs);
/* Samples at --rate, or else at `default_rate`. */
void need_samples(const struct options *options, unsigned default_rate, struct sample_needs samples,
                  struct needs *needs);

#define SAMPLES_NO_CALLS(name)                                                              \
    {                                                                                       \
        USE_CALLS, name " samples and traces no calls, so it takes no selector or filter; " \
                        "to time chosen calls, use -c or --tree"                            \
    }
#define CHOOSES_OWN_CALLS(name)                                                         \
    {                                                                                   \
        USE_CALLS | USE_HISTOGRAM,                                                      \
            name " chooses its own calls, and takes no selector, filter or --histogram" \
    }
