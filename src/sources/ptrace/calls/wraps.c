#include "sources/ptrace/calls/wraps.h"

#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/tallies.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/sites/sites.h"

static struct wrap_state read_state(struct task *task)
{
    struct wrap_state wrap = {0};
    if (task->slot && task->engine->config.wrapping != WRAP_NO_CALLS)
        AGENT_BLOCK_READ(task, wrap, &wrap);
    return wrap;
}

/* The address stays, for a thread that the engine's death leaves in the wrapper. */
static void clear_state(struct task *task, const struct wrap_state *wrap)
{
    if (task->slot)
        AGENT_BLOCK_WRITE(task, wrap, &(struct wrap_state){.return_address = wrap->return_address});
}

/* Once its entry is recorded, a call goes on to the callee instead: see position_evict. */
static bool goes_back_to_call(const struct code_point *point)
{
    return point->pushed_for_call && point->wrap < WRAP_RETURNED && !point->probes_done;
}

void wraps_locate(struct task *task, struct position *position)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = position->registers.word;
    enum wrap_stage stage = position->point.wrap;
    if (stage == WRAP_POPPED)
        word[cpu->sp] -= cpu->call_push_size;
    if (stage == WRAP_PUSHED || goes_back_to_call(&position->point))
        word[cpu->sp] += cpu->call_push_size;
    if (stage >= WRAP_RETURNED) {
        word[cpu->pc] = position->point.original = read_state(task).return_address;
        return;
    }
    int64_t index = wrapping_stub_index(task, position->point.original);
    if (index != NO_STUB_INDEX)
        word[cpu->by_dwarf_number[task->thread.abi->agent->stub_index_register]] = (uint64_t)index;
}

/* Whether the call whose return address lay at `frame` had its entry recorded. */
static bool is_open(const struct task *task, target_addr frame)
{
    const struct open_calls *calls = &task->calls;
    target_addr outside = frame + task_cpu(task)->call_push_size;
    for (size_t at = calls->depth; at-- > 0;) {
        const struct open_call *open = calls->storage.items[at];
        if (open->call.callee->kind == CALL_LIBCALL)
            return open->call.words.stack_args == outside;
    }
    return false;
}

static bool restore_address(struct task *task, const struct wrap_state *wrap)
{
    return remote_write(task, wrap->frame, &wrap->return_address, sizeof wrap->return_address);
}

static void end_returned_call(struct task *task, const struct wrap_state *wrap, uint16_t function)
{
    if (!is_open(task, wrap->frame))
        tallies_count_cut_call(task, function);
    else if (calls_returning(task, task_sp(task), (uint32_t)wrap->return_address))
        calls_pop(task, CALL_RETURNED, &memory_nothing);
}

void wraps_leave_wrapper(struct task *task, const struct code_point *point)
{
    struct wrap_state wrap = read_state(task);
    if (point->wrap >= WRAP_RETURNED) {
        /* A site there tells a return from a branch by this. */
        if (wrap.frame)
            restore_address(task, &wrap);
        if (point->wrap == WRAP_RETURNED)
            end_returned_call(task, &wrap, point->wrapped);
    } else if (wrap.frame + (goes_back_to_call(point) ? task_cpu(task)->call_push_size : 0) !=
               task_sp(task)) {
        return; /* it was not wrapped, perhaps as another is */
    } else if (point->probes_done && task->calls.top) {
        returns_watch(task, task->calls.top->call.caller);
    }
    clear_state(task, &wrap);
}

bool wraps_try_again(struct task *task, const struct code_point *point)
{
    struct agent_slot *slot = task->slot;
    if (!point->wrap || point->probes_done || !slot || slot->retried_at == slot->tail)
        return false;
    slot->retried_at = slot->tail;
    return true;
}

/* The wrapper that a call in progress will return to, given what lies at its frame; or NULL. */
static const struct code_point *wrapper_at(const struct task *task, target_addr address)
{
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, address);
    return point && point->wrap == WRAP_RETURNED ? point : NULL;
}

void wraps_unwrap(struct task *task)
{
    struct wrap_state wrap = read_state(task);
    if (!wrap.frame)
        return;
    target_addr address = 0;
    remote_read(task, wrap.frame, &address, sizeof address);
    const struct code_point *wrapper = wrapper_at(task, address);
    if (wrapper && !restore_address(task, &wrap))
        return;
    clear_state(task, &wrap);
    target_addr outside = wrap.frame + task_cpu(task)->call_push_size;
    if (wrapper && (is_open(task, wrap.frame) ||
                    tallies_open_call(task, wrapper->wrapped, outside, wrap.return_address)))
        returns_watch(task, wrap.return_address);
}

void wraps_mend_stack(struct task *task, target_addr base, uint8_t *copy, size_t size)
{
    struct wrap_state wrap = read_state(task);
    target_addr address;
    if (wrap.frame < base || wrap.frame - base + sizeof address > size)
        return;
    memcpy(&address, copy + (wrap.frame - base), sizeof address);
    if (wrapper_at(task, address))
        memcpy(copy + (wrap.frame - base), &wrap.return_address, sizeof address);
}

target_addr wraps_enter_callee(struct task *task, const struct code_point *point)
{
    const struct abi_cpu *cpu = task_cpu(task);
    struct instruction site;
    target_addr slot = sites_decode(task, point->original, &site)
                           ? task->thread.abi->agent->slot_of_stub(&site)
                           : 0;
    target_addr callee = 0;
    if (!slot || !remote_read(task, slot, &callee, sizeof callee))
        return 0;
    if (site.flow != FLOW_CALL || point->wrap)
        return callee;
    target_addr after = site.address + site.size;
    if (!remote_write_data(task, task_sp(task) - cpu->call_push_size, &after, sizeof after))
        return 0;
    task_edit_registers(task)->word[cpu->sp] -= cpu->call_push_size;
    return callee;
}
