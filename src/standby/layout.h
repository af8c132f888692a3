/*
 * The standby's memory, on which it and the engine agree. It is one mapping:
 *
 *   code, tables   read-only in the target; the engine writes them through /proc
 *   state          writable; the engine trusts nothing that it reads there
 *
 * Every field has the same size and place for a 32-bit target.
 */
#pragma once

#include "base/types.h"
#include "standby/offsets.h"

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

enum {
    STANDBY_PAGE = 4096,
    STANDBY_JOURNAL_SIZE = 1024,
    STANDBY_THREAD_LIMIT = 4096,
    STANDBY_BATCH_SIZE = 15,
    STANDBY_CALL_DATA_SIZE = 64,
    /* In si_errno: the engine has seen this trap, and si_addr is where the pc was then. */
    STANDBY_TRAP_SEEN = 0x78747263,
    /* In si_errno: another thread has sent this signal only to make this one check in. */
    STANDBY_SUMMONS = 0x78747273,
};

/* Offsets in the code. */
struct standby_header {
    uint64_t magic;
    uint32_t thunks;
    uint32_t stubs, stub_size;
    uint32_t syscall;  /* a syscall instruction, and then a return; 0 with no dispatch */
    uint32_t check_in; /* a function, for the agent, that takes the standby's address */
    uint32_t farewell; /* as a stub after its syscall, but told where to go on; or 0 */
    uint32_t held;     /* checks in, changes no register, and goes to the record's `resume` */
    uint32_t finisher; /* room for the code of arch/finisher.h */

    /* The loan: see arch/standby.h. All that it needs lies from `loan` to `loan_end`. */
    uint32_t loan;
    uint32_t loan_called; /* the calls are made, and gettid comes next */
    uint32_t loan_named;  /* just past gettid */
    uint32_t loan_rung;   /* just past tkill; 0 if the port has no bell */
    uint32_t loan_held;   /* the way home, once the mask is right */
    uint32_t loan_home;   /* a `struct loan_home` */
    uint32_t loan_end;

    uint32_t held_scalable; /* as `held`, and keeps the registers that a syscall clears; or 0 */
};

/* What a thunk stands for. */
struct standby_handler {
    uint64_t address;       /* or SIG_DFL or SIG_IGN */
    uint64_t flipped_flags; /* where the kernel's copy of the action differs from the program's */
};

enum journal_kind {
    JOURNAL_END,
    JOURNAL_PAGES,     /* for each bit of `detail`, a page that differs from its file by patches */
    JOURNAL_COPY,      /* a page that differed already; its original is the page at `detail` */
    JOURNAL_SEMAPHORE, /* of a USDT probe, which xtrace has raised */
    JOURNAL_MAPPING,   /* xtrace's own memory, of `detail` bytes */
    JOURNAL_FAR_JUMP,  /* a breakpoint in a detour, in place of a jump; `detail` goes on as well */
};

/* It never spans two pages, so a write of it is whole even if the writer is killed. */
struct journal_entry {
    uint64_t kind;
    target_addr address;
    uint64_t detail;
    uint64_t unused;
};

/* All zeroes while there is no agent. */
struct standby_agent {
    target_addr syscall;   /* as in the header, but out of dispatch's reach */
    target_addr abandoned; /* the flag that makes its hooks do nothing */
    struct address_range code;
    struct address_range hooks; /* the part of `code` from which a hook can start again */
    target_addr hook_restart;
    target_addr sample_block;
};

struct standby_tables {
    uint8_t vectors[STANDBY_VECTORS_SIZE]; /* of the thread on loan: see read_vectors */
    uint64_t forced_signals;
    uint64_t dispatches; /* xtrace, and not the program, has switched on syscall dispatch */
    uint64_t fronts;     /* the agent is to put a thunk in front of each new handler */
    struct standby_agent agent;
    _Alignas(32) struct standby_handler handlers[STANDBY_THUNK_COUNT];
    target_addr returns[STANDBY_STUB_COUNT]; /* where each stub goes on, or 0 */
    struct journal_entry journal[STANDBY_JOURNAL_SIZE + 1];
};

/* One of a loan's syscalls. */
struct standby_call {
    int64_t number; /* -1 ends the batch */
    uint64_t args[6];
    int64_t result;
    uint8_t data[STANDBY_CALL_DATA_SIZE];
};

struct standby_thread {
    int32_t pid, tid;   /* as the thread sees them. A pid of 0 ends the table. */
    target_addr block;  /* in the agent; it then holds `hidden` and `selector` */
    target_addr resume; /* see standby_threads_hold */
    uint32_t hidden;    /* signals that it has blocked, but that the kernel has not */
    uint32_t blocked;   /* the first 32 that the kernel had blocked at that time */
    uint8_t selector;   /* read by the kernel: see sources/ptrace/syscalls/dispatch.h */
    uint8_t dispatches;
    uint8_t is_in_stub;
    uint8_t is_in_sigaction;
    uint8_t has_checked_in; /* with the standby, so no trap of xtrace's can still reach it */
    /* For a port with no dispatch: see sources/ptrace/syscalls/syscall_sites.h. */
    uint8_t is_watched;      /* every syscall that it can make is at a site */
    uint8_t may_be_summoned; /* and while it sleeps in one, its block has `gate_return` */
    /* The standby's own: see summon_others and note_progress. */
    uint8_t is_summoned;
    uint8_t spells_run;
    uint8_t unused[19];
    uint32_t spell_began;
};

struct standby_state {
    struct standby_call batch[STANDBY_BATCH_SIZE + 1];
    int32_t lock; /* the pid of its holder, or 0 */
    uint8_t is_healed;
    uint8_t is_settled;       /* no thread needs to check in */
    uint8_t is_being_cleared; /* by a later xtrace */
    uint8_t unused[57];
    uint32_t retried[64]; /* see is_first_try */
    struct standby_thread threads[STANDBY_THREAD_LIMIT];
};

struct standby {
    union {
        struct standby_header header;
        uint8_t code[STANDBY_CODE_SIZE];
    };
    struct standby_tables tables;
    _Alignas(STANDBY_PAGE) struct standby_state state;
};

_Static_assert(offsetof(struct standby_call, args) == STANDBY_CALL_ARGS, "offsets.h");
_Static_assert(offsetof(struct standby_call, result) == STANDBY_CALL_RESULT, "offsets.h");
_Static_assert(sizeof(struct standby_call) == STANDBY_CALL_SIZE, "offsets.h");
_Static_assert(offsetof(struct standby, tables.vectors) == STANDBY_CODE_SIZE, "for assembly");
_Static_assert(sizeof(struct standby_thread) == 64 && sizeof(struct journal_entry) == 32,
               "neither may span two pages");

/*
 * Whether the thread's own instruction raised this signal, so that the kernel forced it on the
 * thread. The kernel also sends two that wait while they are blocked, as any sent signal does.
 */
static inline bool signal_was_forced(int signal, int code)
{
    enum {
        TRAP = 5,
        TRAP_OF_PERF_EVENT = 6,
        BUS = 7,
        BUS_OF_UNUSED_MEMORY = 5, /* BUS_MCEERR_AO */
    };
    return code > 0 && !(signal == TRAP && code == TRAP_OF_PERF_EVENT) &&
           !(signal == BUS && code == BUS_OF_UNUSED_MEMORY);
}

/* Takes the lowest run of set bits out of a JOURNAL_PAGES entry's `pages`. */
static inline struct address_range journal_take_run(target_addr base, uint64_t *pages)
{
    uint64_t bit = 1;
    struct address_range run = {base, base};
    for (; !(*pages & bit); bit <<= 1)
        run.start += STANDBY_PAGE;
    for (run.end = run.start; *pages & bit; bit <<= 1) {
        *pages &= ~bit;
        run.end += STANDBY_PAGE;
    }
    return run;
}

/* Which of the thunks from `first` on is at `address`, or STANDBY_THUNK_COUNT. */
static inline size_t thunk_index(target_addr first, target_addr address)
{
    return address - first < STANDBY_THUNK_COUNT * STANDBY_THUNK_SIZE
               ? (size_t)(address - first) / STANDBY_THUNK_SIZE
               : STANDBY_THUNK_COUNT;
}
