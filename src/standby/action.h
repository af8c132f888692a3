/* Signal actions as code in the target sees them: the standby's, and the agent's. */
#pragma once

#include "standby/layout.h"

/* As rt_sigaction takes it. */
struct target_action {
    unsigned long handler, flags, restorer;
    uint32_t mask[2];
};

static inline target_addr first_thunk(const struct standby *standby)
{
    return (uintptr_t)standby + standby->header.thunks;
}

/* If the handler is a thunk, makes the action the program's own again, and says so. */
static inline bool action_take_thunk_out(const struct standby *standby,
                                         struct target_action *action)
{
    size_t index = thunk_index(first_thunk(standby), action->handler);
    if (index == STANDBY_THUNK_COUNT)
        return false;
    action->flags ^= (unsigned long)standby->tables.handlers[index].flipped_flags;
    action->handler = (unsigned long)standby->tables.handlers[index].address;
    return true;
}
