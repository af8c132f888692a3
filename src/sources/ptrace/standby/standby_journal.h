/*
 * The standby's journal: what it must undo. An entry goes in before the change that it describes,
 * and comes out before the memory can be put to another use. Without a standby these do nothing.
 */
#pragma once

#include "base/types.h"

struct standby_link;
struct task;

/* The page of code at `start`, which holds `original`, is about to be patched. */
void standby_journal_page(struct task *task, target_addr start, const uint8_t *original);
void standby_journal_semaphore(struct task *task, target_addr address);
void standby_journal_mapping(struct task *task, struct address_range range);
/* The breakpoint at `address` stands for a jump. The program's own code goes on at `original`. */
void standby_journal_far_jump(struct task *task, target_addr address, target_addr original);

/* For pages and semaphores that are restored or gone. */
void standby_journal_forget(struct task *task, struct address_range range);

/* Everything is restored, and only the mappings are left. */
void standby_journal_close(struct task *task, struct standby_link *link);

/* Unmaps these, with or without a standby that is parting. Returns 0, or the last -errno. */
int64_t standby_journal_unmap(struct task *task, const struct address_range *ranges, size_t count);
