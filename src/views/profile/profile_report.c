#include "views/profile/profile_report.h"

#include "report/color.h"
#include "report/histogram_report.h"
#include "report/json.h"
#include "report/paths/path_parts.h"
#include "report/timestamp.h"

struct reason {
    uint64_t time;
    enum activity activity;
};

static int compare_reasons(const void *left, const void *right)
{
    const struct reason *a = left, *b = right;
    return compare_u64(b->time, a->time);
}

static void write_heading(struct stream *out, const char *heading)
{
    buffer_add_char(&out->text, '\n');
    color_set(&out->text, out->color, SGR_BOLD);
    buffer_add(&out->text, heading);
    color_set(&out->text, out->color, SGR_RESET);
    buffer_add_char(&out->text, '\n');
}

void share_write_text(struct buffer *out, enum activity activity, uint64_t time, uint64_t whole)
{
    buffer_printf(out, "%6.1f%% %9s  %s\n", percent_of(time, whole), duration_text(time).text,
                  activity_name(activity));
}

void profile_write_reasons_text(struct stream *out, const struct profile *profile)
{
    struct reason reasons[ACTIVITY_COUNT];
    uint64_t whole = 0;
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        reasons[activity] = (struct reason){profile->time[activity], activity};
        whole += profile->time[activity];
    }
    qsort(reasons, ACTIVITY_COUNT, sizeof *reasons, compare_reasons);
    if (whole)
        write_heading(out, "By reason");
    for (size_t i = 0; i < ACTIVITY_COUNT && reasons[i].time; i++)
        share_write_text(&out->text, reasons[i].activity, reasons[i].time, whole);
    stream_commit(out);
}

static void write_histogram(struct stream *out, const char *heading,
                            const struct histogram *histogram)
{
    if (!histogram_percentile(histogram, 100))
        return;
    write_heading(out, heading);
    histogram_write_text(&out->text, histogram);
    stream_commit(out);
}

void profile_write_histograms_text(struct stream *out, const struct profile *profile)
{
    write_histogram(out, "Each wait, from blocking to running again", &profile->blocks);
    write_histogram(out, "Each preemption", &profile->preemptions);
}

void profile_write_reasons_json(struct stream *out, const struct profile *profile, uint64_t elapsed)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (!profile->time[activity])
            continue;
        json_begin_record(&out->text, "reason");
        json_unsigned(&out->text, "ts_ns", elapsed);
        json_string(&out->text, "reason", activity_key(activity));
        json_unsigned(&out->text, "time_ns", profile->time[activity]);
        json_end_record(&out->text);
    }
    stream_commit(out);
}

void profile_write_histograms_json(struct stream *out, const struct profile *profile,
                                   uint64_t elapsed)
{
    json_begin_record(&out->text, "pauses");
    json_unsigned(&out->text, "ts_ns", elapsed);
    histogram_write_json(&out->text, "blocked", &profile->blocks);
    histogram_write_json(&out->text, "preempted", &profile->preemptions);
    json_end_record(&out->text);
    stream_commit(out);
}
