#include "find/syscall_set.h"

#include "base/alloc.h"
#include "base/intern.h"
#include "base/parse.h"
#include "decode/operands.h"
#include "find/near_miss.h"

#include <regex.h>

enum {
    VARIANT = 1 /* in place of a word size */
};

/* One item of a list. Exactly one way to match is set. */
struct matcher {
    const char *name;
    const regex_t *regex;
    unsigned classes;
    bool by_number, all;
    uint64_t number;
    unsigned word_size; /* from @64, @32 or @x32; 0 for any */
};

struct parsed_list {
    struct syscall_set set;
    const char *absent; /* the last name that only other machines have, such as open on aarch64 */
};

static bool matches(const struct matcher *matcher, const struct abi *abi, uint64_t number)
{
    uint64_t index = abi_is_variant(abi, number) ? number - abi->variant->mark : number;
    if (matcher->all || matcher->by_number)
        return matcher->all || number == matcher->number || index == matcher->number;
    const char *name = syscall_name(abi, number);
    if (!name)
        return false;
    if (matcher->regex)
        return regexec(matcher->regex, name, 0, NULL, 0) == 0;
    if (matcher->classes)
        return syscall_classes(abi, number) & matcher->classes;
    return strcmp(name, matcher->name) == 0;
}

static bool add_variant_matches(struct syscall_set *set, const struct matcher *matcher)
{
    const struct abi_variant *variant = abis[0]->variant;
    bool found = false;
    for (size_t i = 0; variant && i < VARIANT_CALL_LIMIT; i++)
        if (matches(matcher, abis[0], variant->mark + i))
            found = set->variant[i] = true;
    return found;
}

/* False if nothing matches. */
static bool add_matches(struct syscall_set *set, const struct matcher *matcher)
{
    bool found = matcher->word_size <= VARIANT && add_variant_matches(set, matcher);
    for (size_t i = 0; i < abi_count; i++) {
        if (matcher->word_size && matcher->word_size != abis[i]->word_size)
            continue;
        set->beyond[i] |= matcher->all;
        for (uint64_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            if (matches(matcher, abis[i], number))
                found = set->named[i][number] = true;
    }
    return found;
}

static bool refuse_name(const char *name, bool is_absent, struct error *error)
{
    struct near_misses misses = {.glob = name};
    for (uint64_t number = 0; number < abis[0]->syscall_count; number++)
        if (abi_syscall_name(abis[0], number))
            near_misses_consider(&misses, abi_syscall_name(abis[0], number));
    CLEANUP(buffer_deinit) struct buffer hint = {0};
    near_misses_suggest(&misses, &hint);
    if (is_absent)
        return fail(error, "%s has no system call '%s'%s", abis[0]->name, name, buffer_text(&hint));
    return fail(error, "invalid system call '%s'%s", name, buffer_text(&hint));
}

static bool compile(regex_t *regex, const char *pattern, struct error *error)
{
    int problem = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (!problem)
        return true;
    char reason[128];
    regerror(problem, regex, reason, sizeof reason);
    return fail(error, "invalid regular expression '%s': %s", pattern, reason);
}

static bool take_item(void *context, const char *item, struct error *error)
{
    struct parsed_list *list = context;
    static const struct keyword personalities[] = {{"64", 8}, {"32", 4}, {"x32", VARIANT}, {0}};
    bool optional = *item == '?';
    AUTO_FREE char *name = xstrdup(item + strspn(item, "?"));
    struct matcher matcher = {.name = name};
    char *at = strrchr(name, '@');
    if (at) {
        *at = '\0';
        if (!parse_keyword(at + 1, personalities, &matcher.word_size, error))
            return false;
    }

    regex_t regex;
    if (*name == '/') {
        if (!compile(&regex, name + 1, error))
            return false;
        matcher.regex = &regex;
    }
    matcher.all = strcmp(name, "all") == 0;
    matcher.by_number = parse_number(name, 0, UINT64_MAX, &matcher.number, error);
    if (abi_syscall_number(abis[0], name) < 0)
        matcher.classes = syscall_class_by_name(name);
    bool found = add_matches(&list->set, &matcher);
    if (matcher.regex)
        regfree(&regex);
    if (found || optional)
        return true;
    if (at || !syscall_exists_somewhere(name))
        return refuse_name(name, false, error);
    list->absent = intern(name);
    return true;
}

bool syscall_set_parse(struct syscall_set *set, const char *text, struct error *error)
{
    struct parsed_list parsed = {0};
    bool inverted;
    if (!parse_set(text, take_item, &parsed, &inverted, error))
        return false;
    /* `open,openat` works everywhere, but a list that selects nothing is a mistake. */
    if (parsed.absent && !inverted && syscall_set_is_empty(&parsed.set))
        return refuse_name(parsed.absent, true, error);
    if (inverted)
        syscall_set_invert(&parsed.set);
    syscall_set_add(set, &parsed.set);
    return true;
}

void syscall_set_invert(struct syscall_set *set)
{
    for (size_t i = 0; i < VARIANT_CALL_LIMIT; i++)
        set->variant[i] = !set->variant[i];
    for (size_t i = 0; i < abi_count; i++) {
        set->beyond[i] = !set->beyond[i];
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            set->named[i][number] = !set->named[i][number];
    }
}

void syscall_set_fill(struct syscall_set *set)
{
    *set = (struct syscall_set){0};
    syscall_set_invert(set);
}

bool syscall_set_is_empty(const struct syscall_set *set)
{
    return !memchr(set, true, sizeof *set);
}

void syscall_set_add(struct syscall_set *set, const struct syscall_set *other)
{
    for (size_t i = 0; i < VARIANT_CALL_LIMIT; i++)
        set->variant[i] |= other->variant[i];
    for (size_t i = 0; i < abi_count; i++) {
        set->beyond[i] |= other->beyond[i];
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            set->named[i][number] |= other->named[i][number];
    }
}

void syscall_set_add_if(struct syscall_set *set,
                        bool (*is_wanted)(const struct abi *abi, uint64_t number))
{
    for (size_t i = 0; i < abi_count; i++)
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            set->named[i][number] |= is_wanted(abis[i], number);
}

void syscall_set_intersect(struct syscall_set *set, const struct syscall_set *other)
{
    for (size_t i = 0; i < VARIANT_CALL_LIMIT; i++)
        set->variant[i] &= other->variant[i];
    for (size_t i = 0; i < abi_count; i++) {
        set->beyond[i] &= other->beyond[i];
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            set->named[i][number] &= other->named[i][number];
    }
}
