/* The commands that busy programs repeat are decoded without stopping the thread. */
#include "unit.h"

#include "arch/abi.h"
#include "decode/decode.h"

#include <elf.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

enum {
    STOPS = -1
};

/* How many copies a call makes when argument `index` is `command`, or STOPS. */
static int copies(uint16_t machine, const char *name, unsigned index, uint64_t command)
{
    /* A callee is never freed, so these stay reachable. */
    static struct callee callees[64];
    static size_t used;
    assert_true(used < COUNT_OF(callees));
    struct callee *callee = &callees[used++];
    const struct abi *abi = abi_for_elf_machine(machine);
    *callee = (struct callee){
        .kind = CALL_SYSCALL, .abi = abi, .number = (uint64_t)abi_syscall_number(abi, name)};
    decode_describe_syscall(callee, &(struct decode_options){.string_limit = DEFAULT_STRING_LIMIT});

    uint64_t arguments[CALL_INTEGER_WORDS] = {0};
    arguments[index] = command;
    const struct capture_plan *plan = capture_choose(callee->plans, callee->plan_count, arguments);
    for (size_t i = 0; plan && i < plan->step_count; i++)
        if (plan->steps[i].kind == CAPTURE_STOP)
            return STOPS;
    return plan ? plan->step_count : STOPS;
}

static void assert_copies(const char *name, unsigned index, uint64_t command, int expected)
{
    assert_int_equal(copies(EM_X86_64, name, index, command), expected);
    /* A 32-bit program's requests have other numbers. It has no agent, and so needs no plan. */
    if (strcmp(name, "ioctl") != 0)
        assert_int_equal(copies(EM_386, name, index, command), expected);
}

TEST(common_ioctls_copy_their_argument)
{
    static const uint64_t requests[] = {TCGETS, FIONREAD, FIONBIO, TIOCGWINSZ};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_copies("ioctl", 1, requests[i], 1);
    assert_copies("ioctl", 1, SIOCGIFINDEX, 2); /* the name, and then the answer */
}

TEST(other_ioctls_copy_nothing)
{
    assert_copies("ioctl", 1, FIOCLEX, 0);
    assert_copies("ioctl", 1, _IOWR(0xde, 1, int), 0);
}

TEST(an_ioctl_with_a_list_or_two_meanings_stops)
{
    assert_copies("ioctl", 1, SIOCGIFCONF, STOPS);
    assert_copies("ioctl", 1, TCSETSW, STOPS);
}

TEST(rings_maps_and_names_have_plans)
{
    assert_copies("io_uring_enter", 3, IORING_ENTER_GETEVENTS, 1);
    assert_copies("io_uring_enter", 3, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, 3);
    assert_copies("io_getevents", 0, 0, 2);
    assert_copies("bpf", 0, BPF_MAP_LOOKUP_ELEM, 1);
    assert_copies("prctl", 0, PR_SET_NAME, 1);
}

RUN_TESTS(cmocka_unit_test(common_ioctls_copy_their_argument),
          cmocka_unit_test(other_ioctls_copy_nothing),
          cmocka_unit_test(an_ioctl_with_a_list_or_two_meanings_stops),
          cmocka_unit_test(rings_maps_and_names_have_plans))
