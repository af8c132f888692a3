/*
 * The engine's own state. A task is a thread under ptrace; a process is a thread group; a space is
 * an address space, which a vfork child shares with its parent.
 *
 * A task may be killed at any moment, even while stopped. Operations on it then fail quietly, and
 * its exit arrives as the next stop.
 */
#pragma once

#include "arch/cpu.h"
#include "base/debug_log.h"
#include "base/invariant.h"
#include "base/map.h"
#include "base/vec.h"
#include "sources/ptrace/calls/crowding.h"
#include "sources/ptrace/calls/open_calls.h"
#include "sources/ptrace/calls/stop_delay.h"
#include "sources/ptrace/control/forced_signals.h"
#include "sources/ptrace/control/seccomp.h"
#include "sources/ptrace/engine.h"
#include "sources/ptrace/link/rings.h"
#include "sources/ptrace/sites/code_copies.h"
#include "sources/ptrace/sites/history.h"
#include "sources/ptrace/standby/standby_threads.h"
#include "sources/ptrace/stops.h"
#include "sources/ptrace/syscalls/give_way.h"
#include "sources/ptrace/syscalls/rewinds.h"
#include "sources/ptrace/syscalls/syscall_rules.h"
#include "sources/ptrace/syscalls/syscalls.h"
#include "sources/ptrace/task_state.h"

struct agent_link;
struct agent_slot;
struct sites;
struct standby_link;

/* How much xtrace may change in a space. It only goes down, until an exec or a new selection. */
enum reach {
    REACH_NOTHING,
    REACH_TRAPS,
    REACH_AGENT,
};

enum reach reach_wanted(const struct engine_config *config);

/* See calls_expect_repeat. */
struct repeat {
    const struct callee *callee;
    target_addr frame;
};

struct space {
    VEC(struct task *) tasks;
    struct address_space *symbols;
    const struct task *named_by; /* through whose /proc directory `symbols` reads */
    target_addr finisher;        /* see finisher.h; 0 until it is needed */
    int memory_fd;
    target_addr syscall_instruction, room_in_vdso; /* see loan.h; 0 until needed */

    pid_t stopped_last; /* whose stop was handled last */

    enum reach reach;
    bool needs_scan;              /* its modules may have changed */
    bool retreating;              /* its tasks are parking, so that every change can be undone */
    struct sites *sites;          /* NULL while nothing in it is changed */
    struct agent_link *agent;     /* or NULL */
    struct standby_link *parting; /* or NULL: see standby_begin_parting */
    pid_t held_on_loan;           /* the thread that the way home is for, or 0 */
    const struct leftovers *leftovers; /* while threads run to leave them, or NULL */
    pid_t lent_by; /* nothing is armed while this thread waits for a vfork child that was let go */
    unsigned confining;       /* how many of its tasks are: see inquiries_check */
    uint64_t syscall_stops;   /* that the agent could have spared it */
    bool wants_agent;         /* even with no probe */
    bool is_frozen;           /* see freezer.h */
    bool has_memory_file;     /* see memory_files.h */
    bool keeps_syscall_stops; /* see syscall_sites.h */
    VEC(struct repeat) repeats;
    struct map goroutines; /* by id: those whose calls are set aside */

    /* For give_way.c. */
    pid_t clear_for; /* the thread during whose syscall nothing is armed, or 0 */
    enum reach reach_after_clearing;
    unsigned clearings;
    bool checks_for_leaks; /* see give_way_on_exec */
    struct code_copies copies;
};

struct process {
    size_t task_count;
    uint32_t threads_at_attach; /* 0 until they are counted */
    struct forced_actions forced;
    pid_t inner_pid; /* as it sees it; 0 until the standby needs it */
    bool is_in_other_namespace;
    unsigned signals_seen;     /* at its threads' stops; one may have woken another thread */
    unsigned filters_arriving; /* how many of its threads are installing a seccomp filter */
    pid_t untraced_child;      /* its latest made with CLONE_UNTRACED, by the number that it sees */
    bool is_ending;            /* EVENT_PROCESS_ENDING has been sent */
    bool is_guest;             /* a child that is traced only until it stops sharing a space */
};

struct task {
    struct thread thread;
    struct engine *engine;
    struct process *process;
    struct space *space;

    enum task_state state; /* changed only by task_set_state */
    pid_t vfork_child;     /* from its vfork event until its next stop */

    /* What has happened to it, and what is asked of it. These outlast a change of state. */
    bool reported;        /* its events are wanted */
    bool seen;            /* it has stopped at least once */
    char state_at_attach; /* as /proc had it; 0 for a thread that was born traced */
    bool has_left_space;  /* at an exec, until it is moved: its id leads to the new program */
    bool awaiting_exec;   /* it still runs xtrace's code for starting the command */
    bool park_wanted;
    bool stop_overdue;     /* engine_reselect waited for it in vain, and it has not stopped since */
    bool restop_requested; /* it has been interrupted to be given a slot */
    bool dispatch_lingers; /* it has no slot, yet dispatch still reads its old one */
    bool is_confining;     /* its latest syscall installs a filter, or changes its root */
    bool leave_now;        /* detach at this stop */
    bool stop_reported;    /* the group stop that it is in */
    bool holds_signal;     /* the kernel would still deliver it: see stops.h */
    bool has_run_unwatched; /* since its birth or exec, it may have made syscalls that none saw */
    bool runs_free;         /* last resumed with no stops at syscalls */

    /* About the current stop. */
    struct stop stop;
    bool group_stopped;
    bool follows_own_stop; /* no other in its space was handled since its last */
    bool at_safe_point;    /* remote syscalls are possible */
    enum restop restop;
    bool goes_first; /* handle the stops of `restop` before any other task's */
    int signal_to_send;
    struct registers registers;
    bool registers_fetched, registers_changed;
    struct memory memory;

    uint64_t blocked;        /* its signal mask, while the space has sites: see forced_signals.h */
    int signal_in_flight;    /* delivered; the next stop shows whether a handler runs */
    target_addr stale_site;  /* where it last stopped at a site that had gone */
    uint64_t work_at_resume; /* see stop_queue */
    uint64_t delayed_until;  /* for a tamper's delay or a file's copy; or 0 */
    uint64_t resumed_at;
    struct stop_delay delay;
    struct crowding crowding;
    struct seccomp_state seccomp;
    struct syscall_state syscall;
    struct way_wanted way;
    struct noted_sleep sleep;
    struct open_calls calls;
    struct agent_slot *slot; /* or NULL */
    struct task_standby standby;
};

struct engine {
    struct engine_config config;
    struct map tasks; /* by tid */
    VEC(struct space *) spaces;
    VEC(uint32_t) free_indices;
    uint32_t next_index;
    struct stop_queue stops;
    struct syscall_rules rules;
    VEC(struct task *) delayed; /* those in TASK_DELAYED */
    struct rings rings;
    struct history history;
    struct task *stop_in_hand; /* whose stop is being handled, and since when */
    uint64_t stop_taken_at;

    uint64_t stop_cost;   /* what a stop costs a thread besides its handling */
    uint64_t latest_time; /* of any event so far */
    uint64_t flushed_at;
    uint64_t uprobes_due; /* see foreign_breakpoints_poll */
    volatile sig_atomic_t fatal_signal;
    pid_t command; /* or 0 */
    bool has_left_command;
    bool unflushed, woken, harmed, attaching, detaching, retreat_wanted;
    bool way_wanted;            /* by some task */
    bool has_revealed_signals;  /* in some task: see pending_signals.h */
    bool returns_need_captures; /* some function's plan copies more than its result */
    bool calls_need_stacks;     /* see plan_needs_stack */
    struct map notices_given;
    /* Called as each task parks, or NULL. */
    void (*on_park)(struct task *task, void *context);
    void *park_context;
};

static inline struct task *task_find(struct engine *engine, pid_t tid)
{
    return map_get(&engine->tasks, (uint64_t)tid);
}

static inline const struct abi_cpu *task_cpu(const struct task *task)
{
    return task->thread.abi->cpu;
}

#define task_log(task, subsystem, ...) debug_log(subsystem, (task)->thread.tid, __VA_ARGS__)

/* The format, a literal, goes on from "thread 12, which is parked, is not one that". */
#define TASK_INVARIANT(task, condition, format, ...)                                            \
    INVARIANT(condition, "thread %d, which is %s, is not one that " format, (task)->thread.tid, \
              task_state_name((task)->state), ##__VA_ARGS__)

/* Whether it has been resumed, and the engine has yet to handle its next stop. */
static inline bool task_is_resumed(const struct task *task)
{
    return task->state == TASK_RUNNING || task->state == TASK_LISTENING ||
           task->state == TASK_IN_VFORK;
}

/* Whether it is the engine's to read and change. */
static inline bool task_is_in_hand(const struct task *task)
{
    return !task_is_resumed(task) && task->state != TASK_EXITING;
}

static inline void task_restop_if(struct task *task, bool is_needed)
{
    if (is_needed && task->restop == RESTOP_NONE)
        task->restop = RESTOP_AT_ONCE;
}

/* A leader that another thread's exec has killed has given that thread its id. Change nothing
 * there. */
static inline bool task_owns_its_id(const struct task *task)
{
    return task->state != TASK_EXITING;
}

/* A NULL process or space makes a new one. */
struct task *task_create(struct engine *engine, pid_t pid, pid_t tid, struct process *process,
                         struct space *space);
void task_destroy(struct task *task);
/* Moves the task to a space of its own, with no changes in it yet. */
void task_enter_new_space(struct task *task, struct address_space *symbols);

void space_invalidate_modules(struct space *space, const struct task *through);
/* The task is ending: from now on, read its space's /proc files through another. */
void task_stop_naming_space(struct task *task);

/* For qsort, over pointers to tasks. */
int task_compare_tids(const void *a, const void *b);

/* Registers of a stopped task. Changes take effect when it resumes. */
const struct registers *task_registers(struct task *task);
struct registers *task_edit_registers(struct task *task);
void task_flush_registers(struct task *task);
/* Gives the thread other registers at once, and leaves those above as they are. */
bool task_store_registers(const struct task *task, const struct registers *registers);

/* Whether the kernel will run its last syscall again, unless a handler runs first. */
bool task_is_restarting(struct task *task);

/* At its first stop, and after an exec. A task whose ABI has no port is let go. */
void task_learn_abi(struct task *task);

static inline target_addr task_pc(struct task *task)
{
    return task_registers(task)->word[task_cpu(task)->pc];
}

static inline target_addr task_sp(struct task *task)
{
    return task_registers(task)->word[task_cpu(task)->sp];
}

static inline void task_set_pc(struct task *task, target_addr pc)
{
    task_edit_registers(task)->word[task_cpu(task)->pc] = pc;
}

/* Delivers an event about the task, if it is reported. */
static inline void task_emit(struct task *task, struct event *event)
{
    struct engine *engine = task->engine;
    if (!task->reported)
        return;
    /* A thread can be preempted between reading the clock and publishing a record. */
    if (engine->config.merge_by_time)
        event->time = engine->latest_time = max_u64(event->time, engine->latest_time);
    event->thread = &task->thread;
    engine->unflushed = true;
    sink_send(engine->config.sink, event);
}

/*
 * A notice that names the task's process. Each distinct text is given once for each program name.
 */
void task_notice(struct task *task, const char *format, ...) PRINTF_LIKE(2, 3);
/* The notice that `calls` are traced with stops. */
void task_notice_stops(struct task *task, const char *calls, const char *reason);
