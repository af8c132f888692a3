/*
 * The agent: the code that runs in the target. All it does is write records (agent/layout.h); the
 * engine pairs and counts them.
 *
 * Each hook either finishes, or returns false and has changed nothing that matters. The entry code
 * then stops, and the engine handles the call as if it had hit a breakpoint. The engine does the
 * same when a hook faults or a signal interrupts it. For this to hold, a hook publishes its record
 * with one store, and the engine rewrites the pending calls after any such stop.
 */
#pragma once

#include "agent/layout.h"
#include "agent/path_board.h"

#include "agent_machine.h"

#define IN_TARGET(type, address) ((type *)(uintptr_t)(address))

enum {
    RESULT_REPLACES_ARGUMENT = (int)MACHINE_RESULT != (int)MACHINE_SYSCALL_NUMBER
};

/* What every hook starts from. */
struct hook_context {
    struct agent_block *block;
    const struct agent_tables *tables;
    const struct agent_hook *hook;
    const struct agent_frame *frame;
};

/* Called by the entry code. */
bool agent_run_hook(const struct agent_frame *frame, struct agent_block *block);

/* Writes PART_CALLERS for an entry, and returns its end; or NULL if a step is unknown. */
uint64_t *walk_callers(const struct hook_context *context, const struct record *entry,
                       uint64_t *out);
/* The same for PART_FINGERPRINT; NULL unless the engine knows the stack. */
uint64_t *walk_fingerprint(const struct hook_context *context, const struct record *entry,
                           uint64_t *out);

/* While the thread counts by path: finishes the record of a function's entry, which has no parts.
 */
bool path_count_entry(const struct hook_context *context, struct record *entry);
/* The path that is making a syscall; NO_PATH if the thread does not count. */
uint16_t path_of_syscall(const struct hook_context *context);

bool hook_syscall_entry(const struct hook_context *context);
bool hook_syscall_exit(const struct hook_context *context);
/* In place of any hook, once the engine has gone. */
bool hook_abandoned(const struct hook_context *context);

/* Around a syscall whose check is CHECK_SIGPROCMASK or CHECK_SIGACTION. */
bool signal_call_begin(const struct hook_context *context, enum syscall_check check,
                       const uint64_t *args);
void signal_call_finish(const struct hook_context *context);

static inline const struct capture_plan *
choose_plan(const struct hook_context *context, struct plan_list plans, const uint64_t *integers)
{
    const void *first = context->tables->pool + plans.offset;
    return capture_choose(first, plans.count, integers);
}

static inline uint64_t *copy_words(uint64_t *out, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = words[i];
    return out + count;
}

/* Enough for a record and all its parts, chunks aside. */
enum {
    RECORD_FIXED_ROOM = AGENT_RECORD_FIXED_ROOM
};

/* Where the next record goes, or NULL if the ring has less than `room` free. */
static inline struct record *record_begin(const struct hook_context *context, size_t room)
{
    struct agent_block *block = context->block;
    struct agent_ring *ring = IN_TARGET(struct agent_ring, block->ring);
    uint64_t head = context->frame->head;
    if (head + room > block->head_limit) {
        block->head_limit = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE) + RING_SIZE;
        if (head + room > block->head_limit)
            return NULL;
    }
    uint8_t *record = &ring->data[head & (RING_SIZE - sizeof(uint64_t))];
    /* The engine's processor has these lines, and waiting for them would be timed as the call. */
    machine_prefetch_for_writing(record + 8 * CACHE_LINE);
    return (struct record *)(void *)record;
}

/* Publishes the record that ends at `end`. */
static inline void record_commit(const struct hook_context *context, struct record *record,
                                 const uint64_t *end)
{
    struct agent_ring *ring = IN_TARGET(struct agent_ring, context->block->ring);
    size_t words = (size_t)(end - (const uint64_t *)(const void *)record);
    record->words = (uint16_t)words;
    __atomic_store_n(&ring->head, context->frame->head + words * sizeof *end, __ATOMIC_RELEASE);
}

static inline bool plan_copies_memory(const struct capture_plan *plan)
{
    return plan->step_count || plan_needs_stack(plan);
}

/* How much free ring a record with this plan wants before it begins. */
static inline size_t room_for(const struct capture_plan *plan)
{
    return plan_copies_memory(plan) ? RECORD_MAX_SIZE : RECORD_FIXED_ROOM;
}

/*
 * Each adds what the plan copies from memory to the record whose parts so far end at `out`, stamps
 * it so that the copying lies outside the call, and publishes it.
 */
bool record_finish_entry(const struct hook_context *context, struct record *record, uint64_t *out,
                         const struct capture_plan *plan, const struct call_words *words);
bool record_finish_exit(const struct hook_context *context, struct record *record, uint64_t *out,
                        const struct capture_plan *plan, const struct call_words *words);
