/* What the views that collect weighted paths share: their options, and the choice of a format. */
#pragma once

#include "report/paths/path_report.h"
#include "views/view.h"

#define PATH_FORMATS                                                      \
    (TEXT_AND_JSON | FORMAT_BIT(FORMAT_FOLDED) | FORMAT_BIT(FORMAT_SVG) | \
     FORMAT_BIT(FORMAT_PPROF) | FORMAT_BIT(FORMAT_CALLGRIND))

/* What the text of a profile hides by default. */
#define PROFILE_THRESHOLD 0.5

/*
 * For the view's `configure`: takes --depth, --threshold, --callers, --max-paths and --top, and
 * refuses --interval where the format is one document. Text hides branches under
 * `default_threshold` percent. Afterwards, options->path_limit is for path_tree_init.
 */
bool path_output_configure(struct options *options, double default_threshold, struct error *error);

/* Writes the report in the chosen format, with a notice if paths were merged. */
void path_output_write(struct session *session, const struct path_report *report,
                       const struct period *period);

/* That notice alone, for a view that writes a report of its own. */
void path_output_notices(struct session *session, const struct path_tree *tree);
