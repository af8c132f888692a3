#include "symbols/runtimes/hotspot/java_frames.h"

enum {
    FRAMES_CHECKED = 3,
    LARGEST_STUB_FRAME = 64 << 10,
};

static enum unwind_end read_interpreted(struct vm *vm, const struct stack_origin *origin,
                                        struct frame_place place, target_addr live_bytecode,
                                        struct java_frame *frame)
{
    uint64_t slots[MOST_SLOTS];
    size_t count = interpreter_slot_count(origin->abi);
    if (!place.fp)
        return UNWIND_NO_RULE;
    if (place.fp % WORD || excess(place.fp, place.sp) < count * WORD)
        return UNWIND_TORN;
    if (!memory_read(origin->memory, place.fp - count * WORD, slots, count * WORD))
        return UNWIND_UNREADABLE;
    const uint64_t *top = slots + count;
    const struct java_method *method =
        java_method_at(&vm->methods, &vm->layout, origin->heap, top[-SLOT_METHOD]);
    if (!method || (!method->is_native && !range_holds(method->bytecode, slots[0])))
        return UNWIND_TORN;
    target_addr bytecode = range_holds(method->bytecode, live_bytecode) ? live_bytecode : slots[0];
    frame->interpreted = java_method_location(method, &vm->layout,
                                              (int64_t)(bytecode - method->bytecode.start), false);
    if (!caller_by_record(origin, place.fp, &frame->caller))
        return UNWIND_UNREADABLE;
    /* Such a caller is found by its frame pointer, and on aarch64 its sp may be below this frame.
     */
    if (range_holds(vm->code.interpreter, frame->caller.pc) ||
        frame->caller.pc == vm->code.call_stub_return)
        return UNWIND_COMPLETE;
    /* The interpreter takes room for its locals from its caller's frame. */
    frame->caller.sp = top[-SLOT_CALLER_SP];
    return frame->caller.sp > place.fp ? UNWIND_COMPLETE : UNWIND_TORN;
}

static enum unwind_end leave_by_frame_pointer(const struct stack_origin *origin,
                                              struct frame_place place, struct java_frame *frame)
{
    if (!place.fp)
        return UNWIND_NO_RULE;
    if (place.fp % WORD || place.fp - place.sp > LARGEST_STUB_FRAME)
        return UNWIND_TORN;
    return caller_by_record(origin, place.fp, &frame->caller) ? UNWIND_COMPLETE : UNWIND_UNREADABLE;
}

static enum unwind_end leave_by_size(const struct stack_origin *origin, const struct blob *blob,
                                     struct frame_place place, struct java_frame *frame)
{
    if (blob->frame_size < FRAME_RECORD_SIZE)
        return UNWIND_TORN;
    target_addr record = place.sp + blob->frame_size - FRAME_RECORD_SIZE;
    return caller_by_record(origin, record, &frame->caller) ? UNWIND_COMPLETE : UNWIND_UNREADABLE;
}

static enum unwind_end read_compiled(struct vm *vm, const struct stack_origin *origin,
                                     const struct blob *blob, struct frame_place place,
                                     struct java_frame *frame)
{
    if (place.pc == blob->deopt_handlers[0] || place.pc == blob->deopt_handlers[1])
        place.pc = peek_word(origin->memory, place.sp + blob->original_pc_offset);
    const struct compiled_site *site =
        range_holds(blob->code, place.pc) ? compiled_site_at(vm, origin, blob, place.pc) : NULL;
    if (!site || !site->can_be_returned_to)
        return UNWIND_TORN;
    frame->site = site;
    return leave_by_size(origin, blob, place, frame);
}

/* Native code calls some stubs, and the stub of an upcall calls Java. */
static enum unwind_end read_stub(struct vm *vm, const struct stack_origin *origin,
                                 const struct blob *blob, struct frame_place place,
                                 struct java_frame *frame)
{
    /* Some push more than they say before a call, but those keep a frame pointer too. */
    bool is_sized = blob->frame_size >= FRAME_RECORD_SIZE &&
                    leave_by_size(origin, blob, place, frame) == UNWIND_COMPLETE &&
                    range_holds(vm->code.range, frame->caller.pc);
    if (is_sized)
        return UNWIND_COMPLETE;
    enum unwind_end end = leave_by_frame_pointer(origin, place, frame);
    /* The barrier at a method's entry pushes this word before it makes its frame. */
    if (frame->caller.pc == UINT64_MAX) {
        frame->caller.pc = peek_word(origin->memory, frame->caller.sp);
        frame->caller.sp += WORD;
    }
    frame->returns_to_native = !range_holds(vm->code.range, frame->caller.pc);
    return end;
}

enum unwind_end java_frame_read(struct vm *vm, const struct stack_origin *origin,
                                struct frame_place place, target_addr live_bytecode,
                                struct java_frame *frame)
{
    *frame = (struct java_frame){0};
    struct blob blob;
    enum unwind_end end;
    if (place.pc == vm->code.call_stub_return) {
        frame->returns_to_native = true;
        end = leave_by_frame_pointer(origin, place, frame);
    } else if (range_holds(vm->code.interpreter, place.pc)) {
        end = read_interpreted(vm, origin, place, live_bytecode, frame);
    } else if (!code_cache_find(&vm->code, &vm->layout, origin->heap, place.pc, &blob)) {
        return UNWIND_TORN;
    } else if (blob.method) {
        end = read_compiled(vm, origin, &blob, place, frame);
    } else if (generated_code_follows_call(origin, place.pc)) {
        end = read_stub(vm, origin, &blob, place, frame);
    } else {
        frame->rest_is_on_heap = range_holds(vm->code.continuation_stubs, place.pc);
        return frame->rest_is_on_heap ? UNWIND_UNREADABLE : UNWIND_TORN;
    }
    if (end != UNWIND_COMPLETE)
        return end;
    bool is_code = frame->returns_to_native
                       ? address_space_module_at(origin->space, frame->caller.pc) != NULL
                       : range_holds(vm->code.range, frame->caller.pc);
    return is_code ? UNWIND_COMPLETE : UNWIND_TORN;
}

bool java_frame_add(struct runtime_walk *walk, const struct java_frame *frame)
{
    for (size_t i = 0; frame->site && i < frame->site->count; i++)
        runtime_walk_add(walk, frame->site->locations[i]);
    if (frame->interpreted)
        runtime_walk_add(walk, frame->interpreted);
    return frame->site || frame->interpreted;
}

bool java_frames_begin_at(struct vm *vm, const struct stack_origin *origin,
                          struct frame_place place)
{
    if (!range_holds(vm->code.range, place.pc))
        return false;
    for (int count = 0; count < FRAMES_CHECKED; count++) {
        struct java_frame frame;
        enum unwind_end end = java_frame_read(vm, origin, place, 0, &frame);
        /* A copy of the stack may end before the checks do. */
        if (end != UNWIND_COMPLETE)
            return frame.rest_is_on_heap || (end == UNWIND_UNREADABLE && count > 1);
        if (frame.returns_to_native)
            break;
        place = frame.caller;
    }
    return true;
}
