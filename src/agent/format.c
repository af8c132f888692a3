#include "agent/format.h"

struct scan {
    const char *next, *end;
    const struct argument_cursor *cursor;
    struct format_arguments *arguments;
    unsigned sequence; /* the last position taken by a conversion that named none */
    uint32_t seen;     /* a bit for each argument */
};

static char peek(const struct scan *scan)
{
    return scan->next < scan->end ? *scan->next : '\0';
}

static bool accept(struct scan *scan, char wanted)
{
    if (peek(scan) != wanted)
        return false;
    scan->next++;
    return true;
}

static bool is_one_of(char character, const char *set)
{
    for (; *set; set++)
        if (*set == character)
            return true;
    return false;
}

static unsigned read_digits(struct scan *scan)
{
    unsigned number = 0;
    while (peek(scan) >= '0' && peek(scan) <= '9')
        number = (unsigned)min_u64(number * 10 + (unsigned)(*scan->next++ - '0'), NO_PRECISION);
    return number;
}

/* The N of "N$", or 0. */
static unsigned read_position(struct scan *scan)
{
    const char *start = scan->next;
    unsigned position = read_digits(scan);
    if (position && accept(scan, '$'))
        return position;
    scan->next = start;
    return 0;
}

/* Returns the argument's position, from 1. */
static unsigned note(struct scan *scan, unsigned position, struct format_argument argument)
{
    if (!position)
        position = ++scan->sequence;
    if (position > FORMAT_ARGUMENT_LIMIT) {
        scan->arguments->is_partial = true;
        return 0;
    }
    scan->arguments->items[position - 1] = argument;
    scan->seen |= 1U << (position - 1);
    return position;
}

static unsigned note_star(struct scan *scan)
{
    return note(scan, read_position(scan), (struct format_argument){FORMAT_SIGNED, sizeof(int)});
}

static uint8_t read_integer_size(struct scan *scan)
{
    if (accept(scan, 'h'))
        return accept(scan, 'h') ? 1 : 2;
    if (accept(scan, 'l'))
        return accept(scan, 'l') ? 8 : scan->cursor->word_size;
    if (accept(scan, 'z') || accept(scan, 'Z') || accept(scan, 't'))
        return scan->cursor->word_size;
    return accept(scan, 'L') || accept(scan, 'q') || accept(scan, 'j') ? 8 : 4;
}

/* Reads the length modifier and the conversion's letter. False if that is unknown. */
static bool read_class(struct scan *scan, struct format_argument *argument)
{
    char modifier = peek(scan);
    const char *start = scan->next;
    argument->size = read_integer_size(scan);
    bool is_long_double = modifier == 'L' || modifier == 'q' || scan->next - start == 2;
    char letter = peek(scan);
    if (letter == 'd' || letter == 'i') {
        argument->class = FORMAT_SIGNED;
    } else if (letter == 'u' || letter == 'o') {
        argument->class = letter == 'u' ? FORMAT_UNSIGNED : FORMAT_OCTAL;
    } else if (is_one_of(letter, "xXbB")) {
        argument->class = FORMAT_HEX;
    } else if (letter == 'c' || letter == 'C') {
        argument->class = letter == 'C' || modifier == 'l' ? FORMAT_HEX : FORMAT_CHAR;
        argument->size = sizeof(int);
    } else if (is_one_of(letter, "sSpn")) {
        argument->class = letter == 's' && modifier != 'l' ? FORMAT_STRING : FORMAT_ADDRESS;
        argument->size = scan->cursor->word_size;
    } else if (is_one_of(letter, "fFeEgGaA")) {
        argument->class = is_long_double ? FORMAT_LONG_DOUBLE : FORMAT_DOUBLE;
        argument->size = is_long_double ? scan->cursor->long_double_size : sizeof(double);
    } else {
        return false;
    }
    scan->next++;
    return true;
}

static bool read_conversion(struct scan *scan)
{
    struct format_argument argument = {.precision = NO_PRECISION};
    unsigned position = read_position(scan);
    while (is_one_of(peek(scan), "-+ #0'I"))
        scan->next++;
    if (accept(scan, '*'))
        note_star(scan);
    else
        read_digits(scan);
    if (accept(scan, '.')) {
        if (accept(scan, '*'))
            argument.precision_from = (uint8_t)note_star(scan);
        else
            argument.precision = (uint16_t)read_digits(scan);
    }
    if (accept(scan, '%') || accept(scan, 'm'))
        return true;
    if (!read_class(scan, &argument))
        return false;
    note(scan, position, argument);
    return true;
}

static void place(struct format_argument *argument, struct argument_cursor *cursor)
{
    bool is_long_double = argument->class == FORMAT_LONG_DOUBLE;
    if (argument->class >= FORMAT_DOUBLE && cursor->floats < CALL_FLOAT_WORDS &&
        argument->size <= FLOAT_REGISTER_WORDS * sizeof(uint64_t)) {
        argument->index = cursor->floats;
        cursor->floats += FLOAT_REGISTER_WORDS;
    } else if (argument->class < FORMAT_DOUBLE && cursor->integers < ARGUMENT_REGISTERS) {
        argument->index = cursor->integers++;
    } else {
        size_t alignment = is_long_double && argument->size == 16 ? 16 : cursor->word_size;
        argument->index = take_stack(cursor, argument->size, alignment);
        argument->is_on_stack = true;
    }
}

void format_read(const char *text, size_t size, struct argument_cursor cursor,
                 struct format_arguments *arguments)
{
    struct scan scan = {text, text + size, &cursor, arguments};
    arguments->is_partial = !size || text[size - 1];
    while (peek(&scan)) {
        if (*scan.next++ == '%' && !read_conversion(&scan)) {
            arguments->is_partial = true;
            break;
        }
    }
    /* Past an argument that no conversion names, there is no telling where the others are. */
    arguments->stack_start = cursor.stack;
    for (arguments->count = 0; scan.seen & 1; scan.seen >>= 1)
        place(&arguments->items[arguments->count++], &cursor);
    arguments->is_partial |= scan.seen != 0;
    arguments->stack_end = cursor.stack;
    for (unsigned i = 0; i < arguments->count; i++)
        if (arguments->items[i].precision_from > arguments->count)
            arguments->items[i].class = FORMAT_ADDRESS;
}

static uint64_t word_of(const struct format_argument *argument, const struct call_words *words)
{
    if (!argument->is_on_stack)
        return argument->class < FORMAT_DOUBLE ? words->integers[argument->index] : 0;
    return *(const volatile uintptr_t *)(uintptr_t)(words->stack_args + argument->index);
}

uint8_t *format_capture(const struct capture_step *step, target_addr address,
                        const struct call_words *words, uint8_t *out, const uint8_t *end)
{
    /* The copy is what the decoder will see, whatever another thread does to the original. */
    const struct capture_chunk *format = (const struct capture_chunk *)out;
    out = capture_copy_string(address, max_u64(FORMAT_LIMIT, step->limit), out, end);
    if (!out)
        return NULL;
    struct argument_cursor cursor = {(uint8_t)step->count.offset,
                                     (uint8_t)(step->count.offset >> 8), sizeof(uintptr_t),
                                     sizeof(long double), step->unit};
    struct format_arguments arguments;
    format_read((const char *)(format + 1), min_u64(format->size, FORMAT_LIMIT), cursor,
                &arguments);
    if (arguments.stack_end > arguments.stack_start)
        out = capture_copy(words->stack_args + arguments.stack_start,
                           arguments.stack_end - arguments.stack_start, out, end);
    for (unsigned i = 0; out && i < arguments.count; i++) {
        const struct format_argument *argument = &arguments.items[i];
        target_addr string = argument->class == FORMAT_STRING ? word_of(argument, words) : 0;
        if (!string)
            continue;
        unsigned from = argument->precision_from;
        uint64_t given = from ? word_of(&arguments.items[from - 1], words) : 0;
        out = capture_copy_string(
            string, min_u64(format_string_bound(argument, given), step->limit), out, end);
    }
    return out;
}
