/* From registers and a copy of a stack to a sample. */
#include "base/clock.h"
#include "sources/sampler/sampler_parts.h"
#include "symbols/address_space.h"
#include "symbols/mappings.h"
#include "symbols/unwind/stack.h"

enum {
    FRAME_LIMIT = 1024,
    /*
     * Generated code is in no module however often one looks, so looking gets a part of the time.
     */
    REREAD_SPACING = 20,
};

static size_t read_copy(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct stack_copy *copy = CONTAINER_OF(memory, struct stack_copy, memory);
    struct cursor rest = cursor_from(copy->bytes, address - copy->base);
    size = min_u64(size, rest.left);
    if (size)
        memcpy(out, rest.at, size);
    return size;
}

struct stack_copy stack_copy_of(target_addr base, struct cursor bytes)
{
    return (struct stack_copy){{read_copy}, base, bytes};
}

/* Returns false if a frame is in no module. */
static bool walk(const struct thread *thread, const struct frame_registers *registers,
                 const struct memory *memory, struct sampled_stack *stack)
{
    static struct stack captured;
    struct stack_origin origin = stack_origin_of(thread, registers, memory);
    struct process_memory process = process_memory_of(thread->tid);
    if (memory->read == read_copy) {
        origin.heap = &process.memory;
        origin.is_late = true;
    }
    stack_capture(&captured, &origin, FRAME_LIMIT);
    bool all_in_modules = true;
    stack->is_truncated = captured.end != UNWIND_COMPLETE;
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
    const struct thread *thread = sampled->thread;
    /* With perf events, a new mapping is announced. */
    if (walk(thread, registers, memory, stack) || sampled->clock)
        return;
    uint64_t start = clock_now();
    if (start < sampler->rereads_from)
        return;
    address_space_expire(thread->space);
    if (!walk(thread, registers, memory, stack))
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
    sink_send(config->sink, &(struct event){
                                .type = EVENT_SAMPLE,
                                .time = clock_now(),
                                .thread = sampled->thread,
                                .sample = &sample,
                            });
}
