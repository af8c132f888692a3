/* The options of the profiles. */
#include "views/memory/view.h"
#include "views/profile/view.h"

enum {
    HIGHEST_RATE = 10000
};

static bool choose_profile(struct options *options, const char *value, struct error *error)
{
    static const struct keyword kinds[] = {{"cpu", 0}, {"offcpu", 1}, {"wall", 2},
                                           {"io", 3},  {"alloc", 4},  {0}};
    static const struct view_type *const views[] = {&cpu_profile_view, &offcpu_profile_view,
                                                    &wall_profile_view, &io_profile_view,
                                                    &alloc_profile_view};
    unsigned kind = 0;
    if (value && !parse_keyword(value, kinds, &kind, error))
        return false;
    options_add_view(options, views[kind]);
    return true;
}

static bool set_rate(struct options *options, const char *value, struct error *error)
{
    return parse_number(value, 1, HIGHEST_RATE, &options->sample_rate, error);
}

static const struct option_row rows[] = {
    {0, "profile", "[cpu|offcpu|wall|io|alloc]", "show stacks by time, I/O or bytes allocated",
     .apply = choose_profile},
    {0, "rate", "HZ", "take this many samples a second (99)", .apply = set_rate, .use = USE_RATE},
};

OPTION_GROUP(profile_options, "Profiles", rows);
