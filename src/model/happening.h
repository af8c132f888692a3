/* One thing that --snoop tells of. It lasts only while it is being delivered. */
#pragma once

#include "model/event.h"

enum snoop_kind {
    SNOOP_EXEC = 1 << 0,
    SNOOP_THREAD = 1 << 1,
    SNOOP_SIGNAL = 1 << 2,
    SNOOP_KILL = 1 << 3,
    SNOOP_SLEEP = 1 << 4,
};

enum recipient_kind {
    RECIPIENT_PROCESS,
    RECIPIENT_THREAD,
    RECIPIENT_GROUP, /* 0 is the sender's own */
    RECIPIENT_ALL,
    RECIPIENT_PIDFD, /* whose process is not known */
};

/* The index of a thread that is known only by its id and name. */
#define UNKNOWN_THREAD_INDEX UINT32_MAX

#define SLEEP_UNKNOWN UINT64_MAX

/* Strings are the target's text: escape them. */
struct happening {
    enum snoop_kind kind;
    uint64_t time;
    const struct thread *thread; /* that did it, or that received the signal */
    int error;                   /* of an exec or a kill */
    union {
        struct {
            pid_t parent;     /* or 0 */
            const char *path; /* NULL if it was not seen */
            char *const *arguments;
            size_t argument_count;
            bool has_more; /* that were not seen */
        } exec;
        struct {
            pid_t tid;
            const char *routine; /* or NULL */
        } spawn;
        struct {
            int number;
            pid_t sender;            /* 0 for the kernel, and if it is not known */
            const char *sender_name; /* or NULL */
        } signal;
        struct {
            int signal;
            enum recipient_kind to;
            int id;
            const char *name; /* or NULL */
        } kill;
        uint64_t sleep; /* the time asked for */
    };
};

/* "exec", "thread", "signal", "kill", "sleep". */
const char *snoop_kind_name(enum snoop_kind kind);
