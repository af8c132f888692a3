/* Small forms of value that several families share. */
#include "decode/names.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/common.h"

#include <inttypes.h>
#include <string.h>

CONSTANTS(audit_arches, "AUDIT_ARCH_???", ALL(AUDIT_ARCH_));

struct value *show_seconds(struct decoder *decoder, const struct type *type, uint64_t count)
{
    bool is_signed = type->flags & TYPE_SIGNED;
    bool is_negative = is_signed && (int64_t)count < 0;
    uint64_t size = is_negative ? -count : count;
    uint64_t unit = 1;
    for (uint32_t i = 0; i < type->least; i++)
        unit *= 10;
    struct value *value = show_symbol(decoder, count, NULL);
    if (count)
        value->comment =
            arena_printf(decoder->arena, "%s%" PRIu64 ".%0*" PRIu64 " s", is_negative ? "-" : "",
                         size / unit, (int)type->least, size % unit);
    return marked(value, is_signed ? MARK_RAW_SIGNED : MARK_RAW_UNSIGNED);
}

struct value *show_bounded_name(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *name = show_pointer(decoder, type, address);
    bool is_full =
        name->kind == VALUE_STRING && name->number && name->number == pointer_count(decoder, type);
    return marked(name, is_full ? MARK_TRUNCATED : 0);
}

struct value *show_new_fd(struct decoder *decoder, UNUSED const struct type *type, uint64_t fd)
{
    value_for_each (each, &decoder->decoded->arguments)
        if (each->kind == VALUE_ADDRESS)
            return show_as(decoder, ULONG, fd);
    return show_as(decoder, FD, fd);
}

static struct value *show_uuid(struct decoder *decoder, const struct record *record)
{
    const char *text = "";
    for (size_t i = 0; i < record->size; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text = arena_printf(decoder->arena, "%s%s%02x", text, starts_group ? "-" : "",
                            record->bytes[i]);
    }
    return show_text(decoder, text);
}

const struct type uuid_type = {.kind = TYPE_CHARS, .count = FIXED(16), .show_record = show_uuid};

static struct value *show_release(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t version)
{
    return show_symbol(decoder, version,
                       arena_printf(decoder->arena, "KERNEL_VERSION(%u, %u, %u)",
                                    (unsigned)version >> 16, (unsigned)version >> 8 & 0xff,
                                    (unsigned)version & 0xff));
}

const struct type kernel_release_type = {.width = 4, .show = show_release};

struct value *show_syscall_number(struct decoder *decoder, const struct type *type, uint64_t number)
{
    const struct abi *abi = abi_for_audit_arch(source_number(decoder, type->selector));
    const char *name = abi ? abi_syscall_name(abi, number) : NULL;
    struct value *value = marked(show_symbol(decoder, number, NULL), MARK_RAW_UNSIGNED);
    if (!name || abi != decoder->abi)
        return commented(value, name);
    value->text = arena_printf(decoder->arena, "__NR_%s", name);
    return value;
}

static struct value *show_wide_signal(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t number)
{
    return number <= INT32_MAX ? show_signal(decoder, (int)number) : show_unsigned(decoder, number);
}

const struct type wide_signal_type = {.width = WORD, .show = show_wide_signal};

struct value *show_shifted(struct decoder *decoder, struct value *value, unsigned shift)
{
    return show_joined(decoder, value, "<<", show_unsigned(decoder, shift));
}

struct value *show_indexed(struct decoder *decoder, struct value *index, struct value *item)
{
    struct value *pair = show_joined(decoder, show_boxed(decoder, index), "=", item);
    pair->name =
        index->text ? index->text : arena_printf(decoder->arena, "%" PRIu64, index->number);
    return marked(pair, MARK_INDEXED);
}

struct value *show_with_comment(struct decoder *decoder, const struct value *value,
                                const struct value *comment)
{
    struct value *inside = arena_copy(decoder->arena, comment, sizeof *comment);
    return show_joined(decoder, arena_copy(decoder->arena, value, sizeof *value), " /* ",
                       show_joined(decoder, inside, " ", show_text(decoder, "*/")));
}

struct value *show_unboxed(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    struct value *value = show_pointer(decoder, pointer, address);
    return value->marks & MARK_BOXED ? value->first : value;
}

struct value *show_as_array(struct decoder *decoder, const struct record *record)
{
    struct value *members = show_members(decoder, record);
    members->kind = VALUE_ARRAY;
    return members;
}

struct value *show_amended_or_address(struct decoder *decoder, const struct type *pointer,
                                      uint64_t address)
{
    const struct value *before = decoder->decoded->last_at_entry;
    if (!decoder->error)
        return show_pointer(decoder, pointer, address);
    /* A symbol with no name is a number that is not taken for a pointer that could not be read. */
    return before->kind == VALUE_ADDRESS ? NULL : show_symbol(decoder, address, NULL);
}

struct value *show_zeroed_bytes(struct decoder *decoder, const struct type *pointer,
                                target_addr address, size_t size)
{
    struct value **given = (struct value **)&decoder->decoded->progress.hook_data;
    if (!decoder->exiting) {
        uint8_t bytes[SIZED_STRUCT_LIMIT];
        if (!fetch(decoder, address, bytes, size))
            *given = show_address(decoder, address);
        else if (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0)
            *given = show_pointer(decoder, pointer, address);
        return *given;
    }
    if (*given && (*given)->kind == VALUE_ADDRESS)
        return NULL;
    struct value *filled =
        decoder->error ? show_address(decoder, address) : show_pointer(decoder, pointer, address);
    return marked(filled, *given ? MARK_AMENDS : 0);
}

struct value *show_zeroed(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    return show_zeroed_bytes(decoder, pointer, address, type_size(pointer->target, decoder->abi));
}

struct value *show_with_more(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    struct value *value = show_pointer(decoder, pointer, address);
    if (value->kind == VALUE_STRUCT &&
        pointer_count(decoder, pointer) > type_size(pointer->target, decoder->abi))
        value_add(value, NULL, show_empty(decoder, VALUE_MORE));
    return value;
}

static struct value *show_ellipsis(struct decoder *decoder, UNUSED const struct record *record)
{
    return show_empty(decoder, VALUE_MORE);
}

const struct type ellipsis_type = {.kind = TYPE_STRUCT, .show_record = show_ellipsis};
