/* Which thread keeps which waiting, as far as futex words and the C library's mutexes tell. */
#pragma once

#include "views/stack/stack_dump.h"

/* Sets the blocker of a stack that has its frames and its syscall, but not yet its holder. */
void find_blocker(struct thread_stack *stack, const struct event *snapshot);

/* Sets every holder, and the dump's deadlocks. The threads must not move afterwards. */
void link_blockers(struct stack_dump *dump);
