/* --stack, and the stacks that SIGUSR1 writes into any trace. */
#pragma once

#include "views/stack/stack_report.h"
#include "views/view.h"

extern const struct view_type stack_view, stack_on_request_view;

DECLARE_SETTINGS(stack, stack_format)
