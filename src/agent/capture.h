/*
 * Capture plans: which bytes the agent copies for a call, so that it can be decoded later exactly
 * as it would be at a stop. src/decode derives them from a call's typed row.
 *
 * Plans are copied into the target, so they hold no pointers. The code behind this header runs
 * there: it is freestanding, calls nothing (not even memcpy), and reads the target's memory
 * directly. If such a read faults, the engine undoes the agent's work and handles the call at a
 * stop.
 */
#pragma once

#include "base/types.h"
#include "port.h"

enum {
    SYSCALL_ARG_COUNT = 6,
    CALL_RESULT_WORDS = 2
};

/* A call's arguments and results, undecoded. */
struct call_words {
    uint64_t integers[CALL_INTEGER_WORDS]; /* syscall arguments, or the argument registers */
    uint64_t results[CALL_RESULT_WORDS];   /* a failed syscall's is -errno, sign-extended */
    target_addr stack_args;                /* where a function's arguments in memory begin */
    uint64_t floats[CALL_FLOAT_WORDS];     /* the vector argument registers */
    uint64_t float_results[CALL_FLOAT_RESULT_WORDS];
};

enum capture_base {
    CAPTURE_ZERO,
    CAPTURE_ARG0, /* CAPTURE_ARG0 + n is integers[n] */
    CAPTURE_RESULT = CAPTURE_ARG0 + CALL_INTEGER_WORDS,
    CAPTURE_STACK_ARGS,
};

/* base + offset; or, if `load` is not 0, the unsigned integer of that many bytes stored there. */
struct capture_operand {
    uint8_t base;
    uint8_t load;
    uint16_t offset;
};

enum capture_kind {
    CAPTURE_BYTES,  /* `count` items of `unit` bytes */
    CAPTURE_STRING, /* through its terminator, or `count` bytes if that comes first */
    CAPTURE_IOVEC,  /* an array of `count` iovecs, at most `unit`, and the start of each buffer */
    CAPTURE_BITS,   /* the words that hold `count` bits */
    /* As CAPTURE_BYTES and CAPTURE_IOVEC, but a buffer that capture_is_framed takes a stop. */
    CAPTURE_PAYLOAD,
    CAPTURE_PAYLOAD_IOVEC,
    /*
     * `count` msghdrs, `unit` bytes apart, and their addresses. Passing descriptors takes a stop.
     */
    CAPTURE_MESSAGES,
    CAPTURE_FORMAT, /* a printf format and what it describes: see agent/format.h */
    CAPTURE_STOP,   /* what lies there is more than a plan can say, so the call takes a stop */

    /* These copy nothing, and ask the kernel: see agent/inquiry.h. */
    CAPTURE_CPU_TIME,
    CAPTURE_NO_NETLINK,         /* takes a stop if the socket that `count` gives is netlink's */
    CAPTURE_DESCRIPTOR,         /* the one that `count` gives */
    CAPTURE_DESCRIPTOR_ITEMS,   /* that which begins each item, as for CAPTURE_BYTES */
    CAPTURE_DESCRIPTOR_BITS,    /* those in a set, as for CAPTURE_BITS */
    CAPTURE_DESCRIPTORS_PASSED, /* those in `count` bytes of control messages */
};

enum capture_time {
    CAPTURE_AT_ENTRY,
    CAPTURE_AT_EXIT,
    CAPTURE_AT_SUCCESS, /* at exit, unless results[0] is an errno */
};

/* A step whose address is NULL does nothing. */
struct capture_step {
    uint8_t kind;
    uint8_t time;
    uint16_t unit;
    struct capture_operand address, count;
    uint32_t limit; /* the most bytes to copy from one place */
};

enum capture_flags {
    CAPTURE_INTEGERS = 1 << 0, /* a function's integers, results and stack_args */
    CAPTURE_FLOATS = 1 << 1,   /* its floats and float_results */
    CAPTURE_ERRNO = 1 << 2,    /* errno after it */
    CAPTURE_STACK = 1 << 3,    /* the registers and stack at entry, to unwind */
    CAPTURE_CALLERS = 1 << 4,  /* the same, or else only the return addresses: see event.callers */
};

/* In place of the return addresses that lie too far out to follow. */
enum {
    CHAIN_TRUNCATED = 0
};

enum {
    CAPTURE_MAX_STEPS = 15,
    CAPTURE_MAX_MATCHES = 2
};

/* What to say of a descriptor: -y is FD_DETAIL_PATH, -yy is all. */
enum fd_details {
    FD_DETAIL_PATH = 1 << 0,
    FD_DETAIL_DEVICE = 1 << 1,
    FD_DETAIL_SOCKET = 1 << 2,
    FD_DETAIL_PIDFD = 1 << 3,
    FD_DETAIL_SIGNALFD = 1 << 4,
    FD_DETAIL_EVENTFD = 1 << 5,
};

/* Holds if (integers[arg] & mask) == value, as all zeroes always does. */
struct capture_match {
    uint32_t mask, value;
    uint8_t arg;
};

struct capture_plan {
    struct capture_match matches[CAPTURE_MAX_MATCHES]; /* the plan applies if all hold */
    uint8_t flags;
    uint8_t step_count;
    uint8_t fd_details;
    struct capture_step steps[CAPTURE_MAX_STEPS];
};

/* Enough for every syscall's plans, under any options. */
enum {
    AGENT_POOL_FOR_SYSCALLS = 512 << 10
};

static inline bool plan_walks_callers(const struct capture_plan *plan)
{
    return (plan->flags & (CAPTURE_STACK | CAPTURE_CALLERS)) == CAPTURE_CALLERS;
}

static inline bool plan_needs_stack(const struct capture_plan *plan)
{
    return plan->flags & (CAPTURE_STACK | CAPTURE_CALLERS);
}

static inline const struct capture_plan *capture_choose(const struct capture_plan *plans,
                                                        size_t count, const uint64_t *integers)
{
    for (size_t i = 0; i < count; i++) {
        const struct capture_match *matches = plans[i].matches;
        if ((integers[matches[0].arg] & matches[0].mask) == matches[0].value &&
            (integers[matches[1].arg] & matches[1].mask) == matches[1].value)
            return &plans[i];
    }
    return NULL;
}

enum {
    CAPTURE_SMALLEST_FRAME = 16
};

/* True if a buffer that starts with the 32-bit `length` may hold netlink messages. */
static inline bool capture_is_framed(uint32_t length, uint64_t size)
{
    return length >= CAPTURE_SMALLEST_FRAME && length <= size;
}

/* The words of a struct msghdr, and the one that a struct mmsghdr adds. */
enum message_word {
    MESSAGE_NAME = 0,
    MESSAGE_NAME_SIZE = 1,
    MESSAGE_CONTROL = 4,
    MESSAGE_CONTROL_SIZE = 5,
    MESSAGE_LENGTH = 7,
    MESSAGE_WORDS,
};

/* The level and type of a control message that passes descriptors, SOL_SOCKET and SCM_RIGHTS. */
#define CONTROL_RIGHTS UINT64_C(0x100000001)
/* The same for SCM_PIDFD. */
#define CONTROL_PIDFD UINT64_C(0x400000001)

/* What a step copied. The bytes follow, padded to a multiple of 8. */
struct capture_chunk {
    target_addr address;
    uint64_t size;
};

static inline bool capture_has_room(uint64_t size, const uint8_t *out, const uint8_t *end)
{
    uint64_t room = (uint64_t)(end - out);
    return size <= room && sizeof(struct capture_chunk) + align_up(size, 8) <= room;
}

/* Completes the chunk at `out`, whose bytes are in place, and returns its end. */
static inline uint8_t *capture_close(target_addr address, uint64_t size, uint8_t *out)
{
    struct capture_chunk *chunk = (struct capture_chunk *)out;
    chunk->address = address;
    chunk->size = size;
    return out + sizeof *chunk + align_up(size, 8);
}

struct inquirer;

/*
 * Runs the entry or exit steps of `plan`, writing chunks from `out` on. Returns where they end, or
 * NULL if they would pass `end` or the call turns out to need a stop. A failed syscall has exit
 * steps too. `out` is aligned to 8.
 */
uint8_t *capture_run(const struct capture_plan *plan, bool at_exit, const struct call_words *words,
                     struct inquirer *inquirer, uint8_t *out, const uint8_t *end);

/* Writes one chunk, under the same terms, which says that these bytes lie at `address`. */
uint8_t *capture_put(target_addr address, const void *bytes, uint64_t size, uint8_t *out,
                     const uint8_t *end);
/* The same for the bytes that do lie there. */
uint8_t *capture_copy(target_addr address, uint64_t size, uint8_t *out, const uint8_t *end);
/* The same for a string: through its terminator, or `limit` bytes if that comes first. */
uint8_t *capture_copy_string(target_addr address, uint64_t limit, uint8_t *out, const uint8_t *end);
