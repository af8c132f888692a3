#include "views/messages/view.h"

#include "report/json.h"
#include "views/live/view.h"
#include "views/message.h"
#include "views/summary/view.h"

struct messages {
    struct view view;
    struct sink sink;
    struct session *session;
    pid_t announced; /* the latest process said to be attached */
};

static void say(struct messages *messages, char *text)
{
    add_message(&messages->session->messages->text, messages->session->options, text);
    free(text);
}

static void write_notice(struct session *session, const char *notice)
{
    const struct options *options = session->options;
    if (session->format != FORMAT_JSON || options->output_separately) {
        add_message(&session->messages->text, options, notice);
        stream_commit(session->messages);
        return;
    }
    json_begin_record(&session->out->text, "notice");
    json_string(&session->out->text, "message", notice);
    json_end_record(&session->out->text);
    stream_commit(session->out);
}

static void announce_attach(struct messages *messages, const struct thread *thread, uint32_t count)
{
    if (!count)
        return;
    if (messages->session->options->engine.one_thread_only) {
        say(messages, xasprintf("Process %d attached", thread->tid));
    } else if (thread->pid != messages->announced) {
        messages->announced = thread->pid;
        if (count > 1)
            say(messages, xasprintf("Process %d attached with %u threads", thread->pid, count));
        else
            say(messages, xasprintf("Process %d attached", thread->pid));
    }
}

/* Under -D, strace attaches to the command, which is not its child. */
static bool strace_announces(const struct options *options, enum thread_origin origin)
{
    return options->like_strace && (origin == THREAD_CLONED || options->daemon);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct messages *messages = CONTAINER_OF(sink, struct messages, sink);
    const struct options *options = messages->session->options;
    const struct thread *thread = event->thread;
    if (event->type == EVENT_NOTICE)
        write_notice(messages->session, event->notice);
    else if (event->type == EVENT_THREAD_BEGIN && event->begin.origin == THREAD_ATTACHED)
        announce_attach(messages, thread, event->begin.thread_count);
    else if (event->type == EVENT_THREAD_BEGIN && strace_announces(options, event->begin.origin))
        say(messages, xasprintf("Process %d attached", thread->tid));
    else if (event->type == EVENT_THREAD_END && event->end.fate == THREAD_DETACHED &&
             (options->like_strace || (options->pids.count && thread->tid == thread->pid)))
        say(messages, xasprintf("Process %d detached", thread->tid));
}

static bool announces(const struct session *session)
{
    const struct options *options = session->options;
    if (options->quiet & QUIET_ATTACH)
        return false;
    if (session->format != FORMAT_TEXT && session->out == session->messages)
        return false;
    return options_have_view(options, &live_view) || options_have_view(options, &summary_view);
}

static void destroy(struct view *view)
{
    free(CONTAINER_OF(view, struct messages, view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct messages *messages = NEW(struct messages);
    *messages = (struct messages){
        .view = {.sink = &messages->sink,
                 .events = EVENT_BIT(EVENT_NOTICE) | (announces(session) ? THREAD_EVENTS : 0),
                 .destroy = destroy},
        .sink = {accept_event},
        .session = session,
    };
    return &messages->view;
}

const struct view_type messages_view = {.name = "messages", .create = create};
