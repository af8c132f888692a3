#include "views/stack/view.h"

struct stack_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct stack_dump *dump; /* only while one is taken: other views ask for snapshots too */
    bool has_written;
    bool is_once; /* the trace ends with its first dump */
};

static struct stack_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct stack_state, view);
}

static void accept(struct sink *sink, const struct event *event)
{
    struct stack_dump *dump = CONTAINER_OF(sink, struct stack_state, sink)->dump;
    if (dump && event->type == EVENT_SNAPSHOT)
        sink_send(&dump->sink, event);
}

static void write_text(struct stack_state *state, struct stream *out, const struct stack_dump *dump)
{
    const struct options *options = state->session->options;
    struct timestamp_writer stamps = {.style = options->time_style,
                                      .precision = options->time_precision};
    if (state->has_written)
        buffer_add_char(&out->text, '\n');
    if (stamps.style != TIME_NONE) {
        timestamp_add(&out->text, &stamps, dump->time);
        buffer_add_char(&out->text, '\n');
    }
    if (stack_settings(options)->like_gdb)
        stack_dump_write_like_gdb(out, dump);
    else
        stack_dump_write_text(out, dump);
    state->has_written = true;
}

static void dump_stacks(struct view *view)
{
    struct stack_state *state = state_of(view);
    struct session *session = state->session;
    const struct options *options = session->options;
    CLEANUP(stack_dump_deinit) struct stack_dump dump;
    stack_dump_init(&dump);
    state->dump = &dump;
    session->requests->portray(session, state->is_once);
    state->dump = NULL;
    stack_dump_finish(&dump, session->notices);
    if (stack_settings(options)->groups)
        stack_dump_group(&dump);

    if (!dump.threads.count)
        sink_notice(session->notices, "there is no stack to show: no thread is left");
    else if (options->output_separately || !(FORMAT_BIT(session->format) & TEXT_AND_JSON))
        write_text(state, session->messages, &dump);
    else if (session->format == FORMAT_JSON)
        stack_dump_write_json(session->out, &dump, session->start_time);
    else
        write_text(state, session->out, &dump);
}

static void start(struct view *view, uint64_t now UNUSED)
{
    struct session *session = state_of(view)->session;
    const struct options *options = session->options;
    state_of(view)->is_once = !options->interval && !options->duration;
    if (!options->command && (options->interval || !options->duration))
        dump_stacks(view);
    if (state_of(view)->is_once)
        session_finish(session);
}

static void report(struct view *view, const struct period *period)
{
    if (!period->is_last)
        dump_stacks(view);
}

static void dump_when_asked(struct view *view, int signal)
{
    struct session *session = state_of(view)->session;
    if (signal != SIGUSR1)
        return;
    if (session->options->system)
        sink_notice(session->notices,
                    "--system stops nothing, so it shows no stacks; use xtrace --stack PID");
    else
        dump_stacks(view);
}

static void destroy(struct view *view)
{
    free(state_of(view));
}

static struct view *create_idle(struct session *session)
{
    struct stack_state *state = NEW(struct stack_state);
    state->session = session;
    state->sink.accept = accept;
    state->view = (struct view){
        .sink = &state->sink, .events = EVENT_BIT(EVENT_SNAPSHOT), .destroy = destroy};
    return &state->view;
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct view *view = create_idle(session);
    view->start = start;
    view->report = report;
    if (session->options->duration && !session->options->interval)
        view->stop = dump_stacks;
    return view;
}

static struct view *create_on_request(struct session *session, struct error *error UNUSED)
{
    struct view *view = create_idle(session);
    view->signalled = dump_when_asked;
    return view;
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    if (!options->core && (options->core_program || options->core_root))
        return fail(error, "--exe and --sysroot say where a core's files are, and need --core");
    if (options->core && (options->interval || options->duration))
        return fail(error, "a core holds one moment, so --core takes no --interval or --duration");
    if (options->command && !options->interval && !options->duration)
        return fail(error, "--stack needs a running process; with a command, say when to look, "
                           "with --duration or --interval");
    return true;
}

static void needs(const struct options *options UNUSED, enum output_format format UNUSED,
                  struct needs *needs)
{
    needs->facts = FACT_DEBUG_DATA | FACT_PORTRAITS;
}

const struct view_type stack_view = {
    .name = "--stack",
    .examples =
        "  xtrace --stack PID\n      where is it stuck?\n"
        "  xtrace --stack --group -p NAME\n      the same by name, with equal stacks shown once\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_INTERVAL,
    .refusals =
        REFUSALS({USE_SELECTORS, "--stack traces no calls; for a stack with each call, use -k"},
                 {USE_TOP | USE_BY | USE_HISTOGRAM,
                  "--stack takes no --top, --by or --histogram; --group shortens it"}),
    .to_stdout = true,
    .runs_by_itself = true,
    .takes_pid = true,
    .check = check,
    .needs = needs,
    .create = create,
};

const struct view_type stack_on_request_view = {
    .name = "SIGUSR1",
    .create = create_on_request,
};

const struct settings_type stack_settings_type = {sizeof(struct stack_format),
                                                  &(const struct stack_format){0}};

static bool keep_machinery(struct options *options UNUSED, const char *value UNUSED,
                           struct error *error UNUSED)
{
    stacks_keep_machinery();
    return true;
}

static bool set_core(struct options *options, const char *value, struct error *error UNUSED)
{
    options->core = value;
    options_add_view(options, &stack_view);
    return true;
}

static bool set_program(struct options *options, const char *value, struct error *error UNUSED)
{
    options->core_program = value;
    return true;
}

static bool set_root(struct options *options, const char *value, struct error *error UNUSED)
{
    options->core_root = value;
    return true;
}

static const struct option_row rows[] = {
    {0, "stack", NULL, "print every thread's stack", .view = &stack_view},
    {0, "core", "FILE", "with --stack: read a core file", .apply = set_core},
    {0, "exe", "PROGRAM", "with --core: its executable, if that has moved", .apply = set_program,
     .only_with = &stack_view},
    {0, "sysroot", "DIR", "with --core: the root of its files, if they have moved",
     .apply = set_root, .only_with = &stack_view},
    {0, "group", NULL, "with --stack: show equal stacks once",
     SETTING_FLAG(stack, stack_format, groups)},
    {0, "native", NULL, "in stacks, keep the frames of a language's runtime",
     .apply = keep_machinery},
};

OPTION_GROUP(stack_options, "How to show it", rows);
