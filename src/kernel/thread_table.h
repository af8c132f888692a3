/*
 * The threads that perf records tell of, where there is no engine to ask.
 *
 * The kernel announces an exit before the thread's last few events, so a thread that has ended is
 * still found, and keeps its index, for a while after its THREAD_END.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "event/event.h"

/* All zeroes is an empty one. */
struct thread_table {
    VEC(struct sink *) sinks; /* for THREAD_BEGIN, EXEC and THREAD_END */
    struct map threads;       /* by tid */
    struct map processes;     /* by pid */
    VEC(struct known_thread *) ended;
    VEC(uint32_t) free_indices;
    uint32_t index_count;
};

void thread_table_deinit(struct thread_table *table);

/* NULL if it is not known. */
const struct thread *thread_table_find(const struct thread_table *table, pid_t tid);
/* Adds it if need be, with its name from /proc. */
const struct thread *thread_table_get(struct thread_table *table, pid_t pid, pid_t tid,
                                      uint64_t time);
void thread_table_add_process(struct thread_table *table, pid_t pid, uint64_t time);

void thread_table_fork(struct thread_table *table, const struct thread *parent, pid_t pid,
                       pid_t tid, uint64_t time);
void thread_table_rename(struct thread_table *table, pid_t pid, pid_t tid, const char *name,
                         uint64_t time);
void thread_table_exec(struct thread_table *table, pid_t pid, const char *name, uint64_t time);
void thread_table_exit(struct thread_table *table, pid_t tid, uint64_t time);

/* Frees the threads that ended well before `now`. */
void thread_table_prune(struct thread_table *table, uint64_t now);
/* Ends every thread, as detached. */
void thread_table_end_all(struct thread_table *table, uint64_t time);
