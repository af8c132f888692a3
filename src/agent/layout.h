/*
 * The memory that the agent and the engine agree on. The agent has three kinds of mapping:
 *
 *   image and tables  one for the process; read-only there, written by the engine through /proc
 *   block             one for each thread; private; its state and the stack that hooks run on
 *   ring              one for each thread; shared with the engine; records of calls
 *
 * The target can corrupt a ring at any moment, so the engine checks all that it reads there, and
 * nothing in a ring can make the agent write outside it.
 */
#pragma once

#include "agent/fingerprint.h"
#include "agent/inquiry.h"
#include "agent/offsets.h"
#include "arch/abi.h"
#include "model/point.h"

enum {
    CACHE_LINE = 64
};

/* Offsets in the image. */
struct agent_header {
    uint32_t hook;
    uint32_t gate;    /* makes a syscall and then runs a hook; 0 if each detour has its own */
    uint32_t syscall; /* a syscall instruction: the gate's, if there is one */
    uint32_t stop;    /* the breakpoint by which the agent hands a call to the engine */
    /* For the standby: where a hook that has begun starts again; a syscall and a return, or 0. */
    uint32_t restart, own_syscall;
    uint32_t port[7]; /* for the port's own use */
};

enum hook_kind {
    HOOK_PROBE,
    HOOK_RETURN,
    HOOK_WRAPPED_ENTRY,
    HOOK_WRAPPED_RETURN, /* its `callee` is the number of a leaf function */
    HOOK_SYSCALL_ENTRY,
    HOOK_SYSCALL_EXIT,
    QUICK_HOOK_KINDS =
        HOOK_SYSCALL_ENTRY, /* those before it may have a quick form: see arch/agent.h */
};

/* Plans are at an offset in the pool. The one at its start, all zeroes, copies nothing. */
enum {
    PLAN_COPIES_NOTHING = 0
};

struct plan_list {
    uint32_t offset, count;
};

/* One hook in a detour. Its addresses include the module's bias. */
struct agent_hook {
    uint64_t quick_header; /* for a quick hook: the first word of its record */
    target_addr pc;        /* the site; for a syscall, the address after it */
    uint8_t kind;
    uint8_t form; /* enum probe_form */
    int8_t guard_register;
    uint8_t operand_count;
    uint32_t callee;
    /* Of the guarded hooks at one site, only the first that matches counts. 0 ends the chain. */
    uint32_t earlier_guarded;
    struct plan_list plans;
    bool is_entry_only;
    bool is_tallied;
    bool is_go;
    target_addr after; /* the address after the site's instruction */
    target_addr guard_slot;
    target_addr bias;
    struct probe_operand operands[];
};

enum syscall_action {
    SYSCALL_STOP, /* also for a number that the engine has not met */
    SYSCALL_PASS,
    SYSCALL_RECORD,
};

/* What else the agent must look at in a syscall. */
enum syscall_check {
    CHECK_NOTHING,
    CHECK_MMAP,        /* stop if it maps a file's code, or at a guarded range */
    CHECK_RANGE,       /* stop if its first two arguments touch a guarded range */
    CHECK_MPROTECT,    /* the same; with no dispatch, also if it makes any code */
    CHECK_REMAP,       /* the same, or if the range that it is to fill does */
    CHECK_BRK,         /* stop if the heap would reach xtrace's memory */
    CHECK_ARCH_PRCTL,  /* stop unless it only sets the thread pointer */
    CHECK_OPEN,        /* stop if it opens a file named "mem" for writing */
    CHECK_OPENAT,      /* the same, with its path and flags one argument later */
    CHECK_OPENAT2,     /* the same, whatever its flags, which lie in memory */
    CHECK_SIGACTION,   /* see signal_hooks.c */
    CHECK_SIGPROCMASK, /* the same */
    CHECK_EINTR,       /* stop if it fails with EINTR */
    /* The same, or if it moves less than it was asked to: see agent/short_counts.h. */
    CHECK_SENT_BYTES,
    CHECK_SENT_VECTOR,
    CHECK_SENT_MESSAGE,
    CHECK_RECEIVED_BYTES,
    CHECK_RECEIVED_MESSAGE,
};

static inline bool open_may_write(enum syscall_check check, const uint64_t *args)
{
    const uint64_t access_mode = 3;
    return check == CHECK_OPENAT2 || (check == CHECK_OPEN && (args[1] & access_mode)) ||
           (check == CHECK_OPENAT && (args[2] & access_mode));
}

struct agent_syscall {
    struct plan_list plans;
    uint8_t check;
    uint8_t action;
};

enum {
    GUARDED_RANGE_LIMIT = 2048,
    ADDRESS_TABLE_PROBES = 32,
    WALK_TABLE_MASK = (1 << 16) - 1,
};

/* In a return table entry: the address is known, but nothing watches it. */
#define RETURN_UNWATCHED (UINT64_C(1) << 63)

enum walk_base {
    WALK_FROM_SP,
    WALK_FROM_FRAME_POINTER,
    WALK_ENDS, /* the outermost frame */
};

enum {
    WALK_LIMIT = 1024, /* of frames */
    WALK_LARGEST_FRAME = (1 << 30) - 1,
};

/* From the frame that a call returns to at `pc`, to the frame outside it. */
struct walk_step {
    target_addr pc;
    /* The outer frame's stack pointer is the base and `frame_size`. */
    uint32_t base : 2;
    uint32_t frame_size : 30;
    /* How far below that these are saved. The frame pointer's is 0 if it is unchanged. */
    uint16_t return_depth, frame_pointer_depth;
};

struct walk_table {
    uint64_t frame_pointer; /* its DWARF number */
    uint64_t code_address_mask;
    struct walk_step steps[WALK_TABLE_MASK + ADDRESS_TABLE_PROBES]; /* see address_table_home */
};

struct agent_tables {
    /* Blocks, or 0, for a port that finds them by thread pointer: see thread_table_home. */
    target_addr threads[(1 << AGENT_THREAD_TABLE_BITS) + AGENT_THREAD_TABLE_PROBES];
    /* The return addresses that the engine has dealt with: see address_table_home. */
    struct return_table {
        target_addr entries;
        uint64_t mask;
    } returns;
    /* The engine has left but could not take the agent away: do nothing. */
    bool abandoned;
    bool needs_known_stacks; /* a runtime's frames lie outside what could be copied */
    bool errno_known;
    int64_t errno_offset; /* from the thread pointer; 0 if the program has none */
    uint64_t forced_signals;
    target_addr standby;    /* or 0 */
    target_addr heap_limit; /* see break_reaches */
    struct agent_syscall syscalls[SYSCALL_NUMBER_LIMIT];
    /* By the low half of its number: whether a syscall needs no hook at all. */
    bool is_bypassed[1 << 16];
    /* Memory that has patches or is xtrace's own. */
    uint64_t guarded_count;
    struct address_range guarded[GUARDED_RANGE_LIMIT];
    struct walk_table walk;
    struct fingerprint_table fingerprints;
    /* Hooks and plans. */
    _Alignas(8) uint8_t pool[];
};

/* Whether a heap that ends at `end` would run into a mapping at `limit`, which is 0 for none. */
static inline bool break_reaches(target_addr end, target_addr limit)
{
    const uint64_t kernels_gap = 1 << 20;
    return limit && end > limit - kernels_gap;
}

/* An address is in this entry or one of the next ADDRESS_TABLE_PROBES - 1. */
static inline size_t address_table_home(target_addr address, uint64_t mask)
{
    /* Neighbours share a page of the table, so a small program touches few of them. */
    uint64_t region = (address >> 12) * AGENT_HASH_MULTIPLIER >> 32;
    return (region + (address >> 2 & 0x3ff)) & mask;
}

/* A thread's block is in this entry or one of the next AGENT_THREAD_TABLE_PROBES - 1. */
static inline size_t thread_table_home(uint64_t thread_pointer)
{
    return thread_pointer * AGENT_HASH_MULTIPLIER >> (64 - AGENT_THREAD_TABLE_BITS);
}

enum record_type {
    RECORD_ENTRY,
    RECORD_RETURN,
    RECORD_SYSCALL_ENTRY,
    RECORD_SYSCALL_EXIT,
    RECORD_WRAPPED_RETURN,
    RECORD_SAMPLE,    /* the same, with two more words: a leaf function's number, and its count */
    RECORD_SLOW_CALL, /* of the leaf function `subject`, which began before the ticks in `value` */
    /* An entry that is only counted. Its path follows, the parent, if it is new, and its site. */
    RECORD_COUNTED_ENTRY,
};

/* Which optional parts follow a record, in this order. The rest of it is capture chunks. */
enum record_parts {
    PART_GOROUTINE = 1 << 7, /* a struct goroutine_place */
    PART_INTEGERS = 1 << 0,  /* CALL_INTEGER_WORDS words; at a return, the second result */
    PART_FLOATS = 1 << 1,    /* CALL_FLOAT_WORDS words; at a return, CALL_FLOAT_RESULT_WORDS */
    PART_ERRNO = 1 << 2,     /* one word */
    PART_REGISTERS = 1 << 3, /* the pc, then AGENT_FRAME_REGISTERS words */
    PART_CALLERS = 1 << 6,   /* in place of those: a count, then that many words of a call_chain */
    PART_FINGERPRINT = PART_REGISTERS | PART_CALLERS, /* in place of either: one word */
    PART_COST = 1 << 4,                               /* one word: the ticks that copying took */
    PART_UNWATCHED = 1 << 5, /* no words: this call's return will not be seen */
};

struct record {
    uint16_t words; /* its whole size */
    uint8_t type : 4;
    uint8_t form : 3;     /* enum probe_form */
    uint8_t is_quick : 1; /* a quick hook wrote it, with no parts and no result */
    uint8_t parts;
    /* A callee's id; the low half of a return site; or a syscall's number, and above it a path. */
    uint32_t subject;
    uint64_t ticks;
    target_addr frame; /* the stack pointer outside the call */
    uint64_t value;    /* at an entry the caller, at an exit the result */
};

enum {
    SYSCALL_PATH_SHIFT = 16,
    RING_SIZE = AGENT_RING_SIZE,
    RECORD_MAX_SIZE = 124 << 10,
    STACK_COPY_LIMIT = 48 << 10,
};

enum {
    TALLY_LIMIT = 608,
    /* Calls are timed this many in a row. Only the last, with the hooks warm, is a sample. */
    TALLY_BURST = 8,
};

/* While `count` is below `limit`, the function's calls are only counted. */
struct tally {
    uint64_t count, limit;
};

/* In `beat_at_entry`: the counted call has made a syscall, so its return must write a record. */
#define TALLY_MADE_SYSCALL (UINT64_C(1) << 63)

/* See sources/ptrace/calls/tallies.h. Each array is by the number of a leaf function. */
struct tally_board {
    /* The engine's to write. `beat_ticks` is 0 for a moment after each beat. */
    _Alignas(CACHE_LINE) uint64_t beat;
    uint64_t beat_ticks;
    uint16_t stride_masks[TALLY_LIMIT];

    _Alignas(CACHE_LINE) uint64_t beat_at_entry;
    uint8_t timed_calls[TALLY_LIMIT];
    struct tally tallies[TALLY_LIMIT];
};

/*
 * A branch to a return site looks like another return, for as long as the address stays where the
 * real one left it. It is the program's, and hardened code reads it. So a return is not recorded
 * twice running. The engine ignores any repeat that gets past this.
 */
struct latest_return {
    uint64_t head; /* after its record */
    target_addr frame;
};

/* `head` and `tail` count bytes. A record starts within RING_SIZE and is never split. */
struct agent_ring {
    _Alignas(CACHE_LINE) uint64_t head;
    struct latest_return latest_return;
    _Alignas(CACHE_LINE) uint64_t tail;
    struct tally_board board;
    _Alignas(4096) uint8_t data[RING_SIZE + RECORD_MAX_SIZE];
};

/* A call whose plan needs more at its return than the first result. */
struct pending_call {
    target_addr frame;
    target_addr plan;
    uint64_t integers[CALL_INTEGER_WORDS];
};

enum {
    PENDING_LIMIT = 48
};

struct pending_calls {
    /* If not 0, older calls are left out, and a return to this frame or beyond takes a stop. */
    target_addr spilled_frame;
    uint64_t count;
    struct pending_call calls[PENDING_LIMIT];
};

/* The program's registers, as the entry code saves them at the top of the hook stack. */
struct agent_frame {
    uint64_t head; /* of the ring, before this hook */
    uint64_t flags;
    uint64_t value[AGENT_FRAME_REGISTERS]; /* by DWARF number */
    target_addr resume;                    /* in the detour */
    uint64_t descriptor;
};

/* The wrapped call in progress: see sources/ptrace/sites/wrapping.h. */
struct wrap_state {
    target_addr frame; /* where its return address lay, or 0 if there is none */
    target_addr return_address;
    bool is_timed;
};

/* What is left to do after an rt_sigprocmask or an rt_sigaction: see signal_hooks.c. */
struct signal_call {
    uint8_t check;
    bool has_more_to_do;
    uint32_t hidden_before, hidden_after;
    uint64_t action[4];
};

/* Where a thread that counts calls by path has got to: see agent/path_board.h. */
struct path_state {
    uint32_t top;     /* the innermost level, in bytes */
    uint32_t limit;   /* a call made at this level or above takes a stop */
    uint32_t current; /* the innermost path */
    uint8_t is_in_hook;
    bool is_counting;
    /*
     * The calls left until one writes a record. Those show which sites are hot, and only a full
     * ring shows a dead engine.
     */
    int16_t pulse;
};

/* The first of a block's AGENT_BLOCK_SIZE bytes; the hook stack grows down from their end. */
struct agent_block {
    target_addr saved_sp, stack_top;
    target_addr hook, gate;
    target_addr self, ring;
    /* If it is found in the table of threads: by what, and not 0 while a thread is using it. */
    uint64_t thread_pointer, lock;
    target_addr pool;
    target_addr quick_hooks[QUICK_HOOK_KINDS];
    target_addr tables;
    target_addr gate_return;   /* during a syscall that takes no stop: the address after it */
    target_addr farewell;      /* 0 until the standby says where to go after one with no hooks */
    uint32_t hidden;           /* see sources/ptrace/standby/standby_threads.h */
    uint8_t dispatch_selector; /* see sources/ptrace/syscalls/dispatch.h and handler_frames.h */
    struct wrap_state wrap;
    /* The ring has room up to here: a copy, which spares the agent the engine's cache line. */
    uint64_t head_limit;
    struct signal_call signal_call;
    struct path_state paths;
    struct address_range stack; /* what CAPTURE_STACK may copy */
    uint64_t blocked; /* the thread's signal mask: see sources/ptrace/control/forced_signals.h */

    /* The syscall in progress. Without a plan, its entry was not recorded. */
    uint8_t syscall_check;
    target_addr syscall_plan;
    uint64_t wait_began; /* in ticks, if it is not recorded */
    uint64_t syscall_number;
    /* For a port whose result takes the place of the first argument. The sp is 0 between calls. */
    target_addr syscall_sp;
    uint64_t first_argument;
    _Alignas(16) uint8_t
        alignment_check[16]; /* a port may write here, to prove its block register */

    struct pending_calls pending;
    struct inquirer inquirer;
    struct frame_chain chain;
};

_Static_assert(offsetof(struct agent_tables, abandoned) == AGENT_TABLES_ABANDONED, "offsets.h");
_Static_assert(offsetof(struct agent_block, saved_sp) == AGENT_BLOCK_SAVED_SP, "offsets.h");
_Static_assert(offsetof(struct agent_block, stack_top) == AGENT_BLOCK_STACK_TOP, "offsets.h");
_Static_assert(offsetof(struct agent_block, hook) == AGENT_BLOCK_HOOK, "offsets.h");
_Static_assert(offsetof(struct agent_block, gate) == AGENT_BLOCK_GATE, "offsets.h");
_Static_assert(offsetof(struct agent_block, self) == AGENT_BLOCK_SELF, "offsets.h");
_Static_assert(offsetof(struct agent_block, ring) == AGENT_BLOCK_RING, "offsets.h");
_Static_assert(offsetof(struct agent_block, thread_pointer) == AGENT_BLOCK_THREAD_POINTER,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, lock) == AGENT_BLOCK_LOCK, "offsets.h");
_Static_assert(offsetof(struct agent_block, tables) == AGENT_BLOCK_TABLES, "offsets.h");
_Static_assert(offsetof(struct agent_block, gate_return) == AGENT_BLOCK_GATE_RETURN, "offsets.h");
_Static_assert(offsetof(struct agent_block, farewell) == AGENT_BLOCK_FAREWELL, "offsets.h");
_Static_assert(offsetof(struct agent_block, hidden) == AGENT_BLOCK_HIDDEN, "offsets.h");
_Static_assert(offsetof(struct agent_block, dispatch_selector) == AGENT_BLOCK_SELECTOR,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, wrap.frame) == AGENT_BLOCK_WRAP_FRAME, "offsets.h");
_Static_assert(offsetof(struct agent_block, wrap.return_address) == AGENT_BLOCK_WRAP_RETURN,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, wrap.is_timed) == AGENT_BLOCK_WRAP_IS_TIMED,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, head_limit) == AGENT_BLOCK_HEAD_LIMIT, "offsets.h");
_Static_assert(offsetof(struct agent_block, pool) == AGENT_BLOCK_POOL, "offsets.h");
_Static_assert(offsetof(struct agent_hook, quick_header) == AGENT_HOOK_QUICK_HEADER, "offsets.h");
_Static_assert(offsetof(struct agent_hook, pc) == AGENT_HOOK_PC, "offsets.h");
_Static_assert(offsetof(struct agent_ring, data) == AGENT_RING_DATA, "offsets.h");
_Static_assert(offsetof(struct agent_tables, returns) == AGENT_TABLES_RETURNS, "offsets.h");
_Static_assert(offsetof(struct agent_block, signal_call.check) == AGENT_BLOCK_SIGNAL_CALL,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, paths.top) == AGENT_BLOCK_PATHS_TOP, "offsets.h");
_Static_assert(offsetof(struct agent_block, paths.limit) == AGENT_BLOCK_PATHS_LIMIT, "offsets.h");
_Static_assert(offsetof(struct agent_block, paths.current) == AGENT_BLOCK_PATHS_CURRENT,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, paths.is_in_hook) == AGENT_BLOCK_PATHS_IN_HOOK,
               "offsets.h");
_Static_assert(offsetof(struct agent_block, paths.pulse) == AGENT_BLOCK_PATHS_PULSE, "offsets.h");
_Static_assert(offsetof(struct agent_tables, threads) == AGENT_TABLES_THREADS, "offsets.h");
_Static_assert(offsetof(struct agent_ring, head) == AGENT_RING_HEAD, "offsets.h");
_Static_assert(offsetof(struct agent_ring, latest_return.head) == AGENT_RING_RETURN_HEAD,
               "offsets.h");
_Static_assert(offsetof(struct agent_ring, latest_return.frame) == AGENT_RING_RETURN_FRAME,
               "offsets.h");
_Static_assert(sizeof(struct agent_ring) == AGENT_RING_PATHS, "offsets.h");

/* Completes a hook that is to be quick. */
static inline void agent_hook_make_quick(struct agent_hook *hook)
{
    union {
        struct record record;
        uint64_t first_word;
    } header = {{.words = sizeof(struct record) / sizeof(uint64_t), .is_quick = true}};
    header.record.type = hook->kind == HOOK_RETURN           ? RECORD_RETURN
                         : hook->kind == HOOK_WRAPPED_RETURN ? RECORD_WRAPPED_RETURN
                                                             : RECORD_ENTRY;
    header.record.subject = hook->kind == HOOK_RETURN ? (uint32_t)hook->pc : hook->callee;
    hook->quick_header = header.first_word;
}

static inline bool plan_needs_pending(const struct capture_plan *plan)
{
    if (plan->flags & (CAPTURE_FLOATS | CAPTURE_ERRNO))
        return true;
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].time != CAPTURE_AT_ENTRY)
            return true;
    return false;
}
