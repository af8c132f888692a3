/* Sends what a trace would have seen of the process in a core file, at its last moment. */
#pragma once

#include "sources/core/core_process.h"

/* The signal that killed it, and its end. Nothing, if it was dumped while it lived. */
void core_send_death(struct core_process *process, struct address_space *space, struct sink *sink,
                     uint64_t time);

/* EVENT_SNAPSHOT for each thread, with its portrait. */
void core_send_portraits(struct core_process *process, struct address_space *space,
                         struct sink *sink, uint64_t time);
