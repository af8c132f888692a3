/*
 * A slice for each process. A track for each would be unreadable, so they share a few lanes: a
 * child lies under its parent if no sibling does at the time, and otherwise in the first free lane.
 */
#include "report/perfetto.h"
#include "views/processes/process_report.h"

enum {
    NAME_WIDTH = 80
};

struct lanes {
    struct stream *out;
    VEC(process_nodes) open; /* by lane: the slices that have begun, outermost first */
    size_t *lane_of;         /* by a process's place */
};

static void add_number(struct buffer *out, const char *name, uint64_t value)
{
    size_t annotation = proto_begin(out, EVENT_ANNOTATION);
    proto_text(out, ANNOTATION_NAME, name);
    proto_number(out, ANNOTATION_NUMBER, value);
    proto_end(out, annotation);
}

static void describe_process(struct buffer *out, const struct process_node *process)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    process_add_command(&text, process, NAME_WIDTH);
    proto_text(out, EVENT_NAME, buffer_text(&text));
    proto_text(out, EVENT_CATEGORY, process->is_on_chain ? "chain" : "process");
    text.length = 0;
    process_for_each_argument (word, process)
        buffer_printf(&text, "%s%s", text.length ? " " : "", word);
    size_t annotation = proto_begin(out, EVENT_ANNOTATION);
    proto_text(out, ANNOTATION_NAME, "command");
    proto_text(out, ANNOTATION_TEXT, buffer_text(&text));
    proto_end(out, annotation);
    add_number(out, "pid", (uint64_t)process->pid);
    add_number(out, "ppid", (uint64_t)process->parent_pid);
    add_number(out, "user_ns", process->user_time);
    add_number(out, "system_ns", process->system_time);
    add_number(out, "max_rss_bytes", process->peak_rss);
    if (process->has_exited)
        add_number(out, "wait_status", (uint64_t)process->status);
}

static void write_edge(struct lanes *lanes, const struct process_node *process,
                       enum slice_event edge)
{
    struct buffer *out = &lanes->out->text;
    size_t packet = perfetto_begin_packet(out, 0);
    proto_number(out, PACKET_TIMESTAMP, edge == SLICE_BEGIN ? process->start : process->end);
    size_t event = proto_begin(out, PACKET_EVENT);
    proto_number(out, EVENT_KIND, edge);
    proto_number(out, EVENT_TRACK, lanes->lane_of[process->place] + 1);
    if (edge == SLICE_BEGIN)
        describe_process(out, process);
    proto_end(out, event);
    proto_end(out, packet);
    stream_commit(lanes->out);
}

/* Returns the innermost slice that is still open at `time`, or NULL. */
static const struct process_node *advance(struct lanes *lanes, size_t lane, uint64_t time)
{
    process_nodes *open = &lanes->open.items[lane];
    for (; open->count && vec_last(open)->end <= time; open->count--)
        write_edge(lanes, vec_last(open), SLICE_END);
    return open->count ? vec_last(open) : NULL;
}

static size_t add_lane(struct lanes *lanes)
{
    struct buffer *out = &lanes->out->text;
    vec_push(&lanes->open, (process_nodes){0});
    AUTO_FREE char *name = xasprintf("processes %03zu", lanes->open.count);
    size_t packet = perfetto_begin_packet(out, 0);
    size_t track = proto_begin(out, PACKET_TRACK);
    proto_number(out, TRACK_UUID, lanes->open.count);
    proto_text(out, TRACK_NAME, name);
    proto_end(out, track);
    proto_end(out, packet);
    return lanes->open.count - 1;
}

static size_t find_lane(struct lanes *lanes, const struct process_node *process)
{
    enum {
        MOST_LANES_TRIED = 1024
    };
    const struct process_node *parent = process->parent;
    if (parent && parent->start <= process->start && process->end <= parent->end &&
        advance(lanes, lanes->lane_of[parent->place], process->start) == parent)
        return lanes->lane_of[parent->place];
    for (size_t lane = excess(lanes->open.count, MOST_LANES_TRIED); lane < lanes->open.count;
         lane++)
        if (!advance(lanes, lane, process->start))
            return lane;
    return add_lane(lanes);
}

static int compare_starts(const void *left, const void *right)
{
    const struct process_node *a = *(struct process_node *const *)left;
    const struct process_node *b = *(struct process_node *const *)right;
    return a->start != b->start ? compare_u64(a->start, b->start) : compare_u64(a->place, b->place);
}

void processes_write_timeline(struct stream *out, const struct process_tree *tree)
{
    AUTO_FREE size_t *lane_of = xcalloc(tree->ordered.count + 1, sizeof *lane_of);
    struct lanes lanes = {.out = out, .lane_of = lane_of};
    process_nodes by_start;
    vec_copy(&by_start, &tree->ordered);
    vec_sort(&by_start, compare_starts);
    proto_end(&out->text, perfetto_begin_packet(&out->text, STATE_CLEARED));
    add_lane(&lanes);
    vec_for_each (process, &by_start) {
        size_t lane = lane_of[(*process)->place] = find_lane(&lanes, *process);
        vec_push(&lanes.open.items[lane], *process);
        write_edge(&lanes, *process, SLICE_BEGIN);
    }
    for (size_t lane = 0; lane < lanes.open.count; lane++) {
        advance(&lanes, lane, UINT64_MAX);
        vec_deinit(&lanes.open.items[lane]);
    }
    vec_deinit(&lanes.open);
    vec_deinit(&by_start);
}
