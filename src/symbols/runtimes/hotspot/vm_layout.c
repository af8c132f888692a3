#include "symbols/runtimes/hotspot/vm_layout.h"

#include "base/block_copy.h"
#include "base/intern.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/generated_code.h"

enum {
    LONGEST_NAME = 96,
    MOST_ENTRIES = 8192,
    LARGEST_ENTRY = 128,
    LARGEST_OFFSET = 1 << 16,
    OLDEST = 17,
    NEWEST = 25,
};

struct wanted {
    const char *type;
    const char *field; /* NULL for the type's size */
    size_t member;
    unsigned since, until; /* versions; 0 for no limit */
};

#define AT(member) offsetof(struct vm_layout, member)

static const struct wanted wanted[] = {
    {"CodeCache", "_heaps", AT(code.heaps_at)},
    {"CodeCache", "_low_bound", AT(code.low_at)},
    {"CodeCache", "_high_bound", AT(code.high_at)},
    {"AbstractInterpreter", "_code", AT(code.interpreter_at)},
    {"StubRoutines", "_call_stub_return_address", AT(code.call_stub_return_at)},
    {"GrowableArrayBase", "_len", AT(list.length)},
    {"GrowableArray<int>", "_data", AT(list.items)},
    {"CodeHeap", "_memory", AT(heap.memory)},
    {"CodeHeap", "_segmap", AT(heap.segment_map)},
    {"CodeHeap", "_log2_segment_size", AT(heap.segment_shift)},
    {"VirtualSpace", "_low", AT(heap.low)},
    {"VirtualSpace", "_high_boundary", AT(heap.high_boundary)},
    {"HeapBlock", NULL, AT(heap.block_size)},
    {"HeapBlock::Header", "_used", AT(heap.block_is_used)},
    {"StubQueue", "_stub_buffer", AT(queue.buffer)},
    {"StubQueue", "_buffer_limit", AT(queue.limit)},
    {"StubQueue", "_queue_end", AT(queue.end)},
    {"InterpreterCodelet", "_size", AT(queue.codelet_length)},
    {"InterpreterCodelet", "_description", AT(queue.codelet_description)},

    {"CodeBlob", "_name", AT(blob.name)},
    {"CodeBlob", "_size", AT(blob.size)},
    {"CodeBlob", "_frame_size", AT(blob.frame_size)},
    {"CodeBlob", "_frame_complete_offset", AT(blob.frame_complete)},
    {"CodeBlob", "_code_begin", AT(blob.code_begin), .until = 21},
    {"CodeBlob", "_code_end", AT(blob.code_end), .until = 21},
    {"CodeBlob", "_code_offset", AT(blob.code_begin), .since = 25},
    {"CodeBlob", "_data_offset", AT(blob.code_end), .since = 25},
    {"CodeBlob", "_mutable_data", AT(blob.mutable_data), .since = 25},
    {"CodeBlob", "_relocation_size", AT(blob.relocation_size), .since = 25},

    {"nmethod", "_compile_id", AT(compiled.id)},
    {"nmethod", "_stub_offset", AT(compiled.stubs)},
    {"nmethod", "_orig_pc_offset", AT(compiled.original_pc)},
    {"nmethod", "_scopes_pcs_offset", AT(compiled.pcs)},
    {"CompiledMethod", "_method", AT(compiled.method), .until = 21},
    {"CompiledMethod", "_scopes_data_begin", AT(compiled.scopes), .until = 21},
    {"CompiledMethod", "_deopt_handler_begin", AT(compiled.deopt_handler), .until = 21},
    {"CompiledMethod", "_deopt_mh_handler_begin", AT(compiled.deopt_mh_handler), .until = 21},
    {"nmethod", "_verified_entry_point", AT(compiled.entry), .until = 21},
    {"nmethod", "_metadata_offset", AT(compiled.metadata), .until = 21},
    {"nmethod", "_dependencies_offset", AT(compiled.pcs_end), .until = 21},
    {"nmethod", "_method", AT(compiled.method), .since = 25},
    {"nmethod", "_scopes_data_offset", AT(compiled.scopes), .since = 25},
    {"nmethod", "_deopt_handler_offset", AT(compiled.deopt_handler), .since = 25},
    {"nmethod", "_deopt_mh_handler_offset", AT(compiled.deopt_mh_handler), .since = 25},
    {"nmethod", "_verified_entry_offset", AT(compiled.entry), .since = 25},
    {"nmethod", "_immutable_data", AT(compiled.immutable_data), .since = 25},

    {"Method", "_constMethod", AT(method.constant_part)},
    {"Method", "_access_flags", AT(method.access_flags)},
    {"ConstMethod", NULL, AT(constant_part.size)},
    {"ConstMethod", "_constants", AT(constant_part.pool)},
    {"ConstMethod", "_constMethod_size", AT(constant_part.words)},
    {"ConstMethod", "_flags", AT(constant_part.flags), .until = 17},
    {"ConstMethod", "_flags._flags", AT(constant_part.flags), .since = 21},
    {"ConstMethod", "_code_size", AT(constant_part.code_size)},
    {"ConstMethod", "_name_index", AT(constant_part.name_index)},
    {"ConstantPool", NULL, AT(pool.size)},
    {"ConstantPool", "_tags", AT(pool.tags)},
    {"ConstantPool", "_pool_holder", AT(pool.holder)},
    {"ConstantPool", "_length", AT(pool.length)},
    {"ConstantPool", "_source_file_name_index", AT(pool.file_index)},
    {"Symbol", "_length", AT(symbol.length)},
    {"Symbol", "_body", AT(symbol.text)},
    {"Klass", "_name", AT(class.name)},
    {"Klass", "_super", AT(class.super)},
    {"Klass", "_layout_helper", AT(class.layout)},
    {"java_lang_Class", "_klass_offset", AT(class.in_mirror_at)},
    {"InstanceKlass", "_constants", AT(class.pool)},
    {"InstanceKlass", "_fields", AT(class.fields), .until = 17},
    {"InstanceKlass", "_fieldinfo_stream", AT(class.fields), .since = 21},

    {"ThreadsSMRSupport", "_java_thread_list", AT(threads.list_at)},
    {"ThreadsList", "_length", AT(threads.count)},
    {"ThreadsList", "_threads", AT(threads.items)},
    {"JavaThread", "_threadObj", AT(thread.object)},
    {"JavaThread", "_osthread", AT(thread.os_thread), .until = 21},
    {"Thread", "_osthread", AT(thread.os_thread), .since = 25},
    {"OSThread", "_thread_id", AT(thread.id)},
    {"JavaThread", "_stack_base", AT(thread.stack_base)},
    {"JavaThread", "_stack_size", AT(thread.stack_size)},
    {"JavaThread", "_current_pending_monitor", AT(thread.entering)},
    {"JavaThread", "_current_waiting_monitor", AT(thread.waiting)},
    {"JavaThread", "_monitor_owner_id", AT(thread.owner_id), .since = 25},
    {"JavaThread", "_lock_stack", AT(thread.lock_stack), .since = 21},
    {"LockStack", "_top", AT(thread.lock_stack_top), .since = 21},
    {"LockStack", "_base[0]", AT(thread.lock_stack_base), .since = 21},
    {"ObjectMonitor", "_object", AT(monitor.object)},
    {"ObjectMonitor", "_owner", AT(monitor.owner)},
    {"ObjectMonitor", "_stack_locker", AT(monitor.stack_locker), .since = 25},

    {"CompressedOops", "_narrow_oop._base", AT(narrow.base_at), .until = 21},
    {"CompressedOops", "_narrow_oop._shift", AT(narrow.shift_at), .until = 21},
    {"CompressedKlassPointers", "_narrow_klass._base", AT(narrow.class_base_at), .until = 21},
    {"CompressedKlassPointers", "_narrow_klass._shift", AT(narrow.class_shift_at), .until = 21},
    {"CompressedOops", "_base", AT(narrow.base_at), .since = 25},
    {"CompressedOops", "_shift", AT(narrow.shift_at), .since = 25},
    {"CompressedKlassPointers", "_base", AT(narrow.class_base_at), .since = 25},
    {"CompressedKlassPointers", "_shift", AT(narrow.class_shift_at), .since = 25},
    {"JVMFlag", "flags", AT(flag.all_at)},
    {"JVMFlag", "numFlags", AT(flag.count_at)},
    {"JVMFlag", NULL, AT(flag.size)},
    {"JVMFlag", "_name", AT(flag.name)},
    {"JVMFlag", "_addr", AT(flag.address)},
};

const char *vm_string(const struct memory *memory, target_addr address)
{
    char text[LONGEST_NAME];
    size_t size = address ? memory->read(memory, address, text, sizeof text) : 0;
    return memchr(text, 0, size) ? intern(text) : NULL;
}

struct tables {
    const struct module *module;
    const struct memory *memory;
    struct map values; /* of every field and size, by the key of their interned names */
};

static uint64_t exported(const struct tables *tables, const char *name)
{
    target_addr address = dynamic_address_of(tables->module->file, name);
    return address ? peek_word(tables->memory, tables->module->bias + address) : 0;
}

/* How to read one of the tables, each a list that ends at an entry with no type's name. */
struct table_shape {
    target_addr start;
    uint64_t stride, type_name, value;
    bool has_fields;
    uint64_t field_name, is_static, address;
};

static void read_table(struct tables *tables, struct table_shape shape)
{
    for (size_t i = 0; i < MOST_ENTRIES; i++) {
        uint8_t storage[LARGEST_ENTRY];
        struct cursor entry = peek_bytes(tables->memory, shape.start + i * shape.stride, storage,
                                         min_u64(shape.stride, sizeof storage));
        target_addr type_name = word_at(entry, shape.type_name);
        const char *type = vm_string(tables->memory, type_name);
        /* A name may be too long to be of interest, but not unreadable. */
        if (!type && !peek_number(tables->memory, type_name, 1))
            return;
        const char *field = NULL;
        uint64_t value = word_at(entry, shape.value);
        if (shape.has_fields &&
            !(field = vm_string(tables->memory, word_at(entry, shape.field_name))))
            continue;
        if (shape.has_fields && number_at(entry, shape.is_static, sizeof(int32_t)))
            value = word_at(entry, shape.address);
        else if (value > LARGEST_OFFSET)
            continue;
        uint64_t key = KEY_OF((uintptr_t)type, (uintptr_t)field);
        if (!map_get(&tables->values, key))
            map_put(&tables->values, key, xmemdup(&value, sizeof value));
    }
}

static void read_tables(struct tables *tables)
{
    read_table(tables, (struct table_shape){
                           exported(tables, "gHotSpotVMStructs"),
                           exported(tables, "gHotSpotVMStructEntryArrayStride"),
                           exported(tables, "gHotSpotVMStructEntryTypeNameOffset"),
                           exported(tables, "gHotSpotVMStructEntryOffsetOffset"),
                           true,
                           exported(tables, "gHotSpotVMStructEntryFieldNameOffset"),
                           exported(tables, "gHotSpotVMStructEntryIsStaticOffset"),
                           exported(tables, "gHotSpotVMStructEntryAddressOffset"),
                       });
    read_table(tables, (struct table_shape){
                           exported(tables, "gHotSpotVMTypes"),
                           exported(tables, "gHotSpotVMTypeEntryArrayStride"),
                           exported(tables, "gHotSpotVMTypeEntryTypeNameOffset"),
                           exported(tables, "gHotSpotVMTypeEntrySizeOffset"),
                       });
}

static const uint64_t *value_of(const struct tables *tables, const char *type, const char *field)
{
    return map_get(&tables->values,
                   KEY_OF((uintptr_t)intern(type), field ? (uintptr_t)intern(field) : 0));
}

static bool fill(struct vm_layout *layout, const struct tables *tables)
{
    for (const struct wanted *row = wanted; row < wanted + COUNT_OF(wanted); row++) {
        if (layout->version < row->since || (row->until && layout->version > row->until))
            continue;
        const uint64_t *value = value_of(tables, row->type, row->field);
        if (!value)
            return false;
        memcpy((char *)layout + row->member, value, sizeof *value);
    }
    return true;
}

static enum layout_status interpret(struct vm_layout *layout, const struct tables *tables)
{
    const uint64_t *version_at = value_of(tables, "Abstract_VM_Version", "_vm_major_version");
    if (version_at)
        layout->version = (unsigned)peek_number(tables->memory, *version_at, sizeof(int32_t));
    if (!layout->version)
        return LAYOUT_NOT_YET;
    bool is_known = layout->version == OLDEST || layout->version == 21 || layout->version == NEWEST;
    if (is_known && tables->module->file->abi->word_size == WORD && fill(layout, tables))
        return LAYOUT_READ;
    object_file_complain(tables->module->file,
                         "Java frames are not named: this is HotSpot %u, and xtrace knows the "
                         "64-bit builds of 17, 21 and 25",
                         layout->version);
    return LAYOUT_UNKNOWN;
}

enum layout_status vm_layout_read(struct vm_layout *layout, const struct module *module,
                                  const struct memory *memory)
{
    CLEANUP(block_copy_deinit) struct block_copy copy = {0};
    block_copy_reset(&copy, memory);
    struct tables tables = {module, &copy.memory};
    *layout = (struct vm_layout){0};
    read_tables(&tables);
    enum layout_status status = interpret(layout, &tables);
    map_deinit_and_free(&tables.values);
    return status;
}

void vm_flags_read(struct map *flags, const struct vm_layout *layout, const struct memory *memory)
{
    CLEANUP(block_copy_deinit) struct block_copy copy = {0};
    block_copy_reset(&copy, memory);
    memory = &copy.memory;
    target_addr flag = peek_word(memory, layout->flag.all_at);
    uint64_t count = min_u64(peek_word(memory, layout->flag.count_at), MOST_ENTRIES);
    for (; count--; flag += layout->flag.size) {
        const char *name = vm_string(memory, peek_word(memory, flag + layout->flag.name));
        if (name && peek_number(memory, peek_word(memory, flag + layout->flag.address), 1))
            map_put(flags, (uintptr_t)name, flags);
    }
}

/* Up to five bytes, each worth 64 times the last; a high one has another after it. */
uint32_t vm_unpack(const struct vm_layout *layout, struct cursor *stream)
{
    enum {
        MOST_BYTES = 5,
        FIRST_HIGH_BYTE = 192,
        SHIFT = 6,
    };
    /* Later versions never write a zero byte. */
    uint32_t bias = layout->version > OLDEST;
    uint32_t value = 0;
    for (unsigned i = 0; i < MOST_BYTES; i++) {
        uint32_t byte = (uint32_t)cursor_unsigned(stream, 1);
        stream->failed |= byte < bias;
        value += (byte - bias) << SHIFT * i;
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return value;
}
