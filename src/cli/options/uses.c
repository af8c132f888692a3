/* No option is ignored in silence: one that the chosen views have no use for is an error. */
#include "cli/options/table.h"
#include "views/message.h"
#include "views/view.h"

static const char *purpose_of(enum option_use use)
{
    switch (use) {
    case USE_LINES:
    case USE_GAPS:
        return "it shapes the line for each call";
    case USE_TABLE:
        return "it shapes the table of -c";
    default:
        return "it applies to calls that are selected";
    }
}

bool options_check_uses(const struct options *options, struct error *error)
{
    const struct view_type *first = options->views.items[0];
    unsigned honoured = options->snoop.has_counts ? USE_TABLE : 0;
    vec_for_each (view, &options->views)
        honoured |= (*view)->honours;
    vec_for_each (given, &options->given) {
        const struct option_row *row = *given;
        if (!(row->use & ~honoured))
            continue;
        AUTO_FREE char *name =
            row->letter ? xasprintf("-%c", row->letter) : xasprintf("--%s", row->name);
        /* strace goes on after such a warning, and its options mean the same here. */
        if (first == &summary_view) {
            error_set(error, 0, "%s has no effect with -c; -C shows the lines too", name);
            show_error(options, error);
        } else if (first == &live_view) {
            return fail(error, "%s needs -c or -C: %s", name, purpose_of(row->use));
        } else {
            return fail(error, "%s cannot be used with %s: %s", name, first->name,
                        purpose_of(row->use));
        }
    }
    return true;
}
