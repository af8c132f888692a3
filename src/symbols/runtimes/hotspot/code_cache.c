#include "symbols/runtimes/hotspot/code_cache.h"

#include "arch/unwind.h"
#include "base/block_copy.h"
#include "symbols/runtimes/generated_code.h"

enum {
    MOST_HEAPS = 8,
    MOST_EARLY_BLOBS = 1024,
    MOST_CODELETS = 1024,
    LARGEST_CODELET = 16 << 10,
    LARGEST_BLOB_HEADER = 512,
    LARGEST_FRAME = 1 << 20,
    SEGMENT_WINDOW = 512,
    MOST_SEGMENT_WINDOWS = 1024,
    FREE_SEGMENT = 0xff,
};

void code_cache_deinit(struct code_cache *cache)
{
    vec_deinit(&cache->heaps);
    vec_deinit(&cache->method_entries);
    map_deinit(&cache->blob_names);
}

static void read_heaps(struct code_cache *cache, const struct vm_layout *layout,
                       const struct memory *heap)
{
    target_addr list = peek_word(heap, layout->code.heaps_at);
    target_addr items = peek_word(heap, list + layout->list.items);
    uint64_t count = peek_number(heap, list + layout->list.length, sizeof(int32_t));
    for (uint64_t i = 0; i < count && i < MOST_HEAPS; i++) {
        target_addr at = peek_word(heap, items + i * WORD);
        struct code_heap found = {
            {peek_word(heap, at + layout->heap.memory + layout->heap.low),
             peek_word(heap, at + layout->heap.memory + layout->heap.high_boundary)},
            peek_word(heap, at + layout->heap.segment_map + layout->heap.low),
            (unsigned)peek_number(heap, at + layout->heap.segment_shift, 1) % 32,
        };
        vec_push(&cache->heaps, found);
    }
}

/* Just past the instruction that gives the method its frame pointer, or else the codelet's end. */
static target_addr end_of_entry(const struct abi *abi, const struct memory *heap,
                                struct address_range codelet)
{
    /* It is sought by its bytes, as a codelet begins with data. */
    static const uint8_t push_and_move[] = {0x55, 0x48, 0x8b, 0xec};
    const uint32_t add_x29_sp = 0x910003fd, without_amount = 0xffc003ff;
    uint8_t storage[LARGEST_CODELET];
    struct cursor code =
        peek_bytes(heap, codelet.start, storage, min_u64(range_size(codelet), sizeof storage));
    bool is_aarch64 = abi->unwind->has_link_register;
    for (size_t at = 0; at + 4 <= code.left; at += is_aarch64 ? 4 : 1)
        if (is_aarch64 ? (number_at(code, at, 4) & without_amount) == add_x29_sp
                       : memcmp(code.at + at, push_and_move, 4) == 0)
            return codelet.start + at + 4;
    return codelet.end;
}

static void read_method_entries(struct code_cache *cache, const struct vm_layout *layout,
                                const struct abi *abi, const struct memory *heap)
{
    static const char entry_name[] = "method entry point";
    struct address_range codelet = {.end = cache->interpreter.start};
    for (int count = 0; count < MOST_CODELETS && codelet.end < cache->interpreter.end; count++) {
        codelet.start = codelet.end;
        codelet.end += peek_number(heap, codelet.start + layout->queue.codelet_length, 4);
        const char *name =
            vm_string(heap, peek_word(heap, codelet.start + layout->queue.codelet_description));
        if (name && strncmp(name, entry_name, strlen(entry_name)) == 0)
            vec_push(&cache->method_entries,
                     (struct address_range){codelet.start, end_of_entry(abi, heap, codelet)});
    }
}

bool code_cache_is_method_entry(const struct code_cache *cache, target_addr pc)
{
    vec_for_each (entry, &cache->method_entries)
        if (range_holds(*entry, pc))
            return true;
    return false;
}

/* The map has a byte for each segment: 0 where a block begins, or else how far to hop back. */
static target_addr block_holding(const struct code_heap *code_heap, const struct memory *heap,
                                 target_addr pc)
{
    uint64_t segment = (pc - code_heap->range.start) >> code_heap->segment_shift;
    for (int count = 0; count < MOST_SEGMENT_WINDOWS; count++) {
        uint8_t hops[SEGMENT_WINDOW];
        uint64_t first = excess(segment + 1, sizeof hops);
        if (!memory_read(heap, code_heap->segment_map + first, hops, segment + 1 - first))
            return 0;
        while (segment >= first) {
            uint8_t hop = hops[segment - first];
            if (!hop)
                return code_heap->range.start + (segment << code_heap->segment_shift);
            if (hop == FREE_SEGMENT || hop > segment)
                return 0;
            segment -= hop;
        }
    }
    return 0;
}

static const char *blob_name(struct code_cache *cache, const struct memory *heap,
                             target_addr address)
{
    const char *name = map_get(&cache->blob_names, address);
    if (!name && (name = vm_string(heap, address)))
        map_put(&cache->blob_names, address, (void *)name);
    return name;
}

static uint64_t int_at(struct cursor header, uint64_t offset)
{
    return number_at(header, offset, sizeof(int32_t));
}

/* What was an address up to version 21 is now an offset from the blob. */
static target_addr place_at(const struct vm_layout *layout, const struct blob *blob,
                            struct cursor header, uint64_t offset)
{
    return layout->version <= 21 ? word_at(header, offset) : blob->address + int_at(header, offset);
}

static void describe_method(struct blob *blob, const struct vm_layout *layout, struct cursor header)
{
    blob->method = word_at(header, layout->compiled.method);
    blob->id = (uint32_t)int_at(header, layout->compiled.id);
    blob->stubs = blob->address + int_at(header, layout->compiled.stubs);
    blob->deopt_handlers[0] = place_at(layout, blob, header, layout->compiled.deopt_handler);
    blob->deopt_handlers[1] = place_at(layout, blob, header, layout->compiled.deopt_mh_handler);
    blob->original_pc_offset = int_at(header, layout->compiled.original_pc);
    if (layout->version <= 21) {
        blob->entry = word_at(header, layout->compiled.entry);
        blob->scopes = word_at(header, layout->compiled.scopes);
        blob->metadata = blob->address + int_at(header, layout->compiled.metadata);
        blob->safepoints.start = blob->address + int_at(header, layout->compiled.pcs);
        blob->safepoints.end = blob->address + int_at(header, layout->compiled.pcs_end);
        return;
    }
    target_addr tables = word_at(header, layout->compiled.immutable_data);
    blob->entry = blob->code.start + number_at(header, layout->compiled.entry, sizeof(uint16_t));
    blob->scopes = tables + int_at(header, layout->compiled.scopes);
    blob->metadata =
        word_at(header, layout->blob.mutable_data) + int_at(header, layout->blob.relocation_size);
    blob->safepoints.start = tables + int_at(header, layout->compiled.pcs);
    blob->safepoints.end = blob->scopes;
}

static bool read_blob(struct code_cache *cache, const struct vm_layout *layout,
                      const struct memory *heap, target_addr block, struct blob *blob)
{
    uint8_t storage[LARGEST_BLOB_HEADER];
    struct cursor bytes = peek_record(heap, block, storage, sizeof storage);
    if (!number_at(bytes, layout->heap.block_is_used, 1))
        return false;
    struct cursor header = cursor_from(bytes, layout->heap.block_size);
    *blob = (struct blob){
        .address = block + layout->heap.block_size,
        .name = blob_name(cache, heap, word_at(header, layout->blob.name)),
    };
    blob->code.start = place_at(layout, blob, header, layout->blob.code_begin);
    blob->code.end = place_at(layout, blob, header, layout->blob.code_end);
    if (!blob->name || blob->code.start < blob->address ||
        blob->code.end > blob->address + int_at(header, layout->blob.size))
        return false;
    uint64_t frame_size = int_at(header, layout->blob.frame_size) * WORD;
    blob->frame_size = frame_size <= LARGEST_FRAME ? frame_size : 0;
    int16_t complete = (int16_t)number_at(header, layout->blob.frame_complete, sizeof complete);
    blob->frame_complete = complete < 0 ? 0 : blob->code.start + (uint64_t)complete;
    if (strcmp(blob->name, "nmethod") != 0 && strcmp(blob->name, "native nmethod") != 0)
        return true;
    describe_method(blob, layout, header);
    return blob->method != 0;
}

bool code_cache_find(struct code_cache *cache, const struct vm_layout *layout,
                     const struct memory *heap, target_addr pc, struct blob *blob)
{
    vec_for_each (code_heap, &cache->heaps) {
        if (!range_holds(code_heap->range, pc))
            continue;
        target_addr block = block_holding(code_heap, heap, pc);
        /* A call may be the very last instruction. */
        return block && read_blob(cache, layout, heap, block, blob) && pc >= blob->code.start &&
               pc <= blob->code.end;
    }
    return false;
}

/* They are among the first blobs that the VM makes, in the interpreter's heap. */
static struct address_range find_continuation_stubs(struct code_cache *cache,
                                                    const struct vm_layout *layout,
                                                    const struct memory *heap)
{
    vec_for_each (code_heap, &cache->heaps) {
        if (!range_holds(code_heap->range, cache->interpreter.start))
            continue;
        uint64_t segment = UINT64_C(1) << code_heap->segment_shift;
        target_addr block = code_heap->range.start;
        for (int count = 0; count < MOST_EARLY_BLOBS; count++) {
            struct blob blob;
            bool is_blob = read_blob(cache, layout, heap, block, &blob);
            if (is_blob && strstr(blob.name, "continuation"))
                return blob.code;
            block =
                is_blob ? align_up(max_u64(blob.code.end, block + 1), segment) : block + segment;
        }
    }
    return (struct address_range){0};
}

bool code_cache_read(struct code_cache *cache, const struct vm_layout *layout,
                     const struct stack_origin *origin)
{
    CLEANUP(block_copy_deinit) struct block_copy copy = {0};
    block_copy_reset(&copy, origin->heap);
    const struct memory *heap = &copy.memory;
    target_addr queue = peek_word(heap, layout->code.interpreter_at);
    target_addr start = peek_word(heap, queue + layout->queue.buffer);
    uint64_t used = peek_number(heap, queue + layout->queue.end, sizeof(int32_t));
    uint64_t limit = peek_number(heap, queue + layout->queue.limit, sizeof(int32_t));
    /* Once the interpreter is whole, the VM gives back the room that it did not need. */
    if (!start || !used || limit != used)
        return false;
    cache->interpreter = (struct address_range){start, start + used};
    cache->range = (struct address_range){peek_word(heap, layout->code.low_at),
                                          peek_word(heap, layout->code.high_at)};
    cache->call_stub_return = peek_word(heap, layout->code.call_stub_return_at);
    read_heaps(cache, layout, heap);
    read_method_entries(cache, layout, origin->abi, heap);
    if (layout->version >= 21)
        cache->continuation_stubs = find_continuation_stubs(cache, layout, heap);
    return true;
}
