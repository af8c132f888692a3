/* --snoop's option. */
#include "cli/options/table.h"
#include "model/happening.h"
#include "views/view.h"

static bool take_kind(void *context, const char *item, struct error *error)
{
    static const struct keyword kinds[] = {{"exec", SNOOP_EXEC},     {"thread", SNOOP_THREAD},
                                           {"signal", SNOOP_SIGNAL}, {"kill", SNOOP_KILL},
                                           {"sleep", SNOOP_SLEEP},   {0}};
    unsigned kind;
    if (!parse_keyword(item, kinds, &kind, error))
        return false;
    *(unsigned *)context |= kind;
    return true;
}

static bool choose_kinds(struct options *options, const char *value, struct error *error)
{
    options_add_view(options, &snoop_view);
    return parse_list(value, ",", take_kind, &options->snoop.kinds, error);
}

static const struct option_row rows[] = {
    {0, "snoop", "exec|thread|signal|kill|sleep", "show a line for each such event",
     .apply = choose_kinds},
};

OPTION_GROUP(snoop_options, "Snooping", rows);

void options_settle_snoop(struct options *options)
{
    if (!options->snoop.kinds)
        return;
    options->snoop.has_counts = options_have_view(options, &summary_view);
    options->snoop.has_lines = !options->snoop.has_counts || options_have_view(options, &live_view);
    vec_remove_value(&options->views, &summary_view);
    vec_remove_value(&options->views, &live_view);
}
