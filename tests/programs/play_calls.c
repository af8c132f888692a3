/*
 * Makes the calls that tests/differential has written to its standard input, a file. None reaches
 * the kernel: a seccomp filter hands each to a second process, which writes what the file says and
 * gives the result. There is no libc, which makes calls too.
 */
#include <linux/filter.h>
#include <linux/ioctl.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/syscall.h>

/* As in tests/differential/memory.py. An unmapped gap follows each slot. */
enum {
    FIRST_SLOT = 0x10000000,
    SLOT_COUNT = 12,
    SLOT_SIZE = 0x2000,
    SLOT_DISTANCE = 0x10000,
    FILE_LIMIT = 1 << 30,
    NUMBER_LIMIT = 1024,
    END = 0xffff
};

enum {
    KILL_SIGNAL = 9,
    SET_LISTENER_FLAGS = _IOW('!', 4, uint64_t), /* since Linux 6.6 */
    WAKE_ON_SAME_CPU = 1
};

/* Pieces of memory follow it: those to fill in before the call, and then those that it writes. */
struct call {
    uint32_t number;
    uint16_t given, written;
    int64_t result;
    uint64_t arguments[6];
};

struct piece {
    uint32_t address, size;
    char bytes[]; /* padded to 4 */
};

struct shared {
    const struct call *call;
    int listener;
};

typedef unsigned long word;

#if defined __x86_64__
#define MAP_CALL SYS_mmap
/* As in libc, so that xtrace finds the function, and room in it for a jump. */
__asm__(".type make_call, @function\n"
        "make_call: .cfi_startproc; mov %rdi, %rax; mov %rsi, %r11; mov (%r11), %rdi; mov 8(%r11), "
        "%rsi\n"
        "mov 16(%r11), %rdx; mov 24(%r11), %r10; mov 32(%r11), %r8; mov 40(%r11), %r9\n"
        "syscall; cmp $-4096, %rax; ret; .cfi_endproc; .size make_call, . - make_call");
#elif defined __aarch64__
#define MAP_CALL SYS_mmap
__asm__("make_call: mov x8, x0; ldp x4, x5, [x1, 32]; ldp x2, x3, [x1, 16]; ldp x0, x1, [x1]\n"
        "svc 0; ret");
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

static void *map_shared(word address, word size)
{
    word flags = MAP_SHARED | MAP_ANONYMOUS | (address ? MAP_FIXED : 0);
    return (void *)checked(CALL(MAP_CALL, address, size, PROT_READ | PROT_WRITE, flags, (word)-1));
}

static const struct piece *after(const struct piece *piece, unsigned count)
{
    while (count--)
        piece = (const struct piece *)(piece->bytes + ((piece->size + 3) & ~3U));
    return piece;
}

static const struct piece *pieces_of(const struct call *call)
{
    return (const struct piece *)(call + 1);
}

static const struct call *next_call(const struct call *call)
{
    return (const struct call *)after(pieces_of(call), call->given + call->written);
}

/* Copies each piece to its place, or with a mask of 0 clears that. */
static void fill(const struct piece *piece, unsigned count, char mask)
{
    for (; count--; piece = after(piece, 1))
        for (uint32_t i = 0; i < piece->size; i++)
            ((volatile char *)(word)piece->address)[i] = piece->bytes[i] & mask;
}

/* Syscalls that the file does not have are allowed, as xtrace's agent needs some. */
static int hand_over(const struct call *call)
{
    static struct sock_filter filter[2 * NUMBER_LIMIT + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    static char is_listed[NUMBER_LIMIT];
    unsigned short length = 1;
    for (; call->number != END; call = next_call(call)) {
        checked(call->number < NUMBER_LIMIT ? 0 : (word)-1);
        if (is_listed[call->number])
            continue;
        is_listed[call->number] = 1;
        filter[length++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 1);
        filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    }
    filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog program = {length, filter};
    checked(CALL(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1));
    return (int)checked(CALL(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                             (word)&program));
}

static void answer_calls(const volatile struct shared *shared, word player)
{
    CALL(SYS_prctl, PR_SET_PDEATHSIG, KILL_SIGNAL);
    while (!shared->listener && CALL(SYS_getppid, 0) == player)
        CALL(SYS_sched_yield, 0);
    word listener = (word)shared->listener;
    CALL(SYS_ioctl, listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
    while (CALL(SYS_getppid, 0) == player) {
        struct seccomp_notif request = {0};
        if (CALL(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_RECV, (word)&request))
            continue; /* a tracer has interrupted the call, which will come again */
        const struct call *call = shared->call;
        fill(after(pieces_of(call), call->given), call->written, ~0);
        struct seccomp_notif_resp response = {request.id, call->result};
        CALL(SYS_ioctl, listener, SECCOMP_IOCTL_NOTIF_SEND, (word)&response);
    }
    CALL(SYS_exit_group, 0);
}

#ifndef __aarch64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void)
{
    for (word i = 0; i < SLOT_COUNT; i++)
        map_shared(FIRST_SLOT + i * SLOT_DISTANCE, SLOT_SIZE);
    volatile struct shared *shared = map_shared(0, sizeof *shared);
    const struct call *call =
        (const struct call *)checked(CALL(MAP_CALL, 0, FILE_LIMIT, PROT_READ, MAP_PRIVATE));
    word player = CALL(SYS_getpid, 0);
    if (!checked(CALL(SYS_clone, CLONE_FILES)))
        answer_calls(shared, player);
    shared->listener = hand_over(call);
    for (; call->number != END; call = next_call(call)) {
        shared->call = call;
        fill(pieces_of(call), call->given, ~0);
        make_call(call->number, call->arguments);
        fill(pieces_of(call), call->given + call->written, 0);
    }
    CALL(SYS_exit_group, 0);
}
