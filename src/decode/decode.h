/*
 * Decoding: from a call's words and the target's memory to named values.
 *
 * A callee is described once, which fixes how its calls are decoded and what the agent copies for
 * them. Each call is then decoded in two halves, as strace does: at entry the arguments up to the
 * first that the call writes, at exit the rest and the result. A callee that nobody described is
 * decoded raw.
 */
#pragma once

#include "decode/value.h"
#include "model/event.h"

/* All zeroes but `string_limit` is strace's default. They may differ from callee to callee. */
struct decode_options {
    uint32_t string_limit; /* -s: bytes of a buffer, and items of an array */
    uint32_t array_limit;  /* if not 0, items of an array, in place of that */
    bool unabbreviated;    /* -v, or not in -e abbrev= */
    bool terse;            /* not in -e verbose=: structs and arrays show as addresses */
    bool raw;              /* -e raw= */
    unsigned fd_details;   /* enum fd_details */
    bool pid_comms;        /* -Y */
    bool pid_namespaces;   /* --decode-pids=pidns */
    bool new_namespaces;   /* -e namespace=new */
    enum context_style {
        CONTEXT_NONE,
        CONTEXT_TYPE,
        CONTEXT_FULL
    } contexts; /* --secontext */
    enum guest_detail {
        GUEST_NOTHING,
        GUEST_REASON,
        GUEST_STATE
    } guest_exits;    /* -e kvm= */
    bool like_strace; /* even where strace leaves something out, or names it wrongly */
    /* The reader will call decode_any_operand (-P, --trace-fds). */
    bool reads_operands;
    /* And descriptor_path_in_call (-P). */
    bool resolves_descriptors;
    /* The reader will call decode_each_buffer (-e read=, -e write=). */
    bool dumps_buffers;
};

enum {
    DEFAULT_STRING_LIMIT = 32
};

/* Fills in the signature and the capture plans of a syscall's callee. It copies `options`. */
void decode_describe_syscall(struct callee *callee, const struct decode_options *options);

struct decoder;

struct decode_progress {
    const struct type *result;
    void (*finish)(struct decoder *decoder);
    const struct field *next; /* the first parameter not yet decoded */
    unsigned next_register;
    bool heralds;                       /* see TYPE_HERALDS */
    const struct type *block;           /* the call whose arguments were found in memory, or NULL */
    unsigned saved_mask;                /* a bit for each entry of `saved` that could be read */
    uint64_t saved[CALL_INTEGER_WORDS]; /* what each in/out argument pointed to at entry */
    struct value *begun;                /* what a COMPLETED pointer came to at entry */
    void *hook_data;                    /* in the arena; NULL until a hook sets it */
};

/* What strace writes at entry of the first argument that only the exit completes. */
struct opening {
    bool has_comma; /* and so its name, under -N */
    const char *name;
    const struct value *begun; /* a struct, of which the members that are final; or NULL */
    bool keeps_brace;          /* the argument before it is not closed yet */
};

/* Memory that ran into an unreadable page. strace has a message for each. */
struct short_read {
    struct short_read *next;
    target_addr address;
    size_t got, wanted;
    bool is_string;
    bool follows; /* it was read once the address had been shown */
};

/* One call, from its entry to its exit. All zeroes is ready for use, and it can be reused. */
struct decoded_call {
    struct arena arena;
    struct value arguments; /* the members */
    /* The last of those decoded at entry, or NULL if there were none. */
    const struct value *last_at_entry;
    /* Set at exit, and NULL for a failed syscall, and a call that is void or never returned. */
    struct value *result;
    /* The members explain the result: (Timeout), (flags O_RDWR), (in [3], left {...}). */
    struct value notes;
    int error;              /* call.error, if the call failed */
    bool is_void;           /* it returned, and returns nothing */
    bool awaits_arguments;  /* after its entry: some remain, which only a return will show */
    struct opening opening; /* after its entry */
    /* Of the half that was decoded last, and only under `like_strace`. */
    struct short_read *short_reads;

    /* The decoder's own, from entry to exit. */
    struct decode_progress progress;
};

void decoded_call_deinit(struct decoded_call *decoded);

/* Forgets the call that `decoded` held, and decodes an EVENT_CALL_ENTER. */
void decode_entry(struct decoded_call *decoded, const struct event *entry);
/* Adds the EVENT_CALL_EXIT of the same call. One that did not return gains nothing. */
void decode_exit(struct decoded_call *decoded, const struct event *exit);

/* The siginfo of an EVENT_SIGNAL. */
struct value *decode_signal(struct arena *arena, const struct event *event,
                            const struct decode_options *options);
