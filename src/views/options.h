/*
 * All that the command line asked for. A personality fills it in, options_complete checks it and
 * settles the defaults, and from then on it is only read. Its strings point into argv.
 */
#pragma once

#include "base/parse.h"
#include "decode/decode.h"
#include "decode/prototypes/library.h"
#include "find/finder.h"
#include "find/syscall_set.h"
#include "host/procfs.h"
#include "model/call_filter.h"
#include "report/paths/path_table.h"
#include "sources/ptrace/engine.h"
#include "sources/ptrace/injection.h"
#include "views/io/io_table.h"
#include "views/live/live.h"
#include "views/stack/stack_report.h"
#include "views/summary/summary.h"
#include "views/summary/summary_report.h"

struct option_row;
struct personality;
struct view_type;

enum output_format {
    FORMAT_UNSET,
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_FOLDED,
    FORMAT_SVG,
    FORMAT_PERFETTO,
    FORMAT_CALLGRIND,
    FORMAT_PPROF,
};

enum color_choice {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

/* -D, -DD, -DDD */
enum daemon_mode {
    DAEMON_NONE,
    DAEMON_GRANDCHILD,
    DAEMON_PGROUP,
    DAEMON_SESSION,
};

/* -I */
enum interruptible {
    INTERRUPT_UNSET,
    INTERRUPT_ANYWHERE,
    INTERRUPT_WAITING,
    INTERRUPT_NEVER,
    INTERRUPT_NEVER_TSTP,
};

enum quiet {
    QUIET_ATTACH = 1 << 0,
    QUIET_PERSONALITY = 1 << 1,
    QUIET_EXIT = 1 << 2,
    QUIET_PATH_RESOLUTION = 1 << 3,
    QUIET_THREAD_EXECVE = 1 << 4,
    QUIET_ALL = (1 << 5) - 1,
};

enum request {
    REQUEST_TRACE,
    REQUEST_HELP,
    REQUEST_OPTION_LIST,
    REQUEST_VERSION,
};

/* Kinds of option that only some views have a use for. */
enum option_use {
    USE_LINES = 1 << 0,
    USE_GAPS = 1 << 1, /* -r, which other lines than those of calls can have */
    USE_TABLE = 1 << 2,
    USE_CALLS = 1 << 3,
};

typedef VEC(const char *) string_list;

struct options {
    const struct personality *personality;
    enum request request;
    VEC(const struct option_row *) given; /* those with a `use`, each once */

    /* The targets. */
    bool system;
    pid_list pids;
    bool attaches_children;
    bool has_old_follow; /* -F */
    char **command;      /* ends with NULL; NULL if there is none */
    const char *program; /* interned: the file that command[0] names; set before any view runs */
    const char *argv0;
    const char *user;
    string_list environment; /* VAR=VALUE to set, VAR to remove */

    /* How to trace. The session adds the sink and the sources. */
    struct engine_config engine;
    bool without_engine; /* kernel events are all that is needed */
    enum daemon_mode daemon;
    enum interruptible interruptible;
    uint64_t duration, interval; /* or 0 */
    uint64_t syscall_limit;      /* or 0 */

    /* What to watch. */
    bool has_selector;
    bool has_kernel_selector; /* among them */
    struct syscall_set syscalls;
    struct probe_selection probes;
    struct pattern_list events;
    struct pattern_list kfuncs;
    const char *funccount_pattern; /* as it was given */
    struct call_filter filter;
    string_list paths;           /* -P */
    struct number_set trace_fds; /* -e trace-fds= */
    bool filters_fds;
    injection_list injections;

    /* How to decode. */
    struct decode_options decode;
    struct syscall_set unabbreviated, terse, raw;
    struct prototype_library prototypes;
    bool has_prototype_file; /* ltrace's -F, which replaces ~/.ltrace.conf */

    /* How to show it. */
    VEC(const struct view_type *) views;
    struct live_format live;
    struct summary_config summary;
    struct summary_format table;
    struct stack_format stacks;
    struct {
        unsigned kinds; /* enum snoop_kind */
        bool has_lines, has_counts;
    } snoop;
    struct path_shape shape;
    bool threshold_chosen;
    uint64_t path_limit;
    bool shows_paths; /* a view has taken those three */
    uint64_t top;     /* or 0 */
    bool histogram;
    uint64_t sample_rate;
    bool samples; /* a view has taken that */
    io_capacity_list capacities;
    bool takes_capacities; /* a view has taken those */
    enum split_by by;
    bool like_strace; /* in the wording of messages and tables */
    unsigned quiet;
    bool quiet_chosen;
    bool always_show_pid;
    unsigned timestamp_level; /* how many -t */

    /* Where. */
    const char *output; /* a file, "|COMMAND", or NULL */
    enum output_format format;
    enum color_choice color;
    bool append;
    bool output_separately;
    bool takes_screen; /* a view does, so a command is kept off the terminal */
};

void options_init(struct options *options, const struct personality *personality);
void options_deinit(struct options *options);

/* Does nothing if it is there already. */
void options_add_view(struct options *options, const struct view_type *view);
bool options_have_view(const struct options *options, const struct view_type *view);

/* Failure is a usage error. */
bool options_complete(struct options *options, struct error *error);
/* Its part for options that no view honours. */
bool options_check_uses(const struct options *options, struct error *error);
/* Its part for --snoop, which takes the place of the live and summary views. */
void options_settle_snoop(struct options *options);
/* Its part for --system and the kernel's selectors, once the views are chosen. */
bool options_settle_kernel(struct options *options, struct error *error);
void options_add_kernel_sources(struct options *options);

extern const struct keyword format_names[];

static inline bool is_output_command(const char *output)
{
    return *output == '|' || *output == '!';
}
