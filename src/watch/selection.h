/* From what a page of --watch asks for, to the calls that the engine traces. */
#pragma once

#include "views/view.h"
#include "watch/subject.h"

/* Sets the selection in `options`, which has none. */
bool watch_select(struct options *options, const struct probe_request *request,
                  struct error *error);

/*
 * Has the engine trace that in place of what it does now. `preparer` sees each new callee. NULL if
 * a thread would not stop.
 */
struct watch_selection *watch_selection_arm(struct session *session,
                                            const struct probe_request *request,
                                            struct view *preparer);

/* Once the engine has another. Takes NULL too. */
void watch_selection_destroy(struct watch_selection *selection);
