#include "symbols/runtimes/hotspot/hotspot.h"

#include "symbols/elf/dynamic.h"
#include "symbols/runtimes/hotspot/interrupted.h"
#include "symbols/runtimes/hotspot/java_frames.h"
#include "symbols/runtimes/hotspot/java_threads.h"
#include "symbols/runtimes/hotspot/virtual_threads.h"

static struct vm *vm_of(struct runtime *self)
{
    return CONTAINER_OF(self, struct vm, runtime);
}

static bool is_in(struct object_file *file)
{
    return dynamic_address_of(file, "gHotSpotVMStructs") != 0;
}

static void deinit(struct runtime *self)
{
    struct vm *vm = vm_of(self);
    code_cache_deinit(&vm->code);
    method_cache_deinit(&vm->methods);
    map_deinit_and_free(&vm->sites);
    map_deinit_and_free(&vm->field_offsets);
    vec_deinit(&vm->threads);
}

static bool is_ready(struct vm *vm, const struct stack_origin *origin)
{
    /* The library may be only half loaded, so a failure is tried again, ever more seldom. */
    if (vm->status == LAYOUT_NOT_YET && __builtin_popcountll(++vm->attempts) == 1)
        vm->status = vm_layout_read(&vm->layout, &vm->runtime.module, origin->heap);
    return vm->status == LAYOUT_READ &&
           (vm->code.interpreter.start || code_cache_read(&vm->code, &vm->layout, origin));
}

static enum runtime_step step_from_call(struct vm *vm, struct runtime_walk *walk)
{
    struct java_frame frame;
    enum unwind_end end = java_frame_read(vm, walk->origin, walk_place(walk), 0, &frame);
    if (frame.rest_is_on_heap)
        return step_through_frozen_frames(vm, walk);
    if (!java_frame_add(walk, &frame) && end == UNWIND_COMPLETE)
        runtime_walk_add(walk, locate_stub("stub"))->is_machinery = true;
    return end == UNWIND_COMPLETE ? walk_return_to(walk, frame.caller) : walk_end(walk, end);
}

static enum runtime_step step(struct runtime *self, struct runtime_walk *walk)
{
    struct vm *vm = vm_of(self);
    target_addr pc = walk->registers.pc;
    if (!vm->code.interpreter.start &&
        (address_space_module_at(walk->origin->space, pc) || !is_ready(vm, walk->origin)))
        return STEP_DECLINED;
    if (!range_holds(vm->code.range, pc))
        return STEP_DECLINED;
    return walk->at_return_address ? step_from_call(vm, walk) : step_from_interrupted(vm, walk);
}

static void finish(struct runtime *self, const struct stack_origin *origin UNUSED,
                   struct stack *stack)
{
    mark_machinery_under(stack, LANGUAGE_JAVA, self, NULL);
}

static void prepare(struct runtime *self, const struct stack_origin *origin)
{
    if (is_ready(vm_of(self), origin)) {
        struct java_heap heap = java_heap_of(vm_of(self), origin);
        java_threads_refresh(&heap);
    }
}

static void read_ahead(struct runtime *self, const struct stack_origin *origin)
{
    if (vm_of(self)->code.interpreter.start)
        read_frozen_frames_ahead(vm_of(self), origin);
}

static void describe_thread(struct runtime *self, const struct stack_origin *origin,
                            const struct stack *stack UNUSED, struct thread_facts *facts)
{
    if (origin->registers && is_ready(vm_of(self), origin))
        describe_java_thread(vm_of(self), origin, facts);
}

const struct runtime_type hotspot_runtime = {
    .size = sizeof(struct vm),
    .is_in = is_in,
    .deinit = deinit,
    .step = step,
    .finish = finish,
    .prepare = prepare,
    .read_ahead = read_ahead,
    .find_chain = find_no_chain,
    .describe_thread = describe_thread,
};
