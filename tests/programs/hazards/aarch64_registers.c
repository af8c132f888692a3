/* A traced call changes no register or flag that the call leaves alone, scalable ones included. */
#include "hazard.h"

#include <sys/auxv.h>

enum {
    X8 = 8,
    GENERAL_COUNT = 30,
    LONGEST_VECTOR = 256
};

/* aarch64_registers_around.S knows this layout. */
struct machine {
    uint64_t general[GENERAL_COUNT], flags, below_sp;
    uint8_t vectors[32 * LONGEST_VECTOR], predicates[16 * LONGEST_VECTOR / 8];
} before, after;

void around_call(void);
void around_syscall(void);
void around_scalable_call(void);

static void choose_machine(void)
{
    static uint32_t state = 1;
    for (size_t i = 0; i < sizeof before; i++)
        ((uint8_t *)&before)[i] = (state = state * 1664525 + 1013904223) >> 24;
    before.general[X8] = SYS_getegid;
    before.flags &= 0xf0000000;
}

static void check_machine(int first_register, size_t vector_size)
{
    for (int i = first_register; i < GENERAL_COUNT; i++)
        CHECK(before.general[i] == after.general[i]);
    CHECK(before.flags == after.flags && before.below_sp == after.below_sp);
    CHECK(memcmp(before.vectors, after.vectors, 32 * vector_size) == 0);
}

static volatile int alarms;

HANDLER(count_alarm)
{
    alarms++;
}

/* With no syscall in the loop, signals land all over the hooks. Each call is a tick. */
static void call_in_storm(void)
{
    choose_machine();
    handle(SIGALRM, count_alarm, 0);
    set_alarm(5003, 5003);
    for (alarms = 0; alarms < HOT; ticks++) {
        around_call();
        after.below_sp = before.below_sp; /* a signal's frame lands there */
        check_machine(0, 0);
    }
    set_alarm(0, 0);
}

static void run(void)
{
    if (has_argument("storm")) {
        call_in_storm();
        return;
    }
    /* So that xtrace makes a syscall in the thread at each breakpoint. */
    signal(SIGTRAP, SIG_IGN);
    size_t scalable =
        getauxval(AT_HWCAP) & HWCAP_SVE ? prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK : 0;
    for (int i = 0; i < HOT; i++) {
        choose_machine();
        around_syscall();
        check_machine(1, 16);
        if (scalable && i % 2) {
            around_scalable_call();
            check_machine(0, scalable);
            CHECK(memcmp(before.predicates, after.predicates, 16 * scalable / 8) == 0);
        } else {
            around_call();
            check_machine(0, 16);
        }

        volatile int *error = &errno;
        *error = i;
        tick();
        CHECK(*error == i);
    }
}
