#include "sources/ptrace/calls/goroutines.h"

#include "sources/ptrace/calls/calls.h"
#include "symbols/address_space.h"
#include "symbols/elf/go_table.h"

/* A goroutine whose calls no thread has. Each call's `net_start` holds its time so far. */
struct waiting_goroutine {
    struct goroutine_place place;
    uint64_t since;
    VEC(struct open_call *) calls; /* innermost first */
};

bool goroutines_run_at(struct task *task, target_addr address)
{
    const struct module *module = address_space_module_at(task->space->symbols, address);
    return module && go_uses_registers_at(module->file, address - module->bias);
}

static bool holds(const struct goroutine_place *place, target_addr sp)
{
    return sp >= place->stack_low && sp <= place->stack_high;
}

static void emit_move(struct task *task, enum event_type type, const struct open_call *open)
{
    task_emit(task, &(struct event){.type = type, .time = task->calls.now, .call = &open->call});
}

static void note_seen(struct task *task)
{
    task->calls.goroutine_seen_at = task->calls.now;
    task->calls.overhead_when_seen = task->thread.overhead;
}

void goroutines_note_resume(struct task *task)
{
    if (task->calls.goroutine_seen_at >= task->stop.time)
        note_seen(task);
}

/* A syscall stays with its thread. One is open round other code only in a signal handler. */
static bool can_set_aside(const struct open_calls *stack)
{
    for (size_t at = stack->goroutine_base; at < stack->depth; at++)
        if (stack->storage.items[at]->call.callee->kind == CALL_SYSCALL)
            return false;
    return true;
}

static bool set_aside(struct task *task)
{
    struct open_calls *stack = &task->calls;
    if (!stack->runs_goroutine)
        return true;
    if (!can_set_aside(stack))
        return false;
    stack->runs_goroutine = false;
    if (stack->depth <= stack->goroutine_base)
        return true;
    struct waiting_goroutine *waiting = NEW(struct waiting_goroutine);
    waiting->place = stack->goroutine;
    waiting->since = stack->now;
    map_put(&task->space->goroutines, waiting->place.id, waiting);
    while (stack->depth > stack->goroutine_base) {
        struct open_call *open = stack->top;
        emit_move(task, EVENT_CALL_SET_ASIDE, open);
        /* It may have left just after it was last seen, and later stops have not held it up. */
        open->net_start = stack->now - stack->overhead_when_seen - open->net_start;
        vec_push(&waiting->calls, open);
        stack->depth--;
        vec_remove_unordered(&stack->storage, stack->depth);
        stack->top = stack->depth ? stack->storage.items[stack->depth - 1] : NULL;
    }
    return true;
}

static void push_again(struct task *task, struct open_call *open, uint64_t time_away)
{
    struct open_calls *stack = &task->calls;
    struct open_call *spare =
        stack->depth < stack->storage.count ? stack->storage.items[stack->depth] : open;
    vec_push(&stack->storage, spare);
    stack->storage.items[stack->depth] = open;
    open->net_start = stack->now - task->thread.overhead - open->net_start - time_away;
    open->call.parent = stack->top ? &stack->top->call : NULL;
    open->call.depth = (uint32_t)stack->depth++;
    stack->top = open;
    emit_move(task, EVENT_CALL_TAKEN_UP, open);
}

/* `lowest_frame` is in the stack that the goroutine had when it was set aside. */
static void take_up(struct task *task, struct waiting_goroutine *waiting, target_addr lowest_frame)
{
    uint64_t time_away = excess(task->calls.now, waiting->since);
    for (size_t at = waiting->calls.count; at-- > 0;) {
        struct open_call *open = waiting->calls.items[at];
        push_again(task, open, open->frame < lowest_frame ? 0 : time_away);
    }
    vec_deinit(&waiting->calls);
    free(waiting);
}

/* Takes the goroutine's calls from whichever thread has them. */
static bool fetch_from_others(struct task *task, target_addr id)
{
    vec_for_each (other, &task->space->tasks)
        if ((*other)->calls.runs_goroutine && (*other)->calls.goroutine.id == id)
            return set_aside(*other);
    return true;
}

static bool switch_to(struct task *task, struct goroutine_place place, target_addr lowest_frame)
{
    struct open_calls *stack = &task->calls;
    if (!set_aside(task) || !fetch_from_others(task, place.id))
        return false;
    struct waiting_goroutine *waiting = map_remove(&task->space->goroutines, place.id);
    stack->runs_goroutine = true;
    stack->goroutine = waiting ? waiting->place : place;
    stack->goroutine_base = stack->depth;
    note_seen(task);
    if (waiting)
        take_up(task, waiting, lowest_frame + waiting->place.stack_high - place.stack_high);
    return true;
}

/* The runtime copies a stack that grows or shrinks, to the top of its new place. */
static void follow_move(struct open_calls *stack, struct goroutine_place place)
{
    target_addr distance = place.stack_high - stack->goroutine.stack_high;
    for (size_t at = stack->goroutine_base; distance && at < stack->depth; at++)
        if (holds(&stack->goroutine, stack->storage.items[at]->frame))
            stack->storage.items[at]->frame += distance;
    stack->goroutine = place;
}

void goroutines_arrive(struct task *task, struct goroutine_place place, target_addr lowest_frame)
{
    struct open_calls *stack = &task->calls;
    bool is_in_handler = lowest_frame - stack->signal_stack_base < stack->signal_stack_size;
    if (is_in_handler || !place.id || !holds(&place, lowest_frame))
        return;
    stack->goroutine_base = min_u64(stack->goroutine_base, stack->depth);
    if ((stack->runs_goroutine && stack->goroutine.id == place.id) ||
        switch_to(task, place, lowest_frame)) {
        follow_move(stack, place);
        note_seen(task);
    }
}

void goroutines_arrive_at_stop(struct task *task, target_addr lowest_frame)
{
    target_addr id =
        task_registers(task)->word[task_cpu(task)->by_dwarf_number[GO_GOROUTINE_REGISTER]];
    target_addr bounds[2];
    if (memory_read(&task->memory, id, bounds, sizeof bounds))
        goroutines_arrive(task, (struct goroutine_place){id, bounds[0], bounds[1]}, lowest_frame);
}

void goroutines_follow_stack(struct task *task, target_addr sp)
{
    struct open_calls *stack = &task->calls;
    if (stack->runs_goroutine) {
        if (holds(&stack->goroutine, sp))
            note_seen(task);
        else
            set_aside(task);
        return;
    }
    /* After the runtime has done something on the thread's own stack, the goroutine goes on. */
    const struct waiting_goroutine *latest = map_get(&task->space->goroutines, stack->goroutine.id);
    if (latest && holds(&latest->place, sp))
        switch_to(task, latest->place, sp);
}

void goroutines_end_all(struct task *task, enum call_outcome outcome)
{
    struct map *goroutines = &task->space->goroutines;
    size_t depth = task->calls.depth;
    map_for_each (entry, goroutines) {
        take_up(task, entry->value, 0);
        calls_abandon(task, depth, outcome);
    }
    map_deinit(goroutines);
}

void goroutines_deinit(struct space *space)
{
    map_for_each (entry, &space->goroutines) {
        struct waiting_goroutine *waiting = entry->value;
        vec_for_each (open, &waiting->calls)
            free(*open);
        vec_deinit(&waiting->calls);
    }
    map_deinit_and_free(&space->goroutines);
}
