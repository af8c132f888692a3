/* What each syscall does to the model of a thread's descriptors. */
#pragma once

#include "sources/facts/descriptor_calls.h"
#include "sources/facts/descriptor_lookup.h"

struct descriptor_change {
    struct descriptor_lookup *lookup;
    struct descriptor_scope *scope;
    const struct descriptor_call *row;
    const struct event *event;
    uint32_t offered; /* see descriptor_call_offered */
};

/* A descriptor is free for another thread to get before its close has returned. */
void descriptor_apply_entry(const struct descriptor_change *change);
/* For a call that returned, whether or not it failed. */
void descriptor_apply_exit(const struct descriptor_change *change);

/* Looks up the thread's network and root, which may have changed. */
void descriptor_scope_locate(struct descriptor_scope *scope, struct descriptor_lookup *lookup);
