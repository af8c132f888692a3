/*
 * A task's syscall in progress, whether it is seen by stops, by the agent's records, or begun one
 * way and ended the other.
 *
 * Stopping a thread interrupts its syscall, which then goes on (restarts.h). Unless a signal of the
 * program's was the cause, this stays one call.
 */
#pragma once

#include "sources/ptrace/control/forced_signals.h"
#include "sources/ptrace/engine.h"
#include "sources/ptrace/stops.h"
#include "sources/ptrace/syscalls/waited_file.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

struct open_call;
struct syscall_rule;
struct task;

enum syscall_phase {
    SYSCALL_OUTSIDE,
    SYSCALL_IN_AGENT,  /* its entry was recorded */
    SYSCALL_INSIDE,    /* between its two stops */
    SYSCALL_RESUMING,  /* the next entry is this same call again */
    SYSCALL_FINISHING, /* its remainder runs in the finisher */
};

/* What the finisher's last step showed of the call. */
enum remainder_state {
    REMAINDER_UNKNOWN,
    REMAINDER_OWED,
    REMAINDER_SETTLED,
};

struct syscall_state {
    enum syscall_phase phase;
    const struct syscall_rule *rule;
    uint64_t args[SYSCALL_ARG_COUNT];
    target_addr after;      /* the program's address just past the instruction */
    struct open_call *open; /* NULL if it is not selected, or its exit is reported */
    bool take_stop;         /* the next syscall goes to the kernel with stops, not to dispatch */

    uint64_t since;        /* when its timeout began */
    uint64_t asleep_since; /* the same, for a call whose entry was not seen; or 0 */
    uint64_t timeout;      /* its timespec in nanoseconds, once that has been read */
    int64_t interruption;  /* what it was interrupted with: a count or -errno; or 0 */
    enum remainder_state remainder;
    bool is_ready;             /* the finisher has waited for its descriptor */
    bool is_timed_by_terminal; /* and has gone to the finisher for the time that it has left */
    bool starts_afresh;        /* it would have been restarted untraced too, with a new timeout */
    bool is_rerun;             /* see timeout_begin_reruns */
    bool exit_reported;
    bool timeout_shortened;
    bool has_no_length;                /* see listed_memory.h */
    unsigned causeless_interruptions;  /* in a row */
    unsigned signals_seen;             /* by its process, at the last of those */
    struct send_timeout brief_timeout; /* see finisher_commit */

    struct tamper tamper;
    /* For process_changes.c. */
    bool sets_action, installs_filter, changes_modules;
    bool is_cloning; /* until its child is reported */
    bool withdraws_first;
    struct address_range to_withdraw[2];
    struct kernel_sigaction new_action;
    size_t mappings_before; /* how many xtrace had made */
};

/* The kernel's codes for an interrupted call, which never reach the program. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOINTR,
    ERESTARTNOHAND,
    ERESTART_RESTARTBLOCK = 516,
};

static inline bool syscall_is_restarting(int64_t result)
{
    return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

static inline int64_t syscall_signed(const struct abi *abi, uint64_t word)
{
    return abi->word_size == sizeof(int32_t) ? (int32_t)word : (int64_t)word;
}

static inline bool stop_is_syscall(const struct stop *stop)
{
    return stop->status >> 8 == (SIGTRAP | 0x80);
}

static inline bool syscall_info(pid_t tid, struct __ptrace_syscall_info *info)
{
    return ptrace(PTRACE_GET_SYSCALL_INFO, tid, (void *)sizeof *info, info) > 0;
}

/* What a task that is not stopped sleeps in, going by /proc; or NULL. */
const struct syscall_rule *syscall_blocked_in(struct task *task);

/* Handles a syscall stop or a seccomp stop. */
void syscalls_on_stop(struct task *task);

/*
 * The task has entered a syscall. Returns the call to announce, or NULL if there is none or this
 * entry continues an interrupted one. The caller sets the phase.
 */
struct open_call *syscall_begin(struct task *task, const struct syscall_rule *rule,
                                const uint64_t *args, target_addr sp, target_addr after);
/* Reports its exit. */
void syscall_finish(struct task *task, int64_t result, const struct memory *memory);

/* The same at a stop, unless the call was only interrupted. */
void syscall_end_at_stop(struct task *task, int64_t result);

/* For a stop just after a syscall whose exit has been neither recorded nor stopped at. */
void syscall_take_over(struct task *task);

/* The selection has changed, so a parked task's interrupted call is a new one to the sinks. */
void syscall_announce_again(struct task *task);

/* An interrupted call goes on with no entry of its own. If its exit was shown, this shows one. */
void syscall_announce_rerun(struct task *task);

/* The handler may never come back, and if it does the kernel restarts the call afresh. */
void syscall_leave_for_handler(struct task *task, target_addr sp);

/*
 * The program's own signal or a group stop has interrupted the call, so report its exit. `noticed`
 * says that the program would have seen this untraced too.
 */
void syscall_report_interruption(struct task *task, bool noticed);
