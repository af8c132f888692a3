/*
 * Which library calls are wrapped.
 *
 * A wrapper is the detour of a PLT stub, or of a call through the GOT, that makes the call itself,
 * and so sees it return with no site at the caller. Meanwhile the real return address is in the
 * thread's block, and not on its stack. So only calls that never look there are wrapped
 * (leaf_functions.h), and only as long as nothing in the process could change that.
 * sources/ptrace/calls/wraps.h puts the address back when need be.
 */
#pragma once

#include "agent/layout.h"

struct armed_module;
struct leaf_function;
struct site;
struct task;

/* What the process has ruled out. Nothing is allowed again. */
struct wrapping_bans {
    uint8_t conditions; /* bits of enum leaf_condition */
    bool by_number[TALLY_LIMIT];
    bool are_new; /* some wrappers may have to go */
};

/* The function that the site is a stub for, if it may be wrapped; or NULL. */
const struct leaf_function *wrapping_allows(const struct task *task, const struct site *site);

/* The number that the stub whose jump is at `address` gives the loader: see arch/agent.h. */
int64_t wrapping_stub_index(struct task *task, target_addr address);

/* Bans what a new module defines in the C library's place, or could make call back. */
void wrapping_note_module(struct task *task, const struct armed_module *module);
/* Before either of two threads runs. */
void wrapping_note_threads(struct task *task);

/* Stages the removal of the wrappers that are banned. Calls in progress end as they began. */
void wrapping_enforce_bans(struct task *task);
