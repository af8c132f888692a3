#include "sources/ptrace/calls/site_hits.h"

#include "model/operand.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/walk_steps.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

/* A call with no plan may be decoded in any way at all. */
static unsigned flags_of(const struct capture_plan *plan)
{
    return plan ? plan->flags : CAPTURE_INTEGERS | CAPTURE_FLOATS | CAPTURE_ERRNO | CAPTURE_STACK;
}

static void note_pending(struct task *task, const struct capture_plan *plan)
{
    if (!plan || plan_needs_pending(plan))
        task->calls.pending_stale = task->engine->returns_need_captures = true;
}

static int read_errno(struct task *task)
{
    int64_t offset = 0;
    int value = 0;
    if (address_space_errno_offset(task->space->symbols, &offset))
        memory_read(&task->memory,
                    abi_word(task->thread.abi,
                             task_registers(task)->word[task_cpu(task)->thread_pointer] + offset),
                    &value, sizeof value);
    else
        offset = 0;
    agent_publish_errno(task, offset);
    return value;
}

static void run_return(struct task *task, target_addr address)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const struct registers *registers = task_registers(task);
    bool is_go = goroutines_run_at(task, address);
    if (!(task->calls.depth || is_go) || !cpu->just_returned(registers, &task->memory, address))
        return;
    if (is_go)
        goroutines_arrive_at_stop(task, task_sp(task));
    for (struct open_call *open;
         (open = calls_returning(task, task_sp(task), (uint32_t)address));) {
        const struct capture_plan *plan = call_plan(&open->call);
        cpu->read_results(task->thread.tid, registers, flags_of(plan), &open->call.words);
        if (flags_of(plan) & CAPTURE_ERRNO)
            open->call.error = read_errno(task);
        note_pending(task, plan);
        calls_pop(task, CALL_RETURNED, &task->memory);
    }
}

static bool guard_matches(struct task *task, const struct site *site,
                          const struct probe_point *point)
{
    uint64_t target = 0;
    memory_read(&task->memory, site->bias + point->guard_slot, &target,
                task->thread.abi->word_size);
    return task_registers(task)->word[task_cpu(task)->by_dwarf_number[point->guard_register]] ==
           target;
}

/* memcpy and memmove may be one function: of the guarded points, the first that matches counts. */
static bool guard_holds(struct task *task, const struct site *site, const struct probe_point *point)
{
    if (!point->guard_slot)
        return true;
    vec_for_each (candidate, &site->points)
        if ((*candidate)->guard_slot && guard_matches(task, site, *candidate))
            return *candidate == point;
    return false;
}

static target_addr frame_at(struct task *task, const struct probe_point *point)
{
    return task_sp(task) + (point->form == PROBE_AT_ENTRY ? task_cpu(task)->call_push_size : 0);
}

static void read_operands(struct task *task, const struct site *site,
                          const struct probe_point *point, const struct frame_registers *registers,
                          uint64_t *integers)
{
    memset(integers, 0, CALL_INTEGER_WORDS * sizeof *integers);
    for (size_t i = 0; i < point->operand_count; i++) {
        const struct probe_operand *operand = &point->operands[i];
        uint64_t value = operand_locate(operand, registers->value, site->bias);
        if (operand->in_memory) {
            target_addr address = abi_word(task->thread.abi, value);
            value = 0;
            memory_read(&task->memory, address, &value, operand->size);
        }
        integers[i] = operand_extend(operand, value);
    }
}

static void read_arguments(struct task *task, struct call *call)
{
    const struct abi_cpu *cpu = task_cpu(task);
    cpu->read_arguments(task->thread.tid, task_registers(task), &task->memory, 0, &call->words);
    /* Which plan applies may depend on the integers. */
    const struct capture_plan *plan = call_plan(call);
    if (flags_of(plan) & CAPTURE_FLOATS)
        cpu->read_arguments(task->thread.tid, task_registers(task), &task->memory, CAPTURE_FLOATS,
                            &call->words);
    note_pending(task, plan);
}

static target_addr caller_at(struct task *task, const struct site *site,
                             const struct probe_point *point)
{
    target_addr caller = site->address;
    if (point->form == PROBE_AT_ENTRY)
        task_cpu(task)->return_address(task_registers(task), &task->memory, &caller);
    else
        caller += sites_instruction_size(task, site->address);
    return caller;
}

bool site_hit_watch_returns(struct task *task, const struct site *site)
{
    const struct map *returns = &task->space->sites->returns;
    size_t known = returns->count;
    vec_for_each (point, &site->points)
        if (probe_form_is_call((*point)->form) && !(*point)->callee->is_entry_only &&
            guard_holds(task, site, *point))
            returns_watch(task, caller_at(task, site, *point));
    return returns->count > known;
}

static void run_point(struct task *task, struct site *site, const struct probe_point *point)
{
    if (!guard_holds(task, site, point))
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr caller = caller_at(task, site, point);
    bool is_call = probe_form_is_call(point->form);
    bool unwatched = is_call && (point->callee->is_entry_only || !returns_watch(task, caller));

    target_addr frame = frame_at(task, point);
    if (point->callee->is_go)
        goroutines_arrive_at_stop(task, frame + 1);
    struct open_call *open = calls_enter_probe(task, point->callee, point->form, frame, caller);
    if (!open)
        return;
    struct frame_registers registers;
    frame_registers_from(cpu, task_registers(task), &registers);
    if (is_call)
        read_arguments(task, &open->call);
    else
        read_operands(task, site, point, &registers, open->call.words.integers);
    if (point->callee->is_go)
        go_arguments(registers.value, open->call.words.integers);
    struct call_scene scene = {&task->memory, &registers};
    walk_steps_learn(task, &open->call, &scene);
    if (point->form == PROBE_AT_ENTRY)
        known_stacks_learn(task, &open->call, &scene);
    calls_announce(task, open, &scene);
    calls_after_probe(task, point->form, unwatched, &task->memory);
}

void site_hit_run(struct task *task, struct site *site, size_t first)
{
    if (site->is_return && !first)
        run_return(task, site->address);
    sites_prepare_entry(task, site);
    for (size_t i = first; i < site->points.count; i++)
        run_point(task, site, site->points.items[i]);
}

void site_hit_expect_repeats(struct task *task, const struct site *site, size_t count)
{
    for (size_t i = 0; i < count && i < site->points.count; i++) {
        const struct probe_point *point = site->points.items[i];
        if (point->form != PROBE_SPAN_END && guard_holds(task, site, point))
            calls_expect_repeat(task, point->callee, frame_at(task, point));
    }
}
