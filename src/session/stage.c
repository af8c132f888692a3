#include "session/stage.h"

#include "base/clock.h"
#include "sources/recording/recorder.h"
#include "views/json_header.h"
#include "views/message.h"

#include <errno.h>
#include <unistd.h>

void stage_finish(struct stage *stage, const struct error *error)
{
    if (error && !stage->failed)
        stage->error = *error;
    stage->failed |= error != NULL;
    stage->finished = true;
}

/* strace complains of each line that it loses. */
static void complain_as_strace(struct stage *stage, const struct stream *stream, int cause)
{
    const char *path = stage->options->outputs.items[0].path;
    AUTO_FREE char *complaint =
        xasprintf("%s: %s", is_output_command(path) ? path : stream->name, strerror(cause));
    for (size_t i = 0; i < stream->text.length; i++)
        if (stream->text.data[i] == '\n')
            add_message(&stage->messages->text, stage->options, complaint);
}

static bool output_failed(struct stream_owner *owner, struct stream *stream,
                          const struct error *error)
{
    struct stage *stage = CONTAINER_OF(owner, struct stage, owner);
    const struct options *options = stage->options;
    bool is_interrupted = error->code == EPIPE && options->interruptible < INTERRUPT_NEVER;
    if (!options->like_strace || is_interrupted) {
        session_fail(&stage->acts.items[0]->session, error);
        return false;
    }
    if (stream != stage->messages)
        complain_as_strace(stage, stream, error->code);
    return true;
}

void stage_flush(struct stage *stage)
{
    stream_flush(stage->messages);
    for (size_t i = 0; i < stage->outputs->count; i++)
        if (&stage->outputs->streams[i] != stage->messages)
            stream_flush(&stage->outputs->streams[i]);
    if (!stage->messages->stalled) /* a failure may have added one */
        stream_flush(stage->messages);
}

bool stage_is_stalled(const struct stage *stage)
{
    for (size_t i = 0; i < stage->outputs->count; i++)
        if (stage->outputs->streams[i].stalled)
            return true;
    return stage->messages->stalled;
}

void stage_abandon_output(struct stage *stage)
{
    for (size_t i = 0; i < stage->outputs->count; i++)
        stage->outputs->streams[i].failed = true;
    stage->messages->failed = stage->failed = true;
    stage->error.message[0] = '\0'; /* it could only join the queue */
}

static void flush_when_idle(struct sink *sink, const struct event *event UNUSED)
{
    struct stage *stage = CONTAINER_OF(sink, struct stage, flusher);
    if (!stage_is_stalled(stage))
        stage_flush(stage);
}

/* A view that is written to several outputs has the same to say for each. */
static void say_once(struct sink *sink, const struct event *event)
{
    struct act *act = CONTAINER_OF(sink, struct act, notices);
    uint64_t key = hash_bytes(event->notice, strlen(event->notice));
    const struct act *speaker = map_get(&act->stage->said, key);
    if (speaker && speaker != act)
        return;
    map_put(&act->stage->said, key, act);
    sink_send(&act->stage->to_views->sink, event);
}

static bool shares_text(const struct options *options, const struct showing *showing)
{
    size_t reports = 0;
    vec_for_each (other, &options->showings)
        reports += other->output == showing->output && other->view->has_title;
    return showing->view->has_title && reports > 1 &&
           options->outputs.items[showing->output].format == FORMAT_TEXT;
}

static void add_act(struct stage *stage, const struct showing *showing,
                    const struct session_requests *requests)
{
    const struct options *options = stage->options;
    const struct output *output = &options->outputs.items[showing->output];
    struct act *act = NEW(struct act);
    *act = (struct act){
        .session = {.requests = requests,
                    .options = options,
                    .path = output->path,
                    .format = output->format,
                    .out = &stage->outputs->streams[showing->output],
                    .messages = stage->messages,
                    .notices = &act->notices,
                    .news = &stage->bus.sink,
                    .start_time = stage->start_time},
        .stage = stage,
        .type = view_to_run(options, showing->view),
        .notices = {say_once},
        .is_titled = shares_text(options, showing),
    };
    view_find_needs(act->type, options, output->format, &act->needs);
    vec_push(&stage->acts, act);
}

void stage_init(struct stage *stage, const struct options *options, struct destinations *outputs,
                const struct session_requests *requests, uint64_t start_time)
{
    *stage = (struct stage){
        .options = options,
        .outputs = outputs,
        .messages = destinations_find(outputs, STDERR_FILENO),
        .owner = {.wake_fd = -1, .deadline = TIME_NEVER, .failed = output_failed},
        .flusher = {flush_when_idle},
        .start_time = start_time,
        .period_start = start_time,
    };
    router_init(&stage->bus);
    router_init(&stage->behind_recorder);
    stage->to_views = &stage->bus;
    if (!stage->messages) {
        stream_init(&stage->standard_error, STDERR_FILENO, "standard error");
        stage->messages = &stage->standard_error;
    }
    stage->messages->owner = &stage->owner;
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->streams[i].owner = &stage->owner;
        if (options->outputs.items[i].format == FORMAT_JSON && !options->output_separately)
            json_header_write(options, &outputs->streams[i], start_time);
    }
    vec_for_each (showing, &options->showings)
        add_act(stage, showing, requests);
}

void stage_add_recorder(struct stage *stage, struct recorder *recorder)
{
    stage->recorder = recorder;
    stage->to_views = &stage->behind_recorder;
    router_add(&stage->bus, recorder_sink(recorder), ALL_EVENTS);
}

/* Until there is a plan, only notices go anywhere. */
bool stage_create_views(struct stage *stage, struct error *error)
{
    vec_for_each (slot, &stage->acts) {
        struct act *act = *slot;
        if (!act->type->create)
            continue;
        if (!(act->view = act->type->create(&act->session, error)))
            return false;
        router_add(stage->to_views, act->view->sink, act->view->events & EVENT_BIT(EVENT_NOTICE));
    }
    return true;
}

void stage_destroy_views(struct stage *stage)
{
    router_deinit(&stage->bus);
    router_deinit(&stage->behind_recorder);
    stage_for_each_view (view, stage, destroy)
        view->destroy(view);
    vec_for_each (act, &stage->acts)
        (*act)->view = NULL;
}

int stage_deinit(struct stage *stage)
{
    vec_for_each (act, &stage->acts) {
        needs_deinit(&(*act)->needs);
        free(*act);
    }
    vec_deinit(&stage->acts);
    map_deinit(&stage->said);
    recorder_destroy(stage->recorder);
    destinations_close(stage->outputs);
    if (stage->messages == &stage->standard_error)
        stream_deinit(stage->messages);
    if (stage->failed && *stage->error.message)
        show_error(stage->options, &stage->error);
    return stage->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

void stage_add_needs(const struct stage *stage, struct needs *needs)
{
    vec_for_each (act, &stage->acts)
        needs_add(needs, &(*act)->needs);
}

void stage_add_listeners(const struct stage *stage, listener_list *listeners)
{
    vec_for_each (act, &stage->acts)
        if ((*act)->view)
            vec_push(listeners, (struct listener){&(*act)->needs, (*act)->type, (*act)->view});
}

void stage_follow_plan(struct stage *stage, struct plan *plan)
{
    router_deinit(&stage->bus);
    router_deinit(&stage->behind_recorder);
    plan_route(plan, &stage->bus, stage->to_views);
    router_add(stage->to_views, &stage->flusher, EVENT_BIT(EVENT_IDLE));
    if (stage->recorder) {
        router_add(&stage->bus, recorder_sink(stage->recorder), ALL_EVENTS);
        recorder_pass_only(stage->recorder, router_types(stage->to_views));
    }
}

void stage_report(struct stage *stage, uint64_t now, bool is_last)
{
    struct period period = {.start = stage->period_start, .end = now, .is_last = is_last};
    map_deinit(&stage->said);
    vec_for_each (slot, &stage->acts) {
        struct act *act = *slot;
        if (act->is_titled)
            buffer_printf(&act->session.out->text, "\n== %s\n", act->type->name);
        if (act->view && act->view->report)
            act->view->report(act->view, &period);
    }
    stage->period_start = now;
}
