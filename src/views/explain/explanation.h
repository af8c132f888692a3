/*
 * Where the wall-clock time went, and the code responsible.
 *
 * Threads that only wait for work would drown the ones that do it. So each thread is ranked by what
 * it did, and the explanation is of the highest ranks that together fill the period. The others are
 * only counted, by where they waited. An ended thread takes no memory of its own.
 */
#pragma once

#include "model/sample.h"
#include "views/explain/culprits.h"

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
    struct culprit place; /* where each spent the most time */
};

struct explanation {
    uint64_t elapsed;
    uint64_t thread_time; /* the sum of the shares */
    size_t threads, idle_threads;
    struct share shares[ACTIVITY_COUNT]; /* largest first */
    size_t share_count;
    struct idle_group idle_groups[MOST_IDLE_GROUPS];
    size_t idle_group_count;
};

struct explainer *explainer_create(void);
void explainer_destroy(struct explainer *explainer);

/* For EVENT_SAMPLE and EVENT_THREAD_END. */
struct sink *explainer_sink(struct explainer *explainer);

/* Explains the samples so far, and forgets them. */
void explainer_conclude(struct explainer *explainer, uint64_t elapsed,
                        struct explanation *explanation);
