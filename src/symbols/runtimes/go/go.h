/*
 * Go. Its frames are native ones, which elf/go_table.h names. This adds the goroutines that are on
 * no thread, and the way from a thread's own stack to that of the goroutine which it serves.
 */
#pragma once

#include "symbols/runtimes/runtime.h"

extern const struct runtime_type go_runtime;
