/* The options of the summary table. */
#include "base/clock.h"
#include "base/parse.h"
#include "views/live/view.h"
#include "views/summary/view.h"

const struct settings_type summary_settings_type = {
    sizeof(struct summary_settings), &(const struct summary_settings){.sort_by = COLUMN_TOTAL}};

static const struct keyword columns[] = {
    {"time-percent", COLUMN_PERCENT},
    {"time", COLUMN_PERCENT},
    {"total-time", COLUMN_TOTAL},
    {"time-total", COLUMN_TOTAL},
    {"min-time", COLUMN_MIN},
    {"time-min", COLUMN_MIN},
    {"shortest", COLUMN_MIN},
    {"max-time", COLUMN_MAX},
    {"time-max", COLUMN_MAX},
    {"longest", COLUMN_MAX},
    {"avg-time", COLUMN_AVERAGE},
    {"time-avg", COLUMN_AVERAGE},
    {"calls", COLUMN_CALLS},
    {"count", COLUMN_CALLS},
    {"errors", COLUMN_ERRORS},
    {"error", COLUMN_ERRORS},
    {"name", COLUMN_NAME},
    {"syscall", COLUMN_NAME},
    {"syscall-name", COLUMN_NAME},
    {"wall-total", COLUMN_WALL_TOTAL},
    {"total-wall", COLUMN_WALL_TOTAL},
    {"wall-min", COLUMN_WALL_MIN},
    {"min-wall", COLUMN_WALL_MIN},
    {"wall-max", COLUMN_WALL_MAX},
    {"max-wall", COLUMN_WALL_MAX},
    {"wall-avg", COLUMN_WALL_AVERAGE},
    {"avg-wall", COLUMN_WALL_AVERAGE},
    {"p50", COLUMN_P50},
    {"p90", COLUMN_P90},
    {"p99", COLUMN_P99},
    {"nothing", COLUMN_NONE},
    {"none", COLUMN_NONE},
    {0},
};

/* strace takes total_time for total-time. */
static bool parse_column(const char *text, enum summary_column *column, struct error *error)
{
    AUTO_FREE char *name = xstrdup(text);
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    return parse_keyword(name, columns, column, error);
}

static bool take_column(void *context, const char *item, struct error *error)
{
    enum summary_column column;
    if (!parse_column(item, &column, error))
        return false;
    if (column == COLUMN_NONE)
        return fail(error, "'%s' is not a column", item);
    enum summary_column *slot = context;
    for (; *slot != COLUMN_NONE; slot++)
        if (*slot == column)
            return fail(error, "the column '%s' is named twice", item);
    *slot = column;
    return true;
}

static bool set_columns(struct options *options, const char *value, struct error *error)
{
    struct summary_settings *settings = edit_summary_settings(options);
    memset(settings->columns, 0, sizeof settings->columns);
    return parse_list(value, ",", take_column, settings->columns, error);
}

static bool set_sort(struct options *options, const char *value, struct error *error)
{
    return parse_column(value, &edit_summary_settings(options)->sort_by, error);
}

static bool set_overhead(struct options *options, const char *value, struct error *error)
{
    return parse_duration(value, NS_PER_US, &edit_summary_settings(options)->extra_cost, error);
}

static bool set_wall_clock(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    edit_summary_settings(options)->system_time = false;
    return true;
}

static bool add_both_views(struct options *options, const char *value UNUSED,
                           struct error *error UNUSED)
{
    options_add_view(options, &live_view);
    options_add_view(options, &summary_view);
    return true;
}

static const struct option_row rows[] = {
    {'c', "summary-only", NULL, "count calls, errors and time", .view = &summary_view},
    {'C', "summary", NULL, "the same, after the live lines", .apply = add_both_views},
    {'S', "summary-sort-by", "time|calls|errors|name|avg-time|max-time", "sort by this column",
     .apply = set_sort, .use = USE_TABLE},
    {'U', "summary-columns", "COLUMNS", "show these columns: calls,p50,p99,name",
     .apply = set_columns, .use = USE_TABLE},
    {'O', "summary-syscall-overhead", "DURATION", "take this much off each call",
     .apply = set_overhead, .use = USE_TABLE},
    {'w', "summary-wall-clock", NULL, "count wall-clock time, not system time",
     .apply = set_wall_clock},
};

OPTION_GROUP(summary_options, "Summary", rows);
