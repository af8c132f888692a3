/* --memory, and --profile=alloc, which is its stacks alone. */
#pragma once

#include "views/view.h"

extern const struct view_type alloc_profile_view;

/* The calls that struct allocations must see. */
void need_allocation_calls(struct needs *needs);
