/* The processes that the targets have already started. */
#pragma once

#include "sources/source.h"

void attach_descendants(struct source_context *context);

/* For a trace that leaves them out: a notice, if there are any. */
void mention_children(const struct source_context *context, const pid_list *pids);
