/* A growable array. All zeroes is an empty one; growing it moves its items. */
#pragma once

#include "base/alloc.h"

#include <string.h>

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))

/* Returns storage for at least `needed` items, with the new part zeroed. */
void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size) NEVER_NULL;

#define vec_reserve(vec, needed)                                                                 \
    ((needed) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, \
                                                                 needed, VEC_ITEM_SIZE(vec)))    \
                                : (void)0)

/* Variadic, so that the item may be a compound literal. */
#define vec_push(vec, ...) \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

/* A pointer to item `index`, for tables keyed by a dense id. Items never set before are zero. */
#define vec_slot(vec, index)                \
    (vec_reserve(vec, (size_t)(index) + 1), \
     (vec)->count = max_u64((vec)->count, (size_t)(index) + 1), &(vec)->items[index])

/* Fills the hole with the last item. */
#define vec_remove_unordered(vec, index) \
    ((void)((vec)->items[index] = (vec)->items[--(vec)->count]))

#define vec_remove_value(vec, value)                \
    do {                                            \
        for (size_t at_ = (vec)->count; at_-- > 0;) \
            if ((vec)->items[at_] == (value))       \
                vec_remove_unordered(vec, at_);     \
    } while (0)

#define vec_sort(vec, compare) \
    ((vec)->count ? qsort((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), compare) : (void)0)

/* Makes `vec`, which owns nothing yet, a shallow copy of `source`. */
#define vec_copy(vec, source)                                                          \
    ((vec)->items = xmemdup((source)->items, (source)->count * VEC_ITEM_SIZE(source)), \
     (void)((vec)->count = (vec)->capacity = (source)->count))

#define vec_deinit(vec) (free((vec)->items), (void)memset(vec, 0, sizeof *(vec)))

/* Declares `item` as a pointer to each item in turn. The body must not grow the vector. */
#define vec_for_each(item, vec)                          \
    for (__typeof__(&*(vec)->items) item = (vec)->items; \
         item && item < (vec)->items + (vec)->count; item++)
