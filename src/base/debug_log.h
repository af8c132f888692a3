/*
 * The debug log: one line on standard error for each thing that xtrace does to a target, for a user
 * to attach to a bug report. It names addresses, files and syscalls, but none of the target's data.
 */
#pragma once

#include "base/error.h"

enum debug_subsystem {
    DEBUG_STOPS,     /* each ptrace stop, and each change of a thread's state */
    DEBUG_PATCHES,   /* changes to a target's code */
    DEBUG_LOANS,     /* syscalls that a target's thread makes for xtrace */
    DEBUG_DECISIONS, /* what is armed or taken out, and why */
    DEBUG_SUBSYSTEM_COUNT,
};

/* A bit for each subsystem that is logged. */
extern unsigned debug_subsystems;

/* Takes a comma-separated list of subsystems' names, or NULL for them all. */
bool debug_enable(const char *names, struct error *error);

void debug_write(enum debug_subsystem subsystem, int tid, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* `tid` is the thread that the line is about. No argument is evaluated while the log is off. */
#define debug_log(subsystem, tid, ...) \
    (debug_subsystems & 1U << (subsystem) ? debug_write(subsystem, tid, __VA_ARGS__) : (void)0)
