#include "sources/ptrace/calls/path_ledger.h"

#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/link/agent_link.h"

static struct path_ledger *ledger_of(const struct task *task)
{
    return task->slot->paths.ledger;
}

struct path_board *path_board_of(const struct task *task)
{
    return (struct path_board *)(void *)(task->slot->ring + 1);
}

void path_ledger_destroy(struct path_ledger *ledger)
{
    vec_deinit(&ledger->paths);
    vec_deinit(&ledger->open);
    path_guide_deinit(&ledger->guide);
    free(ledger);
}

static void report(struct task *task, const struct known_path *path, uint64_t calls)
{
    task_emit(task, &(struct event){
                        .type = EVENT_COUNTED,
                        .time = task->calls.now,
                        .counted = {.callee = path->callee, .amount = calls, .place = &path->place},
                    });
}

bool path_ledger_add(struct task *task, uint16_t slot, uint16_t parent_slot,
                     const struct call *call, uint64_t calls)
{
    struct path_ledger *ledger = ledger_of(task);
    uint32_t parent = ledger->by_slot[parent_slot];
    size_t depth = parent ? path_numbered(ledger, parent)->depth + 1U : 1;
    if (depth >= PATH_LEVEL_COUNT || ledger->paths.count >= PATH_SLOT_COUNT)
        return false;
    /* The thread was taken out of its hook before it could fill the slot. */
    if (ledger->by_slot[slot])
        path_numbered(ledger, ledger->by_slot[slot])->slot = NO_PATH;
    uint32_t number = ledger->by_slot[slot] = (uint32_t)ledger->paths.count + 1;
    vec_push(&ledger->paths, (struct known_path){
                                 .place = {number, parent, call->words.stack_args, call->caller},
                                 .callee = call->callee,
                                 .slot = slot,
                                 .depth = (uint16_t)depth,
                             });
    path_guide_add(ledger, number);
    vec_last(&ledger->paths).place.is_new = true;
    report(task, &vec_last(&ledger->paths), calls);
    vec_last(&ledger->paths).place.is_new = false;
    return true;
}

void path_ledger_count(struct task *task, uint16_t slot)
{
    report(task, path_numbered(ledger_of(task), ledger_of(task)->by_slot[slot]), 1);
}

void path_ledger_collect(struct task *task)
{
    const struct path_slot *slots = path_board_of(task)->slots;
    const struct tick_clock *clock = &task->engine->rings.clock;
    uint64_t most_possible = excess(clock_now(), clock->first.time);
    vec_for_each (path, &ledger_of(task)->paths) {
        uint64_t count = __atomic_load_n(&slots[path->slot].calls_and_parent, __ATOMIC_RELAXED) >>
                         PATH_CALL_SHIFT;
        if (!path->slot || count <= path->reported || count > most_possible)
            continue;
        report(task, path, count - path->reported);
        path->reported = count;
    }
}

void path_ledger_clear(struct task *task)
{
    struct path_ledger *ledger = ledger_of(task);
    struct path_board *board = path_board_of(task);
    path_ledger_collect(task);
    memset(board->slots, 0, sizeof board->slots);
    board->slots_in_use = 0;
    memset(ledger->by_slot, 0, sizeof ledger->by_slot);
    ledger->paths.count = ledger->open.count = 0;
    path_guide_deinit(&ledger->guide);
}

static void close_from(struct task *task, size_t depth)
{
    ledger_of(task)->open.count = depth;
    calls_abandon(task, depth, CALL_UNWOUND);
}

static void open_call(struct task *task, uint32_t number, target_addr frame, target_addr caller)
{
    struct path_ledger *ledger = ledger_of(task);
    struct open_call *open = calls_push(task, path_numbered(ledger, number)->callee, frame, caller);
    open->call.words.stack_args = frame;
    open->call.already_running = true;
    calls_announce(task, open, &(struct call_scene){.memory = &memory_nothing});
    vec_push(&ledger->open, number);
}

static bool is_open(const struct task *task, size_t index, uint32_t number)
{
    const struct path_ledger *ledger = ledger_of(task);
    return index < min_u64(ledger->open.count, task->calls.depth) &&
           ledger->open.items[index] == number;
}

void path_ledger_follow(struct task *task, uint32_t number)
{
    struct path_ledger *ledger = ledger_of(task);
    uint32_t missing[PATH_LEVEL_COUNT];
    size_t count = 0;
    while (number && !is_open(task, path_numbered(ledger, number)->depth - 1U, number)) {
        missing[count++] = number;
        number = path_numbered(ledger, number)->place.parent;
    }
    close_from(task, number ? path_numbered(ledger, number)->depth : 0);
    while (count--) {
        const struct counted_place *place = &path_numbered(ledger, missing[count])->place;
        open_call(task, missing[count], place->frame, place->caller);
    }
}

void path_ledger_read_levels(struct task *task, size_t count)
{
    const struct path_ledger *ledger = ledger_of(task);
    const struct path_board *board = path_board_of(task);
    size_t depth = 0;
    uint32_t parent = 0;
    for (; depth < count; depth++) {
        struct path_level level = board->levels[depth + 1];
        uint32_t number = level.path < PATH_SLOT_COUNT ? ledger->by_slot[level.path] : 0;
        if (!number || path_numbered(ledger, number)->place.parent != parent)
            break;
        parent = number;
        if (is_open(task, depth, number)) {
            struct open_call *open = task->calls.storage.items[depth];
            open->frame = open->call.words.stack_args = level.frame;
            open->call.caller = level.caller;
        } else if (task->syscall.open) {
            return;
        } else {
            close_from(task, depth);
            open_call(task, number, level.frame, level.caller);
        }
    }
    if (!task->syscall.open)
        close_from(task, depth);
}

/* Any hook of the callee will do for its key. The others get paths of their own. */
static uint16_t slot_for(struct task *task, const struct open_call *open,
                         const struct path_level *outer)
{
    struct path_board *board = path_board_of(task);
    const struct path_ledger *ledger = ledger_of(task);
    const struct call *call = &open->call;
    uint32_t key = agent_hook_of_callee(task->space->agent, call->callee);
    if (!key)
        return NO_PATH;
    key |= outer->frame == open->frame ? PATH_KEY_TAIL_CALL : 0;
    uint16_t slot = path_board_find(board, outer->path, key, (uint32_t)call->caller);
    if (!slot || board->slots[slot].key)
        return ledger->by_slot[slot] ? slot : NO_PATH;
    /* Only a wrapped call's return may be unwatched, and then its slot's caller is not asked. */
    path_board_fill(board, slot, outer->path, key, (uint32_t)call->caller);
    return path_ledger_add(task, slot, outer->path, call, 0) ? slot : NO_PATH;
}

bool path_ledger_write_levels(struct task *task, size_t depth, uint16_t *innermost)
{
    struct path_ledger *ledger = ledger_of(task);
    struct path_board *board = path_board_of(task);
    struct path_level level = board->levels[0] = (struct path_level){.frame = UINT64_MAX};
    ledger->open.count = 0;
    for (size_t at = 0; at < depth; at++) {
        const struct open_call *open = task->calls.storage.items[at];
        uint16_t slot = slot_for(task, open, &level);
        if (!slot)
            return false;
        level = board->levels[at + 1] = (struct path_level){open->frame, open->call.caller, slot};
        vec_push(&ledger->open, ledger->by_slot[slot]);
    }
    *innermost = level.path;
    return true;
}
