/*
 * Where the wall-clock time went, and the code responsible.
 *
 * Waiting for work delays nothing, and would drown what does. So such waits are left out, with
 * those of a runtime's own threads. Each thread is then ranked by what it did, and the explanation
 * is of the highest ranks that together fill the period. The others are only counted, by where they
 * waited. An ended thread takes no memory of its own.
 */
#pragma once

#include "model/sample.h"
#include "views/explain/culprits.h"

#define EXPLAINER_EVENTS (THREAD_EVENTS | EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_TASK_SAMPLE))

enum {
    MOST_IDLE_GROUPS = 3
};

struct share {
    enum activity activity;
    uint64_t time;
    struct culprit_list culprits;
};

struct idle_group {
    size_t threads;
    enum activity activity;
    bool awaits_work;
    struct culprit place; /* where each spent the most time */
};

/* The thread that others waited for longest, where their locks say so. */
struct lock_holder {
    uint64_t blame; /* how long they did; 0 if there is none */
    enum activity activity;
    struct culprit place; /* where it spent the most time, but for locks */
};

struct explanation {
    uint64_t elapsed;
    uint64_t thread_time;   /* the sum of the shares */
    uint64_t awaiting_time; /* that the same threads waited for work */
    size_t threads, idle_threads;
    bool has_loop;    /* one of the threads waits for events */
    bool has_tasks;   /* some of the shares' time is that of goroutines */
    bool is_quiet;    /* no thread did anything but wait for others or for work, or sleep on */
    bool only_sleeps; /* and waits for work; the sleep is `sleeper` */
    struct share shares[ACTIVITY_COUNT]; /* largest first */
    size_t share_count;
    struct idle_group idle_groups[MOST_IDLE_GROUPS];
    size_t idle_group_count;
    struct lock_holder holder;
    struct culprit
        sleeper; /* where threads were in one sleep throughout; with no time if none was */
};

struct explainer *explainer_create(void);
void explainer_destroy(struct explainer *explainer);

struct sink *explainer_sink(struct explainer *explainer);

/* Explains the samples so far, and forgets them. */
void explainer_conclude(struct explainer *explainer, uint64_t elapsed,
                        struct explanation *explanation);
