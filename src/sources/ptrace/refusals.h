/* Why a process cannot be traced, and what to do about it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* For a thread that could not be seized: it has ended, or the kernel has given it to us already. */
bool refusal_is_harmless(pid_t tid);

/* Always fails. `cause` is the errno from ptrace. */
bool refusal_explain(pid_t tid, int cause, struct error *error);
/* The same for a command, which before its exec has no name of its own. */
bool refusal_explain_command(pid_t pid, int cause, struct error *error);
