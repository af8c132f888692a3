/* Live output: a line of text, or a JSON record, for each thing as it happens. */
#pragma once

#include "base/number_set.h"
#include "decode/decode.h"
#include "model/call_filter.h"
#include "model/event.h"
#include "report/stream.h"
#include "report/timestamp.h"
#include "report/value_text.h"

enum pid_prefix {
    PID_WHEN_SEVERAL, /* "[pid   812] ", while more than one thread is traced */
    PID_COLUMN,       /* "812   " */
    PID_NEVER,
};

enum stack_style {
    STACK_NONE,
    STACK_SYMBOLS,
    STACK_SOURCE,
};

struct ltrace_format {
    bool is_used;
    bool demangles;
    bool shows_importers; /* program->function() */
    bool shows_pids;      /* even while there is only one thread */
};

struct live_format {
    struct ltrace_format ltrace;
    struct text_style style;
    unsigned result_column;
    unsigned indent;        /* columns for each level of nesting */
    bool repeats_arguments; /* on the line that resumes a call */
    bool marks_outcomes;    /* <unwound>, <no return> */

    enum pid_prefix pid_prefix;
    bool always_shows_pid;
    bool shows_comm;
    enum context_style contexts;
    enum time_style time_style;
    unsigned time_precision;
    bool shows_gaps; /* -r */
    unsigned gap_precision;
    bool shows_durations; /* -T */
    unsigned duration_precision;
    bool has_string_limit; /* -s was given */
    bool shows_numbers;    /* -n */
    bool shows_addresses;  /* -i */
    enum stack_style stacks;
    unsigned frame_limit;
    struct number_set dumped_reads, dumped_writes;

    struct call_filter filter;
    uint64_t hidden_signals; /* bit N - 1 for signal N */
    bool hides_exits;
    bool hides_thread_execs;
    bool has_named_threads; /* and no others, as under strace without -f */
    bool hides_abi_changes;
    bool like_strace;
    unsigned ordered_fds; /* a bit for each standard descriptor whose writes wait for the trace */
    const char *strace_colors; /* or NULL */
    bool flushes_at_exit;      /* the command's parent may read the trace as soon as it ends */
};

static inline bool live_hides_signal(const struct live_format *format, int signal)
{
    return signal >= 1 && signal <= 64 && (format->hidden_signals >> (signal - 1) & 1);
}

static inline bool live_may_print(const struct callee *callee)
{
    return strncmp(callee->name, "write", strlen("write")) == 0;
}

struct live_config {
    const struct live_format *format;
    const struct decode_options *decode; /* for signals */
    struct stream *out;
    struct stream *messages;
    const char *own_name;
    bool shares_messages; /* notices are written to `out` too */
    uint64_t start_time;
};

/* The sink wants every event. All that the config points to must outlive it. */
struct live_output {
    struct sink sink;
    /* Ends an unfinished line, so that something else can be written. May be NULL. */
    void (*break_line)(struct live_output *self);
    /* Says that its thread, which is in execve, goes on in the output of `heir`. May be NULL. */
    void (*change_pid)(struct live_output *self, pid_t heir);
    void (*destroy)(struct live_output *self);
};

struct live_output *live_text_create(const struct live_config *config);
struct live_output *live_json_create(const struct live_config *config);
struct live_output *live_ltrace_create(const struct live_config *config);
