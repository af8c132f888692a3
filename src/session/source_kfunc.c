/* --kfunc: a source of counts for the summary. */
#include "base/clock.h"
#include "sources/kfunc/kfunc.h"
#include "views/view.h"

struct kfunc_state {
    struct view view;
    struct session *session;
    struct kfunc_counter *counter;
};

static struct kfunc_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct kfunc_state, view);
}

static bool start(struct view *view, struct error *error)
{
    struct kfunc_state *state = state_of(view);
    view->next_tick = clock_now();
    return kfunc_counter_start(state->counter, state->session->scope, error);
}

static void tick(struct view *view, uint64_t now UNUSED)
{
    view->next_tick = kfunc_counter_drain(state_of(view)->counter);
}

static void attempt(struct view *view, bool (*step)(struct kfunc_counter *, struct error *))
{
    struct kfunc_state *state = state_of(view);
    struct error error;
    if (!step(state->counter, &error))
        session_fail(state->session, &error);
}

static void stop(struct view *view)
{
    attempt(view, kfunc_counter_stop);
}

static void settle(struct view *view)
{
    attempt(view, kfunc_counter_settle);
}

/* Unhooking may take seconds, so the last table goes out first. */
static void unhook_at_end(struct view *view, const struct period *period)
{
    if (!period->is_last)
        return;
    stream_flush(state_of(view)->session->out);
    attempt(view, kfunc_counter_unhook);
}

static void destroy(struct view *view)
{
    kfunc_counter_destroy(state_of(view)->counter);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error)
{
    const struct options *options = session->options;
    struct kfunc_config config = {
        .patterns = &options->kfuncs,
        .of_machine = options->system,
        .follows_forks = options->engine.follow_forks,
        .by_thread = options->by != BY_NOTHING,
        .collector = session->collector,
        .sink = session->events,
    };
    struct kfunc_counter *counter = kfunc_counter_create(&config, error);
    if (!counter)
        return NULL;
    struct kfunc_state *state = NEW(struct kfunc_state);
    *state = (struct kfunc_state){
        .view = {.start = start,
                 .tick = tick,
                 .stop = stop,
                 .settle = settle,
                 .report = unhook_at_end,
                 .destroy = destroy},
        .session = session,
        .counter = counter,
    };
    return &state->view;
}

const struct view_type kfunc_source = {.name = "--kfunc", .create = create};
