/*
 * Threads and goroutines that wait for a lock that they will never get, from samples.
 *
 * Where locks name their holders, a cycle among them is certain. Other locks do not, so waits for
 * them count if they have lasted long, and nobody has got through the same code meanwhile. So do
 * waits for a future or for room in a queue, but only while no thread is at work.
 */
#pragma once

#include "model/sample.h"
#include "views/explain/culprits.h"

#define DEADLOCK_EVENTS \
    (EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_TASK_SAMPLE) | EVENT_BIT(EVENT_THREAD_END))

enum jam_kind {
    JAM_NONE,
    JAM_STUCK,   /* all wait for one lock */
    JAM_CROSSED, /* they wait for several, whose holders are not known */
    JAM_CYCLE,   /* each waits for the next, and the last for the first */
};

struct jammed_thread {
    pid_t pid, tid;
    uint64_t task; /* a goroutine's id, or 0 */
    struct awaited_lock lock;
    bool joins;
    bool is_owed;         /* something that the lock's name says, and no lock */
    struct culprit place; /* its time is how long it has waited */
};

/* All zeroes is none. */
struct jam {
    enum jam_kind kind;
    VEC(struct jammed_thread) threads;
    bool is_certain; /* a cycle is known, or no thread is left that could free them */
};

struct deadlock_finder *deadlock_finder_create(void);
void deadlock_finder_destroy(struct deadlock_finder *finder);
struct sink *deadlock_finder_sink(struct deadlock_finder *finder);

/* The worst one, as of the latest samples. `is_quiet` if no thread is at work, and so none will
 * keep a promise. */
struct jam deadlock_finder_conclude(struct deadlock_finder *finder, uint64_t elapsed,
                                    bool is_quiet);
void jam_deinit(struct jam *jam);

/* One sentence, and then a line for each of the first few threads. Both are escaped. */
void jam_add_sentence(struct buffer *out, const struct jam *jam);
void jam_add_lines(struct buffer *out, const struct jam *jam);
/* A `deadlock` record, unless it is only stuck. */
void jam_add_json(struct buffer *out, const struct jam *jam);
