/*
 * What the command line asked for, of the options that views share. A personality fills it in,
 * options_complete checks it and settles the defaults, and from then on it is only read. Its
 * strings point into argv. A view keeps the values of its own options in a `struct settings_type`.
 */
#pragma once

#include "base/number_set.h"
#include "base/parse.h"
#include "decode/decode.h"
#include "decode/prototypes/library.h"
#include "find/finder.h"
#include "find/syscall_set.h"
#include "model/call_filter.h"
#include "report/paths/path_table.h"
#include "report/timestamp.h"
#include "sources/ptrace/engine.h"
#include "sources/ptrace/injection.h"
#include "views/conditions.h"

struct option_row;
struct personality;
struct player;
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
    FORMAT_COUNT,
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
    REQUEST_VIEW_HELP, /* for the first of `views` */
    REQUEST_OPTION_LIST,
    REQUEST_VERSION,
};

typedef VEC(const char *) string_list;

struct output {
    const char *path; /* a file, "|COMMAND", or NULL for a standard stream */
    enum output_format format;
};

/* One view, written to one output. */
struct showing {
    const struct view_type *view;
    size_t output; /* an index */
};

/* The values of one view's own options. */
struct settings_type {
    size_t size;
    const void *defaults;
    void (*deinit)(void *settings); /* or NULL */
};

struct settings {
    const struct settings_type *type;
    void *values;
};

struct options {
    const struct personality *personality;
    const char *own_name; /* that messages begin with */
    enum request request;
    char *const *words, *const *words_end; /* the options, as they were given */
    VEC(const struct option_row *) given;  /* those that only some views honour, each once */
    /* Runs another command line, in a process that has been forked for it. */
    int (*run)(struct options *options);

    string_list remarks; /* on how it was read, to be given as notices */

    /* The targets. */
    const char *host;
    bool system;
    pid_list pids;
    const char *attached_command; /* of the first of those; or NULL */
    bool attaches_children, mentions_children;
    bool has_old_follow; /* -F */
    char **command;      /* ends with NULL; NULL if there is none */
    const char *program; /* interned: the file that command[0] names; set before any view runs */
    const char *core, *core_program, *core_root; /* --core, --exe and --sysroot; or NULL */
    bool ends_with_command;                      /* though children that are followed may live on */
    const char *argv0;
    const char *user;
    string_list environment; /* VAR=VALUE to set, VAR to remove */
    /* For --replay, which fills in the targets as they were recorded; or NULL. */
    struct player *player;
    string_list replayed_command;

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
    struct call_filter filter;
    condition_list conditions;   /* --where */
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
    VEC(const struct view_type *) views; /* as chosen */
    VEC(struct settings) settings;
    enum time_style time_style;
    unsigned time_precision;
    unsigned timestamp_level; /* how many -t */
    struct path_shape shape;
    bool threshold_chosen;
    uint64_t path_limit;
    uint64_t top;         /* or 0 */
    uint64_t sample_rate; /* or 0 */
    bool histogram;
    enum split_by by;
    bool notes_every_syscall; /* so that thread.last_syscall is right, whatever is selected */
    bool like_strace;         /* in the wording of messages and tables */
    unsigned quiet;
    bool quiet_chosen;

    /* Where. */
    VEC(struct output) outputs;   /* no two of one format; in the end, at least one */
    VEC(struct showing) showings; /* with the views that come with any trace */
    enum output_format format;    /* --format */
    enum color_choice color;
    bool append;
    bool output_separately;
    bool takes_screen; /* a view does, so a command is kept off the terminal */
};

void options_deinit(struct options *options);

/* Does nothing if it is there already. */
void options_add_view(struct options *options, const struct view_type *view);
bool options_have_view(const struct options *options, const struct view_type *view);

/* What is selected beside syscalls: a bit for each enum call_kind. */
unsigned options_probe_kinds(const struct options *options);

/* There is a filter that only syscalls can pass, so nothing else is selected by default. */
static inline bool options_filter_only_syscalls(const struct options *options)
{
    return options->paths.count || options->filters_fds || options->filter.dropped_statuses;
}

const void *options_settings(const struct options *options, const struct settings_type *type);
void *options_edit_settings(struct options *options, const struct settings_type *type);

/* Declares NAME_settings_type, with NAME_settings() to read the values and edit_NAME_settings(). */
#define DECLARE_SETTINGS(name, type)                                                \
    extern const struct settings_type name##_settings_type;                         \
    static inline const struct type *name##_settings(const struct options *options) \
    {                                                                               \
        return options_settings(options, &name##_settings_type);                    \
    }                                                                               \
    static inline struct type *edit_##name##_settings(struct options *options)      \
    {                                                                               \
        return options_edit_settings(options, &name##_settings_type);               \
    }

extern const struct keyword format_names[];

static inline bool is_output_command(const char *output)
{
    return *output == '|' || *output == '!';
}
