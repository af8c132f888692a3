#include "views/live/palette.h"

#include "base/alloc.h"
#include "base/parse.h"
#include "decode/names.h"

#include <ctype.h>
#include <stdio.h>

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum role {
    SYSCALL,
    ARGUMENT_NAME,
    VALUE,
    MACRO,
    CONSTANT,
    COMMENT,
    PUNCTUATION,
    RESULT,
    FAILURE,
    PLAIN,
    ROLE_COUNT
};

struct palette {
    char codes[ROLE_COUNT][64]; /* SGR parameters */
};

struct painter {
    const struct palette *palette;
    struct buffer *out;
    char *text; /* a copy of what was there */
    const char *next;
    const char *request; /* the name of an ioctl, which is left plain; or NULL */
};

static char *trimmed(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* KEY=CODES. One that makes no sense is passed over. */
static bool take_choice(void *context, const char *item, struct error *error UNUSED)
{
    static const struct keyword keys[] = {{"syscall", SYSCALL},   {"argname", ARGUMENT_NAME},
                                          {"argval", VALUE},      {"call", MACRO},
                                          {"const", CONSTANT},    {"comment", COMMENT},
                                          {"punct", PUNCTUATION}, {"retval", RESULT},
                                          {"error", FAILURE},     {0}};
    struct palette *palette = context;
    AUTO_FREE char *copy = xstrdup(item);
    char *rest = copy;
    const struct keyword *key = keyword_find(keys, trimmed(strsep(&rest, "=")));
    const char *codes = rest ? trimmed(rest) : "";
    if (key && strpbrk(codes, "0123456789") && !codes[strspn(codes, "0123456789;")])
        (void)snprintf(palette->codes[key->value], sizeof *palette->codes, "%s", codes);
    return true;
}

struct palette *palette_create(const char *choices)
{
    static const struct palette usual = {{[SYSCALL] = "33",
                                          [ARGUMENT_NAME] = "39",
                                          [VALUE] = "35",
                                          [MACRO] = "33",
                                          [CONSTANT] = "34",
                                          [COMMENT] = "36",
                                          [PUNCTUATION] = "0",
                                          [RESULT] = "32",
                                          [FAILURE] = "31",
                                          [PLAIN] = "0"}};
    struct palette *palette = xmemdup(&usual, sizeof usual);
    struct error ignored;
    if (choices)
        parse_list(choices, ":", take_choice, palette, &ignored);
    return palette;
}

static struct painter painter_for(const struct palette *palette, struct buffer *out, size_t start)
{
    char *text = xstrdup(buffer_text(out) + start);
    out->length = start;
    return (struct painter){palette, out, text, text};
}

static void set(const struct painter *painter, enum role role)
{
    buffer_printf(painter->out, "\033[%sm", painter->palette->codes[role]);
}

static void copy(struct painter *painter, size_t length)
{
    buffer_add_bytes(painter->out, painter->next, length);
    painter->next += length;
}

static void copy_as(struct painter *painter, enum role role, size_t length, enum role after)
{
    set(painter, role);
    copy(painter, length);
    set(painter, after);
}

static bool comes_next(const struct painter *painter, const char *text)
{
    return strncmp(painter->next, text, strlen(text)) == 0;
}

/* Through the first of `ends` that no backslash hides. */
static size_t length_until(const char *text, const char *ends)
{
    size_t length = 1;
    while (text[length] && !strchr(ends, text[length]))
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] != '\0');
}

static bool is_constant(const char *word)
{
    bool is_signal =
        strncmp(word, "SIG", 3) == 0 && strcspn(word, "_") >= strspn(word, WORD_LETTERS);
    return isupper((unsigned char)word[strspn(word, "_")]) && !is_signal &&
           strncmp(word, "NULL", 4) != 0;
}

/* Of a set of signals, with its brackets; or 0. */
static size_t signal_set_length(const char *text)
{
    size_t start = strspn(text, "~") + 1, first = strspn(text + start, WORD_LETTERS);
    if (text[start - 1] != '[' || !isupper((unsigned char)text[start]))
        return start > 1 && strncmp(text, "~[]", 3) == 0 ? 3 : 0;
    AUTO_FREE char *name = xasprintf("SIG%.*s", (int)first, text + start);
    size_t end = start + strspn(text + start, WORD_LETTERS " ");
    return text[end] == ']' && signal_by_name(name) > 0 ? end + 1 : 0;
}

/* Of what strace writes in one piece, with no colours inside. */
static size_t plain_length(const struct painter *painter)
{
    if (painter->next == painter->request)
        return strspn(painter->next, WORD_LETTERS);
    /* Only its name tells an empty set from an empty array. */
    if (comes_next(painter, "[]") && painter->next - painter->text >= 5 &&
        strncmp(painter->next - 5, "mask=", 5) == 0)
        return strlen("[]");
    if (comes_next(painter, "{WIF"))
        return length_until(painter->next, "}");
    if (comes_next(painter, "S_IF") || comes_next(painter, "S_IS"))
        return strspn(painter->next, WORD_LETTERS "|");
    return strchr("~[", *painter->next) ? signal_set_length(painter->next) : 0;
}

static bool starts_open_flags(const struct painter *painter)
{
    return comes_next(painter, "O_RDONLY") || comes_next(painter, "O_WRONLY") ||
           comes_next(painter, "O_RDWR") || comes_next(painter, "O_ACCMODE");
}

static void paint_word(struct painter *painter, size_t length)
{
    char after = painter->next[length];
    if (starts_open_flags(painter)) {
        copy_as(painter, CONSTANT, strspn(painter->next, WORD_LETTERS "|"), VALUE);
    } else if (after == '=' || after == '(') {
        set(painter, after == '=' ? ARGUMENT_NAME : MACRO);
        copy(painter, length);
    } else if (is_constant(painter->next)) {
        copy_as(painter, CONSTANT, length, VALUE);
    } else {
        copy(painter, length);
    }
}

static void paint_token(struct painter *painter)
{
    const char *next = painter->next;
    size_t word = strspn(next, WORD_LETTERS);
    size_t plain = plain_length(painter);
    if (plain) {
        copy(painter, plain);
    } else if (word) {
        paint_word(painter, word);
    } else if (*next == '"') {
        copy(painter, length_until(next, "\""));
    } else if (comes_next(painter, " /* ")) {
        const char *end = strstr(next, " */");
        set(painter, COMMENT);
        copy(painter, end ? (size_t)(end - next) : strlen(next));
    } else if (comes_next(painter, " */")) {
        copy_as(painter, COMMENT, strlen(" */"), VALUE);
    } else if (comes_next(painter, " => ")) {
        copy_as(painter, PUNCTUATION, strlen(" => "), VALUE);
    } else if (comes_next(painter, " or ")) {
        copy_as(painter, PUNCTUATION, strlen(" or "), VALUE);
        painter->request = painter->next;
    } else if (comes_next(painter, "<<")) {
        copy(painter, strlen("<<"));
    } else if (comes_next(painter, "???")) {
        copy_as(painter, FAILURE, strlen("???"), VALUE);
    } else if (comes_next(painter, "</")) {
        copy_as(painter, PUNCTUATION, 1, VALUE);
        copy(painter, strcspn(painter->next, "<>"));
    } else if (comes_next(painter, ", ") || comes_next(painter, "...")) {
        copy_as(painter, PUNCTUATION, *next == ',' ? 2 : 3, VALUE);
    } else if (strchr("()[]{}<>|=", *next)) {
        copy_as(painter, PUNCTUATION, 1, *next == ')' ? PLAIN : VALUE);
    } else {
        copy(painter, 1);
    }
}

static void paint_until(struct painter *painter, const char *end)
{
    while (painter->next < end)
        paint_token(painter);
}

void paint_name(const struct palette *palette, struct buffer *out, size_t start)
{
    if (!palette)
        return;
    struct painter painter = painter_for(palette, out, start);
    set(&painter, SYSCALL);
    copy(&painter, strlen(painter.text));
    free(painter.text);
}

void paint_prefix(const struct palette *palette, struct buffer *out, size_t start)
{
    if (!palette)
        return;
    struct painter painter = painter_for(palette, out, start);
    while (*painter.next) {
        if (strchr("[]<>", *painter.next))
            copy_as(&painter, PUNCTUATION, 1, VALUE);
        else
            copy(&painter, 1);
    }
    free(painter.text);
}

void paint_values(const struct palette *palette, struct buffer *out, size_t start)
{
    if (!palette)
        return;
    struct painter painter = painter_for(palette, out, start);
    paint_until(&painter, strchr(painter.text, '\0'));
    free(painter.text);
}

void paint_ioctl_values(const struct palette *palette, struct buffer *out, size_t start)
{
    if (!palette)
        return;
    struct painter painter = painter_for(palette, out, start);
    const char *second = strstr(painter.text, ", ");
    second = second ? second + strlen(strncmp(second, ", op=", 5) ? ", " : ", op=") : "";
    if (isupper((unsigned char)*second) && second[strspn(second, WORD_LETTERS)] != '(')
        painter.request = second;
    paint_until(&painter, strchr(painter.text, '\0'));
    free(painter.text);
}

/* Up to a space that is within no brackets. */
static size_t part_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ' '); length++)
        depth += !!strchr("(<", text[length]) - !!strchr(")>", text[length]);
    return length;
}

void paint_ending(const struct palette *palette, struct buffer *out, size_t start)
{
    if (!palette)
        return;
    struct painter painter = painter_for(palette, out, start);
    copy_as(&painter, PUNCTUATION, 1, PLAIN);
    copy(&painter, strspn(painter.next, " "));
    copy_as(&painter, PUNCTUATION, *painter.next == '=', PLAIN);
    set(&painter, PLAIN);
    for (bool follows_errno = false; *painter.next; set(&painter, PLAIN)) {
        copy(&painter, strspn(painter.next, " "));
        size_t length = part_length(painter.next);
        bool is_errno = *painter.next == 'E';
        set(&painter, is_errno || follows_errno ? FAILURE : RESULT);
        if (is_errno || *painter.next == '(')
            copy(&painter, length);
        else
            paint_until(&painter, painter.next + length);
        follows_errno = is_errno;
    }
    free(painter.text);
}

void paint_reset(const struct palette *palette, struct buffer *out)
{
    if (palette)
        set(&(struct painter){palette, out}, PLAIN);
}
