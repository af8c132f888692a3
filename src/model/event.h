/*
 * The event: all that sources tell views.
 *
 * A thread's events lie between its THREAD_BEGIN and THREAD_END, in order. Its calls nest: each
 * CALL_ENTER gets exactly one CALL_EXIT, innermost first, whatever became of the call. An event and
 * all it points to last only while it is being delivered, except that a `call` stays put until its
 * exit and a `thread` until its end.
 */
#pragma once

#include "arch/abi.h"
#include "base/memory.h"
#include "model/call.h"

#include <signal.h>
#include <sys/types.h>

struct address_space;
struct device_activity;
struct device_use;
struct happening;
struct hit;
struct mapped_ranges;
struct moved_bytes;
struct packed_call;
struct process_facts;
struct process_regions;
struct sample;
struct stack;
struct thread_portrait;
struct transfer_counts;
struct usage;

struct thread {
    uint32_t index; /* dense from 0, for tables; reused after THREAD_END */
    pid_t pid, tid;
    const char *comm; /* interned; follows exec and PR_SET_NAME */
    const struct abi *abi;
    struct address_space *space; /* for symbols and unwinding; exec replaces it */
    target_addr first_sp;        /* at its first stop in this program, or 0: it marks its stack */
    /* How much of the thread's time so far went to xtrace's probes and stops. */
    uint64_t overhead;
    uint64_t stops; /* how many times it has stopped for xtrace */
    /* Its time on a processor, as of a syscall's entry or exit, if engine_config asks for it. */
    uint64_t cpu_time;
    uint64_t last_syscall; /* the number of the latest that the engine saw, selected or not */
};

enum thread_origin {
    THREAD_STARTED, /* the command */
    THREAD_ATTACHED,
    THREAD_CLONED, /* a new thread or process made by `parent` */
};

enum thread_fate {
    THREAD_EXITED, /* also by a signal: see `status` */
    THREAD_DETACHED,
    /* A leader, replaced when its thread `successor` called exec and took over its tid. */
    THREAD_SUPERSEDED,
};

enum event_type {
    EVENT_CALL_ENTER,
    EVENT_CALL_EXIT,
    /*
     * A goroutine's running calls leave a thread, innermost first, and join the same or another
     * one, outermost first and with a new depth. A sink that keeps anything by depth must take
     * these.
     */
    EVENT_CALL_SET_ASIDE,
    EVENT_CALL_TAKEN_UP,
    EVENT_THREAD_BEGIN,
    EVENT_THREAD_END,
    EVENT_EXEC, /* the thread runs a new program; the exit of its execve follows */
    /* Its process exits, or another thread's exec ends it. /proc/TID still shows the memory. */
    EVENT_PROCESS_ENDING,
    /* The last chance to read /proc/TID. It may overtake the thread's last calls. */
    EVENT_THREAD_EXITING,
    /* Every thread of its newly attached process is stopped, and no later call will be missed. */
    EVENT_PROCESS_HELD,
    EVENT_SIGNAL,     /* about to be delivered */
    EVENT_GROUP_STOP, /* stopped by job control */
    EVENT_SNAPSHOT,   /* one thread's registers and stack: see engine_snapshot */
    EVENT_SAMPLE,     /* some of a thread's time, and how it was spent: see model/sample.h */
    EVENT_PAUSE,      /* the thread is back on a processor */
    EVENT_HIT,        /* a tracepoint or other kernel event: see sources/perf/collector.h */
    EVENT_COUNTED,    /* in the kernel or the target; `thread` is NULL if it is not known */
    EVENT_NOTICE,     /* something skipped, lost or refused; `thread` may be NULL */
    EVENT_IDLE,       /* all is delivered and the source will wait: flush; `thread` is NULL */

    /* Facts, which a source sends only if a view needs them: see sources/needs.h. */
    EVENT_TRANSFER,  /* just before the exit of the call that moved the bytes */
    EVENT_FETCHED,   /* some of what the thread read from a file came from the disk */
    EVENT_HAPPENING, /* see model/happening.h */
    EVENT_MAPPINGS,  /* of the thread's process: see model/region.h */
    /* As EVENT_SAMPLE, for a goroutine that is parked. `thread` is any of its process. */
    EVENT_TASK_SAMPLE,
    /* These have no `thread`. */
    EVENT_PROCESS, /* see model/process.h; after the THREAD_BEGIN of one of its threads */
    EVENT_SAMPLED, /* how long there have been threads to sample, since the previous one */
    EVENT_TRANSFERS_COUNTED,
    EVENT_DEVICE,
    EVENT_DEVICE_USE, /* under --system */
    EVENT_USAGE,      /* since the previous one */
    EVENT_REGIONS,    /* one process's memory, now */
};

/* Sets of them. */
#define EVENT_BIT(type) (1U << (type))
#define CALL_EVENTS (EVENT_BIT(EVENT_CALL_ENTER) | EVENT_BIT(EVENT_CALL_EXIT))
#define GOROUTINE_EVENTS (EVENT_BIT(EVENT_CALL_SET_ASIDE) | EVENT_BIT(EVENT_CALL_TAKEN_UP))
#define THREAD_EVENTS (EVENT_BIT(EVENT_THREAD_BEGIN) | EVENT_BIT(EVENT_THREAD_END))
#define ALL_EVENTS (~0U)
#define ALL_BUT_FACTS (EVENT_BIT(EVENT_TRANSFER) - 1)

/* A function's own address, and then every return address above it, or CHAIN_TRUNCATED. */
struct call_chain {
    const target_addr *pcs;
    size_t count;
};

/* A path of calls in one thread. Its numbers may start again from 1 at any time. */
struct counted_place {
    uint32_t number, parent;   /* the parent came earlier, or is 0 for none */
    target_addr frame, caller; /* of its first call */
    bool is_new;
};

struct counted_calls {
    const struct callee *callee;
    uint64_t amount; /* since the last; 0 asks for a row all the same */
    /* Of library calls: the time of them all, which is measured only if there is one. */
    uint64_t time;
    uint64_t waiting; /* how much of an estimate is for waits for a processor */
    bool is_estimate;
    bool is_nested; /* they were made inside another traced call */
    /* If they were counted by path. Their time then comes with calls that are `already_running`. */
    const struct counted_place *place;
};

struct event {
    enum event_type type;
    uint64_t time;
    const struct thread *thread;
    /* For calls and snapshots. From the agent it holds only what the call's plan copied. */
    const struct memory *memory;
    /*
     * To unwind from, with `memory`. Set for snapshots, signals, execs, and the entry of a call
     * whose plan has CAPTURE_STACK or that has no plan; otherwise it may be NULL.
     */
    const struct frame_registers *registers;
    /* At the entry of a call whose plan has CAPTURE_CALLERS, this may be set in their place. */
    const struct call_chain *callers;
    /* A stack that the source has captured. If it is set, both of those may be NULL. */
    const struct stack *stack;
    /* Where a recording is made or played: the arguments or the siginfo, decoded already. */
    const struct packed_call *packed;
    union {
        const struct call *call;
        struct {
            enum thread_origin origin;
            const struct thread *parent;
            /* In its process at the attach; 0 for a thread that a replay finds under way. */
            uint32_t thread_count;
        } begin;
        struct {
            enum thread_fate fate;
            int status; /* as from waitpid */
            pid_t successor;
        } end;
        struct {
            const siginfo_t *signal;
            bool signal_is_fatal; /* it has no handler, and will dump core */
        };
        int stop_signal;
        struct {
            char state; /* the letter in /proc/PID/stat before the thread was stopped */
            /* If it would not stop, only the pc and sp are known, or `registers` is NULL. */
            bool unstoppable;
            bool in_syscall;
            uint64_t syscall_number;
            uint64_t syscall_args[SYSCALL_ARG_COUNT];
            const struct thread_portrait *portrait; /* or NULL: see sources/facts/portrait.h */
        } snapshot;
        const struct sample *sample;
        struct {
            uint64_t duration;
            bool was_preempted; /* otherwise it blocked */
        } pause;
        const struct hit *hit;
        struct counted_calls counted;
        const char *notice;
        const struct moved_bytes *moved;
        const struct happening *happening;
        uint64_t sampled_time;
        const struct transfer_counts *transfer_counts;
        const struct device_activity *device;
        const struct device_use *device_use;
        const struct usage *usage;
        const struct process_regions *regions;
        const struct process_facts *process;
        const struct mapped_ranges *mappings;
    };
};

/* Whatever consumes events embeds one of these. */
struct sink {
    void (*accept)(struct sink *self, const struct event *event);
};

static inline void sink_send(struct sink *sink, const struct event *event)
{
    sink->accept(sink, event);
}

static inline bool event_has_stack(const struct event *event)
{
    return event->stack || (event->registers && event->memory);
}

void sink_notice(struct sink *sink, const char *format, ...) PRINTF_LIKE(2, 3);
