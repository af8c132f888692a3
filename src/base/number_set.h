/* A few numbers, or all but a few. All zeroes is the empty set. */
#pragma once

#include "base/vec.h"

typedef VEC(int) number_list;
typedef number_list pid_list;

struct number_set {
    VEC(int) numbers;
    bool inverted;
};

static inline bool number_set_is_empty(const struct number_set *set)
{
    return !set->inverted && !set->numbers.count;
}

static inline bool number_set_has(const struct number_set *set, int number)
{
    vec_for_each (member, &set->numbers)
        if (*member == number)
            return !set->inverted;
    return set->inverted;
}

static inline void number_set_deinit(struct number_set *set)
{
    vec_deinit(&set->numbers);
    set->inverted = false;
}
