/*
 * What is known of one process's Go runtime, for the files of this folder. In Go's words, a g is a
 * goroutine and an m is a thread. Each m has a g0, whose stack is the thread's own.
 */
#pragma once

#include "base/map.h"
#include "symbols/runtimes/generated_code.h"
#include "symbols/runtimes/go/go.h"

/* Offsets in bytes. */
struct go_layout {
    struct {
        uint32_t size;
        uint32_t m, status, id, wait_reason, created_at;
        uint32_t sp, pc, lr;             /* where it will resume */
        uint32_t syscall_sp, syscall_pc; /* where it left Go's code */
        uint32_t itself;
    } g;
    struct {
        uint32_t g0, goroutine, tid, next;
    } m;
};

struct go {
    struct runtime runtime;
    unsigned attempts;
    bool has_layout;
    struct go_layout layout;
    struct address_range data, bss; /* its variables that hold pointers */

    /* No symbol names these variables in a stripped program. Each is empty until it is found. */
    target_addr all_goroutines;
    VEC(target_addr) thread_lists; /* all that point to an m: one heads the list of them all */
    VEC(const char *) wait_reasons;
    struct map threads; /* by id in the process, to its m */

    /* In a walk through calls from C back into Go: where each of the two stacks goes on. */
    struct go_place {
        target_addr pc, sp;
    } outer_go;
    target_addr outer_c_sp;
};

/* A g begins with its stack's bounds. */
static inline struct address_range go_stack_of(const struct memory *heap, target_addr g)
{
    return (struct address_range){peek_word(heap, g), peek_word(heap, g + sizeof(target_addr))};
}

/* layout.c */
/* Fails in a process that has yet to start, or for a version that it cannot read. */
bool go_find_layout(struct go *go, const struct memory *heap);

/* variables.c */
/* These two need the layout. */
void go_find_variables(struct go *go, const struct memory *source);
void go_find_wait_reasons(struct go *go, const struct memory *heap);
/* The origin's m, or 0. */
target_addr go_find_thread(struct go *go, const struct stack_origin *origin);

/* steps.c */
enum runtime_step go_step(struct go *go, struct runtime_walk *walk);

/* goroutines.c */
void go_list_goroutines(struct go *go, const struct stack_origin *origin, runtime_task_list *tasks);
