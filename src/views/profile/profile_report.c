#include "views/profile/profile_report.h"

#include "report/color.h"
#include "report/histogram_report.h"
#include "report/json.h"
#include "report/sheet.h"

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

void profile_write_reasons(struct stream *out, bool is_json, const struct profile *profile,
                           uint64_t elapsed)
{
    struct reason reasons[ACTIVITY_COUNT];
    uint64_t whole = 0;
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        reasons[activity] = (struct reason){profile->time[activity], activity};
        whole += profile->time[activity];
    }
    qsort(reasons, ACTIVITY_COUNT, sizeof *reasons, compare_reasons);
    if (whole && !is_json)
        write_heading(out, "By reason");
    AUTO_SHEET sheet = {out, is_json, .record = "reason"};
    for (size_t i = 0; i < ACTIVITY_COUNT && reasons[i].time; i++) {
        sheet_begin_row(&sheet);
        json_unsigned(sheet_fields(&sheet), "ts_ns", elapsed);
        json_string(sheet_fields(&sheet), "reason", activity_key(reasons[i].activity));
        sheet_percent(&sheet, (struct column){.title = "%", .width = 7}, true,
                      percent_of(reasons[i].time, whole));
        sheet_amount(&sheet, (struct column){"time_ns", "time", UNIT_NANOSECONDS, 9},
                     reasons[i].time);
        sheet_name(&sheet, NULL, activity_name(reasons[i].activity));
        sheet_end_row(&sheet);
    }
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
