/* --children: attaching to the processes that the targets have already started. */
#pragma once

#include "views/view.h"

/* Call it once the pids of the options are attached. A process that is refused gets a notice. */
void attach_descendants(struct session *session);
