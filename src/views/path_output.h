/* What the views that collect weighted paths share: their options, and the choice of a format. */
#pragma once

#include "report/paths/path_report.h"
#include "views/view.h"

/* If a session has one, reports go to it, and are not written. */
struct path_taker {
    void (*take)(struct path_taker *self, const struct path_report *report);
};

#define PATH_FORMATS                                                      \
    (TEXT_AND_JSON | FORMAT_BIT(FORMAT_FOLDED) | FORMAT_BIT(FORMAT_SVG) | \
     FORMAT_BIT(FORMAT_PPROF) | FORMAT_BIT(FORMAT_CALLGRIND))

/* What the text of a profile hides by default. */
#define PROFILE_THRESHOLD 0.5

/* For the view's `check`: refuses --interval where the format is one document. */
bool path_output_check(const struct options *options, const struct output *output,
                       struct error *error);

/* What the options ask to see. Text hides branches under `default_threshold` percent. */
struct path_shape path_output_shape(const struct session *session, double default_threshold);

/* Writes the report, which has its shape, with a notice if paths were merged. */
void path_output_write(struct session *session, const struct path_report *report,
                       const struct period *period);
/* That notice alone, for a view that writes a report of its own. */
void path_output_notices(struct session *session, const struct path_tree *tree);
