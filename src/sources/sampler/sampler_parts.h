/* What the sampler is made of, for its own files. */
#pragma once

#include "base/block_copy.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"
#include "sources/perf/perf_events.h"
#include "sources/perf/stack_copy.h"
#include "sources/sampler/sampler.h"
#include "sources/sampler/wait_reason.h"

struct sampled_stack {
    VEC(const struct location *) frames; /* innermost first */
    uint64_t seen_at;
    bool is_truncated;
    bool waits_for_lock; /* as a runtime says */
};

/* The registers that a stop found at a place where /proc's two were not enough. */
struct known_registers {
    uint64_t place;
    struct frame_registers registers;
    uint64_t stack; /* a hash of the frames that they led to */
};

/* The wait that a thread was last seen in. */
struct sampled_wait {
    bool is_open; /* the thread was still in it at the last look */
    struct blocked_call call;
    struct wait_reason reason;
    struct awaited_lock lock;
    struct sampled_stack stack;
    uint64_t place;   /* a hash of the stack pointer and of the frames that /proc leads to */
    uint64_t time;    /* not yet sent: it is held until the counters are exact again */
    bool was_stopped; /* by xtrace, so the thread's next run is no sign that the wait is over */
};

/* Samples that still lack a stack, as a copy will not do: the thread is stopped just after each. */
struct owed_samples {
    bool wants_snapshot;
    uint64_t user_time, kernel_time;
    target_addr pc; /* these two are of the latest in the kernel */
    VEC(const char *) kernel_frames;
};

/* A process's goroutines, as of the last look at them. */
struct parked_tasks {
    struct map by_id;
    uint64_t looked_at, next_look, last_cost;
};

struct sampled_thread {
    const struct thread *thread;
    pid_t tid;
    pid_t own_id; /* by which its process knows it; 0 until needed */
    const char *comm;
    uint64_t exec_time; /* earlier samples are of a program that is gone */
    bool wants_snapshot;
    uint64_t unstoppable_until; /* as another tracer has it */

    /* As of the last look. */
    uint64_t looked_at;
    int schedule_fd;
    struct schedule schedule;
    struct thread_status status;
    unsigned idle_looks; /* in a row, at which it had not run */

    /* CPU time since the start: counted by the scheduler, and sent. */
    struct perf_clock *clock; /* NULL if it is sampled by stops */
    uint64_t cpu_counted, cpu_sent;
    uint64_t turns;          /* on a processor */
    uint64_t switching_time; /* the part sent of what perf's clock misses */
    uint64_t head_start;     /* by how much its first sample comes early */
    uint64_t clocked;        /* by the collector's clock, with that start, and not yet sampled */
    uint64_t lost;
    uint64_t system_time, hidden_system_time; /* only if perf does not sample the kernel */
    struct sampled_stack stack;               /* of the latest sample */
    uint64_t paused_at;                       /* or 0 */
    bool was_preempted;
    bool has_short_copies; /* of its stack, so it is stopped for each sample */
    struct owed_samples owed;

    /* Blocked time that no wait has been found for yet. */
    int64_t blocked;        /* it dips below zero when the counters catch up */
    uint64_t blocked_bound; /* how much of that time the thread could have been blocked */

    uint64_t queued; /* time waiting for a CPU that no stack has been found for yet */

    struct sampled_wait wait;
    struct epoll_memo epoll;
    VEC(struct known_registers) known_registers;
    size_t stops;
    struct parked_tasks tasks; /* only a leader has any */
};

struct sampler {
    struct sink sink;
    struct sink from_collector;
    struct sampler_config config;
    struct perf_events *perf; /* NULL if they are forbidden */
    struct map threads;       /* by tid */
    bool is_running;
    bool wants_snapshots;
    bool has_threads_without_clock;
    bool collects_kernel; /* the collector's clock samples it too */
    uint64_t ticks, last_cost;
    uint64_t look_gap; /* the longest that the plan has between two looks at a thread */
    uint64_t clocks_opened;
    bool has_short_threads; /* that ended before the collector's clock struck */
    bool has_quick_clock;
    uint64_t ended_cpu; /* the time sent for threads that are gone */
    uint64_t lost;
    uint64_t missed_cpu; /* the part of `ended_cpu` that was sent as not sampled */
    uint64_t next_suiting;
    uint64_t began_at, flushed_at;
    uint64_t rereads_from; /* when an unknown address may next have the mappings read again */
    struct socket_roles sockets;
    struct map queue_locks; /* those known to guard a queue of jobs: see sampled_locks.c */
    uint8_t *stack_copy;
    struct block_copy heap_copy;
    struct sampled_stack hit_stack;
};

/* sampled_stack.c */
/* Copies what a runtime's frames need, of a blocked thread. It lasts until the next call. */
void sampler_copy_heap(struct sampler *sampler, const struct thread *thread,
                       struct stack_copy *stack);
void sampler_unwind(struct sampler *sampler, const struct sampled_thread *sampled,
                    const struct frame_registers *registers, const struct memory *memory,
                    struct sampled_stack *stack);
/* Does nothing for no time, or an activity that is not wanted. `stack` may be NULL. */
void sampler_send(const struct sampler *sampler, const struct sampled_thread *sampled,
                  struct sample sample, const struct sampled_stack *stack);

/* sampled_cpu.c */
/* `context` is the sampler. */
void cpu_take_record(void *context, const struct perf_record *record);
void cpu_take_hit(struct sampler *sampler, const struct event *event);
void cpu_take_snapshot(struct sampler *sampler, struct sampled_thread *sampled,
                       const struct event *snapshot);
void cpu_take_owed_stack(struct sampler *sampler, struct sampled_thread *sampled,
                         const struct event *snapshot);
/* Whether a stop should find who calls the kernel, which the thread's clock may not sample. */
bool cpu_lacks_kernels_caller(const struct sampler *sampler, const struct sampled_thread *sampled);
/* These three are for the collector's clock. The first is for a thread that has been settled. */
void cpu_note_end(struct sampler *sampler, const struct sampled_thread *sampled);
void cpu_suit_clock(struct sampler *sampler);
/* Gives `heir` the time of threads that ended before they could be looked at. */
void cpu_settle_ended(struct sampler *sampler, struct sampled_thread *heir);
/* Sends the CPU time that was counted but is in no sample. */
void cpu_settle(const struct sampler *sampler, struct sampled_thread *sampled);

/* sampled_waits.c */
void waits_look(struct sampler *sampler, struct sampled_thread *sampled);
void waits_take_snapshot(struct sampler *sampler, struct sampled_thread *sampled,
                         const struct event *snapshot);
/* For the time from the last look to the end of a thread, when /proc no longer has it. */
void waits_end(const struct sampler *sampler, struct sampled_thread *sampled, uint64_t end,
               bool is_killed);
/* Sends all time off the processor that is still held. */
void waits_settle(const struct sampler *sampler, struct sampled_thread *sampled);

/* sampled_locks.c */
/* For the open wait. It may also find that a wait is for a lock. */
void locks_look(struct sampler *sampler, struct sampled_thread *sampled);
/* Whether the wait is only for a turn to take a job. */
bool locks_guard_queue(const struct sampler *sampler, const struct sampled_thread *sampled);

/* sampled_tasks.c */
void tasks_look(const struct sampler *sampler, struct sampled_thread *leader);
void tasks_settle(const struct sampler *sampler, struct sampled_thread *leader);
void tasks_deinit(struct parked_tasks *tasks);
