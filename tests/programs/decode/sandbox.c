#include "calls.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

enum {
    LSM_GET_SELF_ATTR = 459,
    LSM_SET_SELF_ATTR = 460,
    LSM_LIST_MODULES = 461
};

static void filters(void)
{
    static const struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4),
        BPF_STMT(BPF_LDX | BPF_B | BPF_MSH, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 3, 0, 1),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_X, 3, 2, 0),
        BPF_STMT(BPF_ST, 1),
        BPF_STMT(BPF_STX | 0x20, 1),
        BPF_STMT(BPF_ALU | BPF_XOR | BPF_X, 1),
        BPF_STMT(BPF_MISC | BPF_TXA, 0),
        BPF_STMT(BPF_RET | BPF_A, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 13),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, 0x12340001),
        {0xfff8},
        {0xfffb},
        {0xfffc},
        {0xfffd},
        {0xfffe},
        {0xffff},
    };
    enum {
        LENGTH = sizeof program / sizeof *program
    };
    void *instructions = copy(program, sizeof program);
    CALL(seccomp, SECCOMP_SET_MODE_FILTER, -1, PUT(struct sock_fprog, LENGTH, instructions));
    CALL(seccomp, SECCOMP_SET_MODE_FILTER, 1 << 20, PUT(struct sock_fprog, 2, PUT(uint64_t, 6)));
    CALL(seccomp, SECCOMP_SET_MODE_FILTER, 0, PUT(struct sock_fprog, 0, instructions));
    CALL(seccomp, DIRTY(SECCOMP_SET_MODE_FILTER), 0, BAD);
    CALL(seccomp, SECCOMP_SET_MODE_STRICT, 1, BAD);
    CALL(seccomp, SECCOMP_GET_ACTION_AVAIL, 0, PUT(uint32_t, SECCOMP_RET_LOG));
    CALL(seccomp, SECCOMP_GET_ACTION_AVAIL, 1, PUT(uint32_t, 5));
    CALL(seccomp, SECCOMP_GET_NOTIF_SIZES, 0, room(6));
    CALL(seccomp, 77, 1, BAD);
}

static void landlock(void)
{
    uint64_t *everything = PUT(uint64_t[7], -1, -1, -1, 1, 2, 1, 0);
    CALL(landlock_create_ruleset, NULL, 1, -1);
    CALL(landlock_create_ruleset, everything, 4, 0);
    CALL(landlock_create_ruleset, everything, 56, 0);
    CALL(landlock_create_ruleset, PUT(uint64_t[2], 1, 1), 16, 8);
    CALL(landlock_create_ruleset, PUT(uint64_t[6]), 48, 8);
    CALL(landlock_create_ruleset, BAD, 8, 0);
    CALL(landlock_add_rule, -1, 1, PUT(uint32_t[3], 5, 0, 1), 0);
    CALL(landlock_add_rule, -1, 2, PUT(uint64_t[2], 1, 80), -1);
    CALL(landlock_add_rule, -1, 77, everything, 0);
    CALL(landlock_restrict_self, -1, -1);
    CALL(landlock_restrict_self, -1, 1 << 20);
}

static void security_modules(void)
{
    CALL_NUMBER(LSM_LIST_MODULES, room(8), PUT(uint32_t, 0), 1);
    CALL_NUMBER(LSM_LIST_MODULES, NULL, BAD, 0);
    CALL_NUMBER(LSM_LIST_MODULES, PUT(uint64_t[2], 110, 1), PUT(uint32_t, 16), 1);
    CALL_NUMBER(LSM_GET_SELF_ATTR, 0, PUT(uint64_t[9], 101, 0, 40, 2, 0x61, 104, 0, 32),
                PUT(uint32_t, 72), 0);
    CALL_NUMBER(LSM_GET_SELF_ATTR, 0, room(64), PUT(uint32_t, 64), -1);
    CALL_NUMBER(LSM_GET_SELF_ATTR, 0, PUT(uint64_t[4], 101, 0, 32), PUT(uint32_t, 32), 1);
    CALL_NUMBER(LSM_SET_SELF_ATTR, 101, PUT(uint64_t[5], 104, 1, 40, 4, 0x636261), 40, 1);
    CALL_NUMBER(LSM_SET_SELF_ATTR, 102, PUT(uint64_t[4], 77, 0, 32, 0), 32, 1);
    CALL_NUMBER(LSM_SET_SELF_ATTR, 103, PUT(uint64_t[4], 100), 31, 1);
    CALL_NUMBER(LSM_SET_SELF_ATTR, 104, BAD, 40, 1);
}

int main(void)
{
    begin_calls();
    filters();
    landlock();
    security_modules();
    return end_calls();
}
