#include "sources/ptrace/calls/path_guide.h"

#include "sources/ptrace/calls/path_ledger.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

enum {
    CHAIN_LIMIT = 12,
    MOST_PATHS_TRIED = 256,
};

/* The traced calls on a sampled stack, innermost first. */
struct chain {
    const struct callee *callees[CHAIN_LIMIT];
    size_t count;
};

void path_guide_deinit(struct path_guide *guide)
{
    vec_for_each (paths, &guide->by_callee)
        vec_deinit(&paths->numbers);
    vec_deinit(&guide->by_callee);
    map_deinit(&guide->library_calls);
    guide->unexplained = 0;
}

static struct callee_paths *paths_of(struct path_ledger *ledger, const struct callee *callee)
{
    return vec_slot(&ledger->guide.by_callee, callee->id);
}

static void note_caller(struct path_ledger *ledger, const struct callee *callee, uint32_t caller)
{
    if (callee->kind == CALL_LIBCALL)
        map_put(&ledger->guide.library_calls, caller, (void *)callee);
}

void path_guide_add(struct path_ledger *ledger, uint32_t number)
{
    const struct known_path *path = path_numbered(ledger, number);
    struct callee_paths *paths = paths_of(ledger, path->callee);
    vec_push(&paths->numbers, number);
    note_caller(ledger, path->callee, (uint32_t)path->place.caller);
}

void path_guide_note_look(struct path_ledger *ledger, uint32_t number, uint32_t caller)
{
    if (!number) {
        ledger->guide.unexplained = 0;
        return;
    }
    const struct callee *callee = path_numbered(ledger, number)->callee;
    struct callee_paths *paths = paths_of(ledger, callee);
    uint32_t *last = &vec_last(&paths->numbers), *at = last;
    while (*at != number)
        at--;
    memmove(at, at + 1, (size_t)(last - at) * sizeof *at);
    *last = number;
    note_caller(ledger, callee, caller);
    if (++paths->looks > 2 * paths->samples)
        ledger->guide.unexplained = number;
}

/* The traced call that a frame is the outermost of. `outer` is the next frame, or NULL. */
static const struct callee *callee_of(struct task *task, const struct frame *frame,
                                      const struct frame *outer)
{
    const struct callee *function = frame_function(task, frame);
    if (function || !outer)
        return function;
    const struct code_point *wrapper = frame_wrapper(task, outer);
    if (wrapper) {
        const struct site *stub = sites_find(task->space->sites, wrapper->original);
        return stub && stub->points.count ? stub->points.items[0]->callee : NULL;
    }
    const struct callee *library_call =
        map_get(&task->slot->paths.ledger->guide.library_calls, (uint32_t)outer->pc);
    return library_call ? library_call : frame_called_function(task, outer);
}

/* A wrapper hides its return address, so the chain ends there. */
static struct chain chain_of(struct task *task, const struct stack *stack)
{
    struct chain chain = {.count = 0};
    vec_for_each (frame, &stack->frames) {
        if (chain.count == CHAIN_LIMIT || frame_wrapper(task, frame))
            break;
        const struct callee *callee =
            callee_of(task, frame, frame < &vec_last(&stack->frames) ? frame + 1 : NULL);
        if (callee && paths_of(task->slot->paths.ledger, callee)->numbers.count)
            chain.callees[chain.count++] = callee;
    }
    return chain;
}

/* The path may have more calls than the stack: those that ended in tail calls. */
static bool fits(const struct path_ledger *ledger, uint32_t number, const struct chain *chain)
{
    size_t matched = 0;
    for (size_t steps = 0; number && matched < chain->count && steps < (size_t)4 * CHAIN_LIMIT;
         steps++) {
        const struct known_path *path = path_numbered(ledger, number);
        matched += path->callee == chain->callees[matched];
        number = path->place.parent;
    }
    return matched == chain->count;
}

uint32_t path_guide_find(struct task *task, const struct stack *stack)
{
    struct path_ledger *ledger = task->slot->paths.ledger;
    struct chain chain = chain_of(task, stack);
    if (!chain.count)
        return stack->end == UNWIND_COMPLETE ? 0 : ledger->guide.unexplained;
    struct callee_paths *paths = paths_of(ledger, chain.callees[0]);
    paths->samples++;
    for (size_t back = 1; back <= min_u64(paths->numbers.count, MOST_PATHS_TRIED); back++) {
        uint32_t number = paths->numbers.items[paths->numbers.count - back];
        if (fits(ledger, number, &chain))
            return number;
    }
    return vec_last(&paths->numbers);
}
