#include "sources/ptrace/link/agent_slots.h"

#include "agent/path_board.h"
#include "host/procfs.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/inquiries.h"
#include "sources/ptrace/link/thread_table.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SLOTS_AT_ONCE = 64
};

/* From one ring to the next. */
static size_t ring_stride(const struct agent_slots *slots)
{
    size_t board = align_up(sizeof(struct path_board), _Alignof(struct agent_ring));
    return sizeof(struct agent_ring) + (slots->have_path_boards ? board : 0);
}

static int64_t map_rings(struct task *task, const struct slot_group *group)
{
    struct agent_slots *slots = &task->space->agent->slots;
    size_t stride = ring_stride(slots);
    struct shared_memory rings = {.remote = group->slots->remote_ring};
    int64_t result = ring_memory_map(task, &slots->memory, group->count * stride, &rings);
    for (size_t i = 0; i < group->count && result >= 0; i++) {
        group->slots[i].remote_ring = rings.remote + i * stride;
        group->slots[i].ring = (struct agent_ring *)(void *)(rings.local + i * stride);
    }
    return result;
}

static struct slot_group add_group(struct agent_slots *slots, target_addr blocks, size_t count)
{
    struct slot_group group = {xcalloc(count, sizeof *group.slots), count};
    for (size_t i = 0; i < count; i++)
        group.slots[i].block = blocks + i * AGENT_BLOCK_SIZE;
    vec_push(&slots->groups, group);
    slots->count += count;
    return group;
}

static int64_t open_group(struct task *task, const struct slot_group *group)
{
    int64_t result = map_rings(task, group);
    for (size_t i = 0; i < group->count && result >= 0; i++)
        vec_push(&task->space->agent->slots.free, &group->slots[i]);
    return result;
}

/* Without address randomization, the kernel's own choice would be too high for the register. */
static int64_t map_blocks(struct task *task, size_t size)
{
    enum {
        ATTEMPTS = 8
    };
    const struct agent_link *link = task->space->agent;
    target_addr limit = link->port->highest_block;
    if (!limit || link->image + link->port->block_bias < limit)
        return sites_map(task, 0, size, PROT_READ | PROT_WRITE, NULL);
    uint64_t step = align_down(link->port->block_bias, (uint64_t)getpagesize());
    target_addr below =
        align_down(limit, (uint64_t)getpagesize()) - link->slots.count * AGENT_BLOCK_SIZE - size;
    int64_t result = -EEXIST;
    for (unsigned attempt = 0; attempt < ATTEMPTS && result == -EEXIST; attempt++)
        result = sites_map(task, below - (step << 2 * attempt), size, PROT_READ | PROT_WRITE, NULL);
    return result;
}

static int64_t add_slots(struct task *task)
{
    struct agent_slots *slots = &task->space->agent->slots;
    size_t lacking = excess(task->space->tasks.count, slots->count);
    size_t count = max_u64(lacking, min_u64(slots->count / 2, SLOTS_AT_ONCE));
    count = max_u64(count, 1);
    int64_t blocks = map_blocks(task, count * AGENT_BLOCK_SIZE);
    if (blocks < 0)
        return blocks;
    struct slot_group group = add_group(slots, (target_addr)blocks, count);
    return open_group(task, &group);
}

/* A child must not see what its parent records from now on, nor the parent what the child does. */
static int64_t replace_parents_rings(struct task *task)
{
    struct agent_slots *slots = &task->space->agent->slots;
    slots->has_parents_rings = false;
    thread_table_clear(task);
    int64_t result = 0;
    vec_for_each (group, &slots->groups)
        if (result >= 0)
            result = open_group(task, group);
    return result;
}

void agent_slots_init_copy(struct agent_slots *slots, const struct agent_slots *parent)
{
    *slots = (struct agent_slots){.have_path_boards = parent->have_path_boards,
                                  .has_parents_rings = true};
    vec_for_each (inherited, &parent->groups) {
        struct slot_group group = add_group(slots, inherited->slots->block, inherited->count);
        group.slots->remote_ring = inherited->slots->remote_ring;
    }
}

void agent_slots_deinit(struct agent_slots *slots)
{
    vec_for_each (group, &slots->groups) {
        if (group->slots->ring)
            ring_memory_unmap(group->slots->ring, group->count * ring_stride(slots));
        free(group->slots);
    }
    vec_deinit(&slots->groups);
    vec_deinit(&slots->free);
}

struct agent_slot *agent_slot_at(const struct agent_link *link, target_addr address)
{
    vec_for_each (group, &link->slots.groups) {
        size_t index = (address - group->slots->block) / AGENT_BLOCK_SIZE;
        if (index < group->count)
            return &group->slots[index];
    }
    return NULL;
}

void agent_clear_block_register(struct task *task, const struct agent_link *link)
{
    if (!link || agent_finds_block_in_table(link->port))
        return;
    uint64_t value = task_registers(task)->word[link->port->block_register];
    if (value && agent_slot_at(link, value - link->port->block_bias))
        task_edit_registers(task)->word[link->port->block_register] = 0;
}

/* Moves a slot that the task may have to the end of the free list. Fails if there is none. */
static bool find_free_slot(struct task *task)
{
    struct agent_slots *slots = &task->space->agent->slots;
    for (size_t at = slots->free.count; at-- > 0;) {
        struct agent_slot *slot = slots->free.items[at];
        if (!slot->kept_for || slot->kept_for == task->thread.tid) {
            slots->free.items[at] = vec_last(&slots->free);
            vec_last(&slots->free) = slot;
            return true;
        }
    }
    return false;
}

static void assign_slot(struct task *task)
{
    struct agent_link *link = task->space->agent;
    struct agent_slot *slot = link->slots.free.items[--link->slots.free.count];
    *slot = (struct agent_slot){slot->block, slot->remote_ring, slot->ring, .bypassing = true};
    slot->ring->head = slot->ring->tail = 0;
    struct agent_block block =
        agent_block_at(link->port, slot->block, link->image, link->tables, slot->remote_ring);
    block.blocked = signal_mask_get(task->thread.tid);
    block.inquirer.is_allowed = inquiries_allow(task);
    remote_write(task, slot->block, &block, sizeof block);
    task->slot = slot;
    standby_threads_note_slot(task);
    task->calls.pending_stale = true;
    if (agent_finds_block_in_table(link->port))
        thread_table_update(task);
    else
        task_edit_registers(task)->word[link->port->block_register] =
            slot->block + link->port->block_bias;
    vec_push(&task->engine->rings.tasks, task);
}

static const char *equip(struct task *task)
{
    struct agent_link *link = task->space->agent;
    const char *problem;
    agent_clear_block_register(task, link);
    if (!agent_finds_block_in_table(link->port) &&
        task_registers(task)->word[link->port->block_register])
        return "it uses the register that the agent needs";
    if (!forced_learn_actions(task, &problem))
        return problem;
    int64_t result = link->slots.has_parents_rings ? replace_parents_rings(task)
                     : find_free_slot(task)        ? 0
                                                   : add_slots(task);
    if (result < 0)
        return remote_failure(result);

    bool is_first = link->slots.free.count == link->slots.count;
    assign_slot(task);
    problem = link->dispatches && !link->port->syscall_sites ? dispatch_enable(task) : NULL;
    if (!problem || !is_first || !task->engine->config.probes ||
        !dispatch_go_without(task, problem))
        return problem;
    /* With no way to catch the rest, no syscall goes through the agent. Library calls still can. */
    link->dispatches = false;
    task_notice_stops(task, "syscalls", problem);
    return NULL;
}

bool agent_equip(struct task *task)
{
    const char *problem = equip(task);
    if (problem)
        retreat_begin(task, REACH_TRAPS, problem);
    return !task->space->retreating && !problem;
}

bool agent_unequip(struct task *task)
{
    if (task->state == TASK_EXITING)
        return true;
    dispatch_bypass(task, true);
    if (task->state != TASK_PARKED)
        return !task->seen || (task->vfork_child && !task->dispatch_lingers);
    agent_clear_block_register(task, task->space->agent);
    return dispatch_disable(task);
}

void agent_release_slot(struct task *task)
{
    if (!task->slot)
        return;
    tallies_close(task);
    path_counts_close(task);
    pc_samples_stop(task);
    task->slot->meter = (struct hook_meter){0};
    thread_table_remove(task);
    task->slot->kept_for = task->dispatch_lingers ? task->thread.tid : 0;
    vec_push(&task->space->agent->slots.free, task->slot);
    vec_remove_value(&task->engine->rings.tasks, task);
    task->slot = NULL;
}

/* Fills `pending` from its end, innermost call last, and returns the first entry used. */
static size_t list_pending(struct task *task, struct pending_calls *pending)
{
    /* Half, so that the agent has room to go deeper. */
    enum {
        LISTED = PENDING_LIMIT / 2,
        SEARCHED = 256
    };
    const struct open_calls *stack = &task->calls;
    size_t first = LISTED;
    for (size_t at = stack->depth; at-- > 0;) {
        const struct call *call = &stack->storage.items[at]->call;
        const struct capture_plan *plan = call_plan(call);
        bool is_far = stack->depth - at > SEARCHED;
        if (!callee_is_function(call->callee) || (plan && !plan_needs_pending(plan) && !is_far))
            continue;
        target_addr address =
            plan && first && !is_far ? agent_plan_address(task, call->callee, plan) : 0;
        if (!address) {
            pending->spilled_frame = call->words.stack_args;
            break;
        }
        struct pending_call *entry = &pending->calls[--first];
        *entry = (struct pending_call){.frame = call->words.stack_args, .plan = address};
        memcpy(entry->integers, call->words.integers, sizeof entry->integers);
    }
    pending->count = LISTED - first;
    return first;
}

void agent_sync_open_calls(struct task *task)
{
    if (!task->slot)
        return;
    task->slot->ring->latest_return.frame = 0;
    if (!task->calls.pending_stale || !task->engine->returns_need_captures)
        return;
    task->calls.pending_stale = false;
    struct pending_calls pending = {0};
    size_t first = list_pending(task, &pending);
    memmove(pending.calls, pending.calls + first, pending.count * sizeof *pending.calls);
    remote_write(task, task->slot->block + offsetof(struct agent_block, pending), &pending,
                 offsetof(struct pending_calls, calls) + pending.count * sizeof *pending.calls);
}

void agent_note_stack(struct task *task)
{
    struct address_range *stack = &task->slot->stack;
    target_addr sp = task_sp(task);
    if (!task->engine->calls_need_stacks || (sp >= stack->start && sp < stack->end))
        return;
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    *stack = mapping_extent_at(task->thread.tid, sp);

    /* Above these lie the environment, or a thread's own data, and no frames. */
    const char *field = procfs_stat_field(task->thread.tid, PROCFS_STAT_START_STACK, &stat);
    const target_addr tops[] = {field ? strtoull(field, NULL, 10) + sizeof sp : 0,
                                task_registers(task)->word[task_cpu(task)->thread_pointer]};
    /* The first thread's stack grows by the page, into a gap that the kernel keeps free. */
    if (range_holds(*stack, tops[0]))
        stack->start = excess(stack->start, 1 << 20);
    for (size_t i = 0; i < COUNT_OF(tops); i++)
        if (tops[i] > sp && tops[i] < stack->end)
            stack->end = tops[i];
    AGENT_BLOCK_WRITE(task, stack, stack);
}
