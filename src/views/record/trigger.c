/*
 * --trigger. With a selector, slower= is about the selected calls alone. With none, a server's wait
 * for work must not count, and the time that it takes to come back to that wait must.
 *
 * What is slow is given a little time to end, so that the recording has all of it. What hangs sets
 * the trigger off after that.
 */
#include "base/clock.h"
#include "decode/names.h"
#include "views/record/view.h"

#include <sys/wait.h>

#define TIME_TO_END NS_PER_SECOND
#define CHECK_PERIOD (100 * NS_PER_MS)

enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_NONE,
    WAIT_MAYBE_IDLE, /* it is slow if it ends, but it need never end */
    WAIT_IDLE,       /* it may last any time */
    WAIT_OF_LOOP,    /* so may this, but the thread should soon be back */
};

enum {
    /* A call that a thread was found in is its idle wait, until it has been quick so many times. */
    QUICK_CALLS_TO_TRUST = 3,
    /* A thread that has been round so many times is expected back. */
    ROUNDS_OF_A_LOOP = 3,
};

struct watched_thread {
    const struct callee *found_in;
    unsigned quick_calls;
    uint64_t left_loop; /* when, less its overhead; or 0 */
    const struct callee *loop;
    unsigned rounds;

    /* As of its latest event. */
    const struct thread *thread;
    const struct call *running; /* the innermost, or NULL */
    uint64_t latest;
    bool seemed_hung; /* at the last check, when its events may have been waiting to be read */
};

struct trigger_state {
    struct view view;
    struct sink sink;
    struct session *session;
    const struct record_settings *settings;
    VEC(struct watched_thread) threads;
    VEC(enum wait_kind) waits; /* by callee id */
    bool has_fired;
};

static bool is_among(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static enum wait_kind wait_kind_of(struct trigger_state *state, const struct callee *callee)
{
    static const char *const loops[] = {"epoll_wait", "epoll_pwait", "poll",       "ppoll",
                                        "select",     "pselect",     "_newselect", NULL};
    static const char *const idle[] = {"accept",
                                       "futex",
                                       "pause",
                                       "rt_sigsuspend",
                                       "sigsuspend",
                                       "rt_sigtimedwait",
                                       "wait",
                                       "vfork",
                                       "io_uring_enter",
                                       "io_getevents",
                                       "io_pgetevents",
                                       "restart_syscall",
                                       "mq_timedreceive",
                                       "msgrcv",
                                       "semop",
                                       "semtimedop",
                                       NULL};
    static const char *const maybe_idle[] = {"read",  "recv",   "nanosleep", "clock_nanosleep",
                                             "ioctl", "splice", "syslog",    NULL};
    enum wait_kind *kind = vec_slot(&state->waits, callee->id);
    if (!*kind)
        *kind = is_among(callee->name, loops)        ? WAIT_OF_LOOP
                : is_among(callee->name, idle)       ? WAIT_IDLE
                : is_among(callee->name, maybe_idle) ? WAIT_MAYBE_IDLE
                                                     : WAIT_NONE;
    return *kind;
}

/* It takes over `what`. The notice goes into any recording too. */
static void fire(struct trigger_state *state, const struct thread *thread, char *what)
{
    if (!state->has_fired)
        sink_notice(state->session->news, "--trigger: %d (%s) %s", thread->tid, thread->comm, what);
    state->has_fired = true;
    session_finish(state->session);
    free(what);
}

static void judge_end(struct trigger_state *state, const struct event *end)
{
    const struct thread *thread = end->thread;
    int status = end->end.status;
    unsigned triggers = state->settings->triggers;
    if (end->end.fate != THREAD_EXITED || thread->tid != thread->pid)
        return;
    if (WIFSIGNALED(status) && triggers &&
        death_is_news(state->session, thread->pid, WTERMSIG(status)))
        fire(state, thread, xasprintf("was killed by %s", signal_name(WTERMSIG(status))));
    else if (WIFEXITED(status) && WEXITSTATUS(status) && triggers & TRIGGER_FAILURE)
        fire(state, thread, xasprintf("exited with %d", WEXITSTATUS(status)));
}

static bool is_idle_wait(struct trigger_state *state, struct watched_thread *thread,
                         const struct call *call)
{
    if (call->already_running) {
        thread->found_in = call->callee;
        thread->quick_calls = 0;
    }
    if (call->callee != thread->found_in)
        return wait_kind_of(state, call->callee) >= WAIT_IDLE;
    if (call->duration >= state->settings->slower)
        thread->quick_calls = 0;
    else if (++thread->quick_calls == QUICK_CALLS_TO_TRUST)
        thread->found_in = NULL;
    return true;
}

static void judge_call(struct trigger_state *state, const struct event *event)
{
    const struct call *call = event->call;
    const struct options *options = state->session->options;
    struct watched_thread *thread = vec_slot(&state->threads, event->thread->index);
    uint64_t now = event->time - event->thread->overhead, limit = state->settings->slower;
    bool is_loop = !options->has_selector && wait_kind_of(state, call->callee) == WAIT_OF_LOOP;
    thread->thread = event->thread;
    thread->running = event->type == EVENT_CALL_ENTER ? call : NULL;
    thread->latest = event->time;
    if (event->type == EVENT_CALL_ENTER) {
        uint64_t away = thread->left_loop ? excess(now, thread->left_loop) : 0;
        if (is_loop && away >= limit)
            fire(
                state, event->thread,
                xasprintf("was away from %s for %s", call->callee->name, duration_text(away).text));
        return;
    }
    bool is_idle = !options->has_selector && is_idle_wait(state, thread, call);
    /* A thread that waits in another way too is no event loop. */
    if (is_loop || (is_idle && call->duration >= limit)) {
        thread->left_loop = is_loop ? now : 0;
        thread->rounds = is_loop ? (unsigned)min_u64(thread->rounds + 1, ROUNDS_OF_A_LOOP) : 0;
        thread->loop = call->callee;
    }
    if (!is_idle && call->duration >= limit && call->outcome != CALL_DETACHED &&
        call_filter_keeps(&options->filter, call, is_failed_syscall(call)))
        fire(state, event->thread,
             xasprintf("took %s in %s", duration_text(call->duration).text, call->callee->name));
}

/* How it hangs, for the caller to free; or NULL. */
static char *hang_of(struct trigger_state *state, const struct watched_thread *thread, uint64_t now)
{
    const struct options *options = state->session->options;
    const struct call *call = thread->running;
    enum wait_kind wait =
        call && !options->has_selector ? wait_kind_of(state, call->callee) : WAIT_NONE;
    uint64_t limit = state->settings->slower + TIME_TO_END;
    uint64_t away = excess(now - thread->thread->overhead, thread->left_loop);
    if (call && wait == WAIT_NONE && !call->already_running && call->callee != thread->found_in &&
        excess(now, thread->latest) >= limit && !call_filter_is_active(&options->filter))
        return xasprintf("has been in %s for %s", call->callee->name,
                         duration_text(excess(now, thread->latest)).text);
    if (thread->rounds == ROUNDS_OF_A_LOOP && wait < WAIT_IDLE && away >= limit)
        return xasprintf("has been away from %s for %s", thread->loop->name,
                         duration_text(away).text);
    return NULL;
}

static void look_for_hangs(struct view *view, uint64_t now)
{
    struct trigger_state *state = CONTAINER_OF(view, struct trigger_state, view);
    vec_for_each (thread, &state->threads) {
        char *hang = thread->thread ? hang_of(state, thread, now) : NULL;
        bool is_sure = hang && thread->seemed_hung;
        thread->seemed_hung = hang;
        if (is_sure)
            fire(state, thread->thread, hang);
        else
            free(hang);
    }
    view->next_tick = state->has_fired ? 0 : now + CHECK_PERIOD;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct trigger_state *state = CONTAINER_OF(sink, struct trigger_state, sink);
    if (EVENT_BIT(event->type) & CALL_EVENTS) {
        judge_call(state, event);
        return;
    }
    if (event->type == EVENT_CALL_SET_ASIDE) {
        vec_slot(&state->threads, event->thread->index)->running = NULL;
        return;
    }
    *vec_slot(&state->threads, event->thread->index) = (struct watched_thread){0};
    if (event->type == EVENT_THREAD_END)
        judge_end(state, event);
}

static void destroy(struct view *view)
{
    struct trigger_state *state = CONTAINER_OF(view, struct trigger_state, view);
    vec_deinit(&state->threads);
    vec_deinit(&state->waits);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    const struct record_settings *settings = record_settings(session->options);
    struct trigger_state *state = NEW(struct trigger_state);
    *state = (struct trigger_state){
        .view = {.sink = &state->sink,
                 .events = THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) |
                           (settings->slower ? CALL_EVENTS | EVENT_BIT(EVENT_CALL_SET_ASIDE) : 0),
                 .tick = look_for_hangs,
                 .next_tick = settings->slower ? 1 : 0,
                 .destroy = destroy},
        .sink = {accept_event},
        .session = session,
        .settings = settings,
    };
    return &state->view;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    if (!record_settings(options)->slower)
        return;
    if (options->has_selector)
        need_selected_calls(options, needs);
    else
        syscall_set_fill(&needs->calls.syscalls);
    needs->calls.durations = needs->calls.each_call = true;
}

const struct view_type trigger_view = {.name = "--trigger", .needs = needs, .create = create};
