/*
 * The threads that perf records tell of, where there is no engine to ask.
 *
 * The kernel announces an exit before the thread's last few events, so a thread that has ended is
 * still found, and keeps its index, for a while after its THREAD_END.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"

/* All zeroes is an empty one. */
struct known_threads {
    VEC(struct sink *) sinks; /* for THREAD_BEGIN, EXEC and THREAD_END */
    struct map threads;       /* by tid */
    struct map processes;     /* by pid */
    VEC(struct known_thread *) ended;
    VEC(uint32_t) free_indices;
    uint32_t index_count;
};

void known_threads_deinit(struct known_threads *table);

/* NULL if it is not known. */
const struct thread *known_threads_find(const struct known_threads *table, pid_t tid);
/* Adds it if need be, with its name from /proc. */
const struct thread *known_threads_get(struct known_threads *table, pid_t pid, pid_t tid,
                                       uint64_t time);
void known_threads_add_process(struct known_threads *table, pid_t pid, uint64_t time);

void known_threads_fork(struct known_threads *table, const struct thread *parent, pid_t pid,
                        pid_t tid, uint64_t time);
void known_threads_rename(struct known_threads *table, pid_t pid, pid_t tid, const char *name,
                          uint64_t time);
void known_threads_exec(struct known_threads *table, pid_t pid, const char *name, uint64_t time);
void known_threads_exit(struct known_threads *table, pid_t tid, uint64_t time);

/* Frees the threads that ended well before `now`. */
void known_threads_prune(struct known_threads *table, uint64_t now);
/* Ends every thread, as detached. */
void known_threads_end_all(struct known_threads *table, uint64_t time);
