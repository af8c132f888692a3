/*
 * Go's garbage collector needs a description of each type that is allocated, and these name every
 * field. So even a stripped program tells where its own version keeps things.
 */
#include "symbols/elf/go_module.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/go/parts.h"

enum {
    /* In the runtime's moduledata, in words: the start of each part, and then its end. */
    MODULE_DATA = 26,
    MODULE_BSS = 28,
    MODULE_TYPES_1_18 = 35,
    MODULE_TYPES_1_20 = 37,

    /* In the description of a type. */
    TYPE_KIND = 23,
    TYPE_NAME = 40,
    POINTER_TARGET = 48,
    STRUCT_FIELDS = 56,
    KIND_MASK = 0x1f,
    KIND_STRUCT = 25,

    MOST_FIELDS = 256,
    LARGEST_GOROUTINE = 4096,
};

struct field {
    target_addr name, type;
    uint64_t offset;
};

struct search {
    const struct memory *heap;
    bool has_failed;
};

/* A name is a byte of flags, its length, and its letters. */
static struct field field_of(struct search *search, target_addr type, const char *name)
{
    target_addr first = peek_word(search->heap, type + STRUCT_FIELDS);
    uint64_t count = min_u64(peek_word(search->heap, type + STRUCT_FIELDS + WORD), MOST_FIELDS);
    size_t length = strlen(name);
    struct field field;
    char text[32];
    for (uint64_t i = 0; i < count; i++)
        if (memory_read(search->heap, first + i * sizeof field, &field, sizeof field) &&
            memory_read(search->heap, field.name + 1, text, 1 + length) &&
            (size_t)text[0] == length && memcmp(text + 1, name, length) == 0)
            return field;
    search->has_failed = true;
    return (struct field){0};
}

static uint32_t offset_of(struct search *search, target_addr type, const char *name)
{
    return (uint32_t)field_of(search, type, name).offset;
}

static bool read_layout(const struct memory *heap, target_addr g, struct go_layout *layout)
{
    struct search search = {heap};
    struct field saved = field_of(&search, g, "sched"), thread = field_of(&search, g, "m");
    target_addr m = peek_word(heap, thread.type + POINTER_TARGET);
    *layout = (struct go_layout){
        .g.size = (uint32_t)peek_word(heap, g),
        .g.m = (uint32_t)thread.offset,
        .g.status = offset_of(&search, g, "atomicstatus"),
        .g.id = offset_of(&search, g, "goid"),
        .g.wait_reason = offset_of(&search, g, "waitreason"),
        .g.created_at = offset_of(&search, g, "gopc"),
        .g.sp = (uint32_t)saved.offset + offset_of(&search, saved.type, "sp"),
        .g.pc = (uint32_t)saved.offset + offset_of(&search, saved.type, "pc"),
        .g.lr = (uint32_t)saved.offset + offset_of(&search, saved.type, "lr"),
        .g.itself = (uint32_t)saved.offset + offset_of(&search, saved.type, "g"),
        .g.syscall_sp = offset_of(&search, g, "syscallsp"),
        .g.syscall_pc = offset_of(&search, g, "syscallpc"),
        .m.g0 = offset_of(&search, m, "g0"),
        .m.goroutine = offset_of(&search, m, "curg"),
        .m.tid = offset_of(&search, m, "procid"),
        .m.next = offset_of(&search, m, "alllink"),
    };
    /* Go 1.18 doubles each offset. This one is fixed, as every function's prologue reads it. */
    return offset_of(&search, g, "stackguard0") == 2 * WORD && !search.has_failed &&
           layout->g.size <= LARGEST_GOROUTINE;
}

/* A type gives its name as a distance from the first, and shares it with the pointer to itself. */
static target_addr find_goroutine_type(struct cursor types, target_addr start)
{
    static const char name[] = "\x0a*runtime.g";
    const uint8_t *found = types.left ? memmem(types.at, types.left, name, strlen(name)) : NULL;
    if (!found)
        return 0;
    uint32_t distance = (uint32_t)(found - 1 - types.at);
    for (size_t at = 0; at + STRUCT_FIELDS <= types.left; at += WORD)
        if (memcmp(types.at + at + TYPE_NAME, &distance, sizeof distance) == 0 &&
            (types.at[at + TYPE_KIND] & KIND_MASK) == KIND_STRUCT)
            return start + at;
    return 0;
}

static struct address_range part_at(const struct memory *heap, target_addr record, uint64_t index)
{
    return (struct address_range){peek_word(heap, record + index * WORD),
                                  peek_word(heap, record + (index + 1) * WORD)};
}

bool go_find_layout(struct go *go, const struct memory *heap)
{
    const struct module *module = &go->runtime.module;
    struct go_module tables;
    if (module->file->image.word_size != WORD || !go_module_find(module->file, &tables))
        return false;
    target_addr record = module->bias + tables.record;
    bool is_old = cursor_unsigned(&tables.table, 4) == GO_MAGIC_1_18;
    struct address_range types =
        part_at(heap, record, is_old ? MODULE_TYPES_1_18 : MODULE_TYPES_1_20);
    struct address_range whole = {module->start, module->end};
    go->data = range_overlap(part_at(heap, record, MODULE_DATA), whole);
    go->bss = range_overlap(part_at(heap, record, MODULE_BSS), whole);
    struct cursor bytes = elf_image_at(&module->file->image, types.start - module->bias);
    bytes.left = min_u64(bytes.left, range_size(types));
    target_addr type = find_goroutine_type(bytes, types.start);
    return type && read_layout(heap, type, &go->layout);
}
