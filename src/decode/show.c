#include "decode/show.h"

#include "decode/names.h"
#include "decode/uapi/common.h"

#include <inttypes.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <time.h>

static struct value *with_text(struct decoder *decoder, enum value_kind kind, uint64_t number,
                               const char *text)
{
    struct value *value = value_create(decoder->arena, kind, number);
    value->text = text;
    return value;
}

struct value *show_symbol(struct decoder *decoder, uint64_t number, const char *name)
{
    return with_text(decoder, VALUE_SYMBOL, number, name);
}

struct value *show_enum(struct decoder *decoder, const struct constants *names, uint64_t number)
{
    const char *name = constant_name(names, number);
    return commented(show_symbol(decoder, number, name), name ? NULL : names->unknown);
}

struct value *show_flags(struct decoder *decoder, const struct constants *names, uint64_t word)
{
    struct value *value = value_create(decoder->arena, VALUE_FLAGS, word);
    value->constants = names;
    return value;
}

struct value *show_text(struct decoder *decoder, const char *text)
{
    return with_text(decoder, VALUE_TEXT, 0, text);
}

struct value *show_string(struct decoder *decoder, const void *bytes, size_t size)
{
    return with_text(decoder, VALUE_STRING, size, arena_copy(decoder->arena, bytes, size));
}

struct value *show_terminated(struct decoder *decoder, const void *bytes, size_t size)
{
    size_t length = strnlen(bytes, size);
    if (length < size || !size)
        return show_string(decoder, bytes, length);
    return marked(show_string(decoder, bytes, size - 1), MARK_TRUNCATED);
}

struct value *show_boxed(struct decoder *decoder, struct value *member)
{
    struct value *box = show_empty(decoder, VALUE_ARRAY);
    value_add(box, NULL, member);
    return box;
}

struct value *show_change(struct decoder *decoder, struct value *before, struct value *after)
{
    struct value *change = show_empty(decoder, VALUE_CHANGE);
    value_add(change, NULL, before);
    value_add(change, NULL, after);
    return change;
}

struct value *show_macro(struct decoder *decoder, const char *name, struct value *first)
{
    struct value *macro = with_text(decoder, VALUE_MACRO, 0, name);
    value_add(macro, NULL, first);
    return macro;
}

struct value *show_joined(struct decoder *decoder, struct value *left, const char *separator,
                          struct value *right)
{
    if (!left || !right)
        return left ? left : right;
    struct value *join = with_text(decoder, VALUE_JOIN, 0, separator);
    value_add(join, NULL, left);
    value_add(join, NULL, right);
    return join;
}

struct value *show_by_style(struct decoder *decoder, struct value *named, struct value *raw,
                            struct value *verbose)
{
    struct value *forms = with_text(decoder, VALUE_JOIN, 0, "");
    struct value *each[] = {named, raw, verbose};
    /* Copies, as one value may serve for two forms. */
    for (size_t i = 0; i < COUNT_OF(each); i++)
        value_add(forms, NULL, arena_copy(decoder->arena, each[i], sizeof *each[i]))->next = NULL;
    return marked(forms, MARK_BY_STYLE);
}

struct value *show_standing_for(struct decoder *decoder, struct value *named, struct value *number)
{
    struct value *comment = marked(arena_copy(decoder->arena, named, sizeof *named), MARK_UNSTYLED);
    struct value *opened = show_joined(decoder, number, " /* ", comment);
    return show_by_style(decoder, named, number,
                         show_joined(decoder, opened, " */", show_text(decoder, "")));
}

struct value *show_signal(struct decoder *decoder, int number)
{
    return marked(show_symbol(decoder, (uint64_t)number, signal_name(number)), MARK_RAW_SIGNED);
}

struct value *show_errno(struct decoder *decoder, uint64_t number)
{
    const char *name = number <= ERRNO_MAX ? errno_name((int)number) : NULL;
    return marked(show_symbol(decoder, number, name), MARK_RAW_UNSIGNED);
}

struct value *show_negated_errno(struct decoder *decoder, int number)
{
    const char *name = number < 0 && number >= -ERRNO_MAX ? errno_name(-number) : NULL;
    return marked(show_symbol(decoder, (uint64_t)number,
                              name ? arena_printf(decoder->arena, "-%s", name) : NULL),
                  MARK_RAW_SIGNED);
}

enum {
    FORMAT = K(S_IFMT),
    NAMED_BITS = FORMAT | K(S_ISUID) | K(S_ISGID) | K(S_ISVTX)
};

static CONSTANTS(mode_bits, NULL, NAMED(S_IFSOCK, FORMAT), NAMED(S_IFLNK, FORMAT),
                 NAMED(S_IFREG, FORMAT), NAMED(S_IFBLK, FORMAT), NAMED(S_IFDIR, FORMAT),
                 NAMED(S_IFCHR, FORMAT), NAMED(S_IFIFO, FORMAT), NAMED(S_ISUID), NAMED(S_ISGID),
                 NAMED(S_ISVTX));

struct value *show_mode(struct decoder *decoder, uint32_t mode)
{
    bool is_known = !(mode & FORMAT) || constant_name(&mode_bits, mode & FORMAT);
    if (!is_known)
        return value_create(decoder->arena, VALUE_OCTAL, mode);
    if (!(mode & NAMED_BITS))
        return show_standing_for(decoder, value_create(decoder->arena, VALUE_OCTAL, mode),
                                 value_create(decoder->arena, VALUE_OCTAL, mode));
    return marked(show_flags(decoder, &mode_bits, mode), MARK_RAW_OCTAL);
}

struct value *show_device(struct decoder *decoder, uint64_t device)
{
    return show_symbol(
        decoder, device,
        arena_printf(decoder->arena, "makedev(%#x, %#x)", major(device), minor(device)));
}

const char *date_comment(struct decoder *decoder, int64_t seconds, uint64_t fraction, int digits)
{
    uint64_t unit = 1;
    for (int i = 0; i < digits; i++)
        unit *= 10;
    time_t time = seconds;
    struct tm local;
    if ((!seconds && !fraction) || fraction >= unit || !localtime_r(&time, &local))
        return NULL;
    char date[48];
    char zone[16];
    if (!strftime(date, sizeof date, "%FT%T", &local) || !strftime(zone, sizeof zone, "%z", &local))
        return NULL;
    if (!fraction)
        return arena_printf(decoder->arena, "%s%s", date, zone);
    return arena_printf(decoder->arena, "%s.%0*" PRIu64 "%s", date, digits, fraction, zone);
}
