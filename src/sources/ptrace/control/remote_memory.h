/* Reading and writing a target's memory. */
#pragma once

#include "base/memory.h"

struct task;

/*
 * Call it as a program begins or is attached to. Its memory then stays readable when it makes
 * itself non-dumpable. If it already is, a notice says why its arguments cannot be shown.
 */
void remote_memory_open(struct task *task);

/* For task.memory. It reads only what the program itself could read. */
size_t remote_read_for_event(const struct memory *memory, target_addr address, void *out,
                             size_t size);

/* The same at half the cost, where it does no harm to read a page that the program could not. */
size_t remote_read_some(struct task *task, target_addr address, void *out, size_t size);

/* As for an event, `count` of the program's words. */
bool remote_read_words(struct task *task, target_addr address, uint64_t *words, size_t count,
                       size_t word_size);

/* Writes only where the program itself could write. */
bool remote_write_data(struct task *task, target_addr address, const void *bytes, size_t size);

/*
 * These ignore page protection, so they reach code. Once one has worked in a space they keep
 * working, even if the process changes its credentials. The task need not be stopped.
 */
bool remote_read(struct task *task, target_addr address, void *out, size_t size);
bool remote_write(struct task *task, target_addr address, const void *bytes, size_t size);

/* Going by the bytes that are there now, patches and all. */
bool remote_has_syscall_at(struct task *task, target_addr address);
