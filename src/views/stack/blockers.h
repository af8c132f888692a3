/* Which thread keeps which waiting. */
#pragma once

#include "views/stack/stack_dump.h"

/* Sets every holder, and the dump's deadlocks. The threads must not move afterwards. */
void link_blockers(struct stack_dump *dump);
