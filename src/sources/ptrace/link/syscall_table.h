/*
 * The agent's table of what to do with each syscall. A number that is not published takes a stop.
 * Writes are staged, and a space with no agent gets none.
 */
#pragma once

#include "agent/layout.h"

struct syscall_rule;
struct task;

enum syscall_action agent_action_for(const struct syscall_rule *rule);
void agent_publish_syscall(struct task *task, const struct syscall_rule *rule);
/* All that any process has made so far. */
void agent_publish_known_syscalls(struct task *task);
/* Once the process has several threads, its blocking calls need more checks. */
void agent_note_threads(struct task *task);

/* What decides how the agent treats these calls has changed. */
void agent_publish_again(struct task *task,
                         bool (*is_affected)(const struct task *, const struct syscall_rule *));
