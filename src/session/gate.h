/*
 * The gate stands between the engine and all else, for the options that act on the target at a
 * syscall: --syscall-limit counts it, and -e inject= tampers with it.
 */
#pragma once

#include "session/sieve.h"
#include "views/view.h"

bool gate_is_needed(const struct options *options);

/* It acts on the syscalls that `judge` admits, and ends `session` at the limit. */
struct gate *gate_create(struct session *session, const struct call_judge *judge,
                         struct sink *next);
/* Takes NULL too. */
void gate_destroy(struct gate *gate);

struct sink *gate_sink(struct gate *gate);

/* For syscall_source.tamper. */
void gate_tamper(struct gate *gate, const struct event *entry, struct tamper *tamper);
