/*
 * Counting a call by its path, in the cases that a port's counting hooks leave: a new path, calls
 * that were unwound, and any hook that has no quick form. A record carries the count, so that these
 * too take effect with one store.
 */
#include "agent/agent.h"

static struct path_board *board_of(const struct hook_context *context)
{
    return IN_TARGET(struct path_board, context->block->ring + sizeof(struct agent_ring));
}

/* How many calls are still running if the thread has this stack pointer. */
static size_t depth_at(const struct hook_context *context, target_addr sp)
{
    const struct path_board *board = board_of(context);
    size_t depth = path_state_depth(&context->block->paths);
    while (depth && board->levels[depth].frame < sp)
        depth--;
    return depth;
}

/* How many calls enclose a new one. The rule is that of enter_function in calls.c. */
static size_t depth_around(const struct hook_context *context, const struct record *entry,
                           uint32_t key)
{
    const struct path_board *board = board_of(context);
    size_t depth = depth_at(context, entry->frame);
    bool has_unwound = depth != path_state_depth(&context->block->paths);
    for (size_t at = depth; at && board->levels[at].frame == entry->frame; at--) {
        const struct path_level *level = &board->levels[at];
        uint32_t its_key = board->slots[level->path % PATH_SLOT_COUNT].key;
        if (has_unwound || level->caller != entry->value ||
            (its_key & ~(uint32_t)PATH_KEY_TAIL_CALL) == key)
            depth = at - 1;
    }
    return depth;
}

bool path_count_entry(const struct hook_context *context, struct record *entry)
{
    struct path_board *board = board_of(context);
    struct path_state *state = &context->block->paths;
    bool is_watched = !(entry->parts & PART_UNWATCHED);
    uint32_t key = (uint32_t)context->frame->descriptor;
    size_t depth = depth_around(context, entry, key);
    const struct path_level *outer = &board->levels[depth];
    key |= (outer->frame == entry->frame ? PATH_KEY_TAIL_CALL : 0) |
           (is_watched ? 0 : PATH_KEY_UNWATCHED);
    uint16_t parent = outer->path;
    uint16_t path = path_board_find(board, parent, key, (uint32_t)entry->value);
    bool is_new = !board->slots[path].key;
    if (!path)
        board->slots_in_use = PATH_SLOTS_IN_USE;
    if (!path || (is_new && board->slots_in_use >= PATH_SLOTS_IN_USE) || state->top >= state->limit)
        return false;

    state->top = (uint32_t)(depth * sizeof *outer);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    board->levels[depth + 1] = (struct path_level){entry->frame, entry->value, path};
    __atomic_store_n(&state->top, (uint32_t)((depth + is_watched) * sizeof *outer),
                     __ATOMIC_RELEASE);
    entry->type = RECORD_COUNTED_ENTRY;
    entry->ticks = machine_ticks();
    uint64_t *out = (uint64_t *)(entry + 1);
    *out++ = path;
    *out++ = parent;
    *out++ = is_new;
    *out++ = context->hook->pc;
    /* A fixed period could meet the same call of a loop every time. */
    if (state->pulse < 0)
        state->pulse = (int16_t)(PATH_PULSE_PERIOD / 2 +
                                 (entry->ticks * AGENT_HASH_MULTIPLIER >> 32) % PATH_PULSE_PERIOD);
    uint32_t caller = (uint32_t)entry->value;
    record_commit(context, entry, out);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (is_new)
        path_board_fill(board, path, parent, key, caller);
    state->current = is_watched ? path : parent;
    return true;
}

uint16_t path_of_syscall(const struct hook_context *context)
{
    const struct path_board *board = board_of(context);
    if (!context->block->paths.is_counting)
        return NO_PATH;
    return board->levels[depth_at(context, context->frame->value[MACHINE_SP])].path;
}
