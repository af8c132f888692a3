/* The engine's main loop. */
#include "sources/ptrace/engine.h"

#include "base/clock.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/crash.h"
#include "sources/ptrace/handle_stop.h"
#include "sources/ptrace/resume.h"
#include "sources/ptrace/sites/foreign_breakpoints.h"
#include "sources/ptrace/standby/pending_signals.h"
#include "sources/ptrace/task.h"

/* How often a busy engine still looks at its wakers, and lets the outputs flush. */
#define WAKER_PERIOD NS_PER_MS
#define FLUSH_PERIOD (20 * NS_PER_MS)

enum {
    STOPS_PER_ROUND = 64
};

struct engine *engine_create(const struct engine_config *config)
{
    struct engine *engine = NEW(struct engine);
    engine->config = *config;
    engine->rules.source = config->syscalls;
    stops_init(&engine->stops);
    rings_init(&engine->rings);
    if ((config->syscalls || config->probes) && !config->ignores_durations)
        engine->stop_cost = stops_measure_cost(engine);
    crash_guard(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    engine_detach(engine);
    /* Only a command under --seccomp-bpf can be left. */
    engine->config.sink = &crash_silent_sink;
    while (engine->tasks.count)
        engine_run(engine, TIME_NEVER, NULL, 0);
    crash_guard(NULL);
    stops_deinit(&engine->stops);
    rings_deinit(&engine->rings);
    history_deinit(&engine->history);
    syscall_rules_deinit(&engine->rules);
    map_deinit(&engine->tasks);
    map_deinit(&engine->notices_given);
    vec_deinit(&engine->spaces);
    vec_deinit(&engine->free_indices);
    vec_deinit(&engine->delayed);
    free(engine);
}

void engine_wake(struct engine *engine)
{
    engine->woken = true;
}

bool engine_has_left_command(const struct engine *engine)
{
    return engine->has_left_command;
}

bool engine_harmed_target(const struct engine *engine)
{
    return engine->harmed;
}

static void flush(struct engine *engine, uint64_t now)
{
    engine->flushed_at = now;
    if (!engine->unflushed)
        return;
    engine->unflushed = false;
    sink_send(engine->config.sink, &(struct event){.type = EVENT_IDLE, .time = now});
    engine->stops.work += clock_now() - now;
}

/* Returns how many stops there were. */
static size_t handle_ready_stops(struct engine *engine)
{
    size_t count = 0;
    for (struct stop stop;
         count < STOPS_PER_ROUND && !engine->woken && stops_next(engine, &stop);) {
        handle_stop(engine, &stop);
        count++;
    }
    if (engine->way_wanted)
        give_way_now(engine);
    if (engine->retreat_wanted)
        retreat_finish_all(engine);
    return count;
}

static enum engine_status leave_with(struct engine *engine, enum engine_status status)
{
    rings_drain_all(engine);
    flush(engine, clock_now());
    engine->woken = false;
    return status;
}

enum engine_status engine_run(struct engine *engine, uint64_t deadline, struct pollfd *wakers,
                              size_t waker_count)
{
    for (size_t i = 0; i < waker_count; i++)
        wakers[i].revents = 0;
    for (uint64_t polled_at = 0;;) {
        crash_if_signalled(engine);
        uint64_t looked_at = engine->stops.strays.count ? clock_now() : 0;
        bool was_busy = handle_ready_stops(engine) > 0;
        if (!engine->tasks.count)
            return leave_with(engine, ENGINE_FINISHED);
        uint64_t due = rings_poll(engine);
        uint64_t now = clock_now();
        if (engine->woken)
            return leave_with(engine, ENGINE_WOKEN);
        due = min_u64(min_u64(due, deadline), resume_delayed_tasks(engine, now));
        due = min_u64(due, foreign_breakpoints_poll(engine, now));
        due = min_u64(due, pending_signals_poll(engine, now));
        due = min_u64(due, stops_expire_strays(engine, looked_at));

        bool has_work =
            due <= now || stops_queued(&engine->stops) || (was_busy && stops_spin(engine));
        if (!has_work || now - engine->flushed_at > FLUSH_PERIOD)
            flush(engine, now);
        if (has_work && now < min_u64(deadline, polled_at + WAKER_PERIOD))
            continue;
        if (stops_sleep(engine, has_work || engine->woken ? now : due, wakers, waker_count))
            return leave_with(engine, ENGINE_WOKEN);
        /* Last, since under load every deadline is past and the rest must still get its turn. */
        if (now >= deadline)
            return leave_with(engine, ENGINE_DEADLINE);
        polled_at = clock_now();
    }
}
