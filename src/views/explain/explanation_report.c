#include "views/explain/explanation_report.h"

#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/paths/path_parts.h"
#include "report/timestamp.h"

/* With its headings, the text is at most 24 lines, but for a deadlock's. */
enum {
    MOST_SHARE_LINES = 7,
    MOST_CULPRIT_LINES = 6,
    NEGLIGIBLE_PART = 1000,
    /* Percentages of the whole. */
    SHOWN_SHARE = 1,
    LARGE_SHARE = 5,
    LARGE_CULPRIT = 3,
};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void write_path(struct buffer *out, const struct culprit *culprit)
{
    culprit_add_path(out, culprit);
    buffer_add_char(out, '\n');
}

static void write_verdict(struct stream *out, const struct findings *findings)
{
    color_set(&out->text, out->color, SGR_BOLD);
    verdict_add_sentence(&out->text, findings);
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
    jam_add_lines(&out->text, &findings->jam);
    if (verdict_of(findings) == VERDICT_STEP) {
        share_add_sentence(&out->text, &findings->explanation);
        buffer_add_char(&out->text, '\n');
    }
}

static bool is_negligible(const struct explanation *explanation)
{
    return explanation->thread_time <= explanation->awaiting_time / NEGLIGIBLE_PART;
}

static void write_heading(struct stream *out, const struct explanation *explanation)
{
    buffer_printf(&out->text, "Where %s of wall-clock time went",
                  duration_text(explanation->elapsed).text);
    if (explanation->has_tasks)
        buffer_printf(&out->text, ", in threads and goroutines (%s in all)",
                      duration_text(explanation->thread_time).text);
    else if (explanation->threads > 1 && !is_negligible(explanation))
        buffer_printf(&out->text, ", in %zu threads (%s in all)", explanation->threads,
                      duration_text(explanation->thread_time).text);
    if (percent_of(explanation->awaiting_time, explanation->elapsed) >= SHOWN_SHARE)
        buffer_printf(&out->text, ", but for %s of waiting for work",
                      duration_text(explanation->awaiting_time).text);
    buffer_add_char(&out->text, '\n');
}

static bool has_stacks(const struct share *share)
{
    return share->culprits.count > 1 || share->culprits.items[0].frame_count;
}

/* Every large share gets its first path before any gets a second. */
static void choose_culprits(const struct explanation *explanation, size_t shown[ACTIVITY_COUNT])
{
    size_t room = MOST_CULPRIT_LINES;
    for (size_t turn = 0; turn < MOST_CULPRITS; turn++) {
        for (size_t i = 0; i < min_u64(explanation->share_count, MOST_SHARE_LINES) && room; i++) {
            const struct share *share = &explanation->shares[i];
            uint64_t time = turn ? share->culprits.items[turn].time : share->time;
            if (shown[i] == turn && turn < share->culprits.count && has_stacks(share) &&
                (percent_of(time, explanation->thread_time) >=
                     (turn ? LARGE_CULPRIT : LARGE_SHARE) ||
                 (!turn && share == leading_share(explanation)))) {
                shown[i]++;
                room--;
            }
        }
    }
}

static void write_shares(struct buffer *out, const struct explanation *explanation)
{
    uint64_t whole = explanation->thread_time, rest = 0;
    size_t shown[ACTIVITY_COUNT] = {0};
    choose_culprits(explanation, shown);
    for (size_t i = 0; i < explanation->share_count; i++) {
        const struct share *share = &explanation->shares[i];
        if (i >= MOST_SHARE_LINES || percent_of(share->time, whole) < SHOWN_SHARE) {
            rest += share->time;
            continue;
        }
        buffer_printf(out, "%6.1f%% %9s  %s\n", percent_of(share->time, whole),
                      duration_text(share->time).text, activity_name(share->activity));
        for (const struct culprit *culprit = share->culprits.items; shown[i]--; culprit++) {
            buffer_printf(out, "%13.1f%%  ", percent_of(culprit->time, whole));
            write_path(out, culprit);
        }
    }
    if (percent_of(rest, whole) >= SHOWN_SHARE)
        buffer_printf(out, "%6.1f%% %9s  all else\n", percent_of(rest, whole),
                      duration_text(rest).text);
}

static void write_idle_groups(struct buffer *out, const struct explanation *explanation)
{
    if (explanation->idle_threads)
        buffer_printf(out, "Left out: %zu idle thread%s\n", explanation->idle_threads,
                      plural(explanation->idle_threads));
    for (size_t i = 0; i < explanation->idle_group_count; i++) {
        const struct idle_group *group = &explanation->idle_groups[i];
        buffer_printf(out, "%7zu  %s: ", group->threads,
                      group->awaits_work ? "waiting for work" : activity_name(group->activity));
        write_path(out, &group->place);
    }
}

void explanation_write_text(struct stream *out, const struct explanation_report *report)
{
    const struct explanation *explanation = &report->findings.explanation;
    write_verdict(out, &report->findings);
    write_heading(out, explanation);
    if (!is_negligible(explanation))
        write_shares(&out->text, explanation);
    write_idle_groups(&out->text, explanation);
    for (size_t i = 0; i < report->suggestion_count; i++) {
        buffer_add(&out->text, i ? "  " : "To dig further:\n  ");
        escape_text(&out->text, report->suggestions[i]);
        buffer_add_char(&out->text, '\n');
    }
    stream_commit(out);
}

static void write_share_json(struct buffer *out, const struct share *share)
{
    json_begin_object(out, NULL);
    json_string(out, "reason", activity_key(share->activity));
    json_unsigned(out, "time_ns", share->time);
    json_begin_array(out, "paths");
    for (size_t i = 0; i < share->culprits.count; i++) {
        json_begin_object(out, NULL);
        json_unsigned(out, "time_ns", share->culprits.items[i].time);
        culprit_add_json(out, &share->culprits.items[i]);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

static void write_idle_group_json(struct buffer *out, const struct idle_group *group)
{
    json_begin_object(out, NULL);
    json_unsigned(out, "threads", group->threads);
    json_string(out, "reason", activity_key(group->activity));
    culprit_add_json(out, &group->place);
    json_end_object(out);
}

void explanation_write_json(struct stream *out, const struct explanation_report *report)
{
    const struct explanation *explanation = &report->findings.explanation;
    struct buffer *text = &out->text;
    CLEANUP(buffer_deinit) struct buffer sentence = {0};
    verdict_add_sentence(&sentence, &report->findings);
    jam_add_json(text, &report->findings.jam);
    json_begin_record(text, "explanation");
    json_unsigned(text, "ts_ns", report->elapsed);
    json_string(text, "verdict", verdict_key(&report->findings));
    json_string(text, "summary", buffer_text(&sentence));
    json_unsigned(text, "wall_ns", explanation->elapsed);
    json_unsigned(text, "time_ns", explanation->thread_time);
    json_unsigned(text, "awaiting_work_ns", explanation->awaiting_time);
    json_unsigned(text, "threads", explanation->threads);
    json_unsigned(text, "idle_threads", explanation->idle_threads);
    json_begin_array(text, "shares");
    for (size_t i = 0; i < explanation->share_count; i++)
        write_share_json(text, &explanation->shares[i]);
    json_end_array(text);
    json_begin_array(text, "idle");
    for (size_t i = 0; i < explanation->idle_group_count; i++)
        write_idle_group_json(text, &explanation->idle_groups[i]);
    json_end_array(text);
    json_begin_array(text, "next");
    for (size_t i = 0; i < report->suggestion_count; i++)
        json_string(text, NULL, report->suggestions[i]);
    json_end_array(text);
    json_end_record(text);
    stream_commit(out);
}
