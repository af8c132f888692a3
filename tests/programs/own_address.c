/*
 * Usage: own_address WAY. Depends on where its instructions run, and makes 2 * HOT calls of
 * getppid.
 *
 *     filter  has a seccomp filter that kills it for a getppid from anywhere but the C library
 *     trap    has one that traps that call, and checks the address that the signal names
 *     steps   single-steps itself through the call
 */
#include "filters.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

enum {
    HOT = 300,
    FUNCTION_SIZE = 64,
};

static volatile int signals;

static void work(void)
{
    for (int i = 0; i < HOT; i++)
        getppid();
}

static void confine_to_library(void)
{
    struct sock_filter rules[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 0, 4),
        LOAD(instruction_pointer),
        BPF_STMT(BPF_ALU | BPF_SUB, (uint32_t)(uintptr_t)getppid),
        BPF_JUMP(BPF_JMP | BPF_JGT, FUNCTION_SIZE, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    install_filter(rules, sizeof rules / sizeof *rules);
}

static void count_signal(int number, siginfo_t *info, void *context __attribute__((unused)))
{
    CHECK(number == SIGTRAP || (uintptr_t)info->si_call_addr - (uintptr_t)getppid <= FUNCTION_SIZE);
    signals++;
}

static void step_through_work(void)
{
#ifdef __x86_64__
    __asm__ volatile("pushf; orw $0x100, (%%rsp); popf" ::: "memory");
    getppid();
    __asm__ volatile("pushf; andw $~0x100, (%%rsp); popf" ::: "memory");
#endif
    for (int i = 1; i < HOT; i++)
        getppid();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSYS, &action, NULL) == 0 && sigaction(SIGTRAP, &action, NULL) == 0);
    work();
    if (strcmp(argv[1], "filter") == 0)
        confine_to_library();
    if (strcmp(argv[1], "trap") == 0)
        answer_syscall(SYS_getppid, SECCOMP_RET_TRAP);
    checkpoint("ready");
    if (strcmp(argv[1], "steps") == 0)
        step_through_work();
    else
        work();
    printf("%d signals\n", signals);
    return 0;
}
