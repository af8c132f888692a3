/* A personality is the command line that xtrace presents under one name: its own, or a tool's. */
#pragma once

#include "cli/options/parser.h"

struct personality {
    const char *name;
    const char *usage; /* what --help prints */
    bool usage_lists_options;
    const struct option_group *const *groups; /* ends with NULL */
    /* Before and after the options are parsed. Either may be NULL. */
    void (*set_defaults)(struct options *options);
    bool (*finish)(struct options *options, struct error *error);

    /* For a tool whose own words and status answer bad usage. getopt then reports its errors. */
    bool (*take_option)(struct options *options, const struct option_row *row, bool is_long,
                        const char *value, struct error *error);
    int (*refuse_usage)(const struct options *options, const struct error *error);
    bool is_named_by_path; /* its messages begin with the whole of argv[0] */
};

/* Every personality but xtrace's own. It ends with NULL. */
extern const struct personality *const stand_ins[];

/* By the last part of argv[0]; xtrace's own for a name that is no other's. */
const struct personality *personality_for(const char *invoked_as);

extern const struct personality xtrace_personality;
extern const struct personality strace_personality;
extern const struct personality pstack_personality;
extern const struct personality ltrace_personality;
extern const struct personality funccount_personality;
