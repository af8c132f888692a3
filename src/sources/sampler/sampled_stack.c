/* From registers and a copy of a stack to a sample. */
#include "arch/unwind.h"
#include "base/clock.h"
#include "sources/sampler/sampler_parts.h"
#include "symbols/address_space.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

enum {
    FRAME_LIMIT = 1024,
    /*
     * Generated code is in no module however often one looks, so looking gets a part of the time.
     */
    REREAD_SPACING = 20,
};

void sampler_copy_heap(struct sampler *sampler, const struct thread *thread,
                       struct stack_copy *stack)
{
    static struct process_memory process;
    if (!runtimes_of(thread->space))
        return;
    process = process_memory_of(thread->tid);
    block_copy_reset(&sampler->heap_copy, &process.memory);
    struct frame_registers registers = {.known = 1U << thread->abi->unwind->stack_pointer};
    registers.value[thread->abi->unwind->stack_pointer] = stack->base;
    struct stack_origin origin = stack_origin_of(thread, &registers, &stack->memory);
    origin.heap = stack->heap = &sampler->heap_copy.memory;
    runtimes_prepare(&origin);
    runtimes_read_ahead(&origin);
    sampler->heap_copy.is_closed = true;
}

static void capture(struct stack *stack, const struct sampled_thread *sampled,
                    const struct frame_registers *registers, const struct memory *memory)
{
    struct stack_origin origin = stack_origin_of(sampled->thread, registers, memory);
    struct process_memory process = process_memory_of(origin.tid);
    const struct stack_copy *copy = stack_copy_behind(memory);
    if (copy) {
        origin.heap = copy->heap ? copy->heap : &process.memory;
        origin.is_late = origin.is_cpu_sample = !copy->heap;
        origin.chain = copy->chain;
    }
    const struct sampled_wait *wait = &sampled->wait;
    if (wait->is_open && wait->reason.syscall && strcmp(wait->reason.syscall, "futex") == 0)
        origin.futex = wait->call.args[0];
    stack_capture(stack, &origin, FRAME_LIMIT);
    /* What was read of a torn stack may be left over from another. */
    if (stack->end == UNWIND_TORN)
        stack->frames.count = 0;
}

/* Returns false if a frame is in no module. */
static bool walk(const struct sampled_thread *sampled, const struct frame_registers *registers,
                 const struct memory *memory, struct sampled_stack *stack)
{
    static struct stack captured;
    capture(&captured, sampled, registers, memory);
    stack->waits_for_lock = captured.waits_for_lock;
    bool all_in_modules = true;
    stack->is_truncated = captured.end != UNWIND_COMPLETE;
    stack->seen_at = clock_now();
    stack->frames.count = 0;
    vec_for_each (frame, &captured.frames) {
        vec_push(&stack->frames, frame->location);
        all_in_modules &= frame->location->file || location_is_source_only(frame->location);
    }
    return all_in_modules;
}

void sampler_unwind(struct sampler *sampler, const struct sampled_thread *sampled,
                    const struct frame_registers *registers, const struct memory *memory,
                    struct sampled_stack *stack)
{
    bool all_in_modules = walk(sampled, registers, memory, stack);
    runtimes_report(sampler->config.sink);
    /* With perf events, a new mapping is announced. */
    if (all_in_modules || sampled->clock)
        return;
    uint64_t start = clock_now();
    if (start < sampler->rereads_from)
        return;
    address_space_expire(sampled->thread->space);
    if (!walk(sampled, registers, memory, stack))
        sampler->rereads_from = start + REREAD_SPACING * (clock_now() - start);
}

void sampler_send(const struct sampler *sampler, const struct sampled_thread *sampled,
                  struct sample sample, const struct sampled_stack *stack)
{
    const struct sampler_config *config = &sampler->config;
    if (!sample.duration ||
        !(activity_is_on_cpu(sample.activity) ? config->on_cpu : config->off_cpu))
        return;
    sample.comm = sampled->comm;
    if (stack) {
        sample.frames = stack->frames.items;
        sample.frame_count = stack->frames.count;
        sample.is_truncated = stack->is_truncated;
    }
    bool is_timed = stack && sample.activity != ACTIVITY_RUN_QUEUE;
    sink_send(config->sink, &(struct event){
                                .type = EVENT_SAMPLE,
                                .time = is_timed ? stack->seen_at : clock_now(),
                                .thread = sampled->thread,
                                .sample = &sample,
                            });
}
