/* --io. */
#pragma once

#include "views/io/io_table.h"
#include "views/view.h"

extern const struct view_type io_view;

struct io_settings {
    io_capacity_list capacities;
};

DECLARE_SETTINGS(io, io_settings)
