/*
 * A program may copy its code and put the copy where the code was, to have it in huge pages. The
 * copy holds xtrace's patches, which lead nowhere once the file's mapping has gone.
 *
 * So the patched pages of code that is replaced are remembered. Memory that later becomes code
 * there, and differs from such a page only where it was patched, gets the original bytes.
 */
#pragma once

#include "base/map.h"

struct task;

struct code_copies {
    struct map pages; /* by address */
};

void code_copies_deinit(struct code_copies *copies);

/* Before the sites in this range are withdrawn. */
void code_copies_expect(struct task *task, struct address_range range);

/* Repairs the memory at `source`, which is or is about to be the code at `place`. */
void code_copies_repair(struct task *task, target_addr source, struct address_range place);

/*
 * Code that was writable all along is filled in with no syscall to tell. It is repaired before a
 * detach, or when a breakpoint in it is hit: then this takes the task back, and returns true.
 */
void code_copies_repair_all(struct task *task);
bool code_copies_claim_trap(struct task *task);
