/* The few definitions that every part shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address in a traced process. It is never a pointer in xtrace. */
typedef uint64_t target_addr;

struct address_range {
    target_addr start, end;
};

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define UNUSED __attribute__((unused))

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For qsort. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* a - b, or 0 where that would be negative. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* Both take a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t unit)
{
    return align_down(value + unit - 1, unit);
}

static inline uint64_t range_size(struct address_range range)
{
    return range.end - range.start;
}

static inline bool range_holds(struct address_range range, target_addr address)
{
    return address >= range.start && address < range.end;
}

/* Of two ranges that do overlap. */
static inline struct address_range range_overlap(struct address_range a, struct address_range b)
{
    return (struct address_range){max_u64(a.start, b.start), min_u64(a.end, b.end)};
}
