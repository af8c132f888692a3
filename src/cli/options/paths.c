/* The options of the reports that are made of paths. */
#include "cli/options/parser.h"

enum {
    FEWEST_PATHS = 16,
    MOST_PATHS = 100000000,
};

static bool set_depth(struct options *options, const char *value, struct error *error)
{
    return parse_unsigned(value, 1, &options->shape.depth, error);
}

static bool set_threshold(struct options *options, const char *value, struct error *error)
{
    char *end;
    double percent = strtod(value, &end);
    if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
        return fail(error, "'%s' is not a percentage from 0 to 100", value);
    options->shape.threshold = percent;
    options->threshold_chosen = true;
    return true;
}

static bool set_callers(struct options *options, const char *value, struct error *error)
{
    options->shape.by_callers = true;
    return !value || pattern_list_parse(&options->shape.callees, value, PATTERN_FUNCTIONS, error);
}

static bool set_path_limit(struct options *options, const char *value, struct error *error)
{
    return parse_number(value, FEWEST_PATHS, MOST_PATHS, &options->path_limit, error);
}

static const struct option_row rows[] = {
    {0, "depth", "N", "hide what is more than N calls deep", .apply = set_depth, .use = USE_DEPTH},
    {0, "threshold", "PERCENT", "hide branches under this share", .apply = set_threshold,
     .use = USE_PATH_SHAPE},
    {0, "callers", "[PATTERNS]", "show each function, then who calls it", .apply = set_callers,
     .use = USE_PATH_SHAPE},
    {0, "max-paths", "N", "merge paths past this many (500000)", .apply = set_path_limit,
     .use = USE_DEPTH},
};

OPTION_GROUP(path_options, "Call paths", rows);
