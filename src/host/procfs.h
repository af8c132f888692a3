/* Reading /proc. A process may vanish at any moment, so failure is ordinary: errno says why. */
#pragma once

#include "base/buffer.h"
#include "base/number_set.h"

#include <sys/types.h>

/* Replaces the contents of `text` with /proc/TID/NAME. */
bool procfs_read(pid_t tid, const char *name, struct buffer *text);

/* In "Key: value" text such as /proc/TID/status: where the value starts, or NULL. */
const char *procfs_field(struct buffer *text, const char *key);
/* That value as a number, or 0 if the key is absent. */
uint64_t procfs_number(struct buffer *text, const char *key, int base);
/* The last of a list of ids such as NSpid: the one that the process itself sees. 0 if absent. */
pid_t procfs_innermost_id(struct buffer *text, const char *key);

/* Fields of /proc/TID/stat, numbered as in proc(5). */
enum procfs_stat_field {
    PROCFS_STAT_STATE = 3,
    PROCFS_STAT_PARENT = 4,
    PROCFS_STAT_FOREGROUND_GROUP = 8,
    PROCFS_STAT_FLAGS = 9,
    PROCFS_STAT_MINOR_FAULTS = 10,
    PROCFS_STAT_FAULTS_OF_CHILDREN = 11,
    PROCFS_STAT_MAJOR_FAULTS = 12,
    PROCFS_STAT_USER_TIME = 14,
    PROCFS_STAT_SYSTEM_TIME = 15,
    PROCFS_STAT_START_TIME = 22,
    PROCFS_STAT_START_STACK = 28,
    PROCFS_STAT_PROCESSOR = 39,
    PROCFS_STAT_START_BRK = 47,
    PROCFS_STAT_EXIT_CODE = 52,
};

/* Reads that file into `text`, and returns where the field starts, or NULL. */
const char *procfs_stat_field(pid_t tid, enum procfs_stat_field field, struct buffer *text);
/* The same, in such a file that has been read. */
const char *procfs_field_of_stat(struct buffer *text, enum procfs_stat_field field);

/* The thread's state letter, or '?' if it is gone. `comm`, unless NULL, gets its name, interned. */
char procfs_state(pid_t tid, const char **comm);

/* What one read tells of a thread. */
struct thread_glance {
    const char *comm; /* as from procfs_comm */
    char state;       /* as from procfs_state */
    /* The kernel keeps it in a process, as for io_uring or vhost. It runs no user code. */
    bool is_kernel_worker;
};

struct thread_glance procfs_glance(pid_t tid);

bool procfs_is_kernel_thread(pid_t tid);
/* It exists, and has not begun to exit. */
bool procfs_is_running(pid_t tid);

/* Appends the id of every process. */
bool procfs_processes(pid_list *processes);
/* Appends those that `pid` has started. One may be missed if another ends meanwhile. */
void procfs_children(pid_t pid, pid_list *children);
/* 0 if it has none, or is gone. */
pid_t procfs_parent(pid_t pid);
/* At least 1. */
uint32_t procfs_thread_count(pid_t pid);
/* Appends the ids of the threads of `pid`. */
bool procfs_threads(pid_t pid, pid_list *threads);
/* Appends the numbers of the thread's open descriptors. */
bool procfs_descriptors(pid_t tid, number_list *descriptors);

/* The thread's name, interned; "?" if it is gone. It is the target's text: escape it. */
const char *procfs_comm(pid_t tid);
