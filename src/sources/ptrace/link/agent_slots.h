/* A slot is one thread's share of the agent: its block and its ring. Slots are used again. */
#pragma once

#include "agent/layout.h"
#include "base/vec.h"
#include "sources/ptrace/calls/hook_meter.h"
#include "sources/ptrace/calls/path_counts.h"
#include "sources/ptrace/calls/pc_samples.h"
#include "sources/ptrace/calls/tallies.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/link/ring_memory.h"
#include "sources/ptrace/syscalls/handler_frames.h"

struct agent_link;
struct task;

struct agent_slot {
    target_addr block, remote_ring;
    struct agent_ring *ring;     /* xtrace's own mapping of it */
    uint64_t tail;               /* the ring's copy cannot be trusted */
    bool dispatching, bypassing; /* see dispatch.h */
    pid_t kept_for; /* while it is free: a thread whose dispatch still reads its selector */
    struct address_range stack;
    target_addr chain_head;  /* see known_stacks.h */
    uint64_t thread_pointer; /* see thread_table.h */
    bool is_listed;
    struct handler_frames handlers;
    uint64_t retried_at; /* see wraps_try_again */
    struct tally_accounts tallies;
    struct path_counts paths;
    struct pc_samples samples;
    struct hook_meter meter;
};

/* Slots that were mapped together. */
struct slot_group {
    struct agent_slot *slots;
    size_t count;
};

struct agent_slots {
    VEC(struct slot_group) groups;
    VEC(struct agent_slot *) free;
    size_t count;
    struct ring_memory memory;
    bool have_path_boards;  /* one follows each ring: see agent/path_board.h */
    bool has_parents_rings; /* a forked child, until its first slot is assigned */
};

void agent_slots_init_copy(struct agent_slots *slots, const struct agent_slots *parent);
void agent_slots_deinit(struct agent_slots *slots);

#define AGENT_BLOCK_READ(task, member, out)                                            \
    remote_read(task, (task)->slot->block + offsetof(struct agent_block, member), out, \
                sizeof *(out))
#define AGENT_BLOCK_WRITE(task, member, source)                                            \
    remote_write(task, (task)->slot->block + offsetof(struct agent_block, member), source, \
                 sizeof *(source))

/* Gives a task at a safe point its slot. On failure the space retreats to stops, with a notice. */
bool agent_equip(struct task *task);

/* Undoes that in the task, and says whether it no longer needs any of the agent's memory. */
bool agent_unequip(struct task *task);

/* The slot whose block holds this address, or NULL. */
struct agent_slot *agent_slot_at(const struct agent_link *link, target_addr address);

/* A new thread inherits the register that points to its parent's block. */
void agent_clear_block_register(struct task *task, const struct agent_link *link);

/* Takes the slot back, if there is one. Records still in its ring are lost. */
void agent_release_slot(struct task *task);

/*
 * Before resuming, as the stop may have opened calls. Tells the agent which want more than their
 * result at their return.
 */
void agent_sync_open_calls(struct task *task);

/* Tells the agent how much of the task's present stack it may copy. */
void agent_note_stack(struct task *task);
