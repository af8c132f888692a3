#include "sources/ptrace/injection.h"

#include "base/clock.h"
#include "base/parse.h"
#include "decode/names.h"
#include "decode/operands.h"

#include <ctype.h>
#include <errno.h>

enum {
    POKE_LIMIT = 1024
};

static bool parse_error(struct injection *injection, const char *text, struct error *error)
{
    uint64_t number;
    if (!parse_number(text, 1, ERRNO_MAX, &number, error))
        number = (uint64_t)errno_by_name(text);
    injection->tamper.result = -(int64_t)number;
    injection->tamper.skip = true;
    return number || fail(error, "invalid error '%s'", text);
}

static bool parse_retval(struct injection *injection, const char *text, struct error *error)
{
    char *end;
    errno = 0;
    injection->tamper.result = (int64_t)strtoull(text, &end, 0);
    injection->tamper.skip = injection->tamper.succeeds = true;
    return (end > text && !*end && !errno) || fail(error, "invalid return value '%s'", text);
}

static bool parse_injected_signal(struct injection *injection, const char *text,
                                  struct error *error)
{
    return parse_signal(text, &injection->tamper.signal, error);
}

/* A delay of nothing still counts as one. */
static bool parse_delay(const char *text, uint64_t *delay, struct error *error)
{
    bool parsed = parse_duration(text, NS_PER_US, delay, error);
    *delay = max_u64(*delay, 1);
    return parsed;
}

static bool parse_delay_enter(struct injection *injection, const char *text, struct error *error)
{
    return parse_delay(text, &injection->tamper.delay_enter, error);
}

static bool parse_delay_exit(struct injection *injection, const char *text, struct error *error)
{
    return parse_delay(text, &injection->tamper.delay_exit, error);
}

/* @argN=HEX */
static bool take_poke(void *context, const char *item, struct error *error)
{
    struct poke *pokes = context;
    if (strncmp(item, "@arg", 4) != 0 || item[4] < '1' || item[4] > '0' + POKE_COUNT ||
        item[5] != '=')
        return fail(error, "'%s' is not @argN=HEX, with N from 1 to %d", item, POKE_COUNT);
    struct poke *poke = &pokes[item[4] - '1'];
    const char *hex = item + 6;
    size_t digits = strspn(hex, "0123456789abcdefABCDEF");
    if (!digits || digits % 2 || hex[digits] || digits / 2 > POKE_LIMIT)
        return fail(error, "'%s' is not 1 to %d bytes in hexadecimal", hex, POKE_LIMIT);
    if (poke->bytes)
        return fail(error, "argument %c is poked twice", item[4]);

    uint8_t *bytes = xcalloc(digits / 2, 1);
    for (size_t i = 0; i < digits; i += 2)
        bytes[i / 2] = (uint8_t)strtoul((char[]){hex[i], hex[i + 1], '\0'}, NULL, 16);
    *poke = (struct poke){bytes, digits / 2};
    return true;
}

static bool parse_poke_enter(struct injection *injection, const char *text, struct error *error)
{
    return parse_list(text, ",", take_poke, injection->tamper.poke_enter, error);
}

static bool parse_poke_exit(struct injection *injection, const char *text, struct error *error)
{
    return parse_list(text, ",", take_poke, injection->tamper.poke_exit, error);
}

/* 0 if there is no number at `*text`. */
static uint64_t take_count(const char **text)
{
    if (!isdigit((unsigned char)(*text)[**text == '+']))
        return 0;
    char *end;
    uint64_t count = strtoull(*text, &end, 10);
    *text = end;
    return count;
}

/* FIRST[..LAST][+[STEP]] */
static bool parse_when(struct injection *injection, const char *text, struct error *error)
{
    const char *rest = text;
    injection->first = injection->last = take_count(&rest);
    bool bounded = strncmp(rest, "..", 2) == 0;
    if (bounded) {
        rest += 2;
        injection->last = take_count(&rest);
    }
    if (*rest == '+') {
        rest++;
        injection->step = *rest ? take_count(&rest) : 1;
        if (!bounded)
            injection->last = UINT64_MAX;
    }
    if (*rest || !injection->first || !injection->step || injection->last < injection->first)
        return fail(error, "'%s' is not FIRST[..LAST][+[STEP]], counting from 1", text);
    return true;
}

static bool parse_substitute(struct injection *injection, const char *text, struct error *error)
{
    int64_t number = abi_syscall_number(abis[0], text);
    if (number < 0 ||
        !(syscall_classes(abis[0], (uint64_t)number) & syscall_class_by_name("%pure")))
        return fail(error, "'%s' is not a syscall without effects, as those of %%pure are", text);
    injection->substitute = abi_syscall_name(abis[0], (uint64_t)number);
    return true;
}

static const struct term {
    const char *name;
    bool (*parse)(struct injection *injection, const char *text, struct error *error);
    bool suits_fault;
} terms[] = {
    {"error", parse_error, true},
    {"when", parse_when, true},
    {"retval", parse_retval, false},
    {"signal", parse_injected_signal, false},
    {"delay_enter", parse_delay_enter, false},
    {"delay_exit", parse_delay_exit, false},
    {"poke_enter", parse_poke_enter, false},
    {"poke_exit", parse_poke_exit, false},
    {"syscall", parse_substitute, true},
};

struct injection_parser {
    struct injection *injection;
    bool is_fault, has_set, has_action;
    unsigned seen; /* a bit for each term */
};

static bool take_term(void *context, const char *item, struct error *error)
{
    struct injection_parser *parser = context;
    if (!parser->has_set) {
        parser->has_set = true;
        return syscall_set_parse(&parser->injection->syscalls, item, error);
    }
    for (const struct term *term = terms; term < terms + COUNT_OF(terms); term++) {
        size_t length = strlen(term->name);
        if (strncmp(item, term->name, length) != 0 || item[length] != '=')
            continue;
        if (parser->is_fault && !term->suits_fault)
            return fail(error, "%s= needs inject=, not fault=", term->name);
        if ((term->parse == parse_error || term->parse == parse_retval) &&
            parser->injection->tamper.skip)
            return fail(error, "only one error= or retval= may be given");
        unsigned bit = 1U << (term - terms);
        if (parser->seen & bit && term->parse != parse_when)
            return fail(error, "only one %s= may be given", term->name);
        parser->seen |= bit;
        parser->has_action |= term->parse != parse_when && term->parse != parse_substitute;
        return term->parse(parser->injection, item + length + 1, error);
    }
    return fail(error, "invalid term '%s'", item);
}

bool injections_add(injection_list *list, const char *text, bool is_fault, struct error *error)
{
    vec_push(list, (struct injection){.first = 1, .last = UINT64_MAX, .step = 1});
    struct injection_parser parser = {.injection = &vec_last(list), .is_fault = is_fault};
    if (!parse_list(text, ":", take_term, &parser, error))
        return false;
    if (is_fault && !parser.has_action)
        return parse_error(parser.injection, "ENOSYS", error);
    return parser.has_action ||
           fail(error, "'%s' does nothing: add error=, retval=, signal=, a delay or a poke", text);
}

void injections_deinit(injection_list *list)
{
    vec_for_each (injection, list) {
        for (size_t i = 0; i < POKE_COUNT; i++) {
            free((void *)injection->tamper.poke_enter[i].bytes);
            free((void *)injection->tamper.poke_exit[i].bytes);
        }
    }
    vec_deinit(list);
}

const struct injection *injection_for(const injection_list *list, const struct callee *callee)
{
    for (size_t i = list->count; i-- > 0;)
        if (syscall_set_has(&list->items[i].syscalls, callee->abi, callee->number))
            return &list->items[i];
    return NULL;
}

bool injection_applies(const struct injection *injection, uint64_t occurrence)
{
    return occurrence >= injection->first && occurrence <= injection->last &&
           (occurrence - injection->first) % injection->step == 0;
}
