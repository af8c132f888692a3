/* The processes that the targets have already started. */
#pragma once

#include "base/buffer.h"
#include "sources/source.h"

void attach_descendants(struct source_context *context);

/* For a trace that leaves them out: the text of a notice, if there are any. */
void describe_children(struct buffer *out, const struct source_context *context,
                       const pid_list *pids);
