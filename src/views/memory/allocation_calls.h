/* The functions and syscalls that get and give back memory. */
#pragma once

#include "find/pattern.h"
#include "model/event.h"

/* For syscall_set_parse. */
#define ALLOCATION_SYSCALLS "?mmap,?mmap2,munmap,mremap,mprotect,brk,?shmat,?shmdt"

enum allocation_action {
    ACTION_NONE,
    /* An allocator's functions. */
    ACTION_ALLOCATE,
    ACTION_REALLOCATE,
    ACTION_RESIZE, /* in place; the result is the size that it could give */
    ACTION_FREE,
    /* Of mimalloc's heaps. */
    ACTION_CHOOSE_HEAP,  /* for the thread's calls that name none */
    ACTION_MERGE_HEAP,   /* its blocks live on */
    ACTION_DESTROY_HEAP, /* its blocks are freed */
    /* The C library's sbrk, which tells by how much its brk moves the break. */
    ACTION_SBRK,
    /* Syscalls. */
    ACTION_MMAP,
    ACTION_MUNMAP,
    ACTION_MREMAP,
    ACTION_MPROTECT,
    ACTION_BRK,
    ACTION_SHMAT,
    ACTION_SHMDT,
};

struct allocation_call {
    const char *name; /* a glob */
    enum allocation_action action;
    uint8_t size_at;     /* which argument is the size */
    bool has_count;      /* the argument before it multiplies it */
    bool stores_address; /* where the first argument points; the result is an error number */
    bool copies_string;  /* the size is that of the string that it returns */
    bool takes_heap;     /* as its first argument; any block is then the second */
};

static inline bool is_allocator_action(enum allocation_action action)
{
    return action >= ACTION_ALLOCATE && action <= ACTION_FREE;
}

static inline bool is_heap_action(enum allocation_action action)
{
    return action >= ACTION_CHOOSE_HEAP && action <= ACTION_DESTROY_HEAP;
}

bool allocation_functions_select(struct pattern_list *patterns, struct error *error);

/* NULL if the callee is none of them. Otherwise it has the agent copy what the rest here need. */
const struct allocation_call *allocation_call_prepare(struct callee *callee);

/* Spares a free its return probe, for a trace in which no other view needs that. */
void allocation_call_trim(struct callee *callee);

/* For an allocator's function that has returned. The address is 0 if it failed. */
uint64_t allocation_call_size(const struct allocation_call *kind, const struct event *exit);
target_addr allocation_call_address(const struct allocation_call *kind, const struct event *exit);

struct mmap_request {
    uint64_t size;
    int protection, flags;
};

struct mmap_request mmap_call_request(const struct event *exit);
