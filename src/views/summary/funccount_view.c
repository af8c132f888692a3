/* What funccount prints: a line once it is counting, a table for each period, and a last line. */
#include "base/clock.h"
#include "report/escape.h"
#include "views/summary/view.h"

#include <inttypes.h>

struct funccount_state {
    struct view view;
    struct session *session;
    struct summary *summary;
};

static struct funccount_state *state_of(struct view *view)
{
    return CONTAINER_OF(view, struct funccount_state, view);
}

static void announce(struct view *view, uint64_t now UNUSED)
{
    const struct session *session = state_of(view)->session;
    const struct options *options = session->options;
    struct buffer *text = &session->out->text;
    buffer_add(text, "Tracing \"");
    escape_text(text, summary_settings(options)->funccount_pattern);
    buffer_add_char(text, '"');
    if (options->duration)
        buffer_printf(text, " for %.10g seconds", (double)options->duration / NS_PER_SECOND);
    buffer_add_char(text, '.');
    if (options->top)
        buffer_printf(text, " Top %" PRIu64 " only.", options->top);
    buffer_add(text, options->duration ? "..\n" : ".. Ctrl-C to end.\n");
}

static void report(struct view *view, const struct period *period)
{
    struct funccount_state *state = state_of(view);
    const struct options *options = state->session->options;
    struct stream *out = state->session->out;
    summary_write_funccount(out, state->summary, options->top,
                            options->timestamp_level ? period->end : 0);
    summary_reset(state->summary, period->end);
    if (period->is_last)
        buffer_add(&out->text, "\nEnding tracing...\n");
}

static void destroy(struct view *view)
{
    summary_destroy(state_of(view)->summary);
    free(state_of(view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct funccount_state *state = NEW(struct funccount_state);
    state->session = session;
    state->summary = summary_create(&(struct summary_config){0});
    state->view = (struct view){
        .sink = summary_sink(state->summary),
        .events = EVENT_BIT(EVENT_COUNTED),
        .start = announce,
        .report = report,
        .destroy = destroy,
    };
    return &state->view;
}

const struct view_type funccount_view = {
    .name = "funccount",
    .formats = FORMAT_BIT(FORMAT_TEXT),
    .to_stdout = true,
    .takes_system = true,
    .create = create,
};
