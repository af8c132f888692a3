/* What -c and --io show, as paths of one frame, so that they compare as any other report does. */
#include "model/transfer.h"
#include "views/diff/comparison.h"
#include "views/summary/view.h"

enum {
    TOTAL_TIME,
    TOTAL_CALLS,
};

struct totals_state {
    struct view view;
    struct sink sink;
    struct session *session;
    const char *title;
    struct path_tree tree;
    VEC(path_id) paths; /* by callee id */
};

static void add(struct totals_state *state, path_id path, uint64_t calls, uint64_t time)
{
    path_add(&state->tree, path, TOTAL_CALLS, calls);
    path_add(&state->tree, path, TOTAL_TIME, time);
}

static path_id path_of_callee(struct totals_state *state, const struct callee *callee)
{
    path_id *path = vec_slot(&state->paths, callee->id);
    bool is_syscall = callee->kind == CALL_SYSCALL;
    if (!*path)
        *path = path_extend(
            &state->tree, PATH_ROOT,
            path_frame_named(is_syscall ? FRAME_SYSCALL : FRAME_LIBRARY, callee->name, NULL));
    return *path;
}

/* Pipes and sockets get other numbers in each run, and so do the ports of clients. */
static path_id path_of_transfer(struct totals_state *state, const struct moved_bytes *moved)
{
    const struct endpoint *endpoint = moved->endpoint;
    const char *name = endpoint->name, *peer = endpoint->peer ? endpoint->peer : "";
    const char *port = strrchr(peer, ':');
    int length = (int)(endpoint->kind == CHANNEL_FILE ? strlen(name) : strcspn(name, " :"));
    int peer_length =
        (int)(port && strtol(port + 1, NULL, 10) >= FIRST_PASSING_PORT ? (size_t)(port - peer)
                                                                       : strlen(peer));
    AUTO_FREE char *label =
        xasprintf("%s %.*s%s%.*s", moved->direction == TRANSFER_READ ? "read" : "write", length,
                  name, *peer ? " " : "", peer_length, peer);
    return path_extend(&state->tree, PATH_ROOT, path_frame_named(FRAME_SYSCALL, label, NULL));
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct totals_state *state = CONTAINER_OF(sink, struct totals_state, sink);
    const struct call *call = event->call;
    if (event->type == EVENT_COUNTED)
        add(state, path_of_callee(state, event->counted.callee), event->counted.amount,
            event->counted.time);
    else if (event->type == EVENT_TRANSFER && !event->moved->continues_call)
        add(state, path_of_transfer(state, event->moved), 1, event->moved->call->duration);
    else if (event->type == EVENT_CALL_EXIT &&
             call_filter_keeps(&state->session->options->filter, call, is_failed_syscall(call)))
        add(state, path_of_callee(state, call->callee), 1, call->duration);
}

static void report(struct view *view, const struct period *period)
{
    struct totals_state *state = CONTAINER_OF(view, struct totals_state, view);
    struct path_report paths = {
        .title = state->title,
        .tree = &state->tree,
        .metrics =
            {[TOTAL_TIME] = {"time", UNIT_NANOSECONDS}, [TOTAL_CALLS] = {"calls", UNIT_COUNT}},
    };
    path_output_write(state->session, &paths, period);
}

static void destroy(struct view *view)
{
    struct totals_state *state = CONTAINER_OF(view, struct totals_state, view);
    path_tree_deinit(&state->tree);
    vec_deinit(&state->paths);
    free(state);
}

static struct view *create(struct session *session, const char *title, unsigned events)
{
    struct totals_state *state = NEW(struct totals_state);
    *state = (struct totals_state){
        .view = {.sink = &state->sink, .events = events, .report = report, .destroy = destroy},
        .sink = {accept_event},
        .session = session,
        .title = title,
    };
    path_tree_init(&state->tree, session->options->path_limit);
    return &state->view;
}

static struct view *create_calls(struct session *session, struct error *error UNUSED)
{
    return create(session, "Calls", EVENT_BIT(EVENT_CALL_EXIT) | EVENT_BIT(EVENT_COUNTED));
}

static struct view *create_io(struct session *session, struct error *error UNUSED)
{
    return create(session, "I/O", EVENT_BIT(EVENT_TRANSFER));
}

static void calls_needs(const struct options *options, enum output_format format,
                        struct needs *needs)
{
    summary_view.needs(options, format, needs);
}

static void io_needs(const struct options *options UNUSED, enum output_format format UNUSED,
                     struct needs *needs)
{
    needs->facts = FACT_TRANSFERS | FACT_DEVICES;
}

const struct view_type compared_calls_view = {
    .name = "--diff -c",
    .formats = TEXT_AND_JSON | FORMAT_BIT(FORMAT_SVG),
    .honours = USE_CALLS | USE_TOP,
    .shows_calls = true,
    .takes_system = true,
    .needs = calls_needs,
    .create = create_calls,
};

const struct view_type compared_io_view = {
    .name = "--diff --io",
    .formats = TEXT_AND_JSON | FORMAT_BIT(FORMAT_SVG),
    .honours = USE_TOP,
    .needs = io_needs,
    .create = create_io,
};
