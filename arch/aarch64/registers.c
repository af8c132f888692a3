/*
 * A stopped thread's registers. At a syscall stop the kernel shows a flag in place of x7, and puts
 * the real value back over whatever is stored; so what is fetched there can be stored there.
 */
#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/aarch64_cpu.h"
#include "base/alloc.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

/* Some are newer than the build machine's headers. */
enum register_set {
    SET_INTEGERS = 1,
    SET_VECTORS = 2,
    SET_THREAD_POINTER = 0x401,
    SET_SYSCALL = 0x404,
    SET_SCALABLE = 0x405,
    SET_STREAMING = 0x40b,
    SET_SHADOW_STACK = 0x410,
};

enum {
    INTEGERS_SIZE = (PSTATE + 1) * sizeof(uint64_t),
    PSTATE_32_BIT = 1 << 4,
    PSTATE_BRANCH_TYPE = 3 << 10,
};

/* Returns how much was read. */
static size_t get(pid_t tid, enum register_set set, void *out, size_t size)
{
    struct iovec buffer = {out, size};
    return ptrace(PTRACE_GETREGSET, tid, (void *)(uintptr_t)set, &buffer) == 0 ? buffer.iov_len : 0;
}

static bool put(pid_t tid, enum register_set set, void *bytes, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, (void *)(uintptr_t)set, &(struct iovec){bytes, size}) == 0;
}

bool aarch64_fetch(pid_t tid, struct registers *registers)
{
    uint64_t *word = registers->word;
    int32_t active = -1;
    size_t size = get(tid, SET_INTEGERS, word, INTEGERS_SIZE);
    if (size == INTEGERS_SIZE) {
        get(tid, SET_SYSCALL, &active, sizeof active);
        get(tid, SET_THREAD_POINTER, &word[THREAD_POINTER], sizeof *word);
    } else {
        *registers = (struct registers){.word[PSTATE] = PSTATE_32_BIT};
    }
    word[SYSCALL_ACTIVE] = (uint64_t)(int64_t)active;
    return size;
}

bool aarch64_store(pid_t tid, const struct registers *registers)
{
    struct registers copy = *registers;
    int32_t active = (int32_t)copy.word[SYSCALL_ACTIVE];
    /* A thread that has just branched would otherwise need a landing pad wherever it is sent. */
    copy.word[PSTATE] &= ~(uint64_t)PSTATE_BRANCH_TYPE;
    return aarch64_running_abi(registers) && put(tid, SET_INTEGERS, copy.word, INTEGERS_SIZE) &&
           put(tid, SET_SYSCALL, &active, sizeof active);
}

const struct abi *aarch64_running_abi(const struct registers *registers)
{
    return registers->word[PSTATE] & PSTATE_32_BIT ? NULL : &aarch64_abi;
}

void aarch64_read_vectors(pid_t tid, uint64_t *words, size_t count)
{
    memset(words, 0, count * sizeof *words);
    get(tid, SET_VECTORS, words, count * sizeof *words);
}

/* The start of both scalable sets. */
struct scalable_header {
    uint32_t size, max_size;
    uint16_t length, max_length, flags, reserved;
};

enum {
    SCALABLE_IS_LIVE = 1
};

struct scalable_state {
    enum register_set set;
    size_t size;
    uint8_t bytes[];
};

/* A syscall ends streaming mode, and clears the predicates and all but 128 bits of each vector. */
void *aarch64_save_volatile(pid_t tid)
{
    static const enum register_set sets[] = {SET_STREAMING, SET_SCALABLE};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct scalable_header header;
        if (!get(tid, sets[i], &header, sizeof header) || !(header.flags & SCALABLE_IS_LIVE))
            continue;
        struct scalable_state *state = xcalloc(1, sizeof *state + header.size);
        state->set = sets[i];
        state->size = get(tid, sets[i], state->bytes, header.size);
        return state;
    }
    return NULL;
}

void aarch64_restore_volatile(pid_t tid, void *saved)
{
    struct scalable_state *state = saved;
    put(tid, state->set, state->bytes, state->size);
    free(state);
}

bool aarch64_read_scalable(pid_t tid, uint8_t out[static STANDBY_VECTORS_SIZE])
{
    enum {
        LONGEST_KEPT = 64
    };
    struct scalable_header header;
    return get(tid, SET_SCALABLE, &header, sizeof header) && (header.flags & SCALABLE_IS_LIVE) &&
           header.length <= LONGEST_KEPT && get(tid, SET_SCALABLE, out, STANDBY_VECTORS_SIZE);
}

bool aarch64_has_shadow_stack(pid_t tid)
{
    uint64_t features = 0;
    get(tid, SET_SHADOW_STACK, &features, sizeof features);
    return features & 1;
}
