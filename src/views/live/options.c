/* The options that shape a line of live output. */
#include "base/parse.h"
#include "views/live/view.h"

#include <strings.h>

enum {
    WIDEST_COLUMN = 1000000,
    LONGEST_STRING = (1 << 30) - 1,
    DEEPEST_STACK = 1 << 20,
    DEFAULT_RESULT_COLUMN = 40,
    DEFAULT_FRAME_LIMIT = 256,
};

static void deinit_settings(void *settings)
{
    struct live_format *live = settings;
    number_set_deinit(&live->dumped_reads);
    number_set_deinit(&live->dumped_writes);
}

const struct settings_type live_settings_type = {
    sizeof(struct live_format),
    &(const struct live_format){.result_column = DEFAULT_RESULT_COLUMN,
                                .frame_limit = DEFAULT_FRAME_LIMIT},
    deinit_settings,
};

static const struct keyword precisions[] = {{"s", 0}, {"ms", 3}, {"us", 6}, {"ns", 9}, {0}};
static const struct keyword time_styles[] = {
    {"none", TIME_NONE}, {"time", TIME_OF_DAY}, {"unix", TIME_UNIX}, {0}};

static bool parse_bounded(const char *text, unsigned least, unsigned most, unsigned *number,
                          struct error *error)
{
    uint64_t wide;
    bool parsed = parse_number(text, least, most, &wide, error);
    *number = (unsigned)wide;
    return parsed;
}

static bool set_column(struct options *options, const char *value, struct error *error)
{
    return parse_bounded(value, 0, WIDEST_COLUMN, &edit_live_settings(options)->result_column,
                         error);
}

static bool set_string_limit(struct options *options, const char *value, struct error *error)
{
    edit_live_settings(options)->has_string_limit = true;
    return parse_bounded(value, 0, LONGEST_STRING, &options->decode.string_limit, error);
}

static bool take_timestamp_part(void *context, const char *item, struct error *error)
{
    struct options *options = context;
    if (strncasecmp(item, "format:", 7) == 0)
        return parse_keyword(item + 7, time_styles, &options->time_style, error);
    if (strncasecmp(item, "precision:", 10) == 0)
        return parse_keyword(item + 10, precisions, &options->time_precision, error);
    return parse_keyword(item, time_styles, &options->time_style, error) ||
           parse_keyword(item, precisions, &options->time_precision, error) ||
           fail(error, "'%s' is not a format (none, time, unix) or a precision (s, ms, us, ns)",
                item);
}

static bool set_timestamps(struct options *options, const char *value, struct error *error)
{
    static const char *const levels[] = {"time,s", "time,us", "unix,us"};
    if (!value)
        value = levels[min_u64(options->timestamp_level++, COUNT_OF(levels) - 1)];
    if (options->time_style == TIME_NONE)
        options->time_style = TIME_OF_DAY;
    return !value[strspn(value, ",")] ||
           parse_list(value, ",", take_timestamp_part, options, error);
}

static bool set_gaps(struct options *options, const char *value, struct error *error)
{
    edit_live_settings(options)->shows_gaps = true;
    return parse_keyword(value ? value : "us", precisions,
                         &edit_live_settings(options)->gap_precision, error);
}

static bool set_durations(struct options *options, const char *value, struct error *error)
{
    edit_live_settings(options)->shows_durations = true;
    return parse_keyword(value ? value : "us", precisions,
                         &edit_live_settings(options)->duration_precision, error);
}

static bool set_hex(struct options *options, const char *value, struct error *error)
{
    static const struct keyword choices[] = {{"none", HEX_NEVER},
                                             {"non-ascii-chars", HEX_NON_ASCII_CHARS},
                                             {"non-ascii", HEX_NON_ASCII_STRINGS},
                                             {"all", HEX_ALWAYS},
                                             {0}};
    return parse_keyword(value ? value : "all", choices,
                         &edit_live_settings(options)->style.hex_strings, error);
}

static bool raise_hex(struct options *options, const char *value UNUSED, struct error *error)
{
    return set_hex(options, edit_live_settings(options)->style.hex_strings ? "all" : "non-ascii",
                   error);
}

static bool set_constants(struct options *options, const char *value, struct error *error)
{
    static const struct keyword styles[] = {
        {"raw", CONSTANTS_RAW}, {"abbrev", CONSTANTS_NAMED}, {"verbose", CONSTANTS_VERBOSE}, {0}};
    return parse_keyword(value, styles, &edit_live_settings(options)->style.constants, error);
}

static bool set_stacks(struct options *options, const char *value, struct error *error)
{
    static const struct keyword styles[] = {
        {"symbol", STACK_SYMBOLS}, {"source", STACK_SOURCE}, {0}};
    if (!value)
        value = edit_live_settings(options)->stacks ? "source" : "symbol";
    return parse_keyword(value, styles, &edit_live_settings(options)->stacks, error);
}

static bool set_frame_limit(struct options *options, const char *value, struct error *error)
{
    return parse_bounded(value, 1, DEEPEST_STACK, &edit_live_settings(options)->frame_limit, error);
}

static const struct option_row rows[] = {
    {'t', "absolute-timestamps", "[FORMAT]", "show the time; -tt: in us; -ttt: since 1970",
     .apply = set_timestamps},
    {0, "timestamps", "[FORMAT]", .apply = set_timestamps},
    {'r', "relative-timestamps", "[s|ms|us|ns]", "show the time since the line before",
     .apply = set_gaps, .use = USE_GAPS},
    {'T', "syscall-times", "[s|ms|us|ns]", "show how long each call took", .apply = set_durations,
     .use = USE_LINES},
    {'s', "string-limit", "N", "show N bytes of a string (32)", .apply = set_string_limit,
     .use = USE_LINES},
    {'x', NULL, NULL, "show binary strings in hex; -xx: all strings", .apply = raise_hex,
     .use = USE_LINES},
    {0, "strings-in-hex", "[none|non-ascii-chars|non-ascii|all]", "what to show in hex",
     .apply = set_hex, .use = USE_LINES},
    {'X', "const-print-style", "raw|abbrev|verbose", "show constants as numbers, names or both",
     .apply = set_constants, .use = USE_LINES},
    {'a', "columns", "N", "put results in column N (40)", .apply = set_column, .use = USE_LINES},
    {'N', "arg-names", NULL, "show the names of arguments",
     SETTING_FLAG(live, live_format, style.argument_names), .use = USE_LINES},
    {'n', "syscall-number", NULL, "show syscall numbers",
     SETTING_FLAG(live, live_format, shows_numbers), .use = USE_LINES},
    {'i', "instruction-pointer", NULL, "show where each call was made",
     SETTING_FLAG(live, live_format, shows_addresses), .use = USE_LINES},
    {'k', "stack-trace", "[symbol|source]", "show each call's stack; -kk: with lines",
     .apply = set_stacks, .use = USE_LINES},
    {0, "stack-traces", "[STYLE]", .apply = set_stacks, .use = USE_LINES},
    {0, "stack-trace-frame-limit", "N", "show N frames of it (256)", .apply = set_frame_limit,
     .use = USE_LINES},
    {0, "always-show-pid", NULL, "begin every line with its thread's id",
     SETTING_FLAG(live, live_format, always_shows_pid), .use = USE_LINES},
};

OPTION_GROUP(live_options, "Lines", rows);
