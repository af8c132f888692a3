/* A session whose process is in a core file. */
#include "base/clock.h"
#include "session/debug_download.h"
#include "session/session.h"
#include "session/stage.h"
#include "sources/core/core_events.h"
#include "symbols/runtimes/runtimes.h"

struct core_runner {
    struct stage stage;
    struct core_process process;
    struct address_space *space;
};

static void finish(struct session *session, const struct error *error)
{
    stage_finish(stage_of(session), error);
}

static void portray(struct session *session, bool is_last UNUSED)
{
    struct core_runner *runner = CONTAINER_OF(stage_of(session), struct core_runner, stage);
    core_send_portraits(&runner->process, runner->space, &runner->stage.bus.sink,
                        session->start_time);
    runtimes_report(session->notices);
}

static void show(struct core_runner *runner)
{
    struct stage *stage = &runner->stage;
    runner->space = address_space_create_saved(&runner->process.saved);
    download_debug_data_of_core(&stage->acts.items[0]->session, runner->space);
    stage_for_each_view (view, stage, sink)
        router_add(&stage->bus, view->sink, view->events & ~EVENT_BIT(EVENT_NOTICE));
    core_send_death(&runner->process, runner->space, &stage->bus.sink, stage->start_time);
    stage_for_each_view (view, stage, start)
        view->start(view, stage->start_time);
}

int session_run_core(const struct options *options, struct destinations *outputs)
{
    static const struct session_requests requests = {.finish = finish, .portray = portray};
    const struct core_paths paths = {options->core, options->core_program, options->core_root};
    struct core_runner runner = {0};
    struct stage *stage = &runner.stage;
    struct error error;
    stage_init(stage, options, outputs, &requests, clock_now());
    if (stage_create_views(stage, &error) &&
        core_process_init(&runner.process, &paths, &stage->bus.sink, &error))
        show(&runner);
    else
        stage_finish(stage, &error);
    stage_destroy_views(stage);
    address_space_destroy(runner.space);
    core_process_deinit(&runner.process);
    do
        stage_flush(stage);
    while (stage_is_stalled(stage));
    return stage_deinit(stage);
}
