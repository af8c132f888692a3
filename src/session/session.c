#include "session/session.h"

#include "base/clock.h"
#include "cli/front/command.h"
#include "decode/operands.h"
#include "model/router.h"
#include "session/debug_download.h"
#include "session/descendants.h"
#include "session/selection.h"
#include "sources/perf/lifeline.h"
#include "views/destination.h"
#include "views/message.h"
#include "views/view.h"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

struct runner {
    struct session session;
    struct stream standard_error; /* unless the output is that */
    struct stream_owner owner;
    struct sink flusher;
    struct sink merger, *past_merger;
    struct router router;
    VEC(struct view *) views;
    struct selection *selection;
    struct perf_scope scope;
    struct lifeline
        *lifeline; /* in place of an engine; NULL if only --duration or a signal ends it */

    int signals;           /* a signalfd */
    uint64_t end_time;     /* of --duration */
    uint64_t period_start; /* of the next report */
    bool finished, failed;
    struct error error; /* the first */
};

void session_finish(struct session *session)
{
    CONTAINER_OF(session, struct runner, session)->finished = true;
    if (session->engine)
        engine_wake(session->engine);
}

void session_fail(struct session *session, const struct error *error)
{
    struct runner *runner = CONTAINER_OF(session, struct runner, session);
    if (!runner->failed)
        runner->error = *error;
    runner->failed = true;
    session_finish(session);
}

static void output_failed(struct stream_owner *owner, const struct error *error)
{
    session_fail(&CONTAINER_OF(owner, struct runner, owner)->session, error);
}

static void flush(struct runner *runner)
{
    stream_flush(runner->session.messages);
    if (runner->session.out != runner->session.messages)
        stream_flush(runner->session.out);
}

static bool is_stalled(const struct runner *runner)
{
    return runner->session.out->stalled || runner->session.messages->stalled;
}

static void flush_when_idle(struct sink *sink, const struct event *event UNUSED)
{
    struct runner *runner = CONTAINER_OF(sink, struct runner, flusher);
    if (!is_stalled(runner))
        flush(runner);
}

/* Puts the collector's events among the engine's, in order of time. */
static void merge_with_collector(struct sink *sink, const struct event *event)
{
    struct runner *runner = CONTAINER_OF(sink, struct runner, merger);
    collector_catch_up(runner->session.collector, event->time);
    sink_send(runner->past_merger, event);
}

static void runner_init(struct runner *runner, const struct options *options, struct stream *out)
{
    *runner = (struct runner){
        .session = {.options = options, .out = out, .messages = out, .start_time = clock_now()},
        .owner = {.wake_fd = -1, .deadline = TIME_NEVER, .failed = output_failed},
        .flusher = {flush_when_idle},
        .merger = {merge_with_collector},
        .scope.own = {getpid(), options->daemon ? getpid() : getppid()},
        .signals = -1,
        .end_time = TIME_NEVER,
    };
    router_init(&runner->router);
    runner->session.events = &runner->router.sink;
    runner->session.scope = &runner->scope;
    runner->session.collector = collector_create(&runner->scope, runner->session.events);
    if (out->fd != STDERR_FILENO) {
        stream_init(&runner->standard_error, STDERR_FILENO, "standard error");
        runner->session.messages = &runner->standard_error;
    }
    out->owner = runner->session.messages->owner = &runner->owner;
    if (!options->output_separately)
        destination_write_header(options, out, runner->session.start_time);
}

static bool create_views(struct runner *runner, struct error *error)
{
    vec_for_each (type, &runner->session.options->views) {
        if (!(*type)->create)
            continue;
        struct view *view = (*type)->create(&runner->session, error);
        if (!view)
            return false;
        vec_push(&runner->views, view);
        if (view->sink)
            router_add(&runner->router, view->sink, view->events);
    }
    router_add(&runner->router, &runner->flusher, EVENT_BIT(EVENT_IDLE));
    return true;
}

/* Returns true if a signal asks for the end. */
static bool take_signals(struct runner *runner)
{
    bool ends = false;
    for (struct signalfd_siginfo info; read(runner->signals, &info, sizeof info) > 0;) {
        int signal = (int)info.ssi_signo;
        if (signal == SIGNAL_DETACH_IF_STALLED) {
            ends |= is_stalled(runner);
        } else if (signal == SIGXCPU || signal == SIGPROF) {
            error_set(&runner->error, 0,
                      "the trace ends here: xtrace has reached its limit on CPU time");
            ends = runner->failed = true;
        } else if (signal != SIGUSR1 && signal != SIGWINCH) {
            ends = true;
        } else if (!runner->finished) {
            vec_for_each (view, &runner->views)
                if ((*view)->signalled)
                    (*view)->signalled(*view, signal);
        }
    }
    return ends;
}

/* Nothing is traced any more, so a reader may take its time, until the user asks again. */
static void drain(struct runner *runner)
{
    runner->owner.deadline = TIME_NEVER;
    for (flush(runner); is_stalled(runner); flush(runner)) {
        if (take_signals(runner)) {
            runner->session.out->failed = runner->session.messages->failed = true;
            runner->failed = true;
            runner->error.message[0] = '\0'; /* it could only join the queue */
        }
    }
}

static int runner_deinit(struct runner *runner)
{
    struct session *session = &runner->session;
    collector_destroy(session->collector); /* first, as a view may remove an event that it made */
    vec_for_each (view, &runner->views)
        if ((*view)->destroy)
            (*view)->destroy(*view);
    vec_deinit(&runner->views);
    router_deinit(&runner->router);
    drain(runner);
    lifeline_destroy(runner->lifeline);
    vec_deinit(&runner->scope.pids);
    stream_deinit(session->out);
    if (session->messages != session->out)
        stream_deinit(session->messages);
    if (runner->failed && *runner->error.message)
        show_error(session->options, &runner->error);
    return runner->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* At the hard limit the kernel sends SIGKILL, so the trace must end before that. */
static void warn_before_cpu_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) != 0 || limit.rlim_max > INT32_MAX || !limit.rlim_max)
        return;
    struct timeval warning = {(time_t)limit.rlim_max - 1, limit.rlim_max == 1 ? 500000 : 0};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = warning}, NULL);
}

static bool prepare_process(struct runner *runner, struct error *error)
{
    /* A stop of this process would freeze its targets, and a failed write is reported instead. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU};
    static const int taken[] = {SIGTERM, SIGUSR1, SIGWINCH,  SIGNAL_DETACH_IF_STALLED,
                                SIGXCPU, SIGPROF, SIGVTALRM, SIGALRM,
                                SIGIO,   SIGPWR};
    static const int from_terminal[] = {SIGINT, SIGQUIT, SIGHUP};
    const struct options *options = runner->session.options;
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);

    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    /* In the command's process group these are the command's business. They stay blocked. */
    if (!options->command || getpgrp() == getpid())
        for (size_t i = 0; i < COUNT_OF(from_terminal); i++)
            sigaddset(&set, from_terminal[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    runner->signals = runner->owner.wake_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    warn_before_cpu_limit();

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    return runner->signals >= 0 || fail_errno(error, "cannot make a signalfd");
}

static void create_engine(struct runner *runner)
{
    struct session *session = &runner->session;
    struct engine_config config = session->options->engine;
    selection_configure(runner->selection, &config);
    if (session->options->has_kernel_selector && config.merge_by_time) {
        runner->past_merger = config.sink;
        config.sink = &runner->merger;
    }
    session->engine = engine_create(&config);
}

static bool attach_process(struct session *session, pid_t pid, struct error *error)
{
    if (session->engine && !engine_attach(session->engine, pid, error))
        return false;
    if (!session->engine && procfs_state(pid, NULL) == '?')
        return fail(error, "cannot watch %d: there is no such process", pid);
    vec_push(&session->scope->pids, pid);
    return true;
}

static bool attach(struct runner *runner, int link, struct error *error)
{
    struct session *session = &runner->session;
    const struct options *options = session->options;
    download_debug_data(session);
    runner->selection =
        selection_create(options, session, runner->views.items, runner->views.count);
    session->syscalls = selection_syscalls(runner->selection);
    if (!options->without_engine)
        create_engine(runner);
    runner->period_start = clock_now();

    /* One of several pids may be gone already, such as the pgrep that listed them. */
    for (size_t i = 0; i < options->pids.count; i++) {
        if (attach_process(session, options->pids.items[i], error))
            continue;
        if (!runner->scope.pids.count && i + 1 == options->pids.count)
            return false;
        sink_notice(session->events, "%s", error->message);
    }
    if (options->attaches_children)
        attach_descendants(session);
    if (options->command && !command_greet(link, &session->command, error))
        return false;
    runner->scope.command = session->command;
    runner->scope.follows_forks = options->engine.follow_forks;
    if (session->engine)
        return !options->command || engine_adopt(session->engine, session->command, error);
    return !(options->command || options->pids.count) ||
           (runner->lifeline = lifeline_create(&runner->scope, error));
}

static bool start_views(struct runner *runner, struct error *error)
{
    struct session *session = &runner->session;
    /* Only now, as the lifeline is of the command alone. */
    runner->scope.is_machine = session->options->system;
    vec_for_each (view, &runner->views)
        if ((*view)->start && !(*view)->start(*view, error))
            return false;
    if (!collector_start(session->collector, error))
        return false;
    if (runner->scope.may_miss_threads)
        sink_notice(session->events, "threads began faster than xtrace could attach, so the kernel "
                                     "events of some may be missed");
    return true;
}

static void report(struct runner *runner, uint64_t now, bool is_last)
{
    struct period period = {.start = runner->period_start, .end = now, .is_last = is_last};
    collector_flush(runner->session.collector);
    vec_for_each (view, &runner->views)
        if ((*view)->settle)
            (*view)->settle(*view);
    vec_for_each (view, &runner->views)
        if ((*view)->report)
            (*view)->report(*view, &period);
    runner->period_start = now;
}

static uint64_t earliest_tick(const struct runner *runner)
{
    uint64_t earliest = collector_deadline(runner->session.collector);
    vec_for_each (view, &runner->views)
        if ((*view)->tick && (*view)->next_tick)
            earliest = min_u64(earliest, (*view)->next_tick);
    return earliest;
}

/* Stands in for engine_run. The last of `wakers` is for the lifeline. */
static bool wait_untraced(struct runner *runner, uint64_t deadline, struct pollfd *wakers,
                          size_t count)
{
    uint64_t wait = excess(deadline, clock_now());
    struct timespec timeout = {(time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND)};
    wakers[count - 1] =
        (struct pollfd){runner->lifeline ? lifeline_fd(runner->lifeline) : -1, POLLIN};
    if (runner->lifeline && lifeline_has_ended(runner->lifeline)) {
        lifeline_tell_survivors(&runner->scope, runner->session.events);
        return false;
    }
    ppoll(wakers, count, deadline == TIME_NEVER ? NULL : &timeout, NULL);
    return true;
}

/* Returns false once no target is left. */
static bool run_until(struct runner *runner, uint64_t deadline)
{
    AUTO_FREE struct pollfd *wakers = xcalloc(3 + runner->views.count, sizeof *wakers);
    struct session *session = &runner->session;
    struct view **views = runner->views.items;
    size_t count = runner->views.count;
    for (size_t i = 0; i < count; i++)
        wakers[i] = (struct pollfd){.fd = views[i]->ready ? views[i]->fd : -1, .events = POLLIN};
    wakers[count] = (struct pollfd){.fd = runner->signals, .events = POLLIN};
    wakers[count + 1] = (struct pollfd){.fd = collector_fd(session->collector), .events = POLLIN};
    if (session->engine
            ? engine_run(session->engine, deadline, wakers, count + 2) == ENGINE_FINISHED
            : !wait_untraced(runner, deadline, wakers, count + 3))
        return false;

    collector_drain(session->collector);
    for (size_t i = 0; i < count; i++) {
        uint64_t now = clock_now();
        if (views[i]->ready && wakers[i].revents)
            views[i]->ready(views[i]);
        if (views[i]->tick && views[i]->next_tick && views[i]->next_tick <= now)
            views[i]->tick(views[i], now);
    }
    return true;
}

static void trace(struct runner *runner)
{
    const struct options *options = runner->session.options;
    uint64_t now = clock_now();
    uint64_t next_report = options->interval ? now + options->interval : TIME_NEVER;
    if (options->duration)
        runner->owner.deadline = runner->end_time = now + options->duration;

    while (!runner->finished) {
        if (!run_until(runner,
                       min_u64(min_u64(runner->end_time, next_report), earliest_tick(runner))))
            break;
        now = clock_now();
        if (take_signals(runner) || now >= runner->end_time)
            break;
        if (now >= next_report) {
            report(runner, now, false);
            next_report += (1 + (now - next_report) / options->interval) * options->interval;
        }
        flush(runner);
    }
    runner->finished = true;
}

static void conclude(struct runner *runner)
{
    struct session *session = &runner->session;
    runner->owner.deadline = 0; /* no reader may hold up the detach */
    collector_drain(session->collector);
    vec_for_each (view, &runner->views)
        if ((*view)->stop)
            (*view)->stop(*view);
    uint64_t end = clock_now();
    collector_stop(session->collector);
    if (session->engine) {
        engine_detach(session->engine);
        selection_report_unmatched(runner->selection);
    }
    if (descriptors_refused_by())
        sink_notice(session->events,
                    "the descriptors of %d could not be named or matched to paths: it is not "
                    "dumpable; run with sudo",
                    descriptors_refused_by());
    report(runner, end, true);
    if (session->engine && engine_harmed_target(session->engine))
        session_fail(session, &(struct error){.message = "a target died in xtrace's code"});
}

int session_run(const struct options *options, struct stream *out, int link)
{
    struct runner runner;
    struct error error;
    runner_init(&runner, options, out);
    if (prepare_process(&runner, &error) && create_views(&runner, &error) &&
        attach(&runner, link, &error) && start_views(&runner, &error)) {
        if (options->command)
            command_release(link);
        flush(&runner); /* a JSON header tells its reader that the trace has begun */
        trace(&runner);
        conclude(&runner);
    } else {
        session_fail(&runner.session, &error);
        router_deinit(&runner.router); /* the detach is no news */
        if (options->command)
            close(link);
    }
    drain(&runner); /* now, as under --seccomp-bpf the engine lasts as long as the command */
    struct engine *engine = runner.session.engine;
    runner.session.engine = NULL;
    engine_destroy(engine);
    selection_destroy(runner.selection);
    return runner_deinit(&runner);
}

int session_run_alone(const struct options *options, struct stream *out)
{
    struct runner runner;
    struct error error;
    runner_init(&runner, options, out);
    bool is_ready = create_views(&runner, &error);
    if (is_ready)
        download_debug_data(&runner.session);
    if (!is_ready || !options->views.items[0]->run_alone(&runner.session, &error))
        session_fail(&runner.session, &error);
    return runner_deinit(&runner);
}
