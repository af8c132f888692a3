/* Threads for work that the engine must not wait for. */
#pragma once

#include "base/types.h"

#include <pthread.h>

/* The thread takes no signals, but for the fault of reading a file that has been truncated. */
bool background_start(pthread_t *thread, void *(*work)(void *), void *context);
