/* The recorder's own state, for the files that make it up. */
#pragma once

#include "sources/recording/block_writer.h"
#include "sources/recording/packer.h"
#include "sources/recording/recorder.h"
#include "symbols/unwind/stack.h"

struct recorded_call {
    struct shaped_call shaped;
    uint64_t start, overhead; /* the thread's, at the entry */
    struct stack stack;
    bool has_stack;
    /* Of a plain function, as at its entry. */
    uint64_t integers[CALL_INTEGER_WORDS];
    struct buffer pieces;
};

/* One by which calls are counted in the target. */
struct recorded_path {
    const struct callee *callee;
    struct counted_place place;
    uint64_t next_block; /* the first that does not have it yet */
};

struct recorded_thread {
    const struct thread *live;         /* NULL for a free slot */
    struct stored_thread told;         /* as the reader has it */
    uint64_t program_version;          /* of its space, when the program was looked up */
    VEC(struct recorded_call *) calls; /* by depth; reused */
    size_t depth;
    VEC(struct recorded_path) paths; /* by number, from 1 */
};

struct recorder {
    struct sink sink;
    struct recorder_config config;
    unsigned passed_events;
    struct block_writer *writer;
    struct packer packer;
    struct call_shapes *shapes;
    struct buffer run; /* the first block, which is written again at the end */
    bool has_begun, awaits_exec, exec_failed, has_failed;

    VEC(struct recorded_thread) threads;    /* by index */
    struct map leaders;                     /* live threads, by pid */
    struct map aside;                       /* recorded calls, by the live one */
    VEC(const struct location *) locations; /* by id: those that were written without lines */

    /* Of the block that is being made. */
    uint64_t block_start, block_end;
    size_t full_size;
    uint64_t time;                /* of the latest record */
    const struct thread *current; /* that entries and exits are of */
    struct map places;            /* those written, by a hash */
    bool is_idle;                 /* the latest event was EVENT_IDLE */

    /* A view may give a notice while it is sent an event, which must be written first. */
    bool is_busy;
    struct buffer notices;

    struct buffer tape, pieces, packed, text;
    struct arena arena;
    struct stack stack;
};

/* NULL if it has not begun, or has ended. */
static inline struct recorded_thread *recorded_thread_of(const struct recorder *recorder,
                                                         const struct thread *thread)
{
    struct recorded_thread *threads = recorder->threads.items;
    return thread->index < recorder->threads.count && threads[thread->index].live == thread
               ? &threads[thread->index]
               : NULL;
}

/* recorder.c */

/* A named record. `thread` is NULL for none. */
void record_fields(struct recorder *recorder, const char *name, uint64_t time,
                   struct recorded_thread *thread, const struct stored_field *fields,
                   const void *object);
void record_thread(struct recorder *recorder, struct recorded_thread *thread);
/* Before an event that has frames or functions, which views tell from a library's. */
void record_program(struct recorder *recorder, struct recorded_thread *thread);
void record_place(struct recorder *recorder, const struct thread *thread, struct place place);
void record_code(struct recorder *recorder, const struct thread *thread, target_addr address,
                 bool is_return_address);

static inline void record_thread_if_changed(struct recorder *recorder,
                                            struct recorded_thread *thread)
{
    const struct thread *live = thread->live, *told = &thread->told.thread;
    if (live->comm != told->comm || live->abi != told->abi || live->space != told->space ||
        live->tid != told->tid || live->cpu_time != told->cpu_time)
        record_thread(recorder, thread);
}

/* recorder_calls.c */

void record_entry(struct recorder *recorder, struct recorded_thread *thread,
                  const struct event *entry);
void record_exit(struct recorder *recorder, struct recorded_thread *thread,
                 const struct event *exit);
/* For GOROUTINE_EVENTS. */
void record_move(struct recorder *recorder, struct recorded_thread *thread,
                 const struct event *event);
/* Before an EVENT_COUNTED that has a place: writes the paths to it that the block lacks. */
void record_paths(struct recorder *recorder, struct recorded_thread *thread,
                  const struct counted_calls *counted);
/* At the start of a block. */
void record_running_calls(struct recorder *recorder, struct recorded_thread *thread);
void recorded_call_destroy(struct recorded_call *call);
