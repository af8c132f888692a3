/*
 * Mutexes and rwlocks: how often each is taken, and how long it is waited for and held. Other locks
 * are taken with no call that could be traced, so for them there are only the waits, from samples.
 *
 * The result is a path tree: the stack that took a lock, and then a frame that stands for the lock.
 * The events of all threads must come in the order of their times.
 */
#pragma once

#include "report/paths/path_tree.h"

enum lock_metric {
    LOCK_ACQUISITIONS,
    LOCK_CONTENDED, /* attempts that found it taken, whether or not they got it */
    LOCK_WAIT,
    LOCK_HELD,
    LOCK_BLOCKING, /* how long others waited while this path held it */
};

struct lock_identity {
    pid_t pid; /* 0 for the one that stands for all locks past the limit */
    target_addr address;
    const char *variable; /* interned: "queue_lock", "table+0x40"; or NULL */
    bool is_rwlock;
    bool is_sampled;
};

struct locks *locks_create(enum split_by by, size_t path_limit);
void locks_destroy(struct locks *locks);

/* Asks for what it needs of each new callee. It needs those of lock_calls.h, and futex. */
void locks_prepare(struct locks *locks, struct callee *callee);

/* It wants call, thread and exec events, and takes samples of threads and tasks. */
struct sink *locks_sink(struct locks *locks);

/* Brings the running holds and waits up to `now`. */
const struct path_tree *locks_paths(struct locks *locks, uint64_t now);

/* The lock that a frame stands for, or NULL. */
const struct lock_identity *locks_identify(const struct locks *locks,
                                           const struct path_frame *frame);

/* Begins a new period. */
void locks_reset(struct locks *locks);
