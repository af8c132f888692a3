#include "sources/ptrace/syscalls/handler_frames.h"

#include "arch/syscall_sites.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"
#include "symbols/unwind/unwind.h"

static struct handler_frames *frames_of(struct task *task)
{
    return task->slot && task->space->agent->port->syscall_sites ? &task->slot->handlers : NULL;
}

static void add(struct handler_frames *handlers, target_addr frame)
{
    for (size_t i = 0; i < handlers->count; i++)
        if (handlers->frames[i] == frame)
            return;
    if (handlers->count < COUNT_OF(handlers->frames))
        handlers->frames[handlers->count++] = frame;
}

void handler_frames_enter(struct task *task)
{
    struct handler_frames *handlers = frames_of(task);
    if (handlers && handlers->are_known)
        add(handlers, task_sp(task));
}

/* Handlers that switch contexts return in any order. */
void handler_frames_return(struct task *task)
{
    struct handler_frames *handlers = frames_of(task);
    if (!handlers)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < handlers->count; i++)
        if (handlers->frames[i] != task_sp(task))
            handlers->frames[kept++] = handlers->frames[i];
    handlers->count = kept;
}

static void find_by_unwinding(struct task *task, const struct registers *programs,
                              struct handler_frames *handlers)
{
    struct frame_registers registers;
    frame_registers_from(task_cpu(task), programs, &registers);
    CLEANUP(stack_deinit) struct stack stack = {0};
    struct stack_origin origin = stack_origin_of(&task->thread, &registers, &task->memory);
    origin.space = task->space->symbols;
    unwind(&stack, &origin, NULL, 256);
    for (size_t at = stack.frames.count; at-- > 0;)
        if (stack.frames.items[at].is_signal_return)
            add(handlers, stack.frames.items[at].sp);
    handlers->are_known = true;
}

/* On any stack but these two, the handler may be waiting while a coroutine runs. */
static bool has_jumped_out(struct task *task, target_addr frame, target_addr sp)
{
    stack_t alternate;
    if (!memory_read(&task->memory,
                     frame + task->space->agent->port->syscall_sites->frame_stack_offset,
                     &alternate, sizeof alternate))
        return true;
    target_addr base = (uintptr_t)alternate.ss_sp;
    if (frame - base < alternate.ss_size)
        return sp < base || sp > frame;
    if (sp <= frame)
        return false;
    struct address_range own = mapping_extent_at(task->thread.tid, task->thread.first_sp - 1);
    return frame >= own.start && sp <= own.end;
}

void handler_frames_update(struct task *task)
{
    struct handler_frames *handlers = frames_of(task);
    if (!handlers || !handler_frames_may_exist(task))
        return;
    struct position position;
    const struct registers *programs =
        position_locate(task, &position) ? &position.registers : task_registers(task);
    if (!handlers->are_known)
        find_by_unwinding(task, programs, handlers);
    target_addr sp = programs->word[task_cpu(task)->sp];
    while (handlers->count && has_jumped_out(task, handlers->frames[handlers->count - 1], sp))
        handlers->count--;
}

void handler_frames_on_resume(struct task *task)
{
    struct handler_frames *handlers = frames_of(task);
    if (!handlers || handlers->is_agent_told == handler_frames_may_exist(task))
        return;
    handlers->is_agent_told = !handlers->is_agent_told;
    AGENT_BLOCK_WRITE(task, dispatch_selector, &(uint8_t){handlers->is_agent_told});
}

bool handler_frames_may_exist(const struct task *task)
{
    return !task->slot->handlers.are_known || task->slot->handlers.count;
}
