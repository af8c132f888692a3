/* What is known of one process's CPython, for the files of this folder. */
#pragma once

#include "symbols/runtimes/python/objects.h"
#include "symbols/runtimes/python/python.h"

struct python_frame {
    target_addr address, code;
    /* An address in the native frame that runs it; 0 before 3.11, where there is none to read. */
    target_addr anchor;
};

struct python {
    struct runtime runtime;
    bool is_examined, is_known;
    struct python_heap heap;
    target_addr state;   /* _PyRuntime */
    unsigned tid_offset; /* in the C library's record of a thread */

    struct map threads;         /* by id in the process, to where its state was last seen */
    target_addr named_threads;  /* the dict threading._active, once found */
    struct map thread_objects;  /* what that held, by pthread_t; each snapshot reads it anew */
    struct map seen_code;       /* by address: see python_code_should_last */
    struct map places;          /* to locations: see python_locate */
    struct map qualified_names; /* before 3.11 */
    VEC(struct address_range) loop_code;
    VEC(struct python_frame) frames; /* of the stack being read, innermost first */
};

typedef VEC(target_addr) python_address_list;

/* threads.c */
/* The first interpreter, which is the last in the list. */
target_addr python_main_interpreter(struct python *python);
void python_list_threads(struct python *python, python_address_list *threads);
/* The state of the origin's thread, or 0 if it has none. */
target_addr python_find_thread(struct python *python, const struct stack_origin *origin);
target_addr python_innermost_frame(struct python *python, target_addr thread);
/* A global variable of a module that has been imported, or 0. */
target_addr python_global(struct python *python, const char *module, const char *name);
/* The state of the thread that holds the GIL of this one's interpreter, or 0. */
target_addr python_gil_holder(struct python *python, target_addr thread);
bool python_waits_for_gil(struct python *python, target_addr thread, target_addr futex);
void python_describe_thread(struct python *python, const struct stack_origin *origin,
                            struct thread_facts *facts);

/* frames.c */
struct python_frame python_frame_at(struct python *python, target_addr address);
/* Fills `frames`. Fails if the chain is broken, and leaves those before the break. */
bool python_read_frames(struct python *python, target_addr thread);
/*
 * The same for a thread that runs on: the outer frames on which two readings agree. It stands still
 * if they agree on everything, as in a long call of C.
 */
bool python_read_running_frames(struct python *python, target_addr thread, bool *stands_still);
struct frame_chain python_chain_of(struct python *python, target_addr thread);
/* Fails if the frame makes no sense. One that Python itself would not show has no location. */
bool python_locate(struct python *python, const struct python_frame *frame,
                   const struct location **location);

/* Whether python_locate has met it, and never other code at its address. */
bool python_code_should_last(const struct python *python, target_addr code);

/* qualified_names.c: before 3.11, code knows only the last part of its name. */
const char *python_qualify(struct python *python, const struct python_frame *frame,
                           const char *name);

/* weave.c: puts `frames` among the native ones, and notices if some are missing. */
void python_weave(struct python *python, struct stack *stack);
/* Whether any of the native frames is the interpreter's loop. */
bool python_runs_in(struct python *python, const struct stack *stack);
/*
 * For `frames` of a later moment than the native ones. Of those it keeps the outermost, and the
 * innermost if asked. Fails, and changes nothing, if a frame makes no sense.
 */
bool python_graft(struct python *python, struct stack *stack, bool keeps_innermost);

/* tasks.c */
void python_list_tasks(struct python *python, struct address_space *space,
                       runtime_task_list *tasks);

/* For maps, which hold pointers. */
static inline void *python_as_value(target_addr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}
