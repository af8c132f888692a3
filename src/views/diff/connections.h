/* The part of a run's behaviour that is where it connected and listened, and how that went. */
#pragma once

#include "decode/decode.h"
#include "views/diff/behaviour.h"

/* All zeroes is ready for use, once it has the behaviour. */
struct connections {
    struct behaviour *behaviour;
    struct map under_way; /* subjects, by pid and descriptor */
    struct map own_ports; /* that the kernel picked for the run */
};

void connections_deinit(struct connections *connections);

/* Whether the syscall's exits are for connections_note. */
bool connections_take(const struct callee *callee);
void connections_note(struct connections *connections, const struct event *exit,
                      const struct decoded_call *decoded);
