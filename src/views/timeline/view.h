/* --format=perfetto, with --tree or with no view at all. */
#pragma once

#include "views/view.h"

extern const struct view_type timeline_view;

#define TIMELINE_HAS_NO_SHAPE                                           \
    "a timeline has no use for --top, --by, --threshold or --callers; " \
    "--slower and --depth make it smaller"
