#include "views/live/view.h"

#include "views/json_header.h"
#include "views/message.h"

#include <unistd.h>

/* Under -ff. */
struct thread_file {
    pid_t tid;
    struct stream stream;
    struct live_output *output;
};

struct live {
    struct view view;
    struct session *session;
    struct live_format format;
    struct live_output *output; /* NULL under -ff */
    struct sink splitter;
    VEC(struct thread_file *) files; /* by thread index */
};

static struct live_output *create_output(const struct live *live, struct stream *out)
{
    const struct session *session = live->session;
    const struct options *options = session->options;
    struct live_config config = {
        .format = &live->format,
        .decode = &options->decode,
        .out = out,
        .messages = session->messages,
        .own_name = options->own_name,
        .shares_messages = out == session->messages,
        .start_time = session->start_time,
    };
    if (live->format.ltrace.is_used)
        return live_ltrace_create(&config);
    return session->format == FORMAT_JSON ? live_json_create(&config) : live_text_create(&config);
}

static struct thread_file *open_file(const struct live *live, pid_t tid)
{
    struct session *session = live->session;
    const struct options *options = session->options;
    AUTO_FREE char *path = xasprintf("%s.%d", session->path, tid);
    struct thread_file *file = NEW(struct thread_file);
    struct error error;
    if (!output_open(&file->stream, path, options, &error)) {
        session_fail(session, &error);
        free(file);
        return NULL;
    }
    file->tid = tid;
    file->stream.owner = session->out->owner;
    if (session->format == FORMAT_JSON)
        json_header_write(options, &file->stream, session->start_time);
    file->output = create_output(live, &file->stream);
    return file;
}

static void close_file(struct thread_file **slot)
{
    struct thread_file *file = *slot;
    if (!file)
        return;
    file->output->destroy(file->output);
    stream_flush(&file->stream);
    stream_deinit(&file->stream);
    free(file);
    *slot = NULL;
}

/* A thread that takes its leader's id by calling exec takes its file too. */
static void pass_file_on(struct live *live, struct thread_file *leader, pid_t successor)
{
    vec_for_each (slot, &live->files) {
        struct thread_file *file = *slot;
        if (!file || file->tid != successor || !file->output->change_pid)
            continue;
        file->output->change_pid(file->output, leader->tid);
        struct stream own = file->stream;
        file->stream = leader->stream;
        file->tid = leader->tid;
        leader->stream = own;
    }
}

static void split_by_thread(struct sink *sink, const struct event *event)
{
    struct live *live = CONTAINER_OF(sink, struct live, splitter);
    if (event->type == EVENT_IDLE)
        vec_for_each (file, &live->files)
            if (*file)
                stream_flush(&(*file)->stream);
    if (!event->thread)
        return;
    struct thread_file **file = vec_slot(&live->files, event->thread->index);
    if (event->type == EVENT_THREAD_BEGIN)
        *file = open_file(live, event->thread->tid);
    if (*file)
        sink_send(&(*file)->output->sink, event);
    if (event->type != EVENT_THREAD_END)
        return;
    if (*file && event->end.fate == THREAD_SUPERSEDED)
        pass_file_on(live, *file, event->end.successor);
    close_file(file);
}

static void prepare(struct view *view, struct callee *callee)
{
    const struct live_format *format = &CONTAINER_OF(view, struct live, view)->format;
    if (format->stacks)
        callee_capture_also(callee, CAPTURE_STACK);
    for (uint32_t fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (format->ordered_fds >> fd & 1 && live_may_print(callee))
            callee_stop_if(callee, (struct capture_match){UINT32_MAX, fd, 0});
}

static void make_way(struct view *view, const struct period *period UNUSED)
{
    struct live_output *output = CONTAINER_OF(view, struct live, view)->output;
    if (output && output->break_line)
        output->break_line(output);
}

static void destroy(struct view *view)
{
    struct live *live = CONTAINER_OF(view, struct live, view);
    if (live->output)
        live->output->destroy(live->output);
    vec_for_each (file, &live->files)
        close_file(file);
    vec_deinit(&live->files);
    free(live);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct options *options = session->options;
    struct live *live = NEW(struct live);
    live->session = session;
    live->format = live_format_of(session);
    live->splitter.accept = split_by_thread;
    if (!options->output_separately)
        live->output = create_output(live, session->out);
    live->view = (struct view){
        .sink = live->output ? &live->output->sink : &live->splitter,
        .events = ALL_BUT_FACTS & ~(EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_PAUSE)),
        .prepare = live->format.stacks || live->format.ordered_fds ? prepare : NULL,
        .report = make_way,
        .destroy = destroy,
    };
    return &live->view;
}

static enum pid_prefix choose_pid_prefix(const struct session *session)
{
    const struct options *options = session->options;
    bool several = options->engine.follow_forks || options->pids.count + !!options->command > 1;
    if (live_settings(options)->always_shows_pid || options->without_engine)
        return PID_COLUMN;
    if (options->output_separately)
        return PID_NEVER;
    return session->path && several ? PID_COLUMN : PID_WHEN_SEVERAL;
}

struct live_format live_format_of(const struct session *session)
{
    const struct options *options = session->options;
    struct live_format live = *live_settings(options);
    live.time_style = options->time_style;
    live.time_precision = options->time_precision;
    live.pid_prefix = choose_pid_prefix(session);
    live.shows_comm = options->decode.pid_comms || options->without_engine;
    live.contexts = options->decode.contexts;
    live.like_strace = options->like_strace;
    live.flushes_at_exit = options->daemon;
    live.has_named_threads = options->engine.one_thread_only;
    live.filter = options->filter;
    /* Whoever asks for the slow calls wants to know how slow. */
    if (options->filter.slower && !live.shows_durations) {
        live.shows_durations = true;
        live.duration_precision = 6;
    }
    live.hides_exits = options->quiet & QUIET_EXIT;
    live.hides_thread_execs = options->quiet & QUIET_THREAD_EXECVE;
    live.hides_abi_changes = options->quiet & QUIET_PERSONALITY || options->system;
    return live;
}

static void needs(const struct options *options, enum output_format format, struct needs *needs)
{
    const struct live_format *live = live_settings(options);
    struct call_needs *calls = &needs->calls;
    need_selected_calls(options, needs);
    calls->arguments = calls->results = true;
    calls->durations = format != FORMAT_TEXT || live->shows_durations || options->filter.slower;
    calls->stacks = live->stacks;
    calls->in_order = !options->output_separately;
    needs->facts |= FACT_KERNEL_HITS | (live->stacks ? FACT_DEBUG_DATA : 0);
}

const struct view_type live_view = {
    .name = "live output",
    .examples = "  xtrace -tt -T ls\n      every library call and syscall, with times\n"
                "  xtrace -e trace=openat -Z -k -p PID\n      which files does it fail to open, "
                "and from where?\n"
                "  xtrace -e write --where 'count>=65536' -y -p PID\n      only the large writes\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_LINES | USE_GAPS | USE_CALLS,
    .refusals = REFUSALS({USE_TOP | USE_BY | USE_HISTOGRAM,
                          "--top, --by and --histogram need a report, such as -c"}),
    .shows_calls = true,
    .takes_system = true,
    .needs = needs,
    .create = create,
};
