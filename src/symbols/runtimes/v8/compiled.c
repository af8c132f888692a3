#include "symbols/runtimes/v8/compiled.h"

#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/v8/functions.h"

enum {
    STREAM_ALIGNMENT = 16,
    LONGEST_STREAM = 1 << 20,
    CODE_KEY_SIZE = 64,
    MOST_INLINED = 64,
    INLINING_SIZE = 16, /* a position, and the index of a literal */
    KIND_BITS = 0xf,
    KIND_REGULAR_EXPRESSION = 3,
    LARGEST_BYTECODE = 4 << 20,
    OPERAND_SCALES = 3,
    PREFIX_COUNT = 4, /* wide and extra wide, and then the same for a debugger */
};

/* Its type is not that of code unless the stream holds `pc`, and the two point to each other. */
static struct object code_of_stream(const struct js_heap *heap, target_addr stream, target_addr pc)
{
    struct object code = object_at(heap, peek_word(heap->memory, stream + STREAM_CODE));
    target_addr start = object_word(&code, CODE_START);
    if (start != stream + heap->layout->stream_header ||
        pc - start > object_number(&code, heap->layout->code_size, sizeof(uint32_t)))
        code.type = NO_OBJECT;
    return code;
}

static bool could_be_pointer(uint64_t word)
{
    enum {
        ADDRESS_BITS = 48
    };
    return word % WORD == 1 && word > SMALLEST_PAGE && !(word >> ADDRESS_BITS);
}

/* The nearest header below `pc`, or 0. */
static target_addr find_stream(const struct js_heap *heap, target_addr pc)
{
    for (target_addr end = align_down(pc, STREAM_ALIGNMENT); end && pc - end < LONGEST_STREAM;) {
        target_addr start = align_down(end - 1, SMALLEST_PAGE);
        uint64_t words[SMALLEST_PAGE / WORD];
        if (!memory_read(heap->memory, start, words, end - start))
            return 0;
        for (; end > start; end -= STREAM_ALIGNMENT) {
            const uint64_t *header = &words[(end - STREAM_ALIGNMENT - start) / WORD];
            if (could_be_pointer(header[0]) && could_be_pointer(header[1]) &&
                object_at(heap, end - STREAM_ALIGNMENT + 1).type == heap->layout->type.stream)
                return end - STREAM_ALIGNMENT;
        }
    }
    return 0;
}

/* V8's own table of the size of each bytecode, with each scale of operands. */
static struct cursor bytecode_sizes(const struct js_heap *heap)
{
    struct v8 *v8 = heap->v8;
    if (!v8->has_sought_sizes) {
        const struct symbol *table =
            symbol_named(&all_symbols(v8->runtime.module.file)->data,
                         "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
        if (table && table->size <= sizeof v8->size_table)
            v8->sizes = peek_bytes(heap->memory, v8->runtime.module.bias + table->address,
                                   v8->size_table, table->size);
        v8->has_sought_sizes = true;
    }
    return v8->sizes;
}

static uint64_t size_of_bytecode(struct cursor sizes, struct cursor code)
{
    uint64_t opcode = cursor_unsigned(&code, 1);
    if (opcode >= PREFIX_COUNT)
        return number_at(sizes, opcode, 1);
    uint64_t row = 1 + opcode % 2;
    return 1 + number_at(sizes, row * (sizes.left / OPERAND_SCALES) + cursor_unsigned(&code, 1), 1);
}

/* Its table has the size of the prologue, and then of each bytecode's machine code. */
static void describe_baseline(const struct js_heap *heap, const struct object *code,
                              uint64_t code_offset, struct code_site *site)
{
    const struct heap_layout *layout = heap->layout;
    struct object bytecode = object_at(heap, object_word(code, layout->code_data));
    if (bytecode.type != layout->type.bytecode)
        bytecode = object_at(heap, object_word(&bytecode, FUNCTION_DATA));
    site->bytecode = bytecode.address + 1;
    site->bytecode_offset = FUNCTION_START;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct cursor table = array_bytes(heap, object_word(code, layout->code_positions), &storage);
    uint64_t end = cursor_uleb128(&table);
    site->is_in_prologue = code_offset < end;
    uint64_t size = (uint32_t)small_integer(object_word(&bytecode, ARRAY_LENGTH));
    struct cursor sizes = bytecode_sizes(heap);
    if (site->is_in_prologue || !sizes.left || size > LARGEST_BYTECODE)
        return;
    AUTO_FREE uint8_t *bytes = xcalloc(size + 1, 1);
    struct cursor all =
        peek_bytes(heap->memory, bytecode.address + layout->bytecode_start, bytes, size);
    for (uint64_t offset = 0; table.left && offset < all.left;
         offset += size_of_bytecode(sizes, cursor_from(all, offset))) {
        end += cursor_uleb128(&table);
        if (code_offset < end) {
            site->bytecode_offset = (int32_t)offset;
            return;
        }
    }
}

/* Returns how many functions there are, or 0 if the tables are damaged. */
static size_t describe_optimised(const struct js_heap *heap, const struct object *code,
                                 uint64_t code_offset, struct code_site *site)
{
    const struct heap_layout *layout = heap->layout;
    struct object data = object_at(heap, object_word(code, layout->code_data));
    struct object outermost = object_at(heap, array_item(heap, &data, layout->inlinings_index - 1));
    if (outermost.type != layout->type.function)
        outermost = object_at(heap, object_word(&outermost, WRAPPED_FUNCTION));
    site->function = outermost.address;
    struct object literals = object_at(heap, array_item(heap, &data, layout->literals_index));
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    struct cursor inlinings =
        array_bytes(heap, array_item(heap, &data, layout->inlinings_index), &storage);

    CLEANUP(buffer_deinit) struct buffer position_storage = {0};
    struct cursor positions =
        array_bytes(heap, object_word(code, layout->code_positions), &position_storage);
    struct source_position position = source_position_at(positions, (int64_t)code_offset);
    for (size_t count = 0; !positions.failed && count < MOST_INLINED;) {
        bool is_inlined = position.inlining >= 0;
        struct cursor call = cursor_from(inlinings, (uint64_t)position.inlining * INLINING_SIZE);
        uint64_t caller = cursor_unsigned(&call, WORD);
        int64_t literal = cursor_signed(&call, sizeof(int32_t));
        struct object function =
            is_inlined && literal >= 0
                ? object_at(heap, array_item(heap, &literals, (uint64_t)literal))
                : outermost;
        const struct location *location =
            function_location(heap, &function, position.offset, is_inlined);
        if (!location || (is_inlined && call.failed))
            return 0;
        site->locations[count++] = location;
        if (!is_inlined)
            return count;
        position = source_position_of(caller);
    }
    return 0;
}

static struct code_site *read_site(const struct js_heap *heap, const struct object *code,
                                   uint64_t code_offset)
{
    size_t location_size = sizeof(const struct location *);
    AUTO_FREE struct code_site *site = xcalloc(1, sizeof *site + MOST_INLINED * location_size);
    uint64_t kind = object_number(code, heap->layout->code_flags, 1) & KIND_BITS;
    if (kind == heap->layout->baseline_kind) {
        site->kind = CODE_BASELINE;
        describe_baseline(heap, code, code_offset, site);
    } else if (kind > heap->layout->baseline_kind) {
        site->kind = CODE_OPTIMISED;
        if (!(site->count = describe_optimised(heap, code, code_offset, site)))
            return NULL;
    } else if (kind == KIND_REGULAR_EXPRESSION) {
        site->kind = CODE_REGULAR_EXPRESSION;
    }
    return xmemdup(site, sizeof *site + site->count * location_size);
}

const struct code_site *code_site_at(const struct js_heap *heap, target_addr pc,
                                     bool is_return_address)
{
    struct map *sites = &heap->v8->sites;
    uint64_t key = pc_key(pc, is_return_address);
    struct code_site *site = map_get(sites, key);
    if (site) {
        struct object code = code_of_stream(heap, site->stream, pc);
        if (code.type == heap->layout->type.code &&
            hash_bytes(code.head, CODE_KEY_SIZE) == site->code_key)
            return site;
        free(map_remove(sites, key));
    }
    target_addr stream = find_stream(heap, pc);
    struct object code = code_of_stream(heap, stream, pc);
    if (code.type != heap->layout->type.code ||
        !(site = read_site(heap, &code, pc - is_return_address - object_word(&code, CODE_START))))
        return NULL;
    site->stream = stream;
    site->code_key = hash_bytes(code.head, CODE_KEY_SIZE);
    cache_make_room(sites);
    map_put(sites, key, site);
    return site;
}
