#include "views/stats/stats_report.h"

#include "base/clock.h"

static const struct counter {
    const char *label;
    struct column column;
} counters[USAGE_COUNT] = {
    [USAGE_USER_TIME] = {"user time", {"user_ns", "%user", UNIT_NANOSECONDS, 5}},
    [USAGE_SYSTEM_TIME] = {"system time", {"system_ns", "%sys", UNIT_NANOSECONDS, 5}},
    [USAGE_QUEUE_TIME] = {"waiting for a CPU", {"run_queue_ns", "%wait", UNIT_NANOSECONDS, 5}},
    [USAGE_SYSCALLS] = {"syscalls", {"syscalls", "syscall/s", UNIT_COUNT, 9}},
    [USAGE_MINOR_FAULTS] = {"minor faults (minflt)", {"minflt", "minflt/s", UNIT_COUNT, 8}},
    [USAGE_MAJOR_FAULTS] = {"major faults (majflt)", {"majflt", "majflt/s", UNIT_COUNT, 8}},
    [USAGE_BLOCKS_IN] = {"512-byte blocks read (inblk)", {"inblk", "inblk/s", UNIT_COUNT, 7}},
    [USAGE_BLOCKS_OUT] = {"512-byte blocks written (oublk)", {"oublk", "oublk/s", UNIT_COUNT, 7}},
    [USAGE_VOLUNTARY_SWITCHES] = {"times blocked (vcsw)", {"vcsw", "vcsw/s", UNIT_COUNT, 6}},
    [USAGE_INVOLUNTARY_SWITCHES] = {"times preempted (invcsw)",
                                    {"invcsw", "invcsw/s", UNIT_COUNT, 8}},
    [USAGE_MESSAGES_RECEIVED] = {"messages received (msgrcv)",
                                 {"msgrcv", "msgrcv/s", UNIT_COUNT, 8}},
    [USAGE_MESSAGES_SENT] = {"messages sent (msgsnd)", {"msgsnd", "msgsnd/s", UNIT_COUNT, 8}},
    [USAGE_STOPS] = {"times stopped by xtrace", {"stops"}},
    [USAGE_THREADS] = {"threads, at most", {"threads", "threads", UNIT_COUNT, 7}},
    [USAGE_DESCRIPTORS] = {"descriptors", {"descriptors", "fds", UNIT_COUNT, 5}},
    [USAGE_RSS] = {"RSS", {"rss_bytes", "RSS", UNIT_BYTES, 9}},
    [USAGE_PEAK_RSS] = {"peak RSS", {"peak_rss_bytes", NULL, UNIT_BYTES}},
};

static void begin_total(struct sheet *sheet, const char *label, enum metric_unit unit,
                        uint64_t total)
{
    sheet_begin_row(sheet);
    sheet_words(sheet, (struct column){.title = "counter", .width = -31}, label);
    sheet_amount(sheet, (struct column){NULL, "total", unit}, total);
}

void stats_write_totals(struct stream *out, const struct usage *totals, uint64_t elapsed)
{
    const struct column rate_column = {.title = "rate"};
    AUTO_SHEET sheet = {out, .width = 13};
    begin_total(&sheet, "elapsed", UNIT_NANOSECONDS, elapsed);
    sheet_end_row(&sheet);
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        uint64_t total = totals->values[i];
        AUTO_FREE char *rate =
            xasprintf("%s/s", amount_text(per_second(total, elapsed), UNIT_COUNT).text);
        begin_total(&sheet, counters[i].label, counters[i].column.unit, total);
        if (counters[i].column.unit == UNIT_NANOSECONDS)
            sheet_percent(&sheet, rate_column, true, percent_of(total, elapsed));
        else if (i < USAGE_FIRST_LEVEL)
            sheet_words(&sheet, rate_column, rate);
        sheet_end_row(&sheet);
    }
}

void stats_add_counters(struct sheet *sheet, const struct usage *totals, uint64_t elapsed)
{
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        struct column column = counters[i].column;
        uint64_t total = totals->values[i];
        bool is_rate = sheet_is_text(sheet) && i < USAGE_FIRST_LEVEL;
        column.notation = column.unit == UNIT_BYTES ? NOTATION_READABLE : NOTATION_PLAIN;
        if (is_rate && column.unit == UNIT_NANOSECONDS)
            sheet_percent(sheet, column, true, percent_of(total, elapsed));
        else
            sheet_amount(sheet, column, is_rate ? per_second(total, elapsed) : total);
    }
}
