/* The types that every family uses. */
#include "decode/descriptor.h"
#include "decode/rows.h"

#include <fcntl.h>
#include <inttypes.h>

#define SIGNED_OF(size)                                                 \
    {                                                                   \
        .width = (size), .shown_as = VALUE_SIGNED, .flags = TYPE_SIGNED \
    }

const struct type type_void = {.kind = TYPE_VOID};
const struct type type_s8 = SIGNED_OF(1);
const struct type type_s16 = SIGNED_OF(2);
const struct type type_s32 = SIGNED_OF(4);
const struct type type_s64 = SIGNED_OF(8);
const struct type type_long = SIGNED_OF(WORD);
const struct type type_u8 = {.width = 1, .shown_as = VALUE_UNSIGNED};
const struct type type_u16 = {.width = 2, .shown_as = VALUE_UNSIGNED};
const struct type type_u32 = {.width = 4, .shown_as = VALUE_UNSIGNED};
const struct type type_u64 = {.width = 8, .shown_as = VALUE_UNSIGNED};
const struct type type_ulong = {.width = WORD, .shown_as = VALUE_UNSIGNED};
const struct type type_hex8 = {.width = 1, .shown_as = VALUE_HEX};
const struct type type_hex16 = {.width = 2, .shown_as = VALUE_HEX};
const struct type type_hex32 = {.width = 4, .shown_as = VALUE_HEX};
const struct type type_hex64 = {.width = 8, .shown_as = VALUE_HEX};
const struct type type_hex_long = {.width = WORD, .shown_as = VALUE_HEX};
const struct type type_address = {.width = WORD, .shown_as = VALUE_ADDRESS};
const struct type type_address64 = {.width = 8, .shown_as = VALUE_ADDRESS};
const struct type type_permissions = {.width = 2, .shown_as = VALUE_OCTAL};
const struct type type_string = {.kind = TYPE_POINTER, .shape = SHAPE_STRING};
const struct type type_path = {
    .kind = TYPE_POINTER, .shape = SHAPE_STRING, .flags = TYPE_PATH | TYPE_WHOLE};

static struct value *as_fd(struct decoder *decoder, UNUSED const struct type *type, uint64_t fd)
{
    return show_fd(decoder, (int)fd);
}

const struct type type_fd = {.width = 4, .flags = TYPE_DESCRIPTOR, .show = as_fd};
const struct type type_read_fd = {
    .width = 4, .flags = TYPE_DESCRIPTOR | TYPE_READ_FROM, .show = as_fd};
const struct type type_write_fd = {
    .width = 4, .flags = TYPE_DESCRIPTOR | TYPE_WRITTEN_TO, .show = as_fd};

static struct value *as_dirfd(struct decoder *decoder, UNUSED const struct type *type, uint64_t fd)
{
    if ((int)fd != AT_FDCWD)
        return show_fd(decoder, (int)fd);
    struct value *value = show_symbol(decoder, (uint64_t)AT_FDCWD, "AT_FDCWD");
    add_working_directory(decoder, value);
    return marked(value, MARK_RAW_SIGNED);
}

const struct type type_dirfd = {.width = 4, .flags = TYPE_DESCRIPTOR, .show = as_dirfd};

static struct value *as_pid(struct decoder *decoder, UNUSED const struct type *type, uint64_t pid)
{
    return show_pid(decoder, (int)pid);
}

const struct type type_pid = {.width = 4, .flags = TYPE_SIGNED, .show = as_pid};

struct value *show_id(struct decoder *decoder, const struct type *type, uint64_t number)
{
    if (sign_extend(number, type_size(type, decoder->abi)) == -1)
        return show_signed(decoder, -1);
    return show_unsigned(decoder, number);
}

const struct type type_uid = {.width = 4, .show = show_id};

static struct value *as_signal(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t number)
{
    return show_signal(decoder, (int)number);
}

const struct type type_signal = {.width = 4, .show = as_signal};

static struct value *as_errno(struct decoder *decoder, UNUSED const struct type *type,
                              uint64_t number)
{
    return show_errno(decoder, number);
}

const struct type type_errno = {.width = 4, .show = as_errno};

static struct value *as_mode(struct decoder *decoder, UNUSED const struct type *type, uint64_t mode)
{
    return show_mode(decoder, (uint32_t)mode);
}

const struct type type_mode = {.width = 2, .show = as_mode};

struct value *show_device_number(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t device)
{
    return show_device(decoder, device);
}

const struct type type_device = {.width = 4, .show = show_device_number};

struct value *show_time(struct decoder *decoder, const struct type *type, uint64_t time)
{
    enum value_kind kind = type->flags & TYPE_SIGNED ? VALUE_SIGNED : VALUE_UNSIGNED;
    return commented(value_create(decoder->arena, kind, time),
                     date_comment(decoder, (int64_t)time, 0, 0));
}

const struct type type_time = {.width = WORD, .flags = TYPE_SIGNED, .show = show_time};

static const char *spell_flags(struct decoder *decoder, const struct constants *names,
                               uint64_t word)
{
    struct flag_walk walk = {names, word};
    const char *text = flag_walk_next(&walk);
    for (const char *name; (name = flag_walk_next(&walk));)
        text = arena_printf(decoder->arena, "%s|%s", text, name);
    return text && walk.rest ? arena_printf(decoder->arena, "%s|%#" PRIx64, text, walk.rest) : text;
}

struct value *show_explained(struct decoder *decoder, const struct type *type, uint64_t number)
{
    bool is_flags = type->shown_as == VALUE_FLAGS;
    const char *names = is_flags ? spell_flags(decoder, type->constants, number)
                                 : constant_name(type->constants, number);
    if (!names && (number || !is_flags))
        names = type->constants->unknown;
    return commented(show_symbol(decoder, number, NULL), names);
}

struct value *show_enum_or(struct decoder *decoder, const struct type *type, uint64_t number)
{
    const char *name = constant_name(type->constants, number);
    return commented(show_symbol(decoder, number, name), name ? NULL : type->label);
}

struct value *show_padded(struct decoder *decoder, const struct type *type, uint64_t number)
{
    int width = (int)type->count.index;
    return show_text(decoder, arena_printf(decoder->arena, "%#0*" PRIx64, width, number));
}

struct value *show_noted(struct decoder *decoder, const struct type *type, uint64_t number)
{
    struct value *note = show_as(decoder, type->target, number);
    if (note && note->kind == VALUE_SYMBOL && !note->text && type->marks & MARK_NAMED)
        return show_hex(decoder, number);
    if (number || (note && note->kind != VALUE_FLAGS) ||
        (note && flag_walk_next(&(struct flag_walk){note->constants})))
        add_note(decoder, type->label, marked(note, type->marks & MARK_NAMED));
    return show_hex(decoder, number);
}
