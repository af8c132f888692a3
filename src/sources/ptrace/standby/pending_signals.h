/*
 * A forced signal that is sent while the program blocks it must wait in the kernel, which then has
 * to block it too. A trap with no engine would kill that thread, so this is not left to last.
 *
 * Mostly it is over at once: a crash handler raises its own signal again, and some C libraries
 * block every signal around a `raise`.
 */
#pragma once

#include "base/types.h"

struct engine;
struct task;

/* The kernel has been allowed to block this signal, so that it can wait. */
void pending_signals_note(struct task *task, int signal);

/* Deals with those that are still blocked after a moment. Returns when to call it again. */
uint64_t pending_signals_poll(struct engine *engine, uint64_t now);
