/*
 * The sampler: a source that says how each thread's time is spent, as EVENT_SAMPLE.
 *
 * Time on a processor comes from perf events. The rest comes from /proc: the scheduler's counters
 * say exactly how long a thread was blocked, and a look at each tick says where. Neither stops the
 * thread. The sampler asks its owner for a snapshot only in place of perf events, where they are
 * forbidden; after each of their samples, where a runtime's frames lie on the heap; and once for
 * each place where a blocked stack has a frame of varying size.
 *
 * It learns of threads from the engine's events, and must get each before the analyses do, as it
 * sends a thread's last samples when it sees its end.
 *
 * Where there is no engine, the collector tells it of threads and brings a clock's samples. For the
 * whole machine it wants no snapshots.
 */
#pragma once

#include "base/error.h"
#include "model/event.h"

struct perf_scope;
struct collector;

struct sampler_config {
    struct sink *sink;
    struct collector *collector; /* these three only where there is no engine */
    const struct perf_scope *scope;
    bool is_machine;
    uint64_t period;
    bool on_cpu, off_cpu; /* the activities wanted */
    bool kernel_frames;
    bool only_counts_cpu; /* that time has no stacks, and so needs no perf event or stop */
    bool causes, tasks;   /* as in struct sample_needs */
    bool pauses;          /* also EVENT_PAUSE, for each context switch */
    /* For a thread that is blocked in code of the tracer's: the place in the program. Or NULL. */
    target_addr (*original_pc)(const struct thread *thread, target_addr pc);
};

struct sampler *sampler_create(const struct sampler_config *config);
void sampler_destroy(struct sampler *sampler);

/* For THREAD_BEGIN, THREAD_EXITING, THREAD_END, EXEC and SNAPSHOT. */
struct sink *sampler_sink(struct sampler *sampler);

/* Once the engine has attached. */
bool sampler_start(struct sampler *sampler, struct error *error);

/* Call sampler_drain when this is readable. It may be -1. */
int sampler_fd(const struct sampler *sampler);
void sampler_drain(struct sampler *sampler);

/* Looks at the threads, and returns when to call it next. */
uint64_t sampler_tick(struct sampler *sampler);
/* Ask after each tick and each drain. */
bool sampler_take_wish_for_snapshots(struct sampler *sampler);
/* Calls `stop` for each thread that it wants one of. If that fails, it does without for a while. */
void sampler_visit_wishes(struct sampler *sampler,
                          bool (*stop)(void *context, const struct thread *thread), void *context);
/* For engine_snapshot. */
bool sampler_wants_snapshot(void *sampler, const struct thread *thread);

/* Sends the samples that account for all time up to now, and notices of what was lost. */
void sampler_flush(struct sampler *sampler);
/* How long there have been threads to sample, up to the latest flush and since the last call. */
uint64_t sampler_take_elapsed(struct sampler *sampler);
/* The last flush. */
void sampler_stop(struct sampler *sampler);
