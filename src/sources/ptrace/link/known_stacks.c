#include "sources/ptrace/link/known_stacks.h"

#include "base/block_copy.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/walk_steps.h"
#include "symbols/runtimes/runtimes.h"

enum {
    MOST_FRAMES = 1 << 19
};

static void forget(struct map *stacks)
{
    map_for_each (entry, stacks)
        stack_deinit(entry->value);
    map_deinit_and_free(stacks);
}

void known_stacks_init_copy(struct known_stacks *known, const struct known_stacks *parent)
{
    *known = (struct known_stacks){.are_needed = parent->are_needed,
                                   .are_inherited = parent->seed || parent->are_inherited};
}

void known_stacks_deinit(struct known_stacks *known)
{
    forget(&known->newer);
    forget(&known->older);
}

static void change_seed(struct task *task)
{
    static uint64_t seeds_made;
    struct known_stacks *known = &task->space->agent->known_stacks;
    known->seed = fingerprint_add(0, ++seeds_made);
    known->are_inherited = false;
    TABLES_WRITE(task, fingerprints.seed, &known->seed);
}

void known_stacks_prepare(struct task *task)
{
    if (!task->space->agent)
        return;
    struct known_stacks *known = &task->space->agent->known_stacks;
    if (known->are_inherited)
        change_seed(task);
    if (known->are_needed || !task->engine->calls_need_stacks ||
        !runtimes_stop_calls(task->space->symbols))
        return;
    known->are_needed = true;
    TABLES_WRITE(task, needs_known_stacks, &known->are_needed);
}

void known_stacks_withdraw(struct task *task)
{
    if (task->space->agent->known_stacks.seed)
        change_seed(task);
}

static void make_room(struct task *task)
{
    struct known_stacks *known = &task->space->agent->known_stacks;
    bool is_full = known->frame_count >= MOST_FRAMES;
    if (is_full) {
        forget(&known->older);
        known->older = known->newer;
        known->newer = (struct map){0};
        known->frame_count = 0;
    }
    if (is_full || !known->seed)
        change_seed(task);
}

static void publish_chain(struct task *task, const struct frame_chain *chain)
{
    struct agent_slot *slot = task->slot;
    if (slot->chain_head == chain->head)
        return;
    slot->chain_head = chain->head;
    AGENT_BLOCK_WRITE(task, chain, chain);
}

static uint64_t read_word(const void *memory, target_addr address)
{
    uint64_t word;
    return memory_read(memory, address, &word, sizeof word) ? word : 0;
}

/* As the agent would take it; or 0 if the agent could not. */
static uint64_t take_fingerprint(struct task *task, const struct call *call,
                                 const struct stack_origin *origin)
{
    struct frame_chain chain;
    if (!runtimes_find_chain(origin, &chain))
        return 0;
    publish_chain(task, &chain);
    CLEANUP(stack_deinit) struct stack native = {0};
    size_t first = call->callee->kind == CALL_SYSCALL ? 0 : 1;
    if (!walk_steps_learn_stack(task, origin, first, &native))
        return 0;
    make_room(task);
    uint64_t print = fingerprint_add(task->space->agent->known_stacks.seed, origin->registers->pc);
    for (size_t at = first; at < native.frames.count; at++)
        print = fingerprint_add(print, native.frames.items[at].pc);
    return fingerprint_add_chain(print, &chain, read_word, origin->heap);
}

static bool has_source_only_frame(const struct stack *stack)
{
    vec_for_each (frame, &stack->frames)
        if (location_is_source_only(frame->location))
            return true;
    return false;
}

/* With no chain, the fingerprint does not tell one interpreted function from another. */
static const struct stack *remember(struct known_stacks *known, uint64_t print, bool has_chain,
                                    const struct stack_origin *origin)
{
    struct stack *stack = map_get(&known->newer, print);
    if (stack)
        return stack;
    CLEANUP(stack_deinit) struct stack captured = {0};
    stack_capture(&captured, origin, WALK_LIMIT + FINGERPRINT_FRAME_LIMIT);
    if (captured.end != UNWIND_COMPLETE || (!has_chain && has_source_only_frame(&captured)))
        return NULL;
    stack = NEW(struct stack);
    vec_copy(&stack->frames, &captured.frames);
    known->frame_count += stack->frames.count;
    map_put(&known->newer, print, stack);
    return stack;
}

void known_stacks_learn(struct task *task, const struct call *call, struct call_scene *scene)
{
    struct agent_link *link = task->space->agent;
    const struct capture_plan *plan =
        task->slot && link->known_stacks.are_needed ? call_plan(call) : NULL;
    if (!plan || !plan_needs_stack(plan))
        return;
    CLEANUP(block_copy_deinit) struct block_copy copy = {0};
    block_copy_reset(&copy, scene->memory);
    struct stack_origin origin = stack_origin_of(&task->thread, scene->registers, &copy.memory);
    uint64_t print = take_fingerprint(task, call, &origin);
    bool has_chain = task->slot->chain_head != 0;
    scene->stack = print ? remember(&link->known_stacks, print, has_chain, &origin) : NULL;
    if (!scene->stack)
        return;
    size_t way = link->known_stacks.turn++ % FINGERPRINT_WAYS;
    size_t index = print % FINGERPRINT_ROWS * FINGERPRINT_WAYS + way;
    target_addr rows = link->tables + offsetof(struct agent_tables, fingerprints.rows);
    remote_write(task, rows + index * sizeof print, &print, sizeof print);
}

const struct stack *known_stacks_find(const struct task *task, uint64_t fingerprint)
{
    static const struct stack unknown = {.end = UNWIND_UNREADABLE};
    const struct agent_link *link = task->space->agent;
    const struct stack *stack = link ? map_get(&link->known_stacks.newer, fingerprint) : NULL;
    if (link && !stack)
        stack = map_get(&link->known_stacks.older, fingerprint);
    return stack ? stack : &unknown;
}
