/* xtrace under its own name: the options that strace lacks, and the help. */
#include "base/clock.h"
#include "base/parse.h"
#include "cli/personalities/personality.h"
#include "views/live/view.h"

static bool select_imports(struct options *options, const char *value, struct error *error)
{
    options->has_selector = true;
    return pattern_list_parse(&options->probes.imports, value, PATTERN_PLAIN, error);
}

static bool select_importers(struct options *options, const char *value, struct error *error)
{
    return pattern_list_parse(&options->probes.importers, value, PATTERN_PLAIN, error);
}

static bool select_functions(struct options *options, const char *value, struct error *error)
{
    options->has_selector = true;
    return pattern_list_parse(&options->probes.functions, value, PATTERN_FUNCTIONS, error);
}

static bool select_usdt(struct options *options, const char *value, struct error *error)
{
    options->has_selector = true;
    return pattern_list_parse(&options->probes.usdt, value, PATTERN_PLAIN, error);
}

static bool select_span(struct options *options, const char *value, struct error *error)
{
    options->has_selector = true;
    return probe_selection_add_span(&options->probes, value, error);
}

static bool set_slower(struct options *options, const char *value, struct error *error)
{
    return parse_duration(value, NS_PER_SECOND, &options->filter.slower, error);
}

static bool add_condition(struct options *options, const char *value, struct error *error)
{
    options->filter.has_conditions = true;
    return conditions_add(&options->conditions, value, error);
}

static const struct option_row selector_rows[] = {
    {'l', "lib", "PATTERNS", "trace calls to imported functions", .apply = select_imports,
     .use = USE_SELECTORS},
    {0, "from", "OBJECTS", "whose imports to watch (the main program's)", .apply = select_importers,
     .use = USE_SELECTORS},
    {'g', "func", "PATTERNS", "trace any function, whoever calls it", .apply = select_functions,
     .use = USE_SELECTORS},
    {0, "usdt", "PATTERNS", "trace USDT probes", .apply = select_usdt, .use = USE_SELECTORS},
    {0, "span", "START,END", "time the span between two USDT probes", .apply = select_span,
     .use = USE_SELECTORS},
    {0, "slower", "DURATION", "keep calls that took at least this long", .apply = set_slower,
     .use = USE_FILTERS},
    {0, "where", "CONDITION", "keep calls by an argument or result: 'count>=4096'",
     .apply = add_condition, .use = USE_FILTERS},
    {0, "pid", "PID", "the same as -p, which also takes a name or a pid file", .same_as = "attach"},
    {0, "children", NULL, "the same as -f", .flag = OPTION_FLAG(engine.follow_forks)},
};

static OPTION_GROUP(selector_options, "What to watch", selector_rows);

static bool parse_period(const char *text, uint64_t *period, struct error *error)
{
    return parse_duration(text, NS_PER_SECOND, period, error) &&
           (*period >= NS_PER_MS || fail(error, "'%s' is less than a millisecond", text));
}

static bool set_duration(struct options *options, const char *value, struct error *error)
{
    return parse_period(value, &options->duration, error);
}

static bool set_interval(struct options *options, const char *value, struct error *error)
{
    return parse_period(value, &options->interval, error);
}

static bool set_top(struct options *options, const char *value, struct error *error)
{
    return parse_number(value, 1, INT32_MAX, &options->top, error);
}

static bool set_by(struct options *options, const char *value, struct error *error)
{
    static const struct keyword splits[] = {{"thread", BY_THREAD},
                                            {"process", BY_PROCESS},
                                            {"comm", BY_COMM},
                                            {"caller", BY_CALLER},
                                            {0}};
    return parse_keyword(value, splits, &options->by, error);
}

static bool set_format(struct options *options, const char *value, struct error *error)
{
    return parse_keyword(value, format_names, &options->format, error);
}

static const struct option_row report_rows[] = {
    {0, "duration", "DURATION", "end the trace after this long", .apply = set_duration},
    {0, "interval", "DURATION", "print and reset the report this often", .apply = set_interval,
     .use = USE_INTERVAL},
    {0, "top", "N", "keep the N largest rows", .apply = set_top, .use = USE_TOP},
    {0, "by", "thread|process|comm|caller", "split the report", .apply = set_by, .use = USE_BY},
    {0, "histogram", NULL, "add latency histograms", .flag = OPTION_FLAG(histogram),
     .use = USE_HISTOGRAM},
    {0, "format", "text|json|folded|svg|perfetto|callgrind|pprof", "the form of the output",
     .apply = set_format},
};

static OPTION_GROUP(report_options, "Reports", report_rows);

static void set_defaults(struct options *options)
{
    options->mentions_children = true;
    edit_live_settings(options)->indent = 2;
    edit_live_settings(options)->repeats_arguments = true;
    edit_live_settings(options)->marks_outcomes = true;
}

static const char usage[] =
    "Usage: xtrace [OPTIONS] [--] COMMAND [ARG...]\n"
    "       xtrace [OPTIONS] -p PID|NAME|PIDFILE\n"
    "       xtrace [OPTIONS] --system\n"
    "\n"
    "Examples:\n"
    "  xtrace --explain -p PID           why is it slow?\n"
    "  xtrace --stack PID                where is it stuck?\n"
    "  xtrace --watch -p PID             all about it, live\n"
    "  xtrace -tt -T ls                  every library call and syscall, with times\n"
    "  xtrace -c last                    the same, counted\n"
    "  xtrace -f -e trace=%file make     which files do it and its children use?\n"
    "  xtrace -g 'parse_*' --slower 10ms -p PID\n"
    "                                    which calls of these functions are slow?\n"
    "  xtrace --system --io              who uses the disk and the network?\n"
    "\n"
    "What to watch (by default every syscall, and the program's library calls):\n"
    "  -e trace=SET       syscalls: openat,close  %net  /^mk  '!futex'  all\n"
    "  -l PATTERNS        imported functions, as NAME[@OBJECT] globs; ! excludes\n"
    "  -g PATTERNS        any function, at its definition\n"
    "  --usdt PATTERNS    USDT probes; --span START,END times two as one call\n"
    "  --kfunc PATTERNS   kernel functions\n"
    "  --event PATTERNS   kernel tracepoints and counters\n"
    "  --list             print what these match, and trace nothing\n"
    "  -f                 child processes too\n"
    "  --where CONDITION  only calls with such an argument or result: 'fd=3'\n"
    "  -P PATH, -z, -Z    only calls on a path; that succeed; that fail\n"
    "  --slower DURATION  only calls that took this long: 250us, 10ms, 1.5s\n"
    "\n"
    "How to show it (by default a line for each call):\n"
    "  -t, -tt, -r, -T    time of day; in microseconds; since the last line; duration\n"
    "  -y, -k, -s N, -v   descriptors' paths; stacks; longer strings; whole structs\n"
    "  -c, -C             a summary table, in place of the lines or after them\n"
    "  --tree             every call of the program, by path; --callers inverts it\n"
    "  --explain          where the wall-clock time went, and the code responsible\n"
    "  --profile[=KIND]   stacks by cpu, offcpu, wall, io or alloc\n"
    "  --stalls           what blocks an event loop\n"
    "  --processes        the tree of processes, and the chain that set its time\n"
    "  --stack            every thread's stack, now; --group shows equal ones once\n"
    "  --locks            who waits for each mutex and rwlock, and who holds it\n"
    "  --memory           what memory is for, who holds it, and what leaks\n"
    "  --io               bytes for each file, socket, disk and network interface\n"
    "  --stats            CPU time, faults, context switches and other counters\n"
    "  --snoop KINDS      a line for each exec, thread, signal, kill or sleep\n"
    "  --watch            a live full-screen view, with drill-down\n"
    "\n"
    "Reports and recordings:\n"
    "  --duration DURATION, --interval DURATION\n"
    "                     end after this long; print and reset this often\n"
    "  --top N, --by KEY  the largest rows; split by thread, process, comm or caller\n"
    "  --histogram        add latency histograms\n"
    "  --record FILE      save the run; --last and --trigger keep only its end\n"
    "  --replay FILE      any view of it, later; --since and --until choose a part\n"
    "  --diff A B         what two runs did differently, or what got slower\n"
    "\n"
    "Output goes to standard error:\n"
    "  -o FILE            to a file or '|COMMAND'; FILE.svg is a flame graph\n"
    "  --format=json      one JSON object a line\n"
    "\n"
    "Views combine. strace's options mean what they mean there. --help=VIEW has one\n"
    "view's options, --help=all has every option, and xtrace(1) explains them.\n";

#define VIEW_FOLDER(name) &name##_options,

static const struct option_group *const groups[] = {
    &selector_options, &prototype_options, &kernel_options, &target_options,  &qualifier_options,
#include "cli/options/views.def"
    &report_options,   &path_options,      &output_options, &program_options, NULL,
};

const struct personality xtrace_personality = {
    .name = "xtrace",
    .usage = usage,
    .groups = groups,
    .set_defaults = set_defaults,
};
