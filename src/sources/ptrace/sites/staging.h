/*
 * Changes to a target's code are staged, and made together before the thread in hand runs again.
 *
 * Other threads may be running meanwhile, so a commit goes by phases, and every state on the way is
 * safe. First every instruction that a jump will cover gets a breakpoint, so that no thread can run
 * any of the old bytes. Then the bytes between those change, and last each jump's first byte.
 * Processors may have fetched ahead, so each of these steps is made visible before the next.
 */
#pragma once

#include "sources/ptrace/sites/write_batch.h"

struct space;

enum staging_phase {
    PHASE_SUPPORT, /* detours, and the tables that they use: nothing leads there yet */
    PHASE_BREAKPOINTS,
    PHASE_JUMP_TAILS,
    PHASE_JUMP_HEADS,
    PHASE_PUBLISH, /* entries that tell the agent to rely on all the rest */
    PHASE_COUNT,
};

struct staging {
    struct write_batch phases[PHASE_COUNT];
    bool has_skipped_jumps; /* some site that counts as a jump is still a breakpoint */
    bool has_lost_writes;   /* staging_prepare_pc was refused, which the next commit deals with */
    bool withholds_patches; /* the standby could not undo them, and a retreat is under way */
    bool sync_registered;
};

void staging_deinit(struct staging *staging);

void staging_add(struct task *task, enum staging_phase phase, target_addr address,
                 const void *bytes, size_t size);
/* For the program's own code, which is saved first. Fails if it cannot be read. */
bool staging_add_code(struct task *task, enum staging_phase phase, target_addr address,
                      const uint8_t *bytes, size_t size);

/*
 * Makes all that is staged in the task's space, if it has sites. Jumps need the task to be at a
 * safe point, and otherwise stay breakpoints. If a write is refused, the space retreats.
 */
void staging_commit(struct task *task);

/*
 * For before the task's pc is stored where it would outlast the engine. If that is in a detour, the
 * detour is written now.
 */
void staging_prepare_pc(struct task *task);

/* Whether none of the other threads can run before the engine resumes it. */
bool staging_has_space_to_itself(const struct task *task);

/* Gets the process ready for staging_synchronize, which is quickest while it has one thread. */
bool staging_register(struct task *task);

/* Whether jumps may be staged. It registers the process if it must. */
bool staging_can_synchronize(struct task *task);

/* Makes every thread see the code as it now is. Fails if it cannot, and then jumps are unsafe. */
bool staging_synchronize(struct task *task);
