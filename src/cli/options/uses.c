/* No option is ignored in silence: one that the chosen views have no use for is an error. */
#include "cli/options/parser.h"
#include "views/live/view.h"
#include "views/message.h"
#include "views/snoop/view.h"
#include "views/summary/view.h"

/* For where the view has nothing better to say. */
static const struct refusal what_they_need[] = {
    {USE_DEPTH | USE_PATH_SHAPE,
     "--depth, --threshold, --callers and --max-paths need a report of paths, such as --tree"},
    {USE_RATE, "--rate needs a report that samples: --explain, or --profile of time"},
    {USE_CAPACITY, "--capacity needs a report of devices, such as --io"},
    {USE_INTERVAL, "--interval needs a report to repeat, such as -c"},
    {0},
};

static const char *reason_among(const struct refusal *refusals, enum option_use use)
{
    for (; refusals && refusals->uses; refusals++)
        if (refusals->uses & use)
            return refusals->why;
    return NULL;
}

static const char *purpose_of(enum option_use use)
{
    if (use & (USE_LINES | USE_GAPS))
        return "it shapes the line for each call";
    if (use & USE_CALLS)
        return "it applies to calls that are selected";
    return "it shapes the table of -c";
}

/* Returns true if the option is only worth a warning, which it then gives. */
static bool refuse(const struct options *options, const struct option_row *row, struct error *error)
{
    const struct view_type *first = options->views.items[0];
    AUTO_FREE char *name =
        row->letter ? xasprintf("-%c", row->letter) : xasprintf("--%s", row->name);
    const char *reason = reason_among(first->refusals, row->use);
    if (row->only_with)
        return fail(error, "%s needs %s", name, row->only_with->name);
    if (reason || (reason = reason_among(what_they_need, row->use)))
        return fail(error, "%s", reason);
    if (first == &live_view)
        return fail(error, "%s needs -c or -C: %s", name, purpose_of(row->use));
    if (first != &summary_view)
        return fail(error, "%s cannot be used with %s: %s", name, first->name,
                    purpose_of(row->use));
    /* strace goes on after such a warning, and its options mean the same here. */
    error_set(error, 0, "%s has no effect with -c; -C shows the lines too", name);
    show_error(options, error);
    return true;
}

bool options_check_uses(const struct options *options, struct error *error)
{
    unsigned honoured =
        snoop_settings(options)->has_counts ? USE_TABLE | USE_TOP | USE_BY | USE_INTERVAL : 0;
    vec_for_each (view, &options->views)
        honoured |= (*view)->honours;
    vec_for_each (given, &options->given) {
        const struct option_row *row = *given;
        bool is_honoured =
            row->only_with ? options_have_view(options, row->only_with) : row->use & honoured;
        if (!is_honoured && !refuse(options, row, error))
            return false;
    }
    return true;
}
