/* A set of syscalls, over every ABI, as -e trace= spells it. All zeroes is the empty set. */
#pragma once

#include "arch/abi.h"
#include "base/error.h"

struct syscall_set {
    bool named[ABI_MAX][SYSCALL_NUMBER_LIMIT];
    bool beyond[ABI_MAX]; /* numbers past the limit */
    bool variant[VARIANT_CALL_LIMIT];
};

/* Adds to the set. */
bool syscall_set_parse(struct syscall_set *set, const char *text, struct error *error);
void syscall_set_add(struct syscall_set *set, const struct syscall_set *other);
/* Adds those that `is_wanted`. */
void syscall_set_add_if(struct syscall_set *set,
                        bool (*is_wanted)(const struct abi *abi, uint64_t number));
void syscall_set_intersect(struct syscall_set *set, const struct syscall_set *other);
void syscall_set_invert(struct syscall_set *set);
void syscall_set_fill(struct syscall_set *set);
bool syscall_set_is_empty(const struct syscall_set *set);

static inline bool syscall_set_has(const struct syscall_set *set, const struct abi *abi,
                                   uint64_t number)
{
    if (number < SYSCALL_NUMBER_LIMIT)
        return set->named[abi->index][number];
    if (abi_is_variant(abi, number) && number - abi->variant->mark < VARIANT_CALL_LIMIT)
        return set->variant[number - abi->variant->mark];
    return set->beyond[abi->index];
}
