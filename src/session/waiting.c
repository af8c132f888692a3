/* One turn of a live session: it waits for the targets, and serves whatever else is ready. */
#include "base/clock.h"
#include "session/recording.h"
#include "sources/perf/lifeline.h"

static uint64_t earliest_tick(const struct runner *runner)
{
    uint64_t earliest = min_u64(collector_deadline(runner->context.collector), runner->next_flush);
    source_set_for_each (source, &runner->sources, next_tick)
        earliest = min_u64(earliest, source->next_tick);
    stage_for_each_view (view, &runner->stage, next_tick)
        earliest = min_u64(earliest, view->next_tick);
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
        lifeline_tell_survivors(&runner->scope, runner->context.events);
        return false;
    }
    ppoll(wakers, count, deadline == TIME_NEVER ? NULL : &timeout, NULL);
    return true;
}

/* `waker` goes through the descriptors in the order of runner_run_until. */
static void serve(struct runner *runner, const struct pollfd *waker)
{
    source_set_for_each (source, &runner->sources, ready)
        if ((waker++)->revents)
            source->ready(source);
    source_set_for_each (source, &runner->sources, next_tick)
        if (source->next_tick <= clock_now())
            source->tick(source);
    stage_for_each_view (view, &runner->stage, ready)
        if ((waker++)->revents)
            view->ready(view);
    stage_for_each_view (view, &runner->stage, next_tick)
        if (view->next_tick <= clock_now())
            view->tick(view, clock_now());
    if (runner->next_flush <= clock_now())
        recording_flush(runner);
}

bool runner_run_until(struct runner *runner, uint64_t deadline)
{
    AUTO_FREE struct pollfd *wakers =
        xcalloc(runner->sources.count + runner->stage.acts.count + 3, sizeof *wakers);
    struct source_context *context = &runner->context;
    size_t count = 0;
    deadline = min_u64(deadline, earliest_tick(runner));
    source_set_for_each (source, &runner->sources, ready)
        wakers[count++] = (struct pollfd){source->fd, POLLIN};
    stage_for_each_view (view, &runner->stage, ready)
        wakers[count++] = (struct pollfd){view->fd, POLLIN};
    wakers[count++] = (struct pollfd){runner->signals, POLLIN};
    wakers[count++] = (struct pollfd){collector_fd(context->collector), POLLIN};
    if (context->engine ? engine_run(context->engine, deadline, wakers, count) == ENGINE_FINISHED
                        : !wait_untraced(runner, deadline, wakers, count + 1))
        return false;
    collector_drain(context->collector);
    serve(runner, wakers);
    return true;
}
