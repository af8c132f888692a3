/* Finding tracefs. xtrace never mounts it. */
#pragma once

#include "base/error.h"

/*
 * Where it is mounted, if this user may read it. Call this before anything of libtracefs's, which
 * would otherwise mount it.
 */
const char *tracefs_locate(struct error *error);
