#include "cli/options/help.h"

#include "cli/personalities/personality.h"
#include "views/live/view.h"

enum {
    HELP_COLUMN = 32
};

#define for_each_row(row, personality)                                                        \
    for (const struct option_group *const *group_ = (personality)->groups; *group_; group_++) \
        for (const struct option_row *row = (*group_)->rows;                                  \
             row < (*group_)->rows + (*group_)->count; row++)

static void list_row(struct buffer *out, const struct option_row *row)
{
    size_t start = out->length;
    if (row->letter)
        buffer_printf(out, "  -%c%s", row->letter, row->name ? ", " : "");
    else
        buffer_add(out, "      ");
    if (row->name)
        buffer_printf(out, "--%s", row->name);
    if (option_may_lack_value(row))
        buffer_printf(out, "[=%s", row->argument + 1);
    else if (row->argument)
        buffer_printf(out, "%c%s", row->name ? '=' : ' ', row->argument);
    buffer_add_repeated(out, ' ', max_u64(excess(HELP_COLUMN, out->length - start), 2));
    buffer_printf(out, "%s\n", row->help);
}

void help_list_options(struct buffer *out, const struct personality *personality)
{
    for (const struct option_group *const *group = personality->groups; *group; group++) {
        if (group == personality->groups || strcmp((*group)->title, group[-1]->title) != 0)
            buffer_printf(out, "\n%s:\n", (*group)->title);
        for (size_t i = 0; i < (*group)->count; i++)
            if ((*group)->rows[i].help)
                list_row(out, &(*group)->rows[i]);
    }
}

/* The view that the option chooses with its first value, or NULL. */
static const struct view_type *view_of(const struct personality *personality,
                                       const struct option_row *row)
{
    if (row->view || !row->apply || strcmp(row->name ? row->name : "", "help") == 0)
        return row->view;
    bool needs_value = row->argument && !option_may_lack_value(row);
    if (needs_value && !strchr(row->argument, '|'))
        return NULL;
    AUTO_FREE char *choice =
        needs_value ? xstrndup(row->argument, strcspn(row->argument, "|")) : NULL;
    const struct view_type *chosen;
    option_try(row, personality, choice, &chosen);
    return chosen;
}

bool help_choose_view(struct options *options, const char *name, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer known = {0};
    name += strspn(name, "-");
    const struct view_type *chosen = strcmp(name, "lines") == 0 ? &live_view : NULL;
    for_each_row (row, options->personality) {
        const struct view_type *view = row->name ? view_of(options->personality, row) : NULL;
        if (!view)
            continue;
        buffer_printf(&known, ", %s", row->name);
        if (strcmp(row->name, name) == 0 || (row->letter && row->letter == *name && !name[1]))
            chosen = view;
    }
    if (!chosen)
        return fail(error, "'%s' is not one of all, lines%s", name, buffer_text(&known));
    options->views.count = 0;
    options_add_view(options, chosen);
    return true;
}

void help_describe_view(struct buffer *out, const struct options *options)
{
    const struct view_type *view = options->views.items[0];
    if (view->examples)
        buffer_printf(out, "Examples:\n%s\n", view->examples);
    buffer_printf(out, "The options of %s:\n", view->name);
    for_each_row (row, options->personality)
        if (row->help && view_of(options->personality, row) == view)
            list_row(out, row);
    for_each_row (row, options->personality)
        if (row->help && (row->only_with == view || row->use & view->honours))
            list_row(out, row);
    buffer_add(out, "\nThose of targets and of output apply too: see --help=all, and xtrace(1).\n");
}
