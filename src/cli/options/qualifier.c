/* strace's qualifiers. Each row with a name is both --NAME=SET and -e NAME=SET. */
#include "base/parse.h"
#include "cli/options/parser.h"
#include "decode/contexts.h"
#include "decode/names.h"
#include "views/live/view.h"
#include "views/message.h"

static bool replace_syscalls(struct syscall_set *set, const char *text, struct error *error)
{
    *set = (struct syscall_set){0};
    return syscall_set_parse(set, text, error);
}

static bool replace_with_others(struct syscall_set *set, const char *text, struct error *error)
{
    bool parsed = replace_syscalls(set, text, error);
    syscall_set_invert(set);
    return parsed;
}

static bool set_trace(struct options *options, const char *value, struct error *error)
{
    options->has_selector = true;
    return replace_syscalls(&options->syscalls, value, error);
}

static bool set_abbrev(struct options *options, const char *value, struct error *error)
{
    return replace_with_others(&options->unabbreviated, value, error);
}

static bool set_no_abbrev(struct options *options, const char *value UNUSED, struct error *error)
{
    return set_abbrev(options, "none", error);
}

static bool set_verbose(struct options *options, const char *value, struct error *error)
{
    return replace_with_others(&options->terse, value, error);
}

static bool set_raw(struct options *options, const char *value, struct error *error)
{
    return replace_syscalls(&options->raw, value, error);
}

static bool take_signal(void *bits, const char *item, struct error *error)
{
    int signal;
    if (!parse_signal(item, &signal, error))
        return false;
    *(uint64_t *)bits |= UINT64_C(1) << (signal - 1);
    return true;
}

/* strace takes numbers that are no signal's. */
static bool take_any_signal(void *bits, const char *item, struct error *error)
{
    uint64_t number;
    return take_signal(bits, item, error) || parse_number(item, 0, UINT8_MAX, &number, error);
}

static bool set_signals(struct options *options, const char *value, struct error *error)
{
    uint64_t named = 0;
    bool inverted;
    if (!parse_set(value, options->like_strace ? take_any_signal : take_signal, &named, &inverted,
                   error))
        return false;
    edit_live_settings(options)->hidden_signals = inverted ? named : ~named;
    return true;
}

static bool set_status(struct options *options, const char *value, struct error *error)
{
    static const struct keyword statuses[] = {
        {"successful", STATUS_SUCCESSFUL}, {"failed", STATUS_FAILED},
        {"unfinished", STATUS_UNFINISHED}, {"unavailable", STATUS_UNAVAILABLE},
        {"detached", STATUS_DETACHED},     {0}};
    unsigned kept;
    if (!parse_keyword_set(value, statuses, &kept, error))
        return false;
    options->filter.dropped_statuses = STATUS_ALL & ~kept;
    return true;
}

static bool set_successful(struct options *options, const char *value UNUSED, struct error *error)
{
    return set_status(options, "successful", error);
}

static bool set_failed(struct options *options, const char *value UNUSED, struct error *error)
{
    return set_status(options, "failed", error);
}

static bool take_descriptor(void *context, const char *item, struct error *error)
{
    struct number_set *set = context;
    unsigned fd;
    if (!parse_unsigned(item, 0, &fd, error))
        return fail(error, "invalid descriptor '%s'", item);
    vec_push(&set->numbers, (int)fd);
    return true;
}

static bool replace_descriptors(struct number_set *set, const char *text, struct error *error)
{
    number_set_deinit(set);
    return parse_set(text, take_descriptor, set, &set->inverted, error);
}

static bool set_read(struct options *options, const char *value, struct error *error)
{
    return replace_descriptors(&edit_live_settings(options)->dumped_reads, value, error);
}

static bool set_write(struct options *options, const char *value, struct error *error)
{
    return replace_descriptors(&edit_live_settings(options)->dumped_writes, value, error);
}

static bool set_trace_fds(struct options *options, const char *value, struct error *error)
{
    options->filters_fds = true;
    return replace_descriptors(&options->trace_fds, value, error);
}

static bool add_path(struct options *options, const char *value, struct error *error UNUSED)
{
    vec_push(&options->paths, value);
    return true;
}

static bool set_quiet(struct options *options, const char *value, struct error *error)
{
    static const struct keyword messages[] = {{"attach", QUIET_ATTACH},
                                              {"exit", QUIET_EXIT},
                                              {"exits", QUIET_EXIT},
                                              {"path-resolution", QUIET_PATH_RESOLUTION},
                                              {"personality", QUIET_PERSONALITY},
                                              {"thread-execve", QUIET_THREAD_EXECVE},
                                              {"superseded", QUIET_THREAD_EXECVE},
                                              {0}};
    if (value) {
        options->quiet_chosen = true;
        return parse_keyword_set(value, messages, &options->quiet, error);
    }
    options->quiet = !options->quiet_chosen           ? QUIET_ATTACH | QUIET_PERSONALITY
                     : !(options->quiet & QUIET_EXIT) ? options->quiet | QUIET_EXIT
                                                      : QUIET_ALL;
    options->quiet_chosen = true;
    return true;
}

static bool set_decode_fds(struct options *options, const char *value, struct error *error)
{
    static const struct keyword details[] = {{"path", FD_DETAIL_PATH},
                                             {"dev", FD_DETAIL_DEVICE},
                                             {"socket", FD_DETAIL_SOCKET},
                                             {"pidfd", FD_DETAIL_PIDFD},
                                             {"signalfd", FD_DETAIL_SIGNALFD},
                                             {"eventfd", FD_DETAIL_EVENTFD},
                                             {0}};
    if (!value)
        value = options->decode.fd_details ? "all" : "path";
    return parse_keyword_set(value, details, &options->decode.fd_details, error);
}

static bool set_decode_pids(struct options *options, const char *value, struct error *error)
{
    enum {
        COMM = 1,
        PIDNS = 2
    };
    static const struct keyword details[] = {{"comm", COMM}, {"pidns", PIDNS}, {0}};
    unsigned bits;
    if (!parse_keyword_set(value, details, &bits, error))
        return false;
    options->decode.pid_comms = bits & COMM;
    options->decode.pid_namespaces = bits & PIDNS;
    return true;
}

static bool set_kvm(struct options *options, const char *value, struct error *error)
{
    bool has_state = strcmp(value, "vcpu+") == 0;
    if (!has_state && strcmp(value, "vcpu") != 0)
        return fail(error, "invalid -e kvm= argument: '%s'", value);
    options->decode.guest_exits = has_state ? GUEST_STATE : GUEST_REASON;
    return true;
}

static bool set_namespace(struct options *options, const char *value, struct error *error)
{
    options->decode.new_namespaces = true;
    return strcmp(value, "new") == 0 || fail(error, "'%s' is not new", value);
}

static bool set_contexts(struct options *options, const char *value, struct error *error)
{
    enum {
        FULL = 1,
        MISMATCH = 2
    };
    static const struct keyword details[] = {{"full", FULL}, {"mismatch", MISMATCH}, {0}};
    unsigned bits = 0;
    if (value && !parse_keyword_set(value, details, &bits, error))
        return false;
    options->decode.contexts = bits & FULL      ? CONTEXT_FULL
                               : bits || !value ? CONTEXT_TYPE
                                                : CONTEXT_NONE;
    if (bits & MISMATCH && !contexts_load_policy()) {
        error_set(error, 0,
                  "contexts are shown, but there is no SELinux policy to compare them with");
        show_error(options, error);
    }
    return true;
}

static bool add_inject(struct options *options, const char *value, struct error *error)
{
    return injections_add(&options->injections, value, false, error);
}

static bool add_failure(struct options *options, const char *value, struct error *error)
{
    return injections_add(&options->injections, value, true, error);
}

static bool apply_expression(struct options *options, const char *text, struct error *error);

static const struct option_row rows[] = {
    {'e', NULL, "EXPR", "NAME=SET, for a --NAME=SET below; or a SET to trace",
     .apply = apply_expression},
    {0, "trace", "SET", "trace these syscalls: open,%net,/^mk,!close", .apply = set_trace,
     .use = USE_SELECTORS},
    {0, "signal", "SET", "show only these signals", .apply = set_signals, .use = USE_FILTERS},
    {0, "signals", "SET", .apply = set_signals, .use = USE_FILTERS},
    {0, "status", "successful|failed|unfinished|detached", "keep calls that ended so",
     .apply = set_status, .use = USE_STATUS},
    {'z', "successful-only", NULL, "keep calls that succeeded", .apply = set_successful,
     .use = USE_STATUS},
    {'Z', "failed-only", NULL, "keep calls that failed", .apply = set_failed, .use = USE_STATUS},
    {0, "failing-only", .apply = set_failed, .use = USE_STATUS},
    {'P', "trace-path", "PATH", "keep syscalls on this path or glob", .apply = add_path,
     .use = USE_FILTERS},
    {0, "trace-fds", "SET", "keep syscalls on these descriptors", .apply = set_trace_fds,
     .use = USE_FILTERS},
    {0, "abbrev", "SET", "shorten the structs of these syscalls", .apply = set_abbrev,
     .use = USE_LINES},
    {'v', "no-abbrev", NULL, "shorten no struct", .apply = set_no_abbrev, .use = USE_LINES},
    {0, "verbose", "SET", "follow the pointers of these syscalls", .apply = set_verbose,
     .use = USE_LINES},
    {0, "raw", "SET", "do not decode these syscalls", .apply = set_raw, .use = USE_LINES},
    {0, "read", "SET", "dump the data read from these descriptors", .apply = set_read,
     .use = USE_LINES},
    {0, "write", "SET", "dump the data written to them", .apply = set_write, .use = USE_LINES},
    {'y', "decode-fds", "[SET]", "show descriptors' paths; -yy: all details",
     .apply = set_decode_fds, .use = USE_LINES},
    {'Y', NULL, NULL, "show the command name beside each pid",
     .flag = OPTION_FLAG(decode.pid_comms), .use = USE_LINES},
    {0, "decode-pids", "comm|pidns", "what to show beside each pid", .apply = set_decode_pids,
     .use = USE_LINES},
    {0, "pidns-translation", .flag = OPTION_FLAG(decode.pid_namespaces), .use = USE_LINES},
    {'q', "quiet", "[SET]", "leave out attach messages; -qq: exits too", .apply = set_quiet},
    {0, "silent", "[SET]", .apply = set_quiet},
    {0, "silence", "[SET]", .apply = set_quiet},
    {0, "inject", "SET:TERM...", "tamper with these syscalls", .apply = add_inject},
    {0, "fault", "SET:TERM...", "make these syscalls fail", .apply = add_failure},
    {0, "kvm", "vcpu|vcpu+", "show why KVM_RUN returned; +: the state too", .apply = set_kvm,
     .use = USE_LINES},
    {0, "namespace", "new", "show the namespaces that a call enters", .apply = set_namespace,
     .use = USE_LINES},
    {0, "secontext", "[full|mismatch]", "show the SELinux contexts of processes and files",
     .apply = set_contexts, .use = USE_LINES},
};

OPTION_GROUP(qualifier_options, "Syscalls", rows);

static const struct option_row *qualifier_named(const char *name)
{
    static const char *const short_names[][2] = {
        {"t", "trace"},
        {"a", "abbrev"},
        {"v", "verbose"},
        {"x", "raw"},
        {"s", "signal"},
        {"q", "quiet"},
        {"r", "read"},
        {"reads", "read"},
        {"w", "write"},
        {"writes", "write"},
        {"fd", "trace-fds"},
        {"fds", "trace-fds"},
        {"trace-fd", "trace-fds"},
        {"decode-fd", "decode-fds"},
        {"decode-pid", "decode-pids"},
    };
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (strcmp(name, short_names[i][0]) == 0)
            name = short_names[i][1];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].name && rows[i].argument && strcmp(name, rows[i].name) == 0)
            return &rows[i];
    return NULL;
}

const struct option_row *qualifier_in(const char *text, const char **value)
{
    const char *equals = *text == '/' ? NULL : strchr(text, '=');
    AUTO_FREE char *name = equals ? xstrndup(text, (size_t)(equals - text)) : xstrdup("trace");
    *value = equals ? equals + 1 : text;
    return qualifier_named(name);
}

static bool apply_expression(struct options *options, const char *text, struct error *error)
{
    const char *value;
    const struct option_row *row = qualifier_in(text, &value);
    if (value == text)
        return option_apply(row, options, value, error);
    int length = (int)(value - text - 1);
    if (!row)
        return fail(error, "unknown qualifier '%.*s'", length, text);
    struct error problem;
    return option_apply(row, options, value, &problem) ||
           fail(error, "%.*s: %s", length, text, problem.message);
}
