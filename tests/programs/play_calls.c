/*
 * Makes the calls that tests/differential has written to its standard input, a file. Each is
 *
 *     u32 number, u32 pieces, u64 arguments[6]
 *
 * and then that many pieces of memory to fill first: u32 address, u32 size, and the bytes, padded
 * to 4. The number END ends the file. A seccomp filter refuses every call, so none acts on the
 * machine even if the tracer fails to inject its result. There is no libc, which makes calls too.
 */
#include <linux/filter.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/syscall.h>

/* As in tests/differential/memory.py. An unmapped gap follows each slot. */
enum {
    FIRST_SLOT = 0x10000000,
    SLOT_COUNT = 12,
    SLOT_SIZE = 0x2000,
    SLOT_DISTANCE = 0x10000,
    FILE_LIMIT = 1 << 28,
    END = 0xffff,
    REFUSAL = 38 /* ENOSYS */
};

typedef unsigned long word;

#ifdef __x86_64__
#define MAP_CALL SYS_mmap
__asm__("make_call: mov %rdi, %rax; mov %rsi, %r11; mov (%r11), %rdi; mov 8(%r11), %rsi\n"
        "mov 16(%r11), %rdx; mov 24(%r11), %r10; mov 32(%r11), %r8; mov 40(%r11), %r9\n"
        "syscall; ret");
#else
#define MAP_CALL SYS_mmap2
__asm__("make_call: push %ebx; push %esi; push %edi; push %ebp; mov 24(%esp), %eax\n"
        "mov (%eax), %ebx; mov 8(%eax), %ecx; mov 16(%eax), %edx; mov 24(%eax), %esi\n"
        "mov 32(%eax), %edi; mov 40(%eax), %ebp; mov 20(%esp), %eax; int $0x80\n"
        "pop %ebp; pop %edi; pop %esi; pop %ebx; ret");
#endif

word make_call(word number, const void *arguments);
void _start(void);

#define CALL(number, ...) make_call(number, (const uint64_t[6]){__VA_ARGS__})

static word checked(word result)
{
    if (result > (word)-4096)
        CALL(SYS_exit_group, 1);
    return result;
}

static void refuse_all_but_exit(void)
{
    static struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | REFUSAL),
    };
    static struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    checked(CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1));
    checked(CALL(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (word)&program));
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
    for (word i = 0; i < SLOT_COUNT; i++)
        checked(CALL(MAP_CALL, FIRST_SLOT + i * SLOT_DISTANCE, SLOT_SIZE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, (word)-1));
    const uint32_t *next =
        (const uint32_t *)checked(CALL(MAP_CALL, 0, FILE_LIMIT, PROT_READ, MAP_PRIVATE));
    refuse_all_but_exit();
    while (*next != END) {
        const uint32_t *call = next;
        next += 2 + 12;
        for (uint32_t piece = 0; piece < call[1]; piece++, next += 2 + (next[1] + 3) / 4)
            for (uint32_t i = 0; i < next[1]; i++)
                ((volatile char *)(word)next[0])[i] = ((const char *)(next + 2))[i];
        make_call(call[0], call + 2);
    }
    CALL(SYS_exit_group, 0);
}
