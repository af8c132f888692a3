/* Sorting and searching arrays of structs whose first member is a 64-bit address. */
#pragma once

#include "base/types.h"

static inline int compare_leading_addresses(const void *left, const void *right)
{
    return compare_u64(*(const target_addr *)left, *(const target_addr *)right);
}

/* As qsort, for a `compare` that goes by the address first; and much faster on large tables. */
void sort_by_address(void *items, size_t count, size_t item_size,
                     int (*compare)(const void *left, const void *right));

#define vec_sort_by_address(vec, compare) \
    sort_by_address((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

static inline size_t count_up_to(const void *items, size_t count, size_t item_size,
                                 target_addr address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        const void *item = (const char *)items + middle * item_size;
        if (*(const target_addr *)item <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* How many of the sorted items start at or before `address`. */
#define COUNT_UP_TO(items, count, address) count_up_to(items, count, sizeof *(items), address)
