/* --snoop's option. */
#include "model/happening.h"
#include "views/snoop/view.h"

const struct settings_type snoop_settings_type = {sizeof(struct snoop_settings),
                                                  &(const struct snoop_settings){0}};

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
    return parse_list(value, ",", take_kind, &edit_snoop_settings(options)->kinds, error);
}

static const struct option_row rows[] = {
    {0, "snoop", "exec|thread|signal|kill|sleep", "show a line for each such event",
     .apply = choose_kinds},
};

OPTION_GROUP(snoop_options, "How to show it", rows);
