/* xtrace under the name ltrace: that tool's options, defaults and text. */
#include "base/debug_log.h"
#include "cli/personalities/personality.h"
#include "views/live/view.h"
#include "views/summary/view.h"

#include <string.h>
#include <unistd.h>

enum {
    RESULT_COLUMN = 50,
    ARRAY_LIMIT = 4,
};

/* ltrace's bits name parts of ltrace, so any of them turns on the whole log. */
static bool set_debug_mask(struct options *options UNUSED, const char *value, struct error *error)
{
    if (!*value || value[strspn(value, "01234567")])
        return fail(error, "'%s' is not an octal number", value);
    return !value[strspn(value, "0")] || debug_enable(NULL, error);
}

static bool select_imports(struct options *options, const char *value, struct error *error)
{
    return ltrace_filter_parse(&options->probes.ltrace.imports, value, error);
}

static bool select_library(struct options *options, const char *value, struct error *error)
{
    return ltrace_filter_add_library(&options->probes.ltrace.definers, value, error);
}

static bool select_functions(struct options *options, const char *value, struct error *error)
{
    return ltrace_filter_parse(&options->probes.ltrace.functions, value, error);
}

static bool select_syscalls(struct options *options, const char *value UNUSED,
                            struct error *error UNUSED)
{
    syscall_set_fill(&options->syscalls);
    return true;
}

static bool hide_signals(struct options *options, const char *value UNUSED,
                         struct error *error UNUSED)
{
    edit_live_settings(options)->hidden_signals = UINT64_MAX;
    return true;
}

static bool set_array_limit(struct options *options, const char *value, struct error *error)
{
    return parse_unsigned(value, 1, &options->decode.array_limit, error);
}

static bool set_indent(struct options *options, const char *value, struct error *error)
{
    return parse_unsigned(value, 0, &edit_live_settings(options)->indent, error);
}

static bool set_frames(struct options *options, const char *value, struct error *error)
{
    edit_live_settings(options)->stacks = STACK_SYMBOLS;
    return parse_unsigned(value, 1, &edit_live_settings(options)->frame_limit, error);
}

static bool read_config(struct options *options, const char *value, struct error *error)
{
    options->has_prototype_file = true;
    return prototype_library_add_file(&options->prototypes, value, error);
}

static const struct option_row rows[] = {
    {'e', NULL, "FILTER", "trace these library calls (@MAIN)", .apply = select_imports},
    {'l', "library", "PATTERN", "trace calls into this library", .apply = select_library},
    {'L', NULL, NULL, "trace no library calls by default", .flag = OPTION_FLAG(has_selector)},
    {'x', NULL, "FILTER", "trace these functions at their definitions", .apply = select_functions},
    {'S', NULL, NULL, "trace syscalls too", .apply = select_syscalls},
    {'p', NULL, "PID", "trace a running process", .apply = option_attach},
    {'f', NULL, NULL, "trace child processes too", .flag = OPTION_FLAG(engine.follow_forks)},
    {'u', NULL, "USER", "run the command as USER", .same_as = "user"},
    {'c', NULL, NULL, "count calls and time, and print a table", .view = &summary_view},
    {'C', "demangle", NULL, "demangle names", SETTING_FLAG(live, live_format, ltrace.demangles)},
    {'F', "config", "FILE", "read prototypes from FILE, not ~/.ltrace.conf", .apply = read_config},
    {'a', "align", "COLUMN", "put results in this column (50)", .same_as = "columns"},
    {'A', NULL, "N", "show N items of an array (4)", .apply = set_array_limit},
    {'s', NULL, "N", "show N bytes of a string (32)", .same_as = "string-limit"},
    {'b', "no-signals", NULL, "show no signals", .apply = hide_signals},
    {'i', NULL, NULL, "show where each call was made", .same_as = "instruction-pointer"},
    {'n', "indent", "N", "indent nested calls by N columns", .apply = set_indent},
    {'r', NULL, NULL, "show the time since the line before", .same_as = "relative-timestamps"},
    {'t', NULL, NULL, "show the time; -tt: in us; -ttt: since 1970", .same_as = "timestamps"},
    {'T', NULL, NULL, "show how long each call took", .same_as = "syscall-times"},
    {'w', "where", "N", "show N frames of each call's stack", .apply = set_frames},
    {'o', "output", "FILE", "write to FILE", .same_as = "output"},
    {0, "engine", "auto|ptrace|agent", "whether probes move into the process", .same_as = "engine"},
    {'h', "help", "[all]", "show this help", .same_as = "help"},
    {'V', "version", NULL, "show the version", .same_as = "version"},
    {'D', "debug", "MASK", "unless MASK is 0, log what is done to the target",
     .apply = set_debug_mask},
};

static OPTION_GROUP(ltrace_options, "Options", rows);

static void set_defaults(struct options *options)
{
    options->format = FORMAT_TEXT;
    options->quiet = QUIET_ATTACH;
    edit_live_settings(options)->ltrace.is_used = true;
    edit_live_settings(options)->result_column = RESULT_COLUMN;
    options->decode.array_limit = ARRAY_LIMIT;
}

static bool read_personal_config(struct options *options, struct error *error)
{
    const char *home = getenv("HOME");
    AUTO_FREE char *path = xasprintf("%s/.ltrace.conf", home ? home : "");
    return options->has_prototype_file || !home || access(path, R_OK) != 0 ||
           read_config(options, path, error);
}

static bool finish(struct options *options, struct error *error)
{
    struct ltrace_selection *selection = &options->probes.ltrace;
    bool names_calls = !ltrace_filter_is_empty(&selection->imports) ||
                       !ltrace_filter_is_empty(&selection->definers);
    if (!names_calls && !options->has_selector && !select_imports(options, "@MAIN", error))
        return false;
    options->has_selector = true;
    edit_live_settings(options)->ltrace.shows_importers = names_calls;
    edit_live_settings(options)->ltrace.shows_pids =
        options->engine.follow_forks || options->pids.count > 1;
    return read_personal_config(options, error);
}

const struct personality ltrace_personality = {
    .name = "ltrace",
    .usage = "Usage: ltrace [OPTIONS] COMMAND [ARG...]\n"
             "       ltrace [OPTIONS] -p PID\n"
             "\n"
             "This is xtrace, standing in for ltrace. See xtrace(1).\n"
             "A FILTER is a chain of [+-][SYMBOL][@LIBRARY], as in malloc+free-@libc.so*.\n",
    .usage_lists_options = true,
    .groups = (const struct option_group *const[]){&ltrace_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
};
