/*
 * A profile of running processes needs no ptrace, unless their stacks can be read only at a stop.
 * Without it, a debugger or another xtrace can attach meanwhile.
 */
#pragma once

#include "session/plan.h"

/* Whether `needs` can be met for these targets with no engine. */
bool can_sample_untraced(const struct options *options, const struct needs *needs);

/* Finds out how processes that are not traced have ended. All zeroes is an empty one. */
typedef VEC(struct obituary {
    pid_t pid;
    int pidfd; /* or -1 */
    const char *comm;
}) obituary_list;

void obituaries_add(obituary_list *list, pid_t pid);
/* Sends EVENT_THREAD_END for each that a signal has killed, as far as the kernel still knows. */
void obituaries_tell(const obituary_list *list, struct sink *sink);
void obituaries_deinit(obituary_list *list);
