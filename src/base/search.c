#include "base/search.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGIT_MASK = (1 << DIGIT_BITS) - 1,
    FEWEST_FOR_RADIX = 256,
};

static target_addr address_at(const char *items, size_t index, size_t item_size)
{
    target_addr address;
    memcpy(&address, items + index * item_size, sizeof address);
    return address;
}

/* Keeps the order of items whose digits are equal. */
static void copy_by_digit(char *to, const char *from, size_t count, size_t item_size,
                          unsigned shift)
{
    size_t places[DIGIT_MASK + 2] = {0};
    for (size_t i = 0; i < count; i++)
        places[(address_at(from, i, item_size) >> shift & DIGIT_MASK) + 1]++;
    for (size_t digit = 0; digit <= DIGIT_MASK; digit++)
        places[digit + 1] += places[digit];
    for (size_t i = 0; i < count; i++) {
        size_t place = places[address_at(from, i, item_size) >> shift & DIGIT_MASK]++;
        memcpy(to + place * item_size, from + i * item_size, item_size);
    }
}

static void radix_sort(char *items, size_t count, size_t item_size)
{
    uint64_t varying_bits = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        target_addr previous = address_at(items, i - 1, item_size);
        varying_bits |= previous ^ address_at(items, i, item_size);
        is_sorted &= previous <= address_at(items, i, item_size);
    }
    if (is_sorted)
        return;
    AUTO_FREE char *spare = xreallocarray(NULL, count, item_size);
    char *from = items, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!(varying_bits >> shift & DIGIT_MASK))
            continue;
        copy_by_digit(to, from, count, item_size, shift);
        to = from;
        from = to == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
}

void sort_by_address(void *items, size_t count, size_t item_size,
                     int (*compare)(const void *left, const void *right))
{
    if (count < FEWEST_FOR_RADIX) {
        if (count)
            qsort(items, count, item_size, compare);
        return;
    }
    radix_sort(items, count, item_size);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count &&
               address_at(items, end, item_size) == address_at(items, first, item_size))
            end++;
        if (end - first > 1)
            qsort((char *)items + first * item_size, end - first, item_size, compare);
    }
}
