/* A process that died of a signal. */
#pragma once

#include "report/stream.h"
#include "views/stack/stack_dump.h"

struct crash {
    const struct thread *process; /* its leader */
    int signal;
    uint64_t elapsed; /* since the trace began */
    /* Each may be NULL. */
    const siginfo_t *info;
    const struct thread_stack *stack; /* of the thread that took the signal */
};

void crash_write_text(struct stream *out, const struct crash *crash);
void crash_write_json(struct stream *out, const struct crash *crash);
