/* The filters that only a call's end can decide: -z, -Z, -e status=, --slower and --where. */
#pragma once

#include "model/call.h"

enum call_status {
    STATUS_SUCCESSFUL = 1 << 0,
    STATUS_FAILED = 1 << 1,
    STATUS_UNFINISHED = 1 << 2,
    STATUS_UNAVAILABLE = 1 << 3,
    STATUS_DETACHED = 1 << 4,
    STATUS_ALL = (1 << 5) - 1,
};

/* All zeroes keeps every call. */
struct call_filter {
    unsigned dropped_statuses;
    uint64_t slower;
    bool has_conditions; /* so calls come with `is_unwanted` */
};

static inline bool call_filter_is_active(const struct call_filter *filter)
{
    return filter->dropped_statuses || filter->slower || filter->has_conditions;
}

/* A function may leave errno set and yet succeed: only its prototype can tell. */
static inline bool is_failed_syscall(const struct call *call)
{
    return call->error && call->callee->kind == CALL_SYSCALL;
}

static inline bool call_filter_keeps(const struct call_filter *filter, const struct call *call,
                                     bool failed)
{
    enum call_status status = call->outcome == CALL_DETACHED   ? STATUS_DETACHED
                              : call->lost_result              ? STATUS_UNAVAILABLE
                              : call->outcome != CALL_RETURNED ? STATUS_UNFINISHED
                              : failed                         ? STATUS_FAILED
                                                               : STATUS_SUCCESSFUL;
    return !(filter->dropped_statuses & status) && call->duration >= filter->slower &&
           !call->is_unwanted;
}
