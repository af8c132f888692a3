/* Finding tracefs. xtrace never mounts it. */
#pragma once

#include "base/error.h"

/*
 * Where it is mounted, if this user may read it. Call this before anything of libtracefs's, which
 * would otherwise mount it.
 */
const char *tracefs_locate(struct error *error);

/* Lets that succeed from now on, if xtrace may, by a read-only mount that no other process sees. */
void tracefs_mount_unseen(void);
