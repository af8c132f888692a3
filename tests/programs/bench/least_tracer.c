/*
 * The least that a tracer pays if it patches code and leaves return addresses alone. Prints the
 * nanoseconds that it adds to each call, and to the first call of each function.
 */
#include "../checkpoint.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>

enum {
    CALLS = 20000000,
    FUNCTIONS = 2000,
    FUNCTION_SIZE = 1024, /* of its code and its neighbours that never run; and of its detours */
    RETURN = 0xc3,
    BREAKPOINT = 0xcc,
};

void call_plainly(long times), call_with_detours(long times);

/* The entry and the return each jump to a detour and back. One counts, and the other does nothing.
 */
__asm__(".text\n"
        ".p2align 6; call_plainly: call 1f; dec %rdi; jnz call_plainly; ret\n"
        ".p2align 6; 1: ret\n"
        ".p2align 6; call_with_detours: call 1f; jmp 4f\n"
        "2: dec %rdi; jnz call_with_detours; ret\n"
        ".p2align 6; 1: jmp 5f\n"
        "3: ret\n"
        ".p2align 6; 4: jmp 2b\n"
        ".p2align 6; 5: incq -8(%rsp); jmp 3b\n");

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double time_of(void (*loop)(long))
{
    double start = now();
    loop(CALLS);
    return (now() - start) / CALLS;
}

static int next_stop(pid_t child)
{
    int status;
    while (!waitpid(child, &status, WNOHANG))
        sched_yield();
    return status;
}

/* One stop for each function, with one write of its detours and one of its jumps. */
static double time_of_first_call(void)
{
    const size_t size = FUNCTIONS * FUNCTION_SIZE;
    char *code = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    for (size_t at = 0; at < size; at += FUNCTION_SIZE)
        code[at] = (char)BREAKPOINT;
    CHECK(mprotect(code, 2 * size, PROT_READ | PROT_EXEC) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        for (size_t at = 0; at < size; at += FUNCTION_SIZE)
            ((void (*)(void))(code + at))();
        _exit(0);
    }
    char path[32], patch[FUNCTION_SIZE] = {(char)RETURN};
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    int memory = open(path, O_RDWR);
    double start = now();
    while (WIFSTOPPED(next_stop(child))) {
        struct user_regs_struct registers;
        CHECK(ptrace(PTRACE_GETREGS, child, NULL, &registers) == 0);
        off_t entry = (off_t)--registers.rip;
        CHECK(pwrite(memory, patch, sizeof patch, entry + (off_t)size) == sizeof patch);
        CHECK(pwrite(memory, patch, 1, entry) == 1);
        CHECK(ptrace(PTRACE_SETREGS, child, NULL, &registers) == 0);
        CHECK(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
    }
    return (now() - start) / FUNCTIONS;
}

int main(void)
{
    printf("%f %f\n", time_of(call_with_detours) - time_of(call_plainly), time_of_first_call());
    return 0;
}
