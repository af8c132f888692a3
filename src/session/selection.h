/*
 * The selection turns options into the engine's sources: which syscalls and probes to watch, what
 * to capture of each, and which calls to tamper with.
 */
#pragma once

#include "views/view.h"

/*
 * All must outlive it. With no session and no views it can only tell which syscalls are selected.
 */
struct selection *selection_create(const struct options *options, struct session *session,
                                   struct view *const *views, size_t view_count);
/* Takes NULL too. */
void selection_destroy(struct selection *selection);

struct syscall_source *selection_syscalls(struct selection *selection);

/* Fills in the sources and the sink. */
void selection_configure(struct selection *selection, struct engine_config *config);

void selection_report_unmatched(struct selection *selection);
