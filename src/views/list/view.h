/* --list. */
#pragma once

#include "views/view.h"

extern const struct view_type list_view;
