/* --profile. */
#pragma once

#include "views/view.h"

extern const struct view_type cpu_profile_view, offcpu_profile_view, wall_profile_view,
    io_profile_view;
