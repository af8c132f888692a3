#include "sources/ptrace/control/position.h"

#include "sources/ptrace/calls/wraps.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/traps.h"

static bool read_frame(struct task *task, const struct agent_slot *slot, struct agent_frame *frame)
{
    *frame = (struct agent_frame){0};
    return !slot ||
           remote_read(task, slot->block + AGENT_BLOCK_SIZE - sizeof *frame, frame, sizeof *frame);
}

static bool locate_in_agent(struct task *task, struct position *position)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    const struct agent_link *link = task->space->agent;
    uint32_t offset = (uint32_t)(task_pc(task) - link->image);
    const struct agent_slot *slot = task->slot;
    if (agent_finds_block_in_table(agent)) {
        slot = agent_slot_at(link, agent->locked_block(offset, &position->registers));
        position->locked_block = slot ? slot->block : 0;
    }
    struct agent_frame frame;
    if (!read_frame(task, slot, &frame))
        return false;
    enum agent_progress progress = agent->recover(offset, &frame, &position->registers);
    const struct arenas *arenas = &task->space->sites->arenas;
    const struct code_point *before = arenas_point_at(arenas, frame.resume - agent->hook_call_size);
    const struct code_point *after = arenas_point_at(arenas, frame.resume);
    if (!before || !after)
        return false;

    if (progress == AGENT_FINISHED ||
        (progress == AGENT_MAYBE_RECORDED && slot && slot->ring->head != frame.head)) {
        position->point = *after;
    } else if (progress != AGENT_BEFORE_SYSCALL && after->stage == STAGE_FINISHED) {
        position->point = *after;
        position->point.stage = STAGE_RAN;
    } else {
        position->point = *before;
    }
    return true;
}

bool position_locate(struct task *task, struct position *position)
{
    struct space *space = task->space;
    if (!space->sites)
        return false;
    const struct abi_cpu *cpu = task_cpu(task);
    position->registers = *task_registers(task);
    position->locked_block = 0;
    if (agent_contains(space->agent, task_pc(task))) {
        if (!locate_in_agent(task, position))
            return false;
    } else {
        const struct code_point *point = arenas_point_at(&space->sites->arenas, task_pc(task));
        if (!point)
            return false;
        position->point = *point;
        struct agent_frame frame;
        if (point->saved && task->slot && read_frame(task, task->slot, &frame))
            space->agent->port->reload_saved(point->saved, &frame, &position->registers);
    }

    uint64_t *word = position->registers.word;
    word[cpu->pc] = position->point.original;
    if (position->point.stack == STACK_PUSHED)
        word[cpu->sp] += cpu->call_push_size;
    else if (position->point.stack == STACK_SAVED && task->slot)
        AGENT_BLOCK_READ(task, saved_sp, &word[cpu->sp]);
    else if (position->point.stack == STACK_SPILLED)
        cpu->reload_spilled(&task->memory, &position->registers);
    if (position->point.wrap)
        wraps_locate(task, position);
    return true;
}

bool position_is_in_hook(struct task *task)
{
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, task_pc(task));
    return point ? point->is_inline : agent_contains(task->space->agent, task_pc(task));
}

static bool is_past_syscall(const struct code_point *point)
{
    return point->stage == STAGE_RAN || point->stage == STAGE_FINISHED;
}

void position_abandon_hook(struct task *task, const struct position *position)
{
    const struct code_point *point = &position->point;
    struct syscall_state *syscall = &task->syscall;
    *task_edit_registers(task) = position->registers;
    task->calls.pending_stale = true;
    if (position->locked_block)
        remote_write(task, position->locked_block + offsetof(struct agent_block, lock),
                     &(uint64_t){0}, sizeof(uint64_t));
    if (point->dispatch_is_off && task->slot)
        task->slot->bypassing = true;
    if (point->wrap)
        wraps_leave_wrapper(task, point);
    if (point->stage == STAGE_NONE)
        return;
    standby_calls_leave_gate(task, point->stage == STAGE_RAN);
    syscall_sites_leave_gate(task);

    /* If the kernel restarts the call, it must find a syscall instruction and not a jump. */
    task_set_pc(task,
                point->plain_syscall + (is_past_syscall(point) ? task_cpu(task)->syscall_size : 0));
    if (point->stage == STAGE_RAN) {
        syscall_take_over(task);
    } else if (!is_past_syscall(point)) {
        syscall->take_stop = true;
        task->standby.syscall_at = point->plain_syscall;
        if (syscall->phase == SYSCALL_IN_AGENT)
            syscall->phase = SYSCALL_RESUMING;
    }
}

void position_settle(struct task *task)
{
    struct position position;
    if (task->slot && position_locate(task, &position) && position.point.stage == STAGE_RAN)
        position_abandon_hook(task, &position);
}

static void leave_detour(struct task *task, const struct position *position)
{
    const struct code_point *point = &position->point;
    position_abandon_hook(task, position);
    /* A wrapper may count a call with no record, so a repeat there could not be told. */
    const struct site *site = sites_find(task->space->sites, point->original);
    bool goes_on = point->probes_done && (point->wrap || (site && site->is_wrapped));
    target_addr callee = goes_on ? wraps_enter_callee(task, point) : 0;
    task_set_pc(task, callee ? callee : point->original);
    if (!callee)
        traps_expect_repeats(task, point->probes_done);
}

void position_evict(struct task *task)
{
    struct position position;
    if (position_locate(task, &position))
        leave_detour(task, &position);
    wraps_unwrap(task);
}

target_addr position_at_syscall_entry(struct task *task, target_addr pc)
{
    struct space *space = task->space;
    if (!space->sites)
        return pc;
    /* A call that was to resume with stops finds that its site has become a jump meanwhile. */
    struct position position;
    const struct code_point *point = arenas_point_at(&space->sites->arenas, pc);
    bool is_in_gate = agent_contains(space->agent, pc) || (point && point->stage == STAGE_RAN);
    if (is_in_gate && position_locate(task, &position)) {
        standby_calls_leave_gate(task, false);
        syscall_sites_leave_gate(task);
        task_set_pc(task, position.point.plain_syscall + task_cpu(task)->syscall_size);
        return position.point.original;
    }
    return point ? point->original : pc;
}
