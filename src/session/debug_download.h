/* Fetches the debug data of the targets' files, before any target is touched. */
#pragma once

#include "views/view.h"

/* Does nothing unless servers are configured, and the trace has a use for the data. */
void download_debug_data(struct session *session);
