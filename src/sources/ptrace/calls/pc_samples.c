#include "sources/ptrace/calls/pc_samples.h"

#include "base/clock.h"
#include "sources/perf/thread_samples.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/leaf_functions.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/elf/dynamic.h"
#include "symbols/unwind/unwind.h"

/* How late a sample that is not missed may come. */
#define LATENESS (30 * NS_PER_US)

enum {
    FRAME_LIMIT = 32,
    /* Each has half a megabyte of locked memory. */
    MOST_THREADS = 32,
    /* However many were missed before it, a sample stands for no more periods than this. */
    MOST_PERIODS = 16,
};

static size_t sampled_threads;

bool pc_samples_are_on(const struct task *task)
{
    return task->slot->samples.stream;
}

bool pc_samples_start(struct task *task, uint64_t period)
{
    struct pc_samples *samples = &task->slot->samples;
    if (samples->stream || samples->is_refused || sampled_threads == MOST_THREADS ||
        !thread_samples_prepare())
        return samples->stream;
    samples->stream = thread_samples_create(task->thread.tid, period);
    samples->is_refused = !samples->stream;
    samples->period = period;
    samples->latest_time = clock_now();
    sampled_threads += !samples->is_refused;
    debug_log(DEBUG_DECISIONS, task->thread.tid, "the kernel %s to sample its counted calls",
              samples->stream ? "begins" : "refuses");
    return samples->stream;
}

void pc_samples_stop(struct task *task)
{
    struct pc_samples *samples = &task->slot->samples;
    sampled_threads -= pc_samples_are_on(task);
    thread_samples_destroy(samples->stream);
    stack_deinit(&samples->stack);
    *samples = (struct pc_samples){.in_all = samples->in_all, .in_hooks = samples->in_hooks};
}

bool pc_samples_can_time_calls(const struct task *task)
{
    return !task->engine->rules.any_unselected;
}

static bool is_displaced_instruction(const struct code_point *point)
{
    return !point->is_hook && !point->wrap && !point->stage;
}

/* Whether the instruction before this one in a detour was the program's. */
static bool follows_displaced(const struct arenas *arenas, const struct code_point *point)
{
    for (size_t size = 1; size <= INSTRUCTION_MAX_SIZE; size++) {
        const struct code_point *before = arenas_point_at(arenas, point->address - size);
        if (before)
            return is_displaced_instruction(before) &&
                   point->original - before->original - 1 < INSTRUCTION_MAX_SIZE;
    }
    return false;
}

/*
 * Whether xtrace's code has just led here, to the end of a patch. A call that was under the patch
 * returns there unforeseen by the processor, and that delay shows one instruction later.
 */
static bool follows_patch(struct task *task, target_addr pc)
{
    for (size_t back = 1; back <= (size_t)2 * INSTRUCTION_MAX_SIZE; back++) {
        const struct site *site = sites_find(task->space->sites, pc - back);
        if (!site || !site->jump_end || site->jump_end > pc)
            continue;
        struct instruction last;
        return site->jump_end == pc ||
               (site->jump_end + sites_instruction_size(task, site->jump_end) == pc &&
                sites_decode(task, site->address, &last) && last.flow == FLOW_CALL);
    }
    return false;
}

/*
 * Where in the program the time of a sample went, or 0 if to xtrace. A timer's interrupt comes
 * after the instruction that took the time, but a page fault is in the instruction at `pc`.
 */
static target_addr program_pc(struct task *task, target_addr pc, bool in_kernel)
{
    const struct sites *sites = task->space->sites;
    const struct code_point *point = arenas_point_at(&sites->arenas, pc);
    if (point) {
        bool is_programs =
            in_kernel ? is_displaced_instruction(point) : follows_displaced(&sites->arenas, point);
        return is_programs ? point->original : 0;
    }
    bool is_ours = sites_own_memory(sites, pc, 1) || agent_contains(task->space->agent, pc) ||
                   (!in_kernel && follows_patch(task, pc));
    return is_ours ? 0 : pc;
}

/* Samples that were missed in a syscall or a stop are not made up for: those are timed. */
static uint64_t time_stood_for(const struct task *task, const struct thread_sample *sample)
{
    const struct pc_samples *samples = &task->slot->samples;
    bool had_break = max_u64(samples->syscall_time, task->resumed_at) > samples->latest_time;
    return min_u64(sample->cpu_time, samples->period * (had_break ? 1 : MOST_PERIODS));
}

static bool is_in_tallying_wrapper(const struct task *task, target_addr pc)
{
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, pc);
    return point && point->wrap && task->engine->config.wrapping == WRAP_AND_TALLY;
}

/* Whether a wrapper has only just made its call. */
static bool follows_wrapper(struct task *task, const struct stack *stack)
{
    const struct frame *frames = stack->frames.items;
    return stack->frames.count > 1 && frame_wrapper(task, &frames[1]) &&
           address_space_code_at(task->thread.space, frames->pc).function.start == frames->pc;
}

bool pc_samples_next(struct task *task, uint64_t until, enum sampled_frames frames,
                     struct pc_sample *sample)
{
    struct pc_samples *samples = &task->slot->samples;
    struct thread_sample raw;
    while (samples->stream && thread_samples_next(samples->stream, until, &raw)) {
        *sample = (struct pc_sample){time_stood_for(task, &raw), &samples->stack};
        samples->latest_time = raw.time;
        samples->taken++;
        samples->in_all += sample->cpu_time;
        target_addr pc = raw.registers.pc;
        raw.registers.pc = program_pc(task, pc, raw.in_kernel);
        if (!raw.registers.pc && !raw.in_kernel && !is_in_tallying_wrapper(task, pc))
            samples->in_hooks += min_u64(sample->cpu_time, samples->period);
        if (!raw.registers.pc || !pc_samples_can_time_calls(task))
            continue;
        struct stack_origin origin =
            stack_origin_of(&task->thread, &raw.registers, &raw.stack.memory);
        if (frames == FRAMES_OF_LIBRARIES)
            unwind_libraries(&samples->stack, &origin, FRAME_LIMIT);
        else
            unwind(&samples->stack, &origin, NULL, FRAME_LIMIT);
        if (raw.in_kernel || !follows_wrapper(task, &samples->stack))
            return true;
    }
    return false;
}

bool pc_samples_show_sleep(const struct task *task)
{
    struct thread_pause pause = thread_samples_pause(task->slot->samples.stream);
    return pause.is_sleep && !pause.end;
}

bool pc_samples_are_missing(const struct task *task)
{
    const struct pc_samples *samples = &task->slot->samples;
    struct thread_pause pause = thread_samples_pause(samples->stream);
    uint64_t since = max_u64(max_u64(samples->latest_time, pause.end),
                             max_u64(samples->syscall_time, task->resumed_at));
    uint64_t until = pause.start && !pause.end ? pause.start : task->calls.now;
    return pc_samples_show_sleep(task) || until > since + samples->period + LATENESS;
}

uint64_t pc_samples_pause(const struct task *task, enum pause_kind kind, uint64_t start,
                          uint64_t end)
{
    if (!pc_samples_are_on(task))
        return 0;
    struct thread_pause pause = thread_samples_pause(task->slot->samples.stream);
    if (!pause.start || pause.is_sleep != (kind == PAUSE_ASLEEP))
        return 0;
    return excess(pause.end ? min_u64(pause.end, end) : end, max_u64(pause.start, start));
}

const struct code_point *frame_wrapper(const struct task *task, const struct frame *frame)
{
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, frame->pc);
    return point && point->wrap == WRAP_RETURNED ? point : NULL;
}

const struct leaf_function *stack_instant_function(struct task *task, const struct stack *stack)
{
    if (stack->frames.count < 2)
        return NULL;
    const struct frame *frames = stack->frames.items;
    const struct armed_module *caller = modules_at(task->space->sites, frames[1].pc);
    const struct module *module = address_space_module_at(task->thread.space, frames[0].pc);
    target_addr start, end;
    if (!caller || !caller->point_count || !module || module->file == caller->file ||
        !module_function_bounds(module, frames[0].pc, &start, &end))
        return NULL;
    size_t count;
    for (const struct leaf_function *leaf = leaf_functions(&count); leaf->is_instant; leaf++)
        if (module->bias + dynamic_address_of(module->file, leaf->name) == start)
            return leaf;
    return NULL;
}

static const struct callee *function_at(struct task *task, target_addr entry)
{
    const struct site *site = sites_find(task->space->sites, sites_entry_address(task, entry));
    if (site)
        vec_for_each (point, &site->points)
            if ((*point)->callee->kind == CALL_FUNCTION)
                return (*point)->callee;
    return NULL;
}

const struct callee *frame_function(struct task *task, const struct frame *frame)
{
    target_addr pc = frame->pc - frame->is_return_address, start, end;
    const struct armed_module *armed = modules_at(task->space->sites, pc);
    const struct module *module =
        armed && armed->point_count ? address_space_module_at(task->thread.space, pc) : NULL;
    if (!module || !module_function_bounds(module, pc, &start, &end))
        return NULL;
    return function_at(task, start);
}

const struct callee *frame_called_function(struct task *task, const struct frame *frame)
{
    const struct site *site = sites_find(task->space->sites, frame->pc);
    struct instruction call;
    for (size_t size = 1; site && site->is_return && size <= INSTRUCTION_MAX_SIZE; size++)
        if (sites_decode(task, frame->pc - size, &call) && call.size == size &&
            call.flow == FLOW_CALL && call.target)
            return function_at(task, call.target);
    return NULL;
}
