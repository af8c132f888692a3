/*
 * The gate stands between the engine and the views, for the options that judge a syscall at its
 * entry: -P and -e trace-fds= keep it out, --syscall-limit counts it, -e inject= tampers with it.
 */
#pragma once

#include "views/view.h"

bool gate_is_needed(const struct options *options);

/* It passes events on to session->events. */
struct gate *gate_create(struct session *session);
void gate_destroy(struct gate *gate);

struct sink *gate_sink(struct gate *gate);

/* For syscall_source.tamper. */
void gate_tamper(struct gate *gate, const struct event *entry, struct tamper *tamper);
