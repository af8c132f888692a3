#include "symbols/runtimes/hotspot/virtual_threads.h"

#include "base/intern.h"
#include "symbols/runtimes/hotspot/java_frames.h"
#include "symbols/runtimes/hotspot/java_threads.h"

enum {
    MOST_CHUNKS = 256,
    MOST_FRAMES = 16 << 10,
    READ_AHEAD_SIZE = 32 << 10,
    /* Between the barrier and the carrier's frames lie a call's arguments, and the VM's notes. */
    LARGEST_ENTRY = 256 * WORD,
};

static target_addr innermost_chunk(const struct java_heap *heap, const struct stack_origin *origin)
{
    target_addr thread = java_thread_of(heap, origin);
    target_addr carrier =
        thread ? object_by_handle(heap, thread + heap->vm->layout.thread.object) : 0;
    return object_field(heap, object_field(heap, carrier, "cont"), "tail");
}

static uint64_t size_field(const struct java_heap *heap, target_addr chunk, const char *name)
{
    return number_field(heap, chunk, name, sizeof(int32_t)) * WORD;
}

/* From the innermost frame's sp, to where the outermost's arguments begin. */
static struct address_range frames_in(const struct java_heap *heap, target_addr chunk)
{
    target_addr start = object_end(heap, chunk);
    uint64_t bottom = heap->vm->layout.version <= 21
                          ? size_field(heap, chunk, "size") - size_field(heap, chunk, "argsize")
                          : size_field(heap, chunk, "bottom");
    return (struct address_range){start + size_field(heap, chunk, "sp"), start + bottom};
}

/* This spares the reading of objects for each thread that carries no virtual one. */
static bool may_return_to_barrier(const struct vm *vm, const struct stack_origin *origin)
{
    const struct abi_unwind *abi = origin->abi->unwind;
    const struct frame_registers *registers = origin->registers;
    struct address_range stubs = vm->code.continuation_stubs;
    target_addr sp = registers->value[abi->stack_pointer];
    struct address_range stack = java_stack_at(vm, sp);
    if (!stubs.start || !stack.end || range_holds(stubs, registers->pc) ||
        range_holds(stubs, registers->value[abi->return_address] & abi->code_address_mask))
        return stubs.start;
    static uint64_t words[READ_AHEAD_SIZE / WORD];
    size_t size = min_u64(stack.end - sp, sizeof words);
    size_t count = peek_bytes(origin->memory, sp, words, size).left / WORD;
    for (size_t i = 0; i < count; i++)
        if (range_holds(stubs, words[i] & abi->code_address_mask))
            return true;
    return count == COUNT_OF(words);
}

void read_frozen_frames_ahead(struct vm *vm, const struct stack_origin *origin)
{
    static uint8_t bytes[READ_AHEAD_SIZE];
    if (!may_return_to_barrier(vm, origin))
        return;
    struct java_heap heap = java_heap_of(vm, origin);
    target_addr chunk = innermost_chunk(&heap, origin);
    for (int count = 0; chunk && count < MOST_CHUNKS; count++) {
        struct address_range frames = frames_in(&heap, chunk);
        target_addr record = frames.start - FRAME_RECORD_SIZE;
        peek_bytes(heap.memory, record, bytes, min_u64(excess(frames.end, record), sizeof bytes));
        chunk = object_field(&heap, chunk, "parent");
    }
}

/* A chunk may be moved, so its frames hold a count of words from `base` in place of a pointer. */
static target_addr relative_to(const struct memory *heap, target_addr base, size_t slot)
{
    return base + peek_word(heap, base - slot * WORD) * WORD;
}

static bool add_frames(struct vm *vm, struct runtime_walk *walk, struct address_range frames)
{
    struct stack_origin origin = *walk->origin;
    const struct memory *heap = origin.memory = origin.heap;
    /* The two differ where an interpreted callee has put its locals between them. */
    target_addr record = frames.start - FRAME_RECORD_SIZE, sp = frames.start;
    while (walk->stack->frames.count < MOST_FRAMES) {
        struct frame_place place = {peek_word(heap, record + WORD) &
                                        origin.abi->unwind->code_address_mask,
                                    sp, relative_to(heap, record, 0)};
        struct java_frame frame;
        target_addr last_record = record;
        java_frame_read(vm, &origin, place, 0, &frame);
        if (!java_frame_add(walk, &frame))
            return false;
        if (frame.interpreted) {
            size_t locals = interpreter_slot_count(origin.abi) - 1;
            if (relative_to(heap, place.fp, locals) + WORD >= frames.end)
                return true;
            record = place.fp;
            sp = relative_to(heap, place.fp, SLOT_CALLER_SP);
        } else {
            sp = frame.caller.sp;
            record = sp - FRAME_RECORD_SIZE;
            if (sp + FRAME_RECORD_SIZE >= frames.end)
                return true;
        }
        if (record <= last_record)
            return false;
    }
    return false;
}

static bool add_chunks(struct vm *vm, struct runtime_walk *walk)
{
    struct java_heap heap = java_heap_of(vm, walk->origin);
    size_t first = walk->stack->frames.count;
    target_addr chunk = innermost_chunk(&heap, walk->origin);
    for (int count = 0; chunk && count < MOST_CHUNKS; count++) {
        struct address_range frames = frames_in(&heap, chunk);
        bool is_empty = frames.start + FRAME_RECORD_SIZE >= frames.end;
        if (!is_empty && !add_frames(vm, walk, frames))
            return false;
        chunk = object_field(&heap, chunk, "parent");
    }
    if (chunk || walk->stack->frames.count == first)
        return false;
    /* While the thread is being frozen, its innermost frames are in both places. */
    const struct frame *frames = walk->stack->frames.items;
    return frames[first].location->function != intern("jdk.internal.vm.Continuation.yield0") &&
           vec_last(&walk->stack->frames).location->function ==
               intern("jdk.internal.vm.Continuation.enter");
}

enum runtime_step step_through_frozen_frames(struct vm *vm, struct runtime_walk *walk)
{
    vm->runtime.samples_need_stop = true;
    if (walk->origin->is_late)
        return walk_end(walk, UNWIND_UNREADABLE);
    size_t count = walk->stack->frames.count;
    if (!add_chunks(vm, walk)) {
        walk->stack->frames.count = count;
        return walk_end(walk, UNWIND_TORN);
    }
    struct source_frame entry = {.function = intern("jdk.internal.vm.Continuation.enterSpecial"),
                                 .file = intern("Continuation.java")};
    runtime_walk_add(walk, locate_in_source(LANGUAGE_JAVA, entry));
    target_addr sp = walk_place(walk).sp;
    struct frame_place caller;
    for (target_addr record = sp; record < sp + LARGEST_ENTRY; record += WORD)
        if (caller_by_record(walk->origin, record, &caller) &&
            java_frames_begin_at(vm, walk->origin, caller))
            return walk_return_to(walk, caller);
    return walk_end(walk, UNWIND_TORN);
}
