/* Shows a fixed list of events to the view of a command line, with no process and no clock. */
#pragma once

#include "unit.h"

#include "base/clock.h"
#include "base/intern.h"
#include "cli/options/parser.h"
#include "cli/personalities/personality.h"
#include "model/machine.h"
#include "model/sample.h"
#include "symbols/restored.h"
#include "views/view.h"

#define AT(ms) (NS_PER_SECOND + (ms)*NS_PER_MS)

struct showing_under_test {
    struct options options;
    struct stream out;
    struct sink notices;
    struct session session;
    struct view *view;
    struct thread thread;
    const struct thread *speaker; /* whose events are told; at first `thread` */
    const struct stack *stack;    /* of those events, or NULL */
};

static inline void refuse_notice(struct sink *sink UNUSED, const struct event *event)
{
    fail_msg("a notice: %s", event->notice);
}

static inline void take_no_snapshot(struct session *session UNUSED, thread_filter *wanted UNUSED,
                                    void *context UNUSED)
{
}

static inline void refuse_failure(struct session *session UNUSED, const struct error *error)
{
    if (error)
        fail_msg("%s", error->message);
}

static const struct session_requests requests = {.finish = refuse_failure,
                                                 .snapshot = take_no_snapshot};

static inline void tell(struct showing_under_test *test, unsigned ms, struct event event)
{
    event.time = AT(ms);
    event.thread = test->speaker;
    event.stack = test->stack;
    if (test->view->events & EVENT_BIT(event.type))
        sink_send(test->view->sink, &event);
}

static inline void begin(struct showing_under_test *test, const char **words)
{
    struct error error;
    int count = 0;
    while (words[count])
        count++;
    *test = (struct showing_under_test){
        .out = {.fd = -1},
        .notices = {refuse_notice},
        .thread = {.pid = 40,
                   .tid = 40,
                   .comm = intern("shop"),
                   .abi = abis[0],
                   .space = restored_space_create()},
    };
    setenv("TZ", "UTC", true);
    traced_machine_replace(&(struct machine){.page_size = 4096});
    test->speaker = &test->thread;
    restored_space_set_program(test->thread.space, intern("shop"));
    options_init(&test->options, &xtrace_personality);
    if (!options_parse(&test->options, count, (char **)words, &error) ||
        !options_complete(&test->options, &error))
        fail_msg("%s", error.message);
    test->session = (struct session){.requests = &requests,
                                     .options = &test->options,
                                     .format = test->options.outputs.items[0].format,
                                     .out = &test->out,
                                     .messages = &test->out,
                                     .notices = &test->notices,
                                     .command = test->thread.pid,
                                     .start_time = AT(0)};
    assert_non_null(test->view = test->options.views.items[0]->create(&test->session, &error));
    if (test->view->start)
        test->view->start(test->view, AT(0));
    tell(test, 0, (struct event){EVENT_THREAD_BEGIN, .begin = {THREAD_STARTED}});
}

/* Starts another thread or process, whose events are told from now on. */
static inline void spawn(struct showing_under_test *test, unsigned ms, struct thread *child,
                         pid_t pid, pid_t tid)
{
    *child = test->thread;
    child->index = (uint32_t)(tid - test->thread.tid);
    child->pid = pid;
    child->tid = tid;
    test->speaker = child;
    tell(test, ms, (struct event){EVENT_THREAD_BEGIN, .begin = {THREAD_CLONED, &test->thread}});
}

#define BEGIN(test, ...) begin(test, (const char *[]){"xtrace", __VA_ARGS__, "true", NULL})

static inline void end(struct showing_under_test *test, unsigned ms, const char *expected)
{
    test->speaker = &test->thread;
    tell(test, ms, (struct event){EVENT_THREAD_END, .end = {THREAD_EXITED}});
    if (test->view->report)
        test->view->report(test->view, &(struct period){AT(0), AT(ms), .is_last = true});
    assert_string_equal(buffer_text(&test->out.text), expected);
    test->view->destroy(test->view);
    address_space_destroy(test->thread.space);
    buffer_deinit(&test->out.text);
    options_deinit(&test->options);
}

static inline struct call *enter(struct showing_under_test *test, unsigned ms, struct call *call)
{
    call->start = AT(ms);
    call->depth = call->parent ? call->parent->depth + 1 : 0;
    tell(test, ms, (struct event){EVENT_CALL_ENTER, .call = call});
    return call;
}

static inline void leave(struct showing_under_test *test, unsigned ms, struct call *call)
{
    call->outcome = CALL_RETURNED;
    call->duration = AT(ms) - call->start;
    tell(test, ms, (struct event){EVENT_CALL_EXIT, .call = call});
}

static inline const struct location *function_named(const char *name)
{
    const struct source_frame source = {intern(name), intern(name)};
    return location_restore(
        &(struct location_copy){{.function = source.function, .label = source.label},
                                .path = intern("/bin/shop"),
                                .source = &source,
                                .source_count = 1},
        false);
}
