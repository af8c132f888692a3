/* What can be called (a callee), and one call of it. */
#pragma once

#include "agent/capture.h"

struct abi;
struct signature;

enum call_kind {
    CALL_SYSCALL,
    CALL_LIBCALL,
    CALL_FUNCTION,
    CALL_USDT, /* an instant: its exit follows its entry at once */
    CALL_SPAN,
    CALL_KFUNC, /* these two are only counted: see EVENT_COUNTED */
    CALL_EVENT,
    CALL_KIND_COUNT,
};

static inline bool call_kind_is_timed(enum call_kind kind)
{
    return kind < CALL_KFUNC;
}

/* An object file as selectors know it. Both are interned, or NULL if it is not known. */
struct object_names {
    const char *path, *link;
};

/* There is one for each distinct thing traced, shared by all processes and kept until exit. */
struct callee {
    uint32_t id; /* dense from 0, for tables */
    enum call_kind kind;
    const char *name;   /* interned; demangled */
    const char *symbol; /* interned; mangled; NULL for a syscall or a function with no name */
    const char *object; /* interned file name: the importer of a libcall, else the definer */
    const struct abi *abi;
    uint64_t number; /* of a syscall */

    /* The rest is filled in once, before the first call, by whoever will read the events. */
    const struct signature *signature; /* src/decode's description, or NULL */
    /* What the agent copies for a call: the first plan that applies. With none, it takes a stop. */
    const struct capture_plan *plans;
    size_t plan_count;
    /* Of a function: nothing watches its return, so each call ends at once, as unwound. */
    bool is_entry_only;
    bool is_go; /* see agent/go_convention.h */

    /* These tell a recording what to keep. */
    const char *purpose;  /* that of the needs which chose a probe; NULL for the command line */
    bool has_stacks;      /* callee_capture_also was asked for them */
    bool takes_variables; /* locate_data will be asked about its first two arguments */
    bool measures_result; /* the string that it returns is read to its end, for its length alone */
    /* These are for the selectors of a replay. Only a libcall has a definer. */
    struct object_names home, definer;
    const char *provider; /* of a USDT probe or a span; or NULL */
};

/* A new callee with the next id, whose one plan copies nothing. */
struct callee *callee_create(enum call_kind kind, const char *name, const char *object,
                             const struct abi *abi);

/* Adds `enum capture_flags` to each of its plans. */
void callee_capture_also(struct callee *callee, unsigned flags);
/* Has the calls that match take a stop. */
void callee_stop_if(struct callee *callee, struct capture_match match);

/* Adds a step to each of its plans. If one has no room, its calls take stops. */
void callee_capture_step(struct callee *callee, struct capture_step step);

/* Has the agent read the thread's CPU time, as close to each call as it can. */
void callee_capture_cpu_time(struct callee *callee);

static inline bool callee_is_function(const struct callee *callee)
{
    return callee->kind == CALL_LIBCALL || callee->kind == CALL_FUNCTION;
}

static inline bool callee_copies_nothing(const struct callee *callee)
{
    const struct capture_plan *plan = callee->plans;
    return callee->plan_count && !plan->matches[0].mask && !plan->matches[1].mask && !plan->flags &&
           !plan->step_count;
}

/* "syscall", "libcall", "function", "usdt", "span", "kfunc", "event". */
const char *call_kind_name(enum call_kind kind);

enum call_outcome {
    CALL_RUNNING,
    CALL_RETURNED,
    CALL_UNWOUND,  /* left with no return seen: an exception, longjmp, exec, a stack switch */
    CALL_DIED,     /* its thread ended inside it */
    CALL_DETACHED, /* still running when the trace ended */
};

/* The kernel's own errors, with which an interrupted syscall asks to be run again. */
static inline bool is_restart_code(int error)
{
    return error >= 512 && error <= 516;
}

enum tamper_effect {
    TAMPER_RESULT = 1 << 0,
    TAMPER_POKED = 1 << 1,
    TAMPER_DELAYED = 1 << 2,
};

struct call {
    const struct callee *callee;
    const struct call *parent; /* the traced call that it runs in, or NULL */
    uint32_t depth;            /* how many such calls there are */
    enum call_outcome outcome;
    /* Where a function returns to; for a syscall or a USDT probe, the address just past it. */
    target_addr caller;
    uint64_t start;
    /* Wall-clock time less the cost of every probe hit meanwhile. Set at exit. */
    uint64_t duration;
    /*
     * Set at exit: the errno of a failed syscall, the kernel's restart codes (512 and up) included,
     * or errno after a function whose plan asks for it.
     */
    int error;
    uint8_t tampered;        /* bits of enum tamper_effect: what was done to the syscall */
    bool entered_at_stop;    /* a syscall that waits until its entry has been delivered */
    bool is_unwanted;        /* set at exit: it does not meet the conditions of --where */
    bool is_subcall;         /* it was made through another: see arch/subcalls.h */
    bool lost_result;        /* for strace: it returned, but was killed at that stop */
    bool already_running;    /* the syscall was blocked at attach, so `start` is the attach */
    struct call_words words; /* a syscall's are always there; a function's as its plan asks */
};
