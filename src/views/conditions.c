#include "views/conditions.h"

#include "base/intern.h"
#include "decode/names.h"
#include "report/value_text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

enum {
    SEARCHED_STRING = 4096 /* as much as a glob such as *word* looks through */
};

#define COMPARES_UNEQUAL (COMPARES_LESS | COMPARES_GREATER)

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

/* Returns what follows it, or NULL. */
static const char *parse_operator(const char *text, unsigned *accepted)
{
    static const struct {
        const char *sign;
        unsigned accepted;
    } operators[] = {
        {"==", COMPARES_EQUAL},
        {"!=", COMPARES_UNEQUAL},
        {"<=", COMPARES_LESS | COMPARES_EQUAL},
        {">=", COMPARES_GREATER | COMPARES_EQUAL},
        {"=", COMPARES_EQUAL},
        {"<", COMPARES_LESS},
        {">", COMPARES_GREATER},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        *accepted = operators[i].accepted;
        if (strncmp(text, operators[i].sign, strlen(operators[i].sign)) == 0)
            return text + strlen(operators[i].sign);
    }
    return NULL;
}

static void parse_value(struct condition *condition, const char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    bool is_quoted = length >= 2 && strchr("\"'", *text) && text[length - 1] == *text;
    condition->glob = is_quoted ? intern_bytes(text + 1, length - 2) : intern_bytes(text, length);
    const char *digits = condition->glob + (*condition->glob == '-');
    char *end;
    errno = 0;
    condition->number = strtoull(digits, &end, 0);
    if (digits != condition->glob)
        condition->number = -condition->number;
    condition->is_number = !is_quoted && isdigit((unsigned char)*digits) && !*end && !errno;
}

bool conditions_add(condition_list *conditions, const char *text, struct error *error)
{
    struct condition condition = {0};
    const char *subject = skip_spaces(text), *end = subject;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    const char *value = parse_operator(skip_spaces(end), &condition.accepted);
    if (end == subject || !value)
        return fail(error, "'%s' is not a condition, such as 'fd=3', 'arg2>=4096' or 'ret<0'",
                    text);
    condition.subject = intern_bytes(subject, (size_t)(end - subject));
    if (strncmp(condition.subject, "arg", 3) == 0 && isdigit((unsigned char)subject[3]) &&
        !(condition.position = (unsigned)strtoul(subject + 3, NULL, 10)))
        return fail(error, "arguments count from arg1");
    parse_value(&condition, skip_spaces(value));
    if (!condition.is_number && condition.accepted != COMPARES_EQUAL &&
        condition.accepted != COMPARES_UNEQUAL)
        return fail(
            error, "'%s' is not a number; text can be compared only with = and !=", condition.glob);
    vec_push(conditions, condition);
    return true;
}

uint32_t conditions_string_limit(const condition_list *conditions)
{
    size_t limit = 0;
    vec_for_each (condition, conditions) {
        const char *star = strchr(condition->glob, '*');
        limit = max_u64(limit, star && star[1] ? SEARCHED_STRING : strlen(condition->glob) + 1);
    }
    return (uint32_t)limit;
}

static const struct value *argument_of(const struct condition *condition,
                                       const struct decoded_call *call)
{
    unsigned position = 0;
    value_for_each (argument, &call->arguments) {
        position += !(argument->marks & MARK_AMENDS);
        if (position == condition->position ||
            (argument->name && strcmp(argument->name, condition->subject) == 0))
            return argument;
    }
    return NULL;
}

static bool is_numeric(const struct value *value)
{
    return value->kind <= VALUE_FLAGS && value->kind != VALUE_FLOAT;
}

static bool matches_text(const char *glob, const struct value *value)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (value->kind == VALUE_STRING) {
        /* A NUL would end the text for fnmatch. */
        for (size_t at = 0; at < value->number; at++)
            buffer_add_char(&text, value->text[at] ? value->text[at] : '\1');
        return fnmatch(glob, buffer_text(&text), 0) == 0;
    }
    value_text(&text, value, &(struct text_style){0});
    char *rest = (char *)buffer_text(&text);
    if (fnmatch(glob, rest, 0) == 0)
        return true;
    for (char *flag; value->kind == VALUE_FLAGS && (flag = strsep(&rest, "|"));)
        if (fnmatch(glob, flag, 0) == 0)
            return true;
    return false;
}

static bool holds_for(const struct condition *condition, const struct value *value)
{
    /* Only a notice depends on it. */
    ((struct condition *)condition)->has_applied = true;
    if (value->marks & MARK_TRUNCATED)
        ((struct condition *)condition)->has_met_cut_string = true;
    if (condition->is_number && is_numeric(value)) {
        bool is_signed = value->kind == VALUE_SIGNED || value->marks & MARK_RAW_SIGNED;
        __int128 number = is_signed ? (__int128)(int64_t)value->number : (__int128)value->number;
        return condition->accepted & (number < condition->number   ? COMPARES_LESS
                                      : number > condition->number ? COMPARES_GREATER
                                                                   : COMPARES_EQUAL);
    }
    return condition->accepted ==
           (matches_text(condition->glob, value) ? COMPARES_EQUAL : COMPARES_UNEQUAL);
}

bool conditions_are_refuted(const condition_list *conditions, const struct decoded_call *call)
{
    vec_for_each (condition, conditions) {
        const struct value *argument = argument_of(condition, call);
        if (argument && argument != call->progress.begun && !holds_for(condition, argument))
            return true;
    }
    return false;
}

static bool is_met(const struct condition *condition, const struct decoded_call *call)
{
    const char *error = errno_name(call->error);
    const struct value failure = {VALUE_SIGNED, .number = (uint64_t)-1};
    const struct value code = {VALUE_SYMBOL, .number = (uint64_t)call->error,
                               .text = error ? error : "0"};
    const struct value *value = argument_of(condition, call);
    if (strcmp(condition->subject, "ret") == 0)
        value = !call->result && call->error ? &failure : call->result;
    else if (strcmp(condition->subject, "errno") == 0)
        value = &code;
    ((struct condition *)condition)->was_missing |= !value;
    return value && holds_for(condition, value);
}

bool conditions_are_met(const condition_list *conditions, const struct decoded_call *call)
{
    bool are_met = true;
    vec_for_each (condition, conditions)
        are_met &= is_met(condition, call);
    return are_met;
}

void conditions_report_idle(const condition_list *conditions, struct sink *notices)
{
    vec_for_each (condition, conditions) {
        if (condition->was_missing && !condition->has_applied) {
            sink_notice(notices,
                        "--where: no selected call had '%s'; -N shows the names of arguments",
                        condition->subject);
            return;
        }
    }
}
