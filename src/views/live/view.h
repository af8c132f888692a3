/* The default view: a line for each call, as it happens. */
#pragma once

#include "views/live/live.h"
#include "views/view.h"

extern const struct view_type live_view;

DECLARE_SETTINGS(live, live_format)

/* The settings, with all that follows from the other options. */
struct live_format live_format_of(const struct session *session);
