#include "decode/prototypes/lenses.h"

#include "arch/calling.h"
#include "decode/syscalls/shared.h"
#include "decode/syscalls/sockets.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

const struct type type_char = {.width = 1, .shown_as = VALUE_CHAR};
const struct type type_bool = {.width = 1, .show = show_bool};
const struct type type_more = {.width = 1, .shown_as = VALUE_MORE};
const struct type type_float = {.width = 4, .shown_as = VALUE_FLOAT};
const struct type type_double = {.width = 8, .shown_as = VALUE_FLOAT};

static size_t long_double_size(const struct abi *abi)
{
    return abi->calling->start.long_double_size;
}

static struct value *show_long_double(struct decoder *decoder, const struct record *record)
{
    if (record->size < long_double_size(decoder->abi))
        return show_text(decoder, "?");
    double number = decoder->abi->calling->load_long_double(record->bytes);
    return show_copied(decoder, &type_double, &number, sizeof number);
}

const struct type type_long_double = {
    .kind = TYPE_STRUCT, .size_for = long_double_size, .show_record = show_long_double};

static struct value *show_int128(struct decoder *decoder, const struct record *record)
{
    if (record->size < record->type->width)
        return show_text(decoder, "?");
    uint64_t low = load_number(record->bytes, 8);
    uint64_t high = load_number(record->bytes + 8, 8);
    if (record->type == &type_int128 && high == UINT64_MAX && (int64_t)low < 0)
        return show_signed(decoder, (int64_t)low);
    if (!high)
        return show_unsigned(decoder, low);
    return show_text(decoder, arena_printf(decoder->arena, "%#" PRIx64 "%016" PRIx64, high, low));
}

const struct type type_int128 = {.kind = TYPE_STRUCT, .width = 16, .show_record = show_int128};
const struct type type_uint128 = {.kind = TYPE_STRUCT, .width = 16, .show_record = show_int128};

static struct value *show_unknown(struct decoder *decoder, const struct type *type UNUSED,
                                  uint64_t number UNUSED)
{
    return show_text(decoder, "?");
}

const struct type type_unknown = {.width = 1, .show = show_unknown};

static struct value *show_error_number(struct decoder *decoder, const struct type *type UNUSED,
                                       uint64_t number)
{
    return show_errno(decoder, number);
}

/* The kernel's signals are the first 8 bytes of libc's much larger set. */
static struct value *show_signals(struct decoder *decoder, const struct record *record)
{
    return show_copied(decoder, &sigset_type, record->bytes, record->size);
}

/* What getc returns. */
static struct value *show_character(struct decoder *decoder, const struct type *type UNUSED,
                                    uint64_t number)
{
    return number <= UINT8_MAX ? show_as(decoder, &type_char, number)
                               : show_as(decoder, INT, number);
}

/* open's last argument is there only if the flags before it create a file. */
static struct value *show_creation_mode(struct decoder *decoder, const struct type *type UNUSED,
                                        uint64_t mode)
{
    const struct value *flags = decoder->decoded->arguments.last;
    bool creates = flags && (flags->number & O_CREAT || (flags->number & O_TMPFILE) == O_TMPFILE);
    return creates ? show_as(decoder, PERMS, mode) : NULL;
}

static const struct {
    const char *name;
    const struct type *type;
} builtins[] = {
    /* ltrace's. */
    {"void", VOID},
    {"char", &type_char},
    {"short", S16},
    {"ushort", U16},
    {"int", INT},
    {"uint", UINT},
    {"long", LONG},
    {"ulong", ULONG},
    {"float", &type_float},
    {"double", &type_double},
    {"addr", ADDR},
    {"file", ADDR},
    {"octal", SCALAR(4, VALUE_OCTAL)},
    /* xtrace's own. */
    {"schar", S8},
    {"uchar", U8},
    {"llong", S64},
    {"ullong", U64},
    {"ldouble", &type_long_double},
    {"bool", &type_bool},
    {"size_t", ULONG},
    {"ssize_t", LONG},
    {"path", PATH},
    {"text", POINTER(IN, STRING, .flags = TYPE_WHOLE)},
    {"character", SHOWN_BY(4, show_character)},
    {"creation_mode", SHOWN_BY(4, show_creation_mode)},
    {"fd", FD},
    {"dirfd", DIRFD},
    {"pid", PID},
    {"uid", UID},
    {"signo", SIGNAL},
    {"sigset", TYPE(.kind = TYPE_STRUCT, .width = 8, .show_record = show_signals)},
    {"errnum", SHOWN_BY(4, show_error_number)},
    {"clockid", CLOCK_ID},
    {"open_flags", FLAGS(open_flags)},
    {"at_flags", FLAGS(at_flags)},
    {"protection", FLAGS(protection_flags)},
    {"poll_events", FLAGS_OF(2, poll_events)},
    {"whence", ENUM(whences)},
    {"family", ENUM(address_families)},
    {"timespec", TIMESPEC},
    {"timeval", TIMEVAL},
};

const struct type *builtin_type(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(builtins[i].name, name) == 0)
            return builtins[i].type;
    return NULL;
}
