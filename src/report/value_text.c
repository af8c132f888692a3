#include "report/value_text.h"

#include "decode/names.h"
#include "report/color.h"

static const char hex_digits[] = "0123456789abcdef";

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte <= '~';
}

/* The letter that follows a backslash for this byte, or 0. */
static char escape_letter(uint8_t byte)
{
    if (byte >= '\t' && byte <= '\r')
        return "tnvfr"[byte - '\t'];
    return byte == '"' || byte == '\\' ? (char)byte : '\0';
}

static char *put_hex_escape(char *to, uint8_t byte)
{
    *to++ = '\\';
    *to++ = 'x';
    *to++ = hex_digits[byte >> 4];
    *to++ = hex_digits[byte & 15];
    return to;
}

/* As few digits as will do, unless a digit follows that would be taken for one of them. */
static char *put_octal_escape(char *to, uint8_t byte, bool digit_follows)
{
    *to++ = '\\';
    if (digit_follows || byte >= 0100)
        *to++ = (char)('0' + (byte >> 6));
    if (digit_follows || byte >= 010)
        *to++ = (char)('0' + (byte >> 3 & 7));
    *to++ = (char)('0' + (byte & 7));
    return to;
}

struct escaping {
    bool all_hex;
    bool hex_for_octal;
    bool angle_brackets; /* they would end the <path> that the string is in */
};

static char *put_escaped(char *to, uint8_t byte, bool digit_follows, struct escaping escaping)
{
    char letter = escape_letter(byte);
    bool is_plain =
        is_printable(byte) && !(escaping.angle_brackets && (byte == '<' || byte == '>'));
    if (escaping.all_hex || (escaping.hex_for_octal && !is_plain && !letter))
        return put_hex_escape(to, byte);
    if (!letter && !is_plain)
        return put_octal_escape(to, byte, digit_follows);
    if (letter)
        *to++ = '\\';
    *to++ = (char)(letter ? letter : byte);
    return to;
}

/* How each byte is written by default, with and without a digit after it. */
static struct spelling {
    char text[4];
    uint32_t length;
} spellings[2][256];

__attribute__((constructor)) static void spell_bytes(void)
{
    for (unsigned i = 0; i < 2 * 256; i++) {
        struct spelling *spelling = &spellings[i / 256][i % 256];
        char *end = put_escaped(spelling->text, (uint8_t)i, i / 256, (struct escaping){0});
        spelling->length = (uint32_t)(end - spelling->text);
    }
}

static inline void add_escaped(struct buffer *out, const uint8_t *bytes, size_t size,
                               struct escaping escaping)
{
    bool is_default = !escaping.all_hex && !escaping.hex_for_octal && !escaping.angle_brackets;
    char *start = buffer_room(out, 4 * size);
    char *to = start;
    for (size_t i = 0; i < size; i++) {
        bool digit_follows = i + 1 < size && (bytes[i + 1] & ~7) == '0';
        if (is_default) {
            const struct spelling *spelling = &spellings[digit_follows][bytes[i]];
            memcpy(to, spelling->text, sizeof spelling->text);
            to += spelling->length;
        } else {
            to = put_escaped(to, bytes[i], digit_follows, escaping);
        }
    }
    out->length += (size_t)(to - start);
}

static bool is_ascii_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!is_printable(bytes[i]) && !escape_letter(bytes[i]))
            return false;
    return true;
}

static void add_string(struct buffer *out, const struct value *value,
                       const struct text_style *style)
{
    const uint8_t *bytes = (const uint8_t *)value->text;
    bool is_quoted = !(value->marks & MARK_UNQUOTED);
    struct escaping escaping = {
        .all_hex =
            value->marks & MARK_HEX_BYTES || style->hex_strings == HEX_ALWAYS ||
            (style->hex_strings == HEX_NON_ASCII_STRINGS && !is_ascii_text(bytes, value->number)),
        .hex_for_octal = style->hex_strings == HEX_NON_ASCII_CHARS,
        .angle_brackets = !is_quoted,
    };
    color_set(out, style->color, SGR_GREEN);
    if (value->marks & MARK_ABSTRACT)
        buffer_add_char(out, '@');
    if (is_quoted)
        buffer_add_char(out, '"');
    add_escaped(out, bytes, value->number, escaping);
    bool is_trimmed = value->marks & MARK_TRIMMED;
    if (is_trimmed && escaping.all_hex)
        buffer_add(out, "\\x00");
    if (is_quoted)
        buffer_add_char(out, '"');
    color_set(out, style->color, SGR_RESET);
    if (value->marks & MARK_TRUNCATED && (!is_trimmed || escaping.all_hex))
        buffer_add(out, "...");
}

static void add_char(struct buffer *out, uint8_t byte, struct escaping escaping)
{
    buffer_add_char(out, '\'');
    if (byte == '\'' || byte == '"')
        buffer_add(out, byte == '"' ? "\"" : "\\'");
    else
        add_escaped(out, &byte, 1, escaping);
    buffer_add_char(out, '\'');
}

static void add_hex(struct buffer *out, uint64_t number)
{
    if (number)
        buffer_add(out, "0x");
    buffer_add_hex(out, number);
}

static void add_octal(struct buffer *out, uint64_t number)
{
    unsigned digits = 2;
    while (digits < 22 && number >> 3 * digits)
        digits++;
    buffer_add_char(out, '0');
    while (digits--)
        buffer_add_char(out, (char)('0' + (number >> 3 * digits & 7)));
}

static void add_float(struct buffer *out, uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    /* Six decimals would make a tiny number zero, and a huge one hundreds of digits. */
    double size = number < 0 ? -number : number;
    if (size >= 1e15 || (size > 0 && size < 1e-4))
        buffer_printf(out, "%e", number);
    else
        buffer_printf(out, "%f", number);
}

static void add_number(struct buffer *out, enum value_kind kind, uint64_t number,
                       const struct text_style *style)
{
    color_set(out, style->color, SGR_MAGENTA);
    if (kind == VALUE_SIGNED)
        buffer_add_signed(out, (int64_t)number);
    else if (kind == VALUE_UNSIGNED)
        buffer_add_unsigned(out, number);
    else if (kind == VALUE_OCTAL)
        add_octal(out, number);
    else if (kind == VALUE_CHAR)
        add_char(out, (uint8_t)number, (struct escaping){0});
    else if (kind == VALUE_FLOAT)
        add_float(out, number);
    else if (kind == VALUE_ADDRESS && !number)
        buffer_add(out, "NULL");
    else
        add_hex(out, number);
    color_set(out, style->color, SGR_RESET);
}

static void add_comment(struct buffer *out, const char *comment, const struct text_style *style)
{
    if (!comment)
        return;
    color_set(out, style->color, SGR_CYAN);
    buffer_add(out, " /* ");
    buffer_add(out, comment);
    buffer_add(out, " */");
    color_set(out, style->color, SGR_RESET);
}

/* How the number behind a symbol or a flag word is shown. */
static enum value_kind raw_kind(const struct value *value)
{
    if (value->marks & MARK_RAW_SIGNED)
        return VALUE_SIGNED;
    if (value->marks & MARK_RAW_UNSIGNED)
        return VALUE_UNSIGNED;
    return value->marks & MARK_RAW_OCTAL ? VALUE_OCTAL : VALUE_HEX;
}

static void add_symbol(struct buffer *out, const struct value *value,
                       const struct text_style *style)
{
    if (value->text && style->constants == CONSTANTS_NAMED) {
        color_set(out, style->color, SGR_YELLOW);
        buffer_add(out, value->text);
        color_set(out, style->color, SGR_RESET);
        return;
    }
    add_number(out, raw_kind(value), value->number, style);
    if (style->constants == CONSTANTS_VERBOSE)
        add_comment(out, value->text, style);
}

static void add_flags(struct buffer *out, const struct value *value, const struct text_style *style)
{
    struct flag_walk walk = {value->constants, value->number};
    const char *name = style->constants == CONSTANTS_RAW ? NULL : flag_walk_next(&walk);
    bool is_comment = style->constants == CONSTANTS_VERBOSE;
    if (!name || is_comment)
        add_number(out, raw_kind(value), value->number, style);
    if (!name) {
        if (value->number && style->constants != CONSTANTS_RAW && !(value->marks & MARK_BARE))
            add_comment(out, value->constants->unknown, style);
        return;
    }
    color_set(out, style->color, is_comment ? SGR_CYAN : SGR_YELLOW);
    if (is_comment)
        buffer_add(out, " /* ");
    buffer_add(out, name);
    while ((name = flag_walk_next(&walk))) {
        buffer_add_char(out, '|');
        buffer_add(out, name);
    }
    /* A file mode always shows its permissions. */
    if (walk.rest || value->marks & MARK_RAW_OCTAL) {
        buffer_add_char(out, '|');
        (value->marks & MARK_RAW_OCTAL ? add_octal : add_hex)(out, walk.rest);
    }
    if (is_comment)
        buffer_add(out, " */");
    color_set(out, style->color, SGR_RESET);
}

static bool shows_raw(const struct value *value, const struct text_style *style)
{
    return value->raw && style->constants != CONSTANTS_NAMED;
}

static inline void add_label(struct buffer *out, const struct value *member, bool shows_names,
                             const struct text_style *style)
{
    if (member->name && member->marks & MARK_INDEXED && member->kind != VALUE_JOIN) {
        buffer_add_char(out, '[');
        buffer_add(out, member->name);
        buffer_add(out, "]=");
    } else if (member->name && (member->marks & MARK_LABELLED ||
                                (shows_names && (!(member->marks & MARK_UNLABELLED) ||
                                                 shows_raw(member, style))))) {
        buffer_add(out, member->name);
        buffer_add_char(out, '=');
    }
}

static void add_labelled(struct buffer *out, const struct value *member, bool shows_names,
                         const struct text_style *style)
{
    add_label(out, member, shows_names, style);
    value_text(out, member, style);
}

static void add_members(struct buffer *out, const struct value *parent, const char *open,
                        const char *separator, const char *close, const struct text_style *style)
{
    buffer_add(out, open);
    value_for_each (member, parent) {
        bool amends = member->marks & MARK_AMENDS;
        if (member != parent->first)
            buffer_add(out, amends ? " => " : separator);
        add_labelled(out, member, parent->kind == VALUE_STRUCT && !amends, style);
    }
    buffer_add(out, close);
}

static void add_struct(struct buffer *out, const struct value *value,
                       const struct text_style *style)
{
    if (value->text && style->constants == CONSTANTS_NAMED) {
        add_symbol(out, value, style);
        return;
    }
    add_members(out, value, "{", ", ", "}", style);
    if (style->constants == CONSTANTS_VERBOSE)
        add_comment(out, value->text, style);
}

static void add_join(struct buffer *out, const struct value *value, const struct text_style *style)
{
    if (value->marks & MARK_BY_STYLE) {
        const struct value *forms[] = {[CONSTANTS_NAMED] = value->first,
                                       [CONSTANTS_RAW] = value->first->next,
                                       [CONSTANTS_VERBOSE] = value->last};
        value_text(out, forms[style->constants], style);
        return;
    }
    if (!(value->marks & MARK_ONE_WORD) || style->constants == CONSTANTS_NAMED) {
        add_members(out, value, "", value->text, "", style);
        return;
    }
    add_number(out, VALUE_HEX, value->number, style);
    struct text_style named = {style->hex_strings};
    if (style->constants == CONSTANTS_VERBOSE)
        add_members(out, value, " /* ", value->text, " */", &named);
}

static void add_compound(struct buffer *out, const struct value *value,
                         const struct text_style *style)
{
    switch (value->kind) {
    case VALUE_STRUCT:
        add_struct(out, value, style);
        break;
    case VALUE_ARRAY:
        add_members(out, value, "[", ", ", "]", style);
        break;
    case VALUE_SET:
        add_members(out, value, value->marks & MARK_INVERTED ? "~[" : "[", " ", "]", style);
        break;
    case VALUE_CHANGE:
        add_members(out, value, "", " => ", "", style);
        break;
    case VALUE_MACRO:
        buffer_add(out, value->text);
        add_members(out, value, "(", ", ", ")", style);
        break;
    case VALUE_JOIN:
        add_join(out, value, style);
        break;
    default:
        break;
    }
}

static void add_simple(struct buffer *out, const struct value *value,
                       const struct text_style *style)
{
    if (value->kind == VALUE_CHAR && value->marks & MARK_HEX_BYTES)
        add_char(out, (uint8_t)value->number, (struct escaping){.hex_for_octal = true});
    else if (value->kind < VALUE_SYMBOL)
        add_number(out, value->kind, value->number, style);
    else if (value->kind == VALUE_SYMBOL)
        add_symbol(out, value, style);
    else if (value->kind == VALUE_FLAGS)
        add_flags(out, value, style);
    else if (value->kind == VALUE_STRING)
        add_string(out, value, style);
    else
        buffer_add(out, value->kind == VALUE_TEXT ? value->text : "...");
    if (value->first)
        add_members(out, value, "<", "", value->marks & MARK_DELETED ? ">(deleted)" : ">", style);
}

/* The comment leaves out a macro's "&member", as the member then has its label. */
static void add_raw(struct buffer *out, const struct value *value, const struct text_style *style)
{
    value_text(out, value->raw, style);
    if (style->constants != CONSTANTS_VERBOSE)
        return;
    buffer_add(out, " /* ");
    buffer_add(out, value->text);
    value_for_each (member, value) {
        if (member->kind != VALUE_TEXT) {
            buffer_add(out, member == value->first ? "(" : ", ");
            value_text(out, member, &(struct text_style){0});
        }
    }
    buffer_add(out, value->first ? ") */" : " */");
}

void value_text(struct buffer *out, const struct value *value, const struct text_style *style)
{
    if (value->marks & MARK_UNSTYLED && style->constants != CONSTANTS_NAMED) {
        value_text(out, value, &(struct text_style){style->hex_strings, .color = style->color});
        return;
    }
    if (shows_raw(value, style))
        add_raw(out, value, style);
    else if (value->kind < VALUE_STRUCT)
        add_simple(out, value, style);
    else
        add_compound(out, value, style);
    if (value->comment && (value->kind != VALUE_SYMBOL || style->constants != CONSTANTS_RAW))
        add_comment(out, value->comment, style);
}

static void add_arguments(struct buffer *out, const struct decoded_call *call,
                          const struct value *from, const struct value *until,
                          const struct text_style *style)
{
    for (const struct value *argument = from; argument != until; argument = argument->next) {
        if (argument->marks & MARK_AMENDS) {
            buffer_add(out, " => ");
            value_text(out, argument, style);
            continue;
        }
        if (argument != call->arguments.first)
            buffer_add(out, ", ");
        add_labelled(out, argument, style->argument_names, style);
    }
}

static const struct value *first_at_exit(const struct decoded_call *call)
{
    return call->last_at_entry ? call->last_at_entry->next : call->arguments.first;
}

void call_text_entry_arguments(struct buffer *out, const struct decoded_call *call,
                               const struct text_style *style)
{
    add_arguments(out, call, call->arguments.first, first_at_exit(call), style);
}

void call_text_exit_arguments(struct buffer *out, const struct decoded_call *call,
                              const struct text_style *style)
{
    add_arguments(out, call, first_at_exit(call), NULL, style);
}

static bool may_change_within(const struct value *parent)
{
    value_for_each (member, parent)
        if (member->marks & (MARK_MAY_GROW | MARK_MAY_GO) || may_change_within(member))
            return true;
    return false;
}

static void add_final_members(struct buffer *out, const struct value *parent,
                              const struct text_style *style)
{
    buffer_add_char(out, '{');
    value_for_each (member, parent) {
        if (member->marks & MARK_MAY_GO)
            return;
        if (member != parent->first)
            buffer_add(out, ", ");
        add_label(out, member, true, style);
        if (member->kind == VALUE_STRUCT && may_change_within(member)) {
            add_final_members(out, member, style);
            return;
        }
        value_text(out, member, style);
        if (member->marks & MARK_MAY_GROW)
            return;
    }
}

void call_text_opening(struct buffer *out, const struct decoded_call *call,
                       const struct text_style *style)
{
    const struct opening *opening = &call->opening;
    if (!opening->has_comma)
        return;
    if (call->last_at_entry)
        buffer_add(out, ", ");
    add_label(out, &(struct value){.name = opening->name}, style->argument_names, style);
    if (opening->begun)
        add_final_members(out, opening->begun, style);
}

static void add_error(struct buffer *out, const struct decoded_call *call,
                      const struct text_style *style)
{
    int error = call->error;
    const char *name = errno_name(error);
    if (call->result)
        value_text(out, call->result, style);
    color_set(out, style->color, SGR_RED);
    buffer_add(out, call->result ? " " : errno_is_restart(error) ? "? " : "-1 ");
    if (name) {
        buffer_add(out, name);
        buffer_add(out, " (");
        buffer_add(out, errno_text(error));
        buffer_add_char(out, ')');
    } else {
        buffer_printf(out, "(errno %d)", error);
    }
    color_set(out, style->color, SGR_RESET);
}

static void add_notes(struct buffer *out, const struct value *notes, const struct text_style *style)
{
    const struct value *only = notes->first == notes->last ? notes->first : NULL;
    if (only && only->marks & MARK_BY_STYLE && style->constants == CONSTANTS_RAW &&
        only->first->next->kind == VALUE_MORE)
        return;
    value_for_each (note, notes) {
        if (note->marks & MARK_OWN_LINE)
            continue;
        buffer_add(out, note == notes->first ? " (" : ", ");
        if (note->name && !(note->marks & MARK_UNLABELLED)) {
            buffer_add(out, note->name);
            buffer_add_char(out, ' ');
        }
        struct text_style own = *style;
        if (note->marks & MARK_NAMED)
            own.constants = CONSTANTS_NAMED;
        value_text(out, note, &own);
    }
    if (notes->first)
        buffer_add_char(out, ')');
}

void call_text_further_lines(struct buffer *out, const struct decoded_call *call,
                             const struct text_style *style)
{
    value_for_each (note, &call->notes) {
        if (note->marks & MARK_OWN_LINE) {
            buffer_printf(out, " %s ", note->comment);
            add_compound(out, note, style);
            buffer_add_char(out, '\n');
        }
    }
}

void call_text_result(struct buffer *out, const struct decoded_call *call,
                      const struct text_style *style)
{
    if (call->error)
        add_error(out, call, style);
    else if (call->result)
        value_text(out, call->result, style);
    else
        buffer_add(out, call->is_void ? "<void>" : "?");
    add_notes(out, &call->notes, style);
}
