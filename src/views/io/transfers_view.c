#include "views/io/transfers_view.h"

static void accept_event(struct sink *sink, const struct event *event)
{
    struct transfers_view *view = CONTAINER_OF(sink, struct transfers_view, sink);
    if (TRANSFERS_EVENTS & EVENT_BIT(event->type))
        sink_send(transfers_sink(view->transfers), event);
    if (view->analysis_events & EVENT_BIT(event->type))
        sink_send(view->analysis, event);
}

static void prepare(struct view *view UNUSED, struct callee *callee)
{
    transfers_prepare(callee);
}

void transfers_view_init(struct transfers_view *view, struct session *session, struct view hooks)
{
    hooks.sink = &view->sink;
    hooks.prepare = prepare;
    *view = (struct transfers_view){
        .view = hooks,
        .sink = {accept_event},
        .session = session,
        .transfers = transfers_create(),
    };
}

void transfers_view_feed(struct transfers_view *view, struct sink *analysis, unsigned events)
{
    view->analysis = analysis;
    view->analysis_events = events;
    view->view.events = TRANSFERS_EVENTS | events;
}

void transfers_view_deinit(struct transfers_view *view)
{
    transfers_destroy(view->transfers);
}

bool transfers_view_configure(struct options *options, const char *name,
                              bool (*needs)(const struct abi *abi, uint64_t number),
                              struct error *error)
{
    if (options->has_selector || call_filter_is_active(&options->filter) || options->paths.count ||
        options->filters_fds || options->histogram)
        return fail(error, "%s chooses its own calls, and takes no selector, filter or --histogram",
                    name);
    options->engine.merge_by_time = true;
    for (size_t i = 0; i < abi_count; i++)
        for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            options->syscalls.named[i][number] = needs(abis[i], number);
    return true;
}
