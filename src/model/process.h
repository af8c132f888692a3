/* What is known of a whole process, beyond the beginnings and ends of its threads. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

enum process_news {
    PROCESS_FOUND,    /* it was there at the attach */
    PROCESS_EXECUTED, /* it runs a new program */
    PROCESS_MEASURED, /* it is about to end, or the trace is */
};

struct process_facts {
    enum process_news news;
    pid_t pid;

    /* Unless it is measured. The arguments are the target's text, each ended by a zero byte. */
    pid_t parent; /* only if it is found */
    const char *arguments;
    size_t arguments_size;

    /* If it is measured. The times are its own, since its birth or the attach. */
    uint64_t user_time, system_time;
    uint64_t peak_rss; /* in bytes, of its latest program */
};
