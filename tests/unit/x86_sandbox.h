/*
 * Runs a few x86-64 instructions from given registers and memory, one step at a time under the trap
 * flag, so that a branch to anywhere or a fault only ends the run.
 *
 * The sandbox lies far from all else in the process. Its data is one small block mapped over and
 * over, so that any rip-relative operand finds memory, and yet all of it is quick to compare.
 */
#pragma once

#include "unit.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define SANDBOX UINT64_C(0x135700000000)

enum {
    SANDBOX_SIZE = 8 << 20,
    SANDBOX_DATA_SIZE = 32 << 10,
    SANDBOX_STACK_SIZE = 8 << 10,
    STATUS_FLAGS = 0x8d5,
    TRAP_FLAG = 0x100,
};

#define SANDBOX_STACK (SANDBOX - (1 << 20))

struct machine {
    greg_t registers[REG_EFL + 1];
    struct _libc_xmmreg vectors[16];
    uint64_t data[SANDBOX_DATA_SIZE / 8], stack[SANDBOX_STACK_SIZE / 8];
    bool faulted;
};

static struct {
    struct machine *machine;
    target_addr start, end;
    size_t steps_left;
    gregset_t host;
} sandbox;

static void sandbox_on_signal(int signal, UNUSED siginfo_t *info, void *untyped)
{
    mcontext_t *context = &((ucontext_t *)untyped)->uc_mcontext;
    struct machine *machine = sandbox.machine;
    target_addr pc = (target_addr)context->gregs[REG_RIP];
    if (signal == SIGUSR1) {
        memcpy(sandbox.host, context->gregs, sizeof sandbox.host);
        memcpy(context->gregs, machine->registers, sizeof machine->registers);
        memcpy(context->fpregs->_xmm, machine->vectors, sizeof machine->vectors);
        context->gregs[REG_EFL] |= TRAP_FLAG;
    } else if (!machine) {
        abort();
    } else if (signal != SIGTRAP || !--sandbox.steps_left || pc < sandbox.start ||
               pc >= sandbox.end) {
        machine->faulted = signal != SIGTRAP;
        memcpy(machine->registers, context->gregs, sizeof machine->registers);
        memcpy(machine->vectors, context->fpregs->_xmm, sizeof machine->vectors);
        machine->registers[REG_EFL] &= STATUS_FLAGS;
        memcpy(context->gregs, sandbox.host, sizeof sandbox.host);
    }
}

/* With a descriptor of -1, the memory is private and may hold code. */
static void *sandbox_map(target_addr address, size_t size, int fd)
{
    void *mapped = mmap((void *)address, size, PROT_READ | PROT_WRITE | (fd < 0 ? PROT_EXEC : 0),
                        MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd, 0);
    assert_ptr_equal(mapped, (void *)address);
    return mapped;
}

/* Call inside the test, as cmocka sets handlers of its own before each. */
static void sandbox_init(void)
{
    int fd = memfd_create("sandbox", 0);
    assert_int_equal(ftruncate(fd, SANDBOX_DATA_SIZE), 0);
    for (size_t offset = 0; offset < SANDBOX_SIZE; offset += SANDBOX_DATA_SIZE)
        sandbox_map(SANDBOX + offset, SANDBOX_DATA_SIZE, fd);
    close(fd);
    sandbox_map(SANDBOX_STACK, SANDBOX_STACK_SIZE, -1);

    static char handler_stack[256 << 10];
    stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    assert_int_equal(sigaltstack(&stack, NULL), 0);
    static const int signals[] = {SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction action = {.sa_sigaction = sandbox_on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
}

/* Runs from `start` until the code leaves [start, end), faults, or has taken `steps`. */
static void sandbox_run(struct machine *machine, target_addr start, target_addr end, size_t steps)
{
    memcpy((void *)SANDBOX, machine->data, sizeof machine->data);
    memcpy((void *)SANDBOX_STACK, machine->stack, sizeof machine->stack);
    machine->registers[REG_RIP] = (greg_t)start;
    sandbox = (__typeof__(sandbox)){machine, start, end, steps};
    raise(SIGUSR1);
    /* The compiler takes raise for a function that runs none of this file's code. */
    __asm__ volatile("" : : "r"(&sandbox) : "memory");
    sandbox.machine = NULL;
    memcpy(machine->data, (void *)SANDBOX, sizeof machine->data);
    memcpy(machine->stack, (void *)SANDBOX_STACK, sizeof machine->stack);
}
