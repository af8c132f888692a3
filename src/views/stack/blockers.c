#include "views/stack/blockers.h"

static uint64_t thread_key(pid_t pid, pid_t id_in_process)
{
    return (uint64_t)pid << 32 | (uint32_t)id_in_process;
}

static const struct thread_stack *waits_for_ever_on(const struct thread_stack *stack)
{
    const struct blocker *blocker = &stack->portrait.blocker;
    /* Threads are seen one by one, so a lock that changes hands may seem to have two holders. */
    bool is_passed_on = stack->holder && stack->holder != stack &&
                        stack->holder->portrait.blocker.address == blocker->address;
    return blocker->has_timeout || is_passed_on ? NULL : stack->holder;
}

/* Each thread waits for at most one, so a walk that meets its own trail has found a cycle. */
static void find_deadlocks(struct stack_dump *dump)
{
    const struct thread_stack *threads = dump->threads.items;
    AUTO_FREE size_t *trail = xcalloc(dump->threads.count + 1, sizeof *trail);
    for (size_t walk = 1; walk <= dump->threads.count; walk++) {
        const struct thread_stack *stack = &threads[walk - 1];
        for (; stack && !trail[stack - threads]; stack = waits_for_ever_on(stack))
            trail[stack - threads] = walk;
        if (stack && trail[stack - threads] == walk)
            vec_push(&dump->deadlocks, stack);
    }
}

void link_blockers(struct stack_dump *dump)
{
    CLEANUP(map_deinit) struct map threads = {0};
    vec_for_each (stack, &dump->threads)
        map_put(&threads, thread_key(stack->pid, stack->portrait.own_id), stack);
    vec_for_each (stack, &dump->threads) {
        struct blocker *blocker = &stack->portrait.blocker;
        if (blocker->kind == BLOCKER_NONE)
            continue;
        stack->holder = map_get(&threads, thread_key(stack->pid, blocker->holder_id));
        if (!stack->holder && !blocker->is_certain)
            *blocker = (struct blocker){0};
    }
    find_deadlocks(dump);
}
