#include "views/record/view.h"

#include "decode/operands.h"
#include "views/live/view.h"

enum {
    DEFAULT_RATE = 199,
    PIECE_SIZE = 4096
};

struct record_state {
    struct view view;
    struct sink sink;
    const struct live_format *lines;
    const struct event *exit;
};

/* A recording holds the memory that views have read. */
static void read_buffer(void *context, const struct data_buffer *data)
{
    const struct record_state *state = context;
    const struct memory *memory = state->exit->memory;
    if (!number_set_has(data->written ? &state->lines->dumped_writes : &state->lines->dumped_reads,
                        data->fd))
        return;
    uint8_t piece[PIECE_SIZE];
    for (uint64_t at = 0; at < data->size; at += sizeof piece)
        if (!memory_read(memory, data->address + at, piece, min_u64(data->size - at, sizeof piece)))
            break;
}

static void accept_exit(struct sink *sink, const struct event *exit)
{
    struct record_state *state = CONTAINER_OF(sink, struct record_state, sink);
    state->exit = exit;
    decode_each_buffer(exit, read_buffer, state);
}

static void capture_stacks(struct view *view UNUSED, struct callee *callee)
{
    callee_capture_also(callee, CAPTURE_STACK);
}

static void destroy(struct view *view)
{
    free(CONTAINER_OF(view, struct record_state, view));
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct record_state *state = NEW(struct record_state);
    const struct live_format *lines = live_settings(session->options);
    *state = (struct record_state){
        .view = {.sink = &state->sink,
                 .events = session->options->decode.dumps_buffers ? EVENT_BIT(EVENT_CALL_EXIT) : 0,
                 .prepare = lines->stacks ? capture_stacks : NULL,
                 .destroy = destroy},
        .sink = {accept_exit},
        .lines = lines,
    };
    return &state->view;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    struct call_needs *calls = &needs->calls;
    live_view.needs(options, FORMAT_JSON, needs);
    calls->each_call = true;
    calls->callers = calls->selected_probes;
    needs->facts |= FACT_KERNEL_COUNTS;
    if (options->has_selector)
        return;
    need_samples(options, DEFAULT_RATE,
                 (struct sample_needs){.on_cpu = true,
                                       .off_cpu = true,
                                       .kernel_frames = true,
                                       .tasks = !options->system,
                                       .causes = !options->system},
                 needs);
    needs->facts |= options->system ? FACT_DEVICE_USE
                                    : FACT_TRANSFERS | FACT_DEVICES | FACT_USAGE | FACT_PROCESSES;
}

const struct view_type record_view = {
    .name = "--record",
    .formats = TEXT_AND_JSON,
    .honours = USE_LINES | USE_SELECTORS | USE_RATE,
    .refusals =
        REFUSALS({USE_STATUS | USE_FILTERS | USE_TOP | USE_BY | USE_HISTOGRAM | USE_INTERVAL,
                  "--record with no view prints nothing; give filters and the options of "
                  "reports to --replay"}),
    .shows_calls = true,
    .takes_system = true,
    .needs = needs,
    .create = create,
};
