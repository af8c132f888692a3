/*
 * What getrusage would tell a thread or a process, read from outside. Nothing is stopped or woken.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* What reached the block layer: bytes fetched, and bytes of pages dirtied or written directly. */
struct storage_usage {
    uint64_t read_bytes, write_bytes;
};

/* Each of these is false if the thread is gone, or may not be looked at. */
bool thread_storage_read(pid_t tid, struct storage_usage *usage);

uint64_t thread_major_faults(pid_t tid);

/* It includes the threads that have ended. */
struct process_usage {
    uint64_t cpu_time;
    /* Sampled at clock ticks, so good only for their ratio. */
    uint64_t sampled_user_time, sampled_time;
    uint64_t minor_faults, major_faults;
    uint64_t rss, peak_rss, descriptors;

    /* It includes io_uring's workers, but also the children that it has waited for. */
    struct storage_usage storage;
    bool has_storage;
    uint64_t faults_of_children; /* grows with each such child */
};

/* `tid` is any of its threads that has not exited. */
bool process_usage_read(pid_t pid, pid_t tid, struct process_usage *usage);

/* The user's part of the CPU time between two readings. */
uint64_t process_user_time_between(const struct process_usage *first,
                                   const struct process_usage *now);

/* Of xtrace's calling thread: what some work has cost, however busy the machine is. */
uint64_t own_cpu_time(void);

/* The calls of read, write and their kin that a process has made; 0 if that is not known. */
uint64_t process_reads_and_writes(pid_t pid);
