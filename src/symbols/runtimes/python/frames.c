/* A thread's chain of frames, and the place in the source of each. */
#include "symbols/runtimes/python/lines.h"
#include "symbols/runtimes/python/parts.h"

enum {
    MOST_FRAMES = 1 << 20,
    LARGEST_LINE_TABLE = 16 << 20,
    /* A program may compile code without end, so what is known of it is forgotten now and then. */
    MOST_PLACES = 1 << 18,
    INSTRUCTION_SIZE = 2,
};

struct python_frame python_frame_at(struct python *python, target_addr address)
{
    return (struct python_frame){
        address, python_reference(&python->heap, address + python->heap.layout.frame.code)};
}

/* From 3.12, each call of the loop puts a frame of its own in the chain, on the native stack. */
static bool is_entry(struct python_heap *heap, target_addr frame)
{
    const struct python_layout *layout = &heap->layout;
    return layout->frame.owner &&
           python_signed(heap, frame + layout->frame.owner, 1) >= layout->frame.first_entry_owner;
}

static bool read_chain(struct python *python, target_addr frame)
{
    struct python_heap *heap = &python->heap;
    CLEANUP(map_deinit) struct map seen = {0};
    size_t anchored = 0;
    while (frame) {
        if (map_get(&seen, frame) || seen.count == MOST_FRAMES)
            return false;
        map_put(&seen, frame, python);
        if (!is_entry(heap, frame))
            vec_push(&python->frames, python_frame_at(python, frame));
        else
            for (; anchored < python->frames.count; anchored++)
                python->frames.items[anchored].anchor = frame;
        target_addr last = frame;
        if (!memory_read(&heap->copy.memory, last + heap->layout.frame.previous, &frame,
                         sizeof frame))
            return false;
        if (!frame && heap->layout.frame.is_entry)
            return python_signed(heap, last + heap->layout.frame.is_entry, 1) == 1;
    }
    return !heap->layout.frame.owner || anchored == python->frames.count;
}

/* In 3.11 those calls have a chain of their own, where each names its innermost frame. */
static bool anchor_to_cframes(struct python *python, target_addr cframe)
{
    struct python_heap *heap = &python->heap;
    const struct python_layout *layout = &heap->layout;
    target_addr outer = python_word(heap, cframe + layout->cframe.previous);
    vec_for_each (frame, &python->frames) {
        if (python_word(heap, outer + layout->cframe.frame) == frame->address) {
            cframe = outer;
            outer = python_word(heap, cframe + layout->cframe.previous);
        }
        frame->anchor = cframe;
    }
    return !python_word(heap, outer + layout->cframe.frame);
}

bool python_read_frames(struct python *python, target_addr thread)
{
    struct python_heap *heap = &python->heap;
    python->frames.count = 0;
    bool is_whole = read_chain(python, python_innermost_frame(python, thread));
    if (heap->layout.minor == 11)
        is_whole &=
            anchor_to_cframes(python, python_word(heap, thread + heap->layout.states.frame));
    return is_whole;
}

static bool are_same_call(const struct python_frame *a, const struct python_frame *b)
{
    return a->address == b->address && a->code == b->code;
}

static uint64_t innermost_position(struct python *python)
{
    target_addr slot = python->frames.items[0].address + python->heap.layout.frame.instruction;
    return (uint32_t)python_signed(&python->heap, slot, 4);
}

static bool read_frames_anew(struct python *python, target_addr thread)
{
    enum {
        ATTEMPTS = 4
    };
    for (int i = 0; i < ATTEMPTS; i++) {
        block_copy_reset(&python->heap.copy, python->heap.copy.source);
        if (python_read_frames(python, thread) && python->frames.count)
            return true;
    }
    return false;
}

/* One reading could join a frame that has returned to a caller that has taken another's place. */
bool python_read_running_frames(struct python *python, target_addr thread, bool *stands_still)
{
    if (!read_frames_anew(python, thread))
        return false;
    size_t count = python->frames.count;
    AUTO_FREE struct python_frame *first = xmemdup(python->frames.items, count * sizeof *first);
    uint64_t position = innermost_position(python);
    if (!read_frames_anew(python, thread))
        return false;
    struct python_frame *second = python->frames.items;
    size_t common = 0, newer = python->frames.count;
    while (common < count && newer &&
           are_same_call(&first[count - 1 - common], &second[newer - 1])) {
        common++;
        newer--;
    }
    *stands_still = !newer && common == count && innermost_position(python) == position;
    memmove(second, second + newer, common * sizeof *second);
    python->frames.count = common;
    return common;
}

struct frame_chain python_chain_of(struct python *python, target_addr thread)
{
    const struct python_layout *layout = &python->heap.layout;
    return (struct frame_chain){
        .owner_slot = thread + layout->states.pthread,
        .owner = python_word(&python->heap, thread + layout->states.pthread),
        .head = thread + layout->states.frame,
        .position_mask = layout->minor < 11 ? UINT32_MAX : UINT64_MAX,
        .has_holder = layout->cframe.previous,
        .first_marker = (uint8_t)layout->frame.first_entry_owner,
        .held_frame = layout->cframe.frame,
        .previous = layout->frame.previous,
        .kind = layout->frame.owner,
        .position = layout->frame.instruction,
        .code = layout->frame.code,
        .first_line = layout->code.first_line,
        .texts = {{layout->code.name, layout->object.size, layout->string.ascii_size},
                  {layout->code.file, layout->object.size, layout->string.ascii_size},
                  {layout->code.lines, layout->object.size, layout->bytes.data}},
    };
}

static target_addr instructions_of(struct python_heap *heap, const struct python_frame *frame)
{
    const struct python_layout *layout = &heap->layout;
    uint64_t index =
        layout->frame.copy_index
            ? (uint32_t)python_signed(heap, frame->address + layout->frame.copy_index, 4)
            : 0;
    if (!index)
        return frame->code + layout->code.instructions;
    /* The copies follow their count. */
    target_addr copies = python_word(heap, frame->code + layout->code.copies);
    return python_word(heap, copies + (1 + index) * sizeof(target_addr));
}

/* In bytes, and negative if the frame has yet to start. Fails if it lies outside the code. */
static bool find_offset(struct python_heap *heap, const struct python_frame *frame, int64_t *offset)
{
    const struct python_layout *layout = &heap->layout;
    target_addr slot = frame->address + layout->frame.instruction;
    if (layout->minor < 11) {
        *offset =
            (int64_t)python_signed(heap, slot, 4) * (layout->minor == 9 ? 1 : INSTRUCTION_SIZE);
        return true;
    }
    *offset = (int64_t)(python_word(heap, slot) - instructions_of(heap, frame));
    return *offset >= -INSTRUCTION_SIZE &&
           *offset / INSTRUCTION_SIZE <= (int64_t)python_first_member(heap, frame->code);
}

static bool find_line(struct python_heap *heap, target_addr table, int32_t first_line,
                      int64_t offset, unsigned *line)
{
    uint64_t size = python_first_member(heap, table);
    if (!python_is(heap, table, "bytes") || size > LARGEST_LINE_TABLE)
        return false;
    AUTO_FREE uint8_t *bytes = xcalloc(size + 1, 1);
    if (!memory_read(&heap->copy.memory, table + heap->layout.bytes.data, bytes, size))
        return false;
    *line = offset < 0 ? 0
                       : python_line_at(heap->layout.minor, (struct cursor){bytes, size},
                                        first_line, (uint64_t)offset);
    /* As in a function's prologue. */
    if (!*line && first_line > 0)
        *line = (unsigned)first_line;
    return true;
}

static void forget_if_full(struct python *python)
{
    if (python->places.count < MOST_PLACES)
        return;
    map_deinit(&python->places);
    map_deinit(&python->seen_code);
    map_deinit(&python->qualified_names);
}

/* Its length and its end, as another table may have come to the same address. */
static uint64_t hash_of_table(struct python_heap *heap, target_addr table)
{
    uint8_t end[256];
    uint64_t length = python_first_member(heap, table), size = min_u64(length, sizeof end);
    target_addr start = table + heap->layout.bytes.data + length - size;
    return memory_read(&heap->copy.memory, start, end, size) ? hash_bytes(end, size) + length : 0;
}

/* Where code has once taken the place of other code, it is never again trusted to last. */
static void note_code(struct python *python, target_addr code, uint64_t identity)
{
    void *before = map_get(&python->seen_code, code), *now = python_as_value(identity | 1);
    if (before != now)
        map_put(&python->seen_code, code, before ? python : now);
}

bool python_code_should_last(const struct python *python, target_addr code)
{
    const void *seen = map_get(&python->seen_code, code);
    return seen && seen != python;
}

/* The names are read every time, as other code may have taken the place of what was there. */
bool python_locate(struct python *python, const struct python_frame *frame,
                   const struct location **location)
{
    struct python_heap *heap = &python->heap;
    const struct python_layout *layout = &heap->layout;
    *location = NULL;
    if (!python_is(heap, frame->code, "code"))
        return false;
    struct source_frame source = {
        .function = python_string(heap, python_word(heap, frame->code + layout->code.name)),
        .file = python_string(heap, python_word(heap, frame->code + layout->code.file)),
    };
    int64_t offset;
    if (!source.function || !source.file || !find_offset(heap, frame, &offset))
        return false;
    /* From 3.13, a frame under each __init__ checks its result. Its file has the same name. */
    if (source.function == source.file && strcmp(source.file, "__init__") == 0)
        return true;
    target_addr table = python_word(heap, frame->code + layout->code.lines);
    int32_t first_line = python_signed(heap, frame->code + layout->code.first_line, 4);
    if (layout->minor < 11)
        source.function = python_qualify(python, frame, source.function);
    uint64_t parts[] = {(uintptr_t)source.function, (uintptr_t)source.file, table,
                        hash_of_table(heap, table), (uint64_t)first_line};
    uint64_t identity = hash_bytes(parts, sizeof parts);
    uint64_t key = fingerprint_add(identity, (uint64_t)offset);
    note_code(python, frame->code, identity);
    *location = map_get(&python->places, key);
    if (*location)
        return true;
    if (!find_line(heap, table, first_line, offset, &source.line))
        return false;
    *location = locate_in_source(LANGUAGE_PYTHON, source);
    forget_if_full(python);
    map_put(&python->places, key, (void *)*location);
    return true;
}
