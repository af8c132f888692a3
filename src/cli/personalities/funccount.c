/* xtrace under the name funccount, the script from perf-tools. */
#include "cli/personalities/personality.h"
#include "views/summary/view.h"

static const struct option_row rows[] = {
    {'d', NULL, "SECONDS", "stop after this long", .same_as = "duration"},
    {'i', NULL, "SECONDS", "print a table this often", .same_as = "interval"},
    {'t', NULL, "N", "show only the N most called", .same_as = "top"},
    {'T', NULL, NULL, "put the date above each table", .same_as = "timestamps"},
    {'h', "help", "[all]", "show this help", .same_as = "help"},
    {'V', "version", NULL, "show the version", .same_as = "version"},
};

static OPTION_GROUP(funccount_options, "Options", rows);

static void set_defaults(struct options *options)
{
    options_add_view(options, &funccount_view);
    options->format = FORMAT_TEXT;
    options->system = true;
}

/* ftrace writes NAME@MODULE as NAME:mod:MODULE, where NAME may be empty. */
static bool add_pattern(void *options, const char *item, struct error *error)
{
    static const char separator[] = ":mod:";
    const char *found = strstr(item, separator);
    if (!found)
        return option_select_kfuncs(options, item, error);
    AUTO_FREE char *pattern = xasprintf("%.*s%s@%s", (int)(found - item), item,
                                        found == item ? "*" : "", found + strlen(separator));
    return option_select_kfuncs(options, pattern, error);
}

static bool finish(struct options *options, struct error *error)
{
    char **words = options->command;
    if (!words || words[1])
        return fail(error, "give one pattern, in quotes, after the options: funccount 'vfs_*'");
    options->command = NULL;
    edit_summary_settings(options)->funccount_pattern = words[0];
    return parse_list(words[0], " ", add_pattern, options, error);
}

const struct personality funccount_personality = {
    .name = "funccount",
    .usage = "Usage: funccount [-hT] [-i SECONDS] [-d SECONDS] [-t N] PATTERN\n"
             "\n"
             "Counts calls of the kernel functions that match a glob, such as 'ext4*'.\n"
             "This is xtrace, standing in for funccount. See xtrace(1).\n",
    .usage_lists_options = true,
    .groups = (const struct option_group *const[]){&funccount_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
};
