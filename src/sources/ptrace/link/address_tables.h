/*
 * The agent's two hash tables of return addresses: those that the engine has dealt with, and those
 * from which a walk of the stack can go on. The engine keeps a copy of each, and never reads them.
 */
#pragma once

#include "agent/layout.h"

struct task;

void agent_publish_return(struct task *task, target_addr address, bool is_watched);
void agent_withdraw_return(struct task *task, target_addr address);

/* Needs an agent. Fails if the table has no room there. */
bool agent_publish_walk_step(struct task *task, const struct walk_step *step);
void agent_withdraw_walk_steps(struct task *task, struct address_range range);
