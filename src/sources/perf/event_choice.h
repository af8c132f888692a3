/* What --event's patterns choose on this machine. */
#pragma once

#include "find/pattern.h"
#include "model/event.h"
#include "model/kernel_event.h"

struct chosen_event {
    const char *name; /* interned */
    bool is_named;    /* by a pattern with no wildcard */
};

typedef VEC(struct chosen_event) event_choice;

/*
 * Appends counters, then tracepoints. A counter that the machine lacks is left out, unless it is
 * named. A pattern that matches nothing gets a notice, or is the error if nothing is chosen.
 */
bool choose_events(event_choice *choice, const struct pattern_list *patterns, struct sink *notices,
                   struct error *error);

const struct kernel_event *chosen_event_find(const struct chosen_event *chosen,
                                             struct error *error);

/* True unless the machine has no such counter: one that this user may not use is there. */
bool machine_has_counter(const struct kernel_event *counter);
