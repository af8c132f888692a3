/* The interpreter is checked against the kernel, which runs the same filters in a child. */
#include "random.h"
#include "unit.h"

#include "arch/abi.h"
#include "sources/ptrace/control/bpf_filter.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BODY_LENGTH = 24,
    SCRATCH_WORDS = 3,
    VERDICT_BITS = 0x7f,
};

struct program {
    struct sock_filter steps[BODY_LENGTH + 32];
    unsigned short length;
};

static void add(struct program *program, uint16_t code, uint32_t k)
{
    program->steps[program->length++] = (struct sock_filter)BPF_STMT(code, k);
}

/* Often small, so that comparisons find equal values and divisions find zero. */
static uint32_t random_operand(void)
{
    return (uint32_t)(random_below(2) ? random_word() : random_below(4));
}

static void add_random_step(struct program *program, unsigned steps_after)
{
    static const uint16_t sums[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND, BPF_OR, BPF_XOR};
    static const uint16_t shifts[] = {BPF_LSH, BPF_RSH};
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    static const uint16_t scratch[] = {BPF_ST, BPF_STX, BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM};
    static const uint16_t others[] = {
        BPF_LD | BPF_IMM,  BPF_LDX | BPF_IMM,  BPF_LD | BPF_LEN,   BPF_LDX | BPF_LEN,
        BPF_ALU | BPF_NEG, BPF_MISC | BPF_TAX, BPF_MISC | BPF_TXA,
    };
    /* Not the instruction pointer, which the test does not know. */
    static const uint32_t offsets[] = {0, 4, 16, 20, 24, 36, 48, 56, 60};
    uint16_t source = random_below(2) ? BPF_X : BPF_K;
    uint32_t k = random_operand();
    uint64_t distances = min_u64(steps_after, 3) + 1;
    switch (random_below(9)) {
    case 0:
        add(program, BPF_LD | BPF_ABS, RANDOM_ITEM(offsets));
        break;
    case 1:
        add(program, BPF_ALU | RANDOM_ITEM(shifts) | source, k % 32);
        break;
    case 2:
        add(program, BPF_JMP | RANDOM_ITEM(tests) | source, k);
        program->steps[program->length - 1].jt = (uint8_t)random_below(distances);
        program->steps[program->length - 1].jf = (uint8_t)random_below(distances);
        break;
    case 3:
        add(program, BPF_JMP | BPF_JA, k % distances);
        break;
    case 4:
        add(program, RANDOM_ITEM(scratch), k % SCRATCH_WORDS);
        break;
    case 5:
        add(program, RANDOM_ITEM(others), k);
        break;
    default:
        add(program, BPF_ALU | RANDOM_ITEM(sums) | source, k ? k : 1);
    }
}

/* It lets all but getppid by, and fails that with a digest of what it has calculated. */
static struct program random_program(void)
{
    struct program program = {{BPF_STMT(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, nr)),
                               BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
                               BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)},
                              3};
    for (unsigned word = 0; word < SCRATCH_WORDS; word++)
        add(&program, BPF_ST, word);
    add(&program, BPF_LDX | BPF_IMM, random_operand());
    for (unsigned left = BODY_LENGTH; left-- > 0;)
        add_random_step(&program, left);
    add(&program, BPF_ALU | BPF_ADD | BPF_X, 0);
    add(&program, BPF_ALU | BPF_MUL, 0x9e3779b1);
    add(&program, BPF_ALU | BPF_RSH, 25);
    add(&program, BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO);
    add(&program, BPF_RET | BPF_A, 0);
    return program;
}

static uint32_t kernel_verdict(const struct sock_fprog *filter, const __u64 *args)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSYS, SIG_DFL);
        if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) != 0)
            _exit(VERDICT_BITS + 1);
        long result = syscall(SYS_getppid, args[0], args[1], args[2], args[3], args[4], args[5]);
        _exit(result ? errno : 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        return SECCOMP_RET_KILL;
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) <= VERDICT_BITS);
    return SECCOMP_RET_ERRNO | WEXITSTATUS(status);
}

TEST(random_filters_give_the_kernel_s_verdict)
{
    size_t divisions_by_zero = 0;
    for (int trial = 0; trial < 400; trial++) {
        struct program program = random_program();
        struct sock_fprog filter = {program.length, program.steps};
        struct seccomp_data data = {.nr = SYS_getppid, .arch = abis[0]->audit_arch};
        for (size_t i = 0; i < COUNT_OF(data.args); i++)
            data.args[i] = random_word() << 32 | random_operand();
        uint32_t verdict = bpf_filter_run(&filter, &data);
        assert_int_equal(verdict, kernel_verdict(&filter, data.args));
        divisions_by_zero += verdict == SECCOMP_RET_KILL;

        data.nr = SYS_getpid;
        assert_int_equal(bpf_filter_run(&filter, &data), SECCOMP_RET_ALLOW);
    }
    assert_in_range(divisions_by_zero, 1, 100);
}

TEST(a_filter_that_runs_off_its_end_kills)
{
    struct sock_filter steps[] = {BPF_STMT(BPF_JMP | BPF_JA, 0),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    const struct seccomp_data data = {0};
    assert_int_equal(bpf_filter_run(&(struct sock_fprog){2, steps}, &data), SECCOMP_RET_ALLOW);
    assert_int_equal(bpf_filter_run(&(struct sock_fprog){1, steps}, &data), SECCOMP_RET_KILL);
    steps[0].k = UINT32_MAX;
    assert_int_equal(bpf_filter_run(&(struct sock_fprog){2, steps}, &data), SECCOMP_RET_KILL);
}

RUN_TESTS(cmocka_unit_test(random_filters_give_the_kernel_s_verdict),
          cmocka_unit_test(a_filter_that_runs_off_its_end_kills))
