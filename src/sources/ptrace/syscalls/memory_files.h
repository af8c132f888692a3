/*
 * A program can write over its own code through /proc/self/mem, with no mprotect to give warning.
 * So once it has such a file open for writing, all its writes take stops, and one that reaches code
 * is treated as any other call that changes it (memory_calls.h).
 */
#pragma once

#include "agent/layout.h"

struct syscall_rule;
struct task;

/* What makes the agent stop at a call that may open such a file; CHECK_NOTHING for any other. */
enum syscall_check memory_files_check_for(const struct syscall_rule *rule);

/* At the end of task->syscall; and for a process whose calls have not been seen until now. */
void memory_files_note_result(struct task *task, int64_t result);
void memory_files_note_attach(struct task *task);

/* Whether the call is one that must take stops for this reason. */
bool memory_files_watch(const struct task *task, const struct syscall_rule *rule);

/* The memory that such a call is about to write; empty if it writes to some other file. */
struct address_range memory_files_range(struct task *task, const struct syscall_rule *rule,
                                        const uint64_t *args);
