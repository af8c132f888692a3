/*
 * What a recording holds, beside the model's own structs, and the descriptions of both: see
 * fields.h. To record a new kind of event, give it a row in stored_events.c.
 */
#pragma once

#include "decode/packed_values.h"
#include "sources/recording/fields.h"
#include "symbols/restored.h"

struct plain_function;

enum {
    THREAD_INDEX_LIMIT = 1 << 18
};

/* Written before an event, if its thread has changed. */
struct stored_thread {
    struct thread thread;
    uint64_t space; /* equal for threads that share their memory */
    const char *program;
    /* Of a leader, for a replay that begins later: see struct process_facts. */
    pid_t parent;
    char *arguments;
    size_t arguments_size;
    bool is_under_way; /* it began before this block */
    bool is_stranger;  /* only the next event has it */
    bool is_passing; /* it is known for one call, and neither begins nor ends: as under --system */
};

/* All of a call's entry but its times. Many calls share one. */
struct stored_entry {
    struct call call;
    const uint64_t *integers; /* as many as mean something */
    size_t integer_count;
    struct packed_call packed;
    /* If it is set, each call brings its own words, and `call` has those of the latest. */
    const struct plain_function *plain;
};

/* Likewise, what its exit adds. */
struct stored_exit {
    enum call_outcome outcome;
    int error;
    uint8_t tampered;
    uint64_t result; /* of a plain function: the latest */
    struct packed_call packed;
};

/* What goes with the next entry or exit. */
struct stored_extras {
    const struct stack *stack;
    struct cursor tape; /* the memory that views read */
};

/* A call that began before this block, or that a goroutine takes from thread to thread. */
struct stored_running {
    uint64_t entry; /* the number of its shape */
    uint64_t start, overhead;
    const struct stack *stack;
    uint64_t depth;
    uint64_t id; /* while it is on no thread */
    /* Of a plain function, as at its entry. */
    const uint64_t *integers;
    size_t integer_count;
    struct cursor pieces;
};

struct stored_probe {
    const struct callee *callee;
};

struct stored_place {
    uint64_t space;
    struct place place;
};

/* The lines of a location. They come last, as reading DWARF would hold the target up. */
struct stored_source {
    uint32_t location;
    const struct source_frame *frames;
    size_t frame_count;
};

/* A moment at which the session called the views. */
enum cue {
    CUE_OTHER, /* of a later release */
    CUE_START,
    CUE_MEASURED, /* the sources have sent what they had counted */
    CUE_REPORT,
    CUE_SIGNAL, /* SIGUSR1 */
    CUE_ASKED,  /* for snapshots, which come before the next of these two */
    CUE_ANSWERED,
    CUE_STOP,
    CUE_LAST_REPORT,
};

struct stored_cue {
    enum cue cue;
};

extern const struct stored_type stored_thread_type, stored_entry_type, stored_exit_type,
    stored_extras_type, stored_running_type, stored_probe_type, stored_place_type,
    stored_source_type, stored_cue_type;
/* Parts of those, and of events. */
extern const struct stored_type thread_type, callee_type, location_type, stack_type, packed_type,
    range_type, plain_function_type;

/* It leaves the rest of the union alone, as clearing that would be a quarter of a replay's work. */
static inline void call_event_init(struct event *event, enum event_type type, uint64_t time,
                                   const struct thread *thread, const struct call *call)
{
    memset(event, 0, offsetof(struct event, call));
    event->type = type;
    event->time = time;
    event->thread = thread;
    event->call = call;
}

enum thread_rule {
    WITHOUT_THREAD,
    OF_BEGUN_THREAD, /* between its THREAD_BEGIN and THREAD_END */
    OF_ANY_THREAD,
    MAYBE_OF_THREAD,
};

struct stored_event {
    const char *name; /* NULL for calls, which have records of their own */
    enum thread_rule thread;
    const struct stored_field *fields; /* of struct event; may be NULL */
};

/* By enum event_type. */
extern const struct stored_event stored_events[];
extern const size_t stored_event_count;

/* How a named record says whose it is. Any larger number is an index, plus OF_FIRST_THREAD. */
enum {
    OF_NO_THREAD,
    OF_STRANGER,
    OF_FIRST_THREAD,
};
