/*
 * For programs whose trace is compared with checked-in text (docs/decoding.md). Arguments go into
 * an area at a fixed address, each against a page that cannot be read, so that the trace is the
 * same in every run and a decoder that reads too far is caught.
 */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef SYS_open
#define make_call syscall
#else
#include "old_calls.h"
#endif

enum {
    PAGE = 4096,
    AREA = 0x10000000,
    SLOT = 4 * PAGE, /* the last page of each is the guard */
    SLOT_COUNT = 512,
    ROUNDS_UNTIL_HOT = 300
};

#define IS_32_BIT (sizeof(long) == 4)
/* An address that cannot be read. */
#define BAD ((void *)(AREA - PAGE))
/* An int, with garbage in the upper half of a 64-bit register. */
#define DIRTY(number) ((long)(0xbadc0ded00000000ULL | (uint32_t)(number)))

/* A 64-bit argument, in one register or two. */
#if __SIZEOF_LONG__ == 4
#define WIDE(number) (long)(uint32_t)(number), (long)((uint64_t)(number) >> 32)
#else
#define WIDE(number) (long)(number)
#endif

/* CALL(read, fd, buffer, 10) or CALL(sync). Arguments left out are 0. */
#define CALL(name, ...) CALL_NUMBER(SYS_##name, __VA_ARGS__)
#define CALL_NUMBER(number, ...) CALL_PADDED(number, __VA_ARGS__ __VA_OPT__(, ) 0, 0, 0, 0, 0, 0, 0)
#define CALL_PADDED(...) CALL_SIX(__VA_ARGS__)
#define CALL_SIX(number, a, b, c, d, e, f, ...) \
    make_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* `size` zeroed bytes that end at a guard page. */
static inline void *room(size_t size)
{
    static uintptr_t used;
    if (used == SLOT_COUNT || size > SLOT - PAGE)
        abort();
    return (char *)AREA + ++used * SLOT - PAGE - size;
}

static inline void *copy(const void *bytes, size_t size)
{
    return memcpy(room(size), bytes, size);
}

static inline char *text(const char *string)
{
    return copy(string, strlen(string) + 1);
}

/* The 32-bit numbers 1, 2, 3 and so on, which show where each member of a struct is read from. */
static inline void *counting(size_t size)
{
    uint32_t *numbers = room(size);
    for (uint32_t i = 0; i < size / sizeof *numbers; i++)
        numbers[i] = i + 1;
    return numbers;
}

/* PUT(struct timespec, 1, 2) or PUT(int[2], 3, 4): a copy that ends at a guard page. */
#define PUT(type, ...) copy(&(__typeof__(type)){__VA_ARGS__}, sizeof(type))

/* Each 32-bit word holds its own number, counted from 1. */
static inline void *numbered(size_t size)
{
    uint32_t *words = room(size);
    for (size_t i = 0; i < size / 4; i++)
        words[i] = i + 1;
    return words;
}

/* For a pointer that is kept in a 64-bit member. */
#define ADDRESS_OF(pointer) ((uintptr_t)(pointer))

/* Only what lies between an odd and an even marker is compared. */
static inline void toggle_comparing(void)
{
    CALL(afs_syscall);
}

/* Leaves descriptors 0 to 2 open. The program starts in an empty folder, which it may write in. */
static inline void begin_calls(void)
{
    char *area = mmap(BAD, SLOT_COUNT * SLOT + PAGE, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (area != BAD)
        abort();
    for (size_t i = 0; i < SLOT_COUNT; i++)
        mprotect(area + PAGE + i * SLOT, SLOT - PAGE, PROT_READ | PROT_WRITE);
    closefrom(3);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (int i = 0; i < ROUNDS_UNTIL_HOT; i++)
        CALL(getppid);
    toggle_comparing();
}

static inline int end_calls(void)
{
    toggle_comparing();
    return 0;
}
