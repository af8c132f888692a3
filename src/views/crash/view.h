/* Says, beside any report, that a process died of a signal: the figures cover only part of a run.
 */
#pragma once

#include "views/view.h"

extern const struct view_type crash_view;
