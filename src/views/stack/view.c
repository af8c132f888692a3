/* --stack, and the stacks that SIGUSR1 writes into any trace. */
#include "views/view.h"
#include "symbols/address_space.h"
#include "symbols/dwarf/unpack_ahead.h"
#include "symbols/object_file.h"
#include "views/stack/stack_report.h"

struct stack_state {
    struct view view;
    struct sink sink;
    struct session *session;
    struct stack_dump *dump; /* only while one is taken: other views ask for snapshots too */
    bool has_written, has_read_ahead;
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

/* Nearly every stack has frames there. */
static void read_c_library_ahead(const struct thread *thread)
{
    size_t count;
    const struct module *modules = address_space_modules(thread->space, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(object_file_name(modules[i].file), "libc.so.6") == 0)
            unpack_ahead_begin(modules[i].file);
}

static bool before_stop(void *context, const struct thread *thread)
{
    struct stack_state *state = context;
    struct stack_dump *dump = state->dump;
    if (state->is_once && !state->has_read_ahead)
        read_c_library_ahead(thread);
    state->has_read_ahead = true;
    stack_dump_read_kernel_stack(dump, thread->tid);
    return true;
}

static void write_text(struct stack_state *state, struct stream *out, const struct stack_dump *dump)
{
    const struct options *options = state->session->options;
    struct timestamp_writer stamps = {.style = options->live.time_style,
                                      .precision = options->live.time_precision};
    if (state->has_written)
        buffer_add_char(&out->text, '\n');
    if (stamps.style != TIME_NONE) {
        timestamp_add(&out->text, &stamps, dump->time);
        buffer_add_char(&out->text, '\n');
    }
    if (options->stacks.like_gdb)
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
    (state->is_once ? engine_last_snapshot : engine_snapshot)(session->engine, before_stop, state);
    state->dump = NULL;
    stack_dump_finish(&dump, session->events);
    if (options->stacks.groups)
        stack_dump_group(&dump);

    if (!dump.threads.count)
        sink_notice(session->events, "there is no stack to show: no thread is left");
    else if (options->output_separately || !(FORMAT_BIT(options->format) & TEXT_AND_JSON))
        write_text(state, session->messages, &dump);
    else if (options->format == FORMAT_JSON)
        stack_dump_write_json(session->out, &dump, session->start_time);
    else
        write_text(state, session->out, &dump);
}

static bool start(struct view *view, struct error *error UNUSED)
{
    struct session *session = state_of(view)->session;
    const struct options *options = session->options;
    state_of(view)->is_once = !options->interval && !options->duration;
    if (!options->command && (options->interval || !options->duration))
        dump_stacks(view);
    if (state_of(view)->is_once)
        session_finish(session);
    return true;
}

static void report(struct view *view, const struct period *period)
{
    if (!period->is_last)
        dump_stacks(view);
}

/* A trace of kernel events alone has no engine, so it borrows one. */
static void dump_stacks_of_untraced(struct view *view)
{
    struct session *session = state_of(view)->session;
    struct error error;
    session->engine = engine_create(&(struct engine_config){.sink = &state_of(view)->sink});
    vec_for_each (pid, &session->scope->pids)
        if (!engine_attach(session->engine, *pid, &error))
            sink_notice(session->events, "%s", error.message);
    if (session->command && !engine_attach(session->engine, session->command, &error))
        sink_notice(session->events, "%s", error.message);
    dump_stacks(view);
    engine_destroy(session->engine);
    session->engine = NULL;
}

static void dump_when_asked(struct view *view, int signal)
{
    struct session *session = state_of(view)->session;
    if (signal != SIGUSR1)
        return;
    if (session->options->system)
        sink_notice(session->events,
                    "--system stops nothing, so it shows no stacks; use xtrace --stack PID");
    else if (!session->engine)
        dump_stacks_of_untraced(view);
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

static bool configure(struct options *options, struct error *error)
{
    if (options->has_selector)
        return fail(error, "--stack traces no calls; for a stack with each call, use -k");
    if (options->top || options->by || options->histogram)
        return fail(error, "--stack takes no --top, --by or --histogram; --group shortens it");
    if (options->command && !options->interval && !options->duration)
        return fail(error, "--stack needs a running process; with a command, say when to look, "
                           "with --duration or --interval");
    return true;
}

const struct view_type stack_view = {
    .name = "--stack",
    .formats = TEXT_AND_JSON,
    .to_stdout = true,
    .takes_pid = true,
    .reports_periods = true,
    .configure = configure,
    .create = create,
};

const struct view_type stack_on_request_view = {
    .name = "SIGUSR1",
    .create = create_on_request,
};
