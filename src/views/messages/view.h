/* What xtrace says beside any view: notices, and that it has attached or detached. */
#pragma once

#include "views/view.h"

extern const struct view_type messages_view;
