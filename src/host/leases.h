/* Opening a file breaks another process's write lease on it, and sends that process SIGIO. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* Whether one of the thread's first few descriptors holds such a lease on that file. */
bool lease_is_held(pid_t tid, ino_t inode);
