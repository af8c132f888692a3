/*
 * The signal that wakes one thread from its call may be taken by another. The first then has no
 * stop, and only its result shows that it was interrupted. See sources/ptrace/syscalls/restarts.h.
 */
#pragma once

#include "agent/agent.h"

enum {
    WAITS_FOR_ALL = 0x100, /* MSG_WAITALL */
    VECTOR_IN_MESSAGE = 2, /* and then its length, in words */
};

static inline bool vector_is_longer(target_addr vector, uint64_t count, uint64_t moved)
{
    const uint64_t *words = IN_TARGET(const uint64_t, vector);
    uint64_t size = 0;
    for (uint64_t i = 0; i < count && size <= moved; i++)
        size += words[2 * i + 1];
    return size > moved;
}

static inline bool message_is_longer(target_addr message, uint64_t moved)
{
    const uint64_t *words = IN_TARGET(const uint64_t, message);
    return vector_is_longer(words[VECTOR_IN_MESSAGE], words[VECTOR_IN_MESSAGE + 1], moved);
}

static inline bool count_is_short(enum syscall_check check, const uint64_t *args, uint64_t moved)
{
    switch (check) {
    case CHECK_SENT_BYTES:
        return moved < args[2];
    case CHECK_SENT_VECTOR:
        return vector_is_longer(args[1], args[2], moved);
    case CHECK_SENT_MESSAGE:
        return message_is_longer(args[1], moved);
    case CHECK_RECEIVED_BYTES:
        return (args[3] & WAITS_FOR_ALL) && moved < args[2];
    case CHECK_RECEIVED_MESSAGE:
        return (args[2] & WAITS_FOR_ALL) && message_is_longer(args[1], moved);
    default:
        return false;
    }
}
