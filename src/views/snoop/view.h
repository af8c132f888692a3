/* --snoop. With -c or -C it feeds a summary of its own, which sees none of the calls behind it. */
#pragma once

#include "views/view.h"

extern const struct view_type snoop_view;

struct snoop_settings {
    unsigned kinds; /* enum snoop_kind */
    bool has_lines, has_counts;
};

DECLARE_SETTINGS(snoop, snoop_settings)
