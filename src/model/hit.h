/* One occurrence of a kernel event, and its fields. It lasts only while it is being delivered. */
#pragma once

#include "base/cursor.h"
#include "model/kernel_event.h"

struct abi;
struct perf_record;
struct tep_format_field;

struct hit {
    const struct kernel_event *event;
    int processor;
    target_addr pc;
    target_addr address; /* of a fault */
    uint64_t amount;     /* that it adds to the event's count */
    struct cursor fields;
    const struct perf_record *stacks; /* if the watch `copies_stacks`; otherwise NULL */
    const struct abi *abi; /* that the thread runs, if the watch `finds_abi` or `copies_stacks` */
    /* In a recording, in place of `fields`: what decode/hit_values.h made of them. */
    struct cursor packed_values;
    const char *text; /* or NULL */
};

/* A tracepoint's field, by name. One that it lacks is empty, 0 or "". */
struct cursor hit_bytes(const struct hit *hit, const char *name);
struct cursor hit_field_bytes(const struct hit *hit, const struct tep_format_field *field);
/* Extended by its sign, if it has one. */
int64_t hit_number(const struct hit *hit, const char *name);
/* It is the target's text: escape it. */
const char *hit_string(const struct hit *hit, const char *name);
