/* What a page is about, and what must be armed to show it. */
#pragma once

#include "base/types.h"

struct page_type;

struct subject {
    const struct page_type *type; /* NULL in a row that leads nowhere */
    const char *name, *remark;    /* interned: those of the row that was opened */
    /* Their meaning is the page's. */
    uint64_t id;
    const void *item;
};

enum probes {
    /* PROBES_SYSCALLS, unless that has proved to slow the target: then none. */
    PROBES_IF_CHEAP,
    PROBES_NONE,
    PROBES_SYSCALLS,
    PROBES_ALL_CALLS,
    PROBES_ALLOCATIONS,
    PROBES_LOCKS,
    PROBES_OF_PARENT,
    /* These depend on the subject. */
    PROBES_THREAD,      /* no probe, and a profile of thread `id` */
    PROBES_CALL_STACKS, /* `id` is the call's kind */
    PROBES_FUNCTION,    /* `remark` is its object */
    PROBES_IO_STACKS,   /* `id` is the scope, and `item` the device */
};

struct probe_request {
    enum probes probes;
    struct subject subject;
    bool needs_cpu_stacks; /* from perf events, which cost a little at each context switch */
};

static inline bool probe_requests_match(const struct probe_request *a,
                                        const struct probe_request *b)
{
    const struct subject *x = &a->subject, *y = &b->subject;
    return a->probes == b->probes &&
           (a->probes < PROBES_THREAD ||
            (x->name == y->name && x->remark == y->remark && x->id == y->id && x->item == y->item));
}
