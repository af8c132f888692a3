#include "views/stalls/stall_report.h"

#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"
#include "views/stack/stack_report.h"

enum {
    DEFAULT_LISTED = 10,
    SHOWN_SHARE = 5, /* percent */
    ACTIVITY_WIDTH = 17,
};

struct cause {
    enum activity activity;
    struct culprit culprit;
};

/* Where the time of some stalls went. */
struct causes {
    VEC(struct cause) list; /* largest first */
    struct cause lead;      /* never the queue for a CPU, unless there is nothing else */
    uint64_t sampled;
};

static int compare_causes(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return compare_u64(b->culprit.time, a->culprit.time);
}

static struct causes causes_of(const struct path_tree *paths, struct stall *const *stalls,
                               size_t count)
{
    struct causes causes = {0};
    VEC(struct path_time) times = {0};
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        times.count = 0;
        for (size_t i = 0; i < count; i++)
            vec_for_each (part, &stalls[i]->parts)
                if (part->activity == activity)
                    vec_push(&times, part->where);
        vec_for_each (time, &times)
            causes.sampled += time->time;
        struct culprit_list culprits = culprits_among(paths, times.items, times.count);
        for (size_t i = 0; i < culprits.count; i++)
            vec_push(&causes.list, (struct cause){activity, culprits.items[i]});
        bool is_better = activity == ACTIVITY_RUN_QUEUE
                             ? !causes.lead.culprit.time
                             : causes.lead.activity == ACTIVITY_RUN_QUEUE ||
                                   culprits.lead.time > causes.lead.culprit.time;
        if (culprits.lead.time && is_better)
            causes.lead = (struct cause){activity, culprits.lead};
    }
    vec_deinit(&times);
    vec_sort(&causes.list, compare_causes);
    return causes;
}

static void add_causes(struct buffer *out, const struct causes *causes, size_t most)
{
    for (size_t i = 0; i < min_u64(causes->list.count, most); i++) {
        const struct cause *cause = &causes->list.items[i];
        double share = percent_of(cause->culprit.time, causes->sampled);
        if (i && share < SHOWN_SHARE)
            break;
        buffer_printf(out, "%7.1f%%  %-*s ", share, ACTIVITY_WIDTH, activity_name(cause->activity));
        culprit_add_path(out, &cause->culprit);
        buffer_add_char(out, '\n');
    }
}

static void write_summary(struct stream *out, const struct stalls *stalls)
{
    struct buffer *text = &out->text;
    struct causes causes = causes_of(&stalls->paths, stalls->found.items, stalls->found.count);
    uint64_t total = 0;
    vec_for_each (stall, &stalls->found)
        total += (*stall)->duration;
    color_set(text, out->color, SGR_BOLD);
    if (stalls->found.count == 1)
        buffer_printf(text, "The event loop stalled once, for %s", duration_text(total).text);
    else
        buffer_printf(text, "The event loop stalled %zu times, for %s in all", stalls->found.count,
                      duration_text(total).text);
    if (causes.lead.culprit.time) {
        buffer_add(text, ", most of all in ");
        culprit_add_place(text, &causes.lead.culprit);
    }
    buffer_add_char(text, '.');
    color_set(text, out->color, SGR_RESET);
    buffer_add_char(text, '\n');
    if (stalls->found.count > 1)
        add_causes(text, &causes, DEFAULT_LISTED);
    vec_deinit(&causes.list);
}

static void write_stall(const struct session *session, const struct stalls *stalls,
                        struct stall *stall)
{
    struct buffer *text = &session->out->text;
    struct timestamp_writer stamps = {TIME_OF_DAY, 3};
    buffer_printf(text, "%s%s at ", duration_text(stall->duration).text,
                  stall->is_unfinished ? " and still going," : "");
    timestamp_add(text, &stamps, stall->start);
    buffer_printf(text, " in thread %d (", stall->tid);
    escape_text(text, stall->comm);
    buffer_add(text, ")\n");
    struct causes causes = causes_of(&stalls->paths, &stall, 1);
    add_causes(text, &causes, MOST_CULPRITS);
    if (!causes.list.count)
        buffer_add(text, "  no sample fell in it; a higher --rate takes more\n");
    vec_deinit(&causes.list);
    stream_commit(session->out);
}

static int compare_durations(const void *left, const void *right)
{
    const struct stall *a = *(struct stall *const *)left, *b = *(struct stall *const *)right;
    return compare_u64(b->duration, a->duration);
}

void stalls_write_text(const struct session *session, struct stalls *stalls)
{
    struct buffer *text = &session->out->text;
    size_t most = session->options->top ? session->options->top : DEFAULT_LISTED;
    if (!stalls->found.count) {
        buffer_printf(
            text, "No stall of %s or more. In %s turns of the loop, the longest took %s.\n",
            duration_text(stalls->shortest).text, amount_text(stalls->turns, UNIT_COUNT).text,
            duration_text(stalls->longest_gap).text);
        return;
    }
    write_summary(session->out, stalls);
    buffer_add(text, stalls->found.count > 1 ? "\nThe longest:\n" : "");
    vec_sort(&stalls->found, compare_durations);
    for (size_t i = 0; i < min_u64(stalls->found.count, most); i++)
        write_stall(session, stalls, stalls->found.items[i]);
    if (stalls->found.count > most)
        buffer_printf(text, "and %zu more; --top N shows them\n", stalls->found.count - most);
}

static void add_whole_stack(struct buffer *text, const struct path_tree *paths, path_id id)
{
    struct stack stack = {0};
    for (const struct path *path = &paths->paths.items[id]; path->frame;
         path = &paths->paths.items[path->parent])
        if (path->frame->location)
            vec_push(&stack.frames, (struct frame){path->frame->location});
    stack_add_frames_json(text, &stack);
    stack_deinit(&stack);
}

static void add_stall_json(struct buffer *text, const struct stalls *stalls, struct stall *stall,
                           uint64_t start_time)
{
    struct causes causes = causes_of(&stalls->paths, &stall, 1);
    json_begin_record(text, "stall");
    json_signed(text, "pid", stall->pid);
    json_signed(text, "tid", stall->tid);
    json_string(text, "comm", stall->comm);
    json_unsigned(text, "ts_ns", excess(stall->start, start_time));
    json_unsigned(text, "dur_ns", stall->duration);
    if (stall->is_unfinished)
        json_bool(text, "unfinished", true);
    if (causes.lead.culprit.time)
        json_string(text, "reason", activity_key(causes.lead.activity));
    add_whole_stack(text, &stalls->paths, causes.lead.culprit.path);
    json_begin_array(text, "paths");
    vec_for_each (cause, &causes.list) {
        json_begin_object(text, NULL);
        json_string(text, "reason", activity_key(cause->activity));
        json_unsigned(text, "time_ns", cause->culprit.time);
        culprit_add_json(text, &cause->culprit);
        json_end_object(text);
    }
    json_end_array(text);
    json_end_record(text);
    vec_deinit(&causes.list);
}

void stalls_write_json(const struct session *session, const struct stalls *stalls)
{
    vec_for_each (stall, &stalls->found) {
        add_stall_json(&session->out->text, stalls, *stall, session->start_time);
        stream_commit(session->out);
    }
}
