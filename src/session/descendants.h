/* --children: attaching to the processes that the targets have already started. */
#pragma once

#include "sources/source.h"

/* Call it once the pids of the options are attached. A process that is refused gets a notice. */
void attach_descendants(struct source_context *context, const pid_list *pids);
