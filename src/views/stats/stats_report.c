#include "views/stats/stats_report.h"

#include "base/clock.h"
#include "report/color.h"
#include "report/json.h"
#include "report/paths/path_parts.h"

#include <inttypes.h>

static const struct counter_style {
    const char *field, *label;
    enum metric_unit unit;
    const char *heading; /* NULL if it has no column */
    int width;
} styles[USAGE_COUNT] = {
    [USAGE_USER_TIME] = {"user_ns", "user time", UNIT_NANOSECONDS, "%user", 5},
    [USAGE_SYSTEM_TIME] = {"system_ns", "system time", UNIT_NANOSECONDS, "%sys", 5},
    [USAGE_QUEUE_TIME] = {"run_queue_ns", "waiting for a CPU", UNIT_NANOSECONDS, "%wait", 5},
    [USAGE_SYSCALLS] = {"syscalls", "syscalls", UNIT_COUNT, "syscall/s", 9},
    [USAGE_MINOR_FAULTS] = {"minflt", "minor faults (minflt)", UNIT_COUNT, "minflt/s", 8},
    [USAGE_MAJOR_FAULTS] = {"majflt", "major faults (majflt)", UNIT_COUNT, "majflt/s", 8},
    [USAGE_BLOCKS_IN] = {"inblk", "512-byte blocks read (inblk)", UNIT_COUNT, "inblk/s", 7},
    [USAGE_BLOCKS_OUT] = {"oublk", "512-byte blocks written (oublk)", UNIT_COUNT, "oublk/s", 7},
    [USAGE_VOLUNTARY_SWITCHES] = {"vcsw", "times blocked (vcsw)", UNIT_COUNT, "vcsw/s", 6},
    [USAGE_INVOLUNTARY_SWITCHES] = {"invcsw", "times preempted (invcsw)", UNIT_COUNT, "invcsw/s",
                                    8},
    [USAGE_MESSAGES_RECEIVED] = {"msgrcv", "messages received (msgrcv)", UNIT_COUNT, "msgrcv/s", 8},
    [USAGE_MESSAGES_SENT] = {"msgsnd", "messages sent (msgsnd)", UNIT_COUNT, "msgsnd/s", 8},
    [USAGE_STOPS] = {"stops", "times stopped by xtrace", UNIT_COUNT},
    [USAGE_THREADS] = {"threads", "threads, at most", UNIT_COUNT, "threads", 7},
    [USAGE_DESCRIPTORS] = {"descriptors", "descriptors", UNIT_COUNT, "fds", 5},
    [USAGE_RSS] = {"rss_bytes", "RSS", UNIT_BYTES, "RSS", 9},
    [USAGE_PEAK_RSS] = {"peak_rss_bytes", "peak RSS", UNIT_BYTES},
};

void stats_write_text(struct stream *stream, const struct usage *totals, uint64_t elapsed)
{
    struct buffer *out = &stream->text;
    buffer_printf(out, "%-31s %13s\n", "elapsed", amount_text(elapsed, UNIT_NANOSECONDS).text);
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        uint64_t value = totals->values[i];
        buffer_printf(out, "%-31s %13s", styles[i].label, amount_text(value, styles[i].unit).text);
        if (styles[i].unit == UNIT_NANOSECONDS)
            buffer_printf(out, " %12.1f%%", percent_of(value, elapsed));
        else if (i < USAGE_FIRST_LEVEL)
            buffer_printf(out, " %11s/s", amount_text(per_second(value, elapsed), UNIT_COUNT).text);
        buffer_add_char(out, '\n');
    }
}

void stats_write_heading(struct stream *stream, size_t prefix_length)
{
    struct buffer *out = &stream->text;
    buffer_add_repeated(out, ' ', prefix_length);
    color_set(out, stream->color, SGR_BOLD);
    for (size_t i = 0; i < USAGE_COUNT; i++)
        if (styles[i].heading)
            buffer_printf(out, " %*s", styles[i].width, styles[i].heading);
    color_set(out, stream->color, SGR_RESET);
    buffer_add_char(out, '\n');
}

void stats_write_line(struct stream *stream, const char *prefix, const struct usage *totals,
                      uint64_t elapsed)
{
    struct buffer *out = &stream->text;
    buffer_add(out, prefix);
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        const struct counter_style *style = &styles[i];
        uint64_t value = totals->values[i];
        if (!style->heading)
            continue;
        if (style->unit == UNIT_NANOSECONDS)
            buffer_printf(out, " %*.1f", style->width, percent_of(value, elapsed));
        else if (style->unit == UNIT_BYTES)
            buffer_printf(out, " %*s", style->width, amount_text(value, UNIT_BYTES).text);
        else
            buffer_printf(out, " %*" PRIu64, style->width,
                          i < USAGE_FIRST_LEVEL ? per_second(value, elapsed) : value);
    }
    buffer_add_char(out, '\n');
}

void stats_write_json(struct stream *stream, const struct usage *totals, uint64_t elapsed,
                      uint64_t timestamp)
{
    struct buffer *out = &stream->text;
    json_begin_record(out, "stats");
    json_unsigned(out, "ts_ns", timestamp);
    json_unsigned(out, "elapsed_ns", elapsed);
    for (size_t i = 0; i < USAGE_COUNT; i++)
        json_unsigned(out, styles[i].field, totals->values[i]);
    json_end_record(out);
}
