#include "sources/ptrace/syscalls/subcalls.h"

#include "arch/subcalls.h"
#include "model/event.h"

#include <string.h>

static bool read_arguments(const struct subcall *subcall, size_t word_size,
                           const struct memory *memory, uint64_t *args)
{
    uint64_t inner[SYSCALL_ARG_COUNT] = {0};
    for (size_t i = 0; i < COUNT_OF(inner) && subcall->arguments[i].from; i++) {
        struct subcall_argument place = subcall->arguments[i];
        if (!place.word)
            inner[i] = args[place.from];
        else if (!memory_read(memory, args[place.from] + (place.word - 1) * word_size, &inner[i],
                              word_size))
            return false;
    }
    memcpy(args, inner, sizeof inner);
    return true;
}

const struct syscall_rule *subcall_unwrap(struct syscall_rules *rules,
                                          const struct syscall_rule *rule,
                                          const struct memory *memory, uint64_t *args)
{
    const struct abi_subcalls *subcalls = rule->abi->subcalls;
    for (size_t i = 0; subcalls && i < subcalls->count; i++) {
        const struct subcall *subcall = &subcalls->items[i];
        if (subcall->outer != rule->number || (args[0] & subcall->mask) != subcall->selector)
            continue;
        if (read_arguments(subcall, rule->abi->word_size, memory, args))
            return syscall_rule_for(rules, rule->abi, subcall->number);
    }
    /* A program that uses a made-up number gets no such call, so it goes by one beyond its word. */
    if (subcalls && rule->number >= subcalls->first_made_up && rule->number < SYSCALL_NUMBER_LIMIT)
        return syscall_rule_for(rules, rule->abi, rule->number | UINT64_C(1) << 32);
    return rule;
}
