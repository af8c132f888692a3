/* The options that describe functions. */
#include "cli/options/parser.h"

static bool add_file(struct options *options, const char *value, struct error *error)
{
    return prototype_library_add_file(&options->prototypes, value, error);
}

static bool add_prototype(struct options *options, const char *value, struct error *error)
{
    return prototype_library_add_text(&options->prototypes, value, error);
}

static const struct option_row rows[] = {
    {0, "prototype", "TEXT", "describe a function or a probe: 'int f(string, ulong)'",
     .apply = add_prototype, .use = USE_SELECTORS},
    {0, "prototype-file", "FILE", "read prototypes in ltrace.conf's syntax", .apply = add_file,
     .use = USE_SELECTORS},
};

OPTION_GROUP(prototype_options, "Arguments of functions", rows);
