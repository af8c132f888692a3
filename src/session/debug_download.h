/* Fetches the debug data of the targets' files, while no target is being traced. */
#pragma once

#include "views/view.h"

/* Each does nothing unless servers are configured. This one is for before the trace. */
void download_debug_data(struct session *session);
/* For after it: what it has missed, in files that came later, is then at hand for the next. */
void download_missed_debug_data(struct session *session);

void download_debug_data_of_core(struct session *session, struct address_space *space);
