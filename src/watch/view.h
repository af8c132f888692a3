/* --watch, and the list of processes that it is under --system. */
#pragma once

#include "views/view.h"

extern const struct view_type machine_watch_view;
