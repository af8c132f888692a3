/*
 * The engine: controls processes with ptrace and turns what they do into events.
 *
 * It is single-threaded. It blocks SIGCHLD and reaps every child of its process, and it delivers
 * events only from inside these functions. A sink must not call them.
 */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/point.h"

#include <poll.h>

enum engine_mode {
    ENGINE_AUTO,   /* in the process, unless only a few syscalls are traced */
    ENGINE_PTRACE, /* stops only */
    ENGINE_AGENT,  /* in the process from the first call */
};

/* What the sinks can do without, so that library calls cost less. */
enum call_wrapping {
    WRAP_NO_CALLS,
    WRAP_CALLS,     /* functions' results, and stacks but for those of signals and snapshots */
    WRAP_AND_TALLY, /* and the events of short calls, which come as EVENT_COUNTED */
    /* As WRAP_CALLS, and the events of any function's calls where there are too many to time. */
    WRAP_AND_COUNT_PATHS,
};

/* Bytes to write where a syscall argument points. */
struct poke {
    const uint8_t *bytes;
    size_t size;
};

enum {
    POKE_COUNT = 7 /* as many arguments as a syscall has on any machine */
};

/* What to do to one syscall. All zeroes leaves it alone. */
struct tamper {
    bool skip; /* do not run it, and return `result` */
    int64_t result;
    bool succeeds;       /* it is shown so even if the program takes `result` for an error */
    uint64_t substitute; /* if not 0, the number of a syscall to run in place of a skipped one */
    int signal;
    uint64_t delay_enter, delay_exit;
    struct poke poke_enter[POKE_COUNT], poke_exit[POKE_COUNT];
};

struct syscall_source {
    /* NULL if the syscall is not selected. Asked once for each number. */
    const struct callee *(*callee_for)(struct syscall_source *self, const struct abi *abi,
                                       uint64_t number);
    /*
     * May be NULL. Called after CALL_ENTER of a syscall that took a stop, as one with no plan does.
     */
    void (*tamper)(struct syscall_source *self, const struct event *entry, struct tamper *tamper);
};

/* With neither syscalls nor probes the target runs free, and nothing in it is changed. */
struct engine_config {
    enum engine_mode mode;
    struct sink *sink;
    struct syscall_source *syscalls; /* or NULL */
    struct probe_source *probes;     /* or NULL */
    enum call_wrapping wrapping;
    unsigned patience; /* how many more syscalls than usual stop before ENGINE_AUTO moves in */
    bool follow_forks;
    bool one_thread_only;     /* report only the threads named, as strace does without -f */
    bool merge_by_time;       /* order events across threads too, which costs a little */
    bool measure_system_time; /* keep thread.cpu_time: see callee_capture_cpu_time */
    bool inquires;            /* some plans ask the kernel: see agent/inquiry.h */
    bool asks_for_netlink;    /* the same, but the calls can do without an answer */
    bool ignores_durations;   /* none is shown, so the cost of stops is not measured */
    bool announces_endings;   /* hold each thread at its exit, for EVENT_PROCESS_ENDING */
    bool announces_strays;    /* say so when a child that asks for its parent's tracer is let go */
    bool like_strace;         /* in the words of its notices */
    bool detach_at_exec;
    bool kill_on_exit;
    bool seccomp_filtered; /* the command installs engine_install_seccomp_filter */
};

struct engine *engine_create(const struct engine_config *config);
/* Detaches first, if need be. */
void engine_destroy(struct engine *engine);

/* Traces every thread of a running process. */
bool engine_attach(struct engine *engine, pid_t pid, struct error *error);

/* Traces a process that waits to exec the command. Its events begin with that execve. */
bool engine_adopt(struct engine *engine, pid_t pid, struct error *error);

/* For that process to call just before its exec, under --seccomp-bpf. */
bool engine_install_seccomp_filter(struct syscall_source *syscalls, struct error *error);

enum engine_status {
    ENGINE_FINISHED, /* no thread is left */
    ENGINE_DEADLINE,
    ENGINE_WOKEN, /* one of `wakers` is ready, or engine_wake was called */
};

/* Traces until `deadline`, or until one of the caller's descriptors is ready. */
enum engine_status engine_run(struct engine *engine, uint64_t deadline, struct pollfd *wakers,
                              size_t waker_count);

/* Makes engine_run return soon. Unlike the rest, a sink may call this. */
void engine_wake(struct engine *engine);

/*
 * Sends EVENT_SNAPSHOT for each thread that `wanted` accepts (NULL: all), by ascending tid. A
 * thread is held only while its registers and stack are copied, and never shows a pc in xtrace's
 * code.
 */
void engine_snapshot(struct engine *engine,
                     bool (*wanted)(void *context, const struct thread *thread), void *context);
/*
 * The same for every thread, with its portrait. If `is_last`, only engine_detach will follow, which
 * then need not stop each thread again.
 */
void engine_portray(struct engine *engine, bool is_last);

/*
 * Takes out all that is armed, and goes on with the `syscalls`, `probes` and `merge_by_time` of
 * `config`. Running calls end as CALL_DETACHED, and blocked syscalls are entered again. It stops
 * every thread once; if one will not stop, nothing changes and it fails, so try again later.
 * Not for a command under a seccomp filter of xtrace's.
 */
bool engine_reselect(struct engine *engine, const struct engine_config *config);

/* Where in the program a blocked thread is, whose pc in /proc may be in xtrace's code. */
target_addr engine_original_pc(const struct thread *thread, target_addr pc);

/* Delivers the last events, undoes every change to the targets, and lets them go. */
void engine_detach(struct engine *engine);

/* True if the command was detached from, as opposed to handed over to another tracer. */
bool engine_has_left_command(const struct engine *engine);

/* True if a target died of a fault in xtrace's code. A notice has said so. */
bool engine_harmed_target(const struct engine *engine);
