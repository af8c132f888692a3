/*
 * Peeks: copies of what a syscall's arguments point to, which tracepoints do not give. Kprobes on
 * the kernel's entry to the syscall make them, just after its sys_enter.
 *
 * A record holds one string at most. Two long ones would overflow perf's buffer, of which the
 * kernel warns.
 */
#pragma once

#include "base/memory.h"
#include "base/vec.h"
#include "model/hit.h"
#include "sources/perf/trace_instance.h"

#include <sys/types.h>

/* Each adds probes to the instance's kprobe event, for argument number `at` of a native syscall. */
bool peek_at_string(const struct trace_instance *instance, const char *syscall, unsigned at,
                    struct error *error);
bool peek_at_strings(const struct trace_instance *instance, const char *syscall, unsigned at,
                     struct error *error);
bool peek_at_time(const struct trace_instance *instance, const char *syscall, unsigned at,
                  struct error *error);

struct peek {
    target_addr address;
    size_t size;
    void *bytes; /* NULL where the page was not in memory, and a kprobe could not bring it in */
};

/* The peeks of one call. */
struct peeked_memory {
    struct memory memory;
    VEC(struct peek) peeks;
    /* Such a page is a file's, and so is read afterwards from this process; or 0. */
    pid_t twin;
};

/* Also makes all zeroes ready for use. */
void peeked_memory_clear(struct peeked_memory *memory);
void peeked_memory_add(struct peeked_memory *memory, target_addr address, struct cursor bytes);
/* Takes a hit of the kprobe event. */
void peeked_memory_take(struct peeked_memory *memory, const struct hit *hit);
