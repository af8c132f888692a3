/* The name that a program was started under, which is the one that people know it by. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/*
 * The absolute path that the thread's exec was given, if that is a link of another name than
 * `real_name` to its program; else NULL. It is interned.
 */
const char *link_started_through(pid_t tid, unsigned word_size, const char *real_name);
