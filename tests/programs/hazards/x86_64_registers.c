/*
 * A traced call changes no register, flag, red-zone byte or errno that the call itself leaves
 * alone. The stack is aligned for one of the calls here and not for the other.
 */
#include "hazard.h"

enum {
    RAX,
    RCX,
    R11,
    GENERAL_COUNT = 15
};
enum {
    STATUS_AND_DIRECTION_FLAGS = 0xcd5
};

/* What xsave writes. */
struct vectors {
    uint8_t control[4], x87_in_use, more_control[27];
    uint8_t x87[8][16], xmm[256], reserved[96];
    uint64_t parts_present, header[7];
    uint8_t ymm_upper[256];
} __attribute__((aligned(64)));

struct machine {
    uint64_t general[GENERAL_COUNT], flags, red_zone[15];
    struct vectors vectors;
} before, after;

uint32_t vector_parts;

void around_call(void);
void around_syscall(void);

static void scramble(void *memory, size_t size)
{
    static uint32_t state = 1;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)memory)[i] = (state = state * 1664525 + 1013904223) >> 24;
}

static void choose_machine(void)
{
    scramble(&before, offsetof(struct machine, vectors));
    before.general[RAX] = SYS_getegid;
    before.flags &= STATUS_AND_DIRECTION_FLAGS;

    struct vectors *vectors = &before.vectors;
    __asm__ volatile("xsave %0" : "+m"(*vectors) : "a"(vector_parts), "d"(0));
    for (int i = 0; i < 8; i++)
        scramble(vectors->x87[i], 10);
    vectors->x87_in_use = 0xff;
    scramble(vectors->xmm, sizeof vectors->xmm);
    if (vector_parts & 4)
        scramble(vectors->ymm_upper, sizeof vectors->ymm_upper);
    vectors->parts_present = vector_parts;
}

#define SAME(member) (memcmp(&before.member, &after.member, sizeof before.member) == 0)

static void check_machine(int first_register)
{
    for (int i = first_register; i < GENERAL_COUNT; i++)
        CHECK(before.general[i] == after.general[i]);
    CHECK(before.flags == (after.flags & STATUS_AND_DIRECTION_FLAGS));
    CHECK(SAME(red_zone));
    CHECK(SAME(vectors.x87) && SAME(vectors.xmm) && SAME(vectors.ymm_upper));
}

static void run(void)
{
    vector_parts = __builtin_cpu_supports("avx") ? 7 : 3;
    for (int i = 0; i < HOT; i++) {
        choose_machine();
        around_call();
        check_machine(RAX);
        around_syscall();
        check_machine(R11 + 1);

        volatile int *error = &errno;
        *error = i;
        tick();
        CHECK(*error == i);
    }
}
