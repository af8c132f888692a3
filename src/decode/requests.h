/*
 * The numbers of ioctl requests. Most hold a direction, a size, a type byte for the subsystem and a
 * number within it. The size, and so the number, may differ between ABIs.
 */
#pragma once

#include "arch/abi.h"
#include "base/arena.h"

enum {
    REQUEST_TYPE_SHIFT = 8,
    REQUEST_SIZE_SHIFT = 16,
    REQUEST_DIRECTION_SHIFT = 30,
};

#define REQUEST_NUMBER_BITS 0xffU
#define REQUEST_TYPE_BITS 0xff00U
#define REQUEST_SIZE_BITS 0x3fff0000U
#define REQUEST_DIRECTION_BITS 0xc0000000U
#define REQUEST_WRITES 0x40000000U
#define REQUEST_READS 0x80000000U

static inline uint32_t request_size(uint32_t request)
{
    return (request & REQUEST_SIZE_BITS) >> REQUEST_SIZE_SHIFT;
}

/* The number that the same request has in the port's own ABI, in which tables are written. */
uint32_t native_request(const struct abi *abi, uint32_t request);

/* Every name that the number has, with " or " between them. NULL if it has none. */
const char *request_names(struct arena *arena, const struct abi *abi, uint32_t request);
