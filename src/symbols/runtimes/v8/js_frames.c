#include "symbols/runtimes/v8/js_frames.h"

#include "arch/unwind.h"
#include "symbols/runtimes/v8/functions.h"

enum {
    LARGEST_FRAME = 16 << 20,
    READ_AHEAD_SIZE = 32 << 10, /* frames further out than this seldom change soon */
};

enum unwind_end js_frame_read(struct js_frame *frame, const struct stack_origin *origin,
                              struct frame_place place)
{
    *frame = (struct js_frame){0};
    if (!place.fp)
        return UNWIND_NO_RULE;
    if (place.fp % WORD || place.fp - place.sp > LARGEST_FRAME)
        return UNWIND_TORN;
    uint64_t words[SLOT_COUNT];
    frame->count = min_u64((place.fp - place.sp) / WORD, SLOT_COUNT);
    if (frame->count &&
        !memory_read(origin->memory, place.fp - frame->count * WORD, words, frame->count * WORD))
        return UNWIND_UNREADABLE;
    for (size_t i = 0; i < frame->count; i++)
        frame->slots[i] = words[frame->count - 1 - i];
    return UNWIND_COMPLETE;
}

void js_frames_read_ahead(const struct js_heap *heap, const struct stack_origin *origin)
{
    static uint64_t words[READ_AHEAD_SIZE / WORD];
    target_addr sp = origin->registers->value[origin->abi->unwind->stack_pointer];
    size_t count = peek_bytes(origin->memory, sp, words, sizeof words).left / WORD;
    for (size_t i = SLOT_CLOSURE + 1; i < count; i++) {
        const uint64_t *top = &words[i - 1];
        bool is_record = words[i] % WORD == 0 && words[i] - (sp + i * WORD) < LARGEST_FRAME;
        if (is_record && is_tagged(top[-SLOT_TYPE]))
            function_of_closure(heap, top[-SLOT_CLOSURE]);
    }
}

int32_t bytecode_offset_of(const struct js_heap *heap, const struct object *bytecode,
                           int64_t from_pointer)
{
    uint64_t offset = (uint64_t)from_pointer + 1 - heap->layout->bytecode_start;
    uint32_t size = (uint32_t)small_integer(object_word(bytecode, ARRAY_LENGTH));
    return offset < size ? (int32_t)offset : FUNCTION_START;
}

static void remember_owner(const struct js_heap *heap, target_addr bytecode, target_addr function)
{
    struct map *owners = &heap->v8->owners;
    uint64_t *known = map_get(owners, bytecode);
    if (!known) {
        cache_make_room(owners);
        map_put(owners, bytecode, known = NEW(uint64_t));
    }
    *known = function + 1;
}

static bool is_remembered(const struct js_heap *heap, target_addr bytecode, struct object *function)
{
    const uint64_t *known = map_get(&heap->v8->owners, bytecode);
    *function = object_at(heap, known ? *known : 0);
    return function_bytecode(heap, function) == bytecode;
}

static bool is_suggested(const struct js_heap *heap, const struct js_frame *frame,
                         target_addr bytecode, struct object *function)
{
    *function = function_of_closure(heap, frame->slots[SLOT_CLOSURE]);
    if (function_bytecode(heap, function) == bytecode)
        return true;
    /* Feedback is seldom moved. Version 11 has it in the offset's place, in baseline frames. */
    for (int slot = SLOT_OFFSET; slot <= SLOT_FEEDBACK; slot++) {
        struct object feedback = object_at(heap, frame->slots[slot]);
        if (feedback.type != heap->layout->type.feedback)
            continue;
        *function = object_at(heap, object_word(&feedback, FEEDBACK_FUNCTION));
        if (function_bytecode(heap, function) == bytecode)
            return true;
    }
    return false;
}

const struct location *js_frame_location(const struct js_heap *heap, const struct js_frame *frame,
                                         const struct object *bytecode, int32_t offset)
{
    if (bytecode->type != heap->layout->type.bytecode)
        return NULL;
    struct object function;
    if (!is_remembered(heap, bytecode->address, &function)) {
        if (!is_suggested(heap, frame, bytecode->address, &function))
            return NULL;
        remember_owner(heap, bytecode->address, function.address);
    }
    return bytecode_location(heap, &function, bytecode, offset);
}
