/*
 * A frame is one step of a path: a function, a syscall, a thread, a reason to wait.
 *
 * Equal frames are one object, kept until exit, so their addresses compare. Strings are interned,
 * and are the target's text: escape them.
 */
#pragma once

#include "model/event.h"
#include "model/split_by.h"
#include "symbols/locate.h"

enum frame_kind {
    FRAME_USER,    /* code of the main executable */
    FRAME_LIBRARY, /* any other code of the process */
    FRAME_SYSCALL,
    FRAME_KERNEL,
    FRAME_WAIT,  /* why a thread was not running */
    FRAME_PROBE, /* a USDT probe or a span */
    FRAME_GROUP, /* not code: a thread, a lock, a file, merged paths */
    FRAME_KIND_COUNT,
};

struct path_frame {
    uint32_t id; /* dense from 0 */
    enum frame_kind kind;
    enum language language;
    const char *name;
    const char *plain_name; /* with no parameter list */
    const char *object;     /* a file name with no directory, or NULL */
    const char *file;       /* of the source, or NULL */
    unsigned line;          /* or 0 */
    /* Or NULL. Its lines and inlined functions are read only when a report is written. */
    const struct location *location;
};

/* These two hash their strings, so keep the result where it matters. */
const struct path_frame *path_frame_named(enum frame_kind kind, const char *name,
                                          const char *object);
/* The frame like `model`, whose strings are interned. Its id and plain name may be left out. */
const struct path_frame *path_frame_like(struct path_frame model);

/* A repeat of these costs a table look-up. `space` tells the main executable from a library. */
const struct path_frame *path_frame_at(struct address_space *space,
                                       const struct location *location);
const struct path_frame *path_frame_of_callee(struct address_space *space,
                                              const struct callee *callee);

/* The frame that --by thread, process or comm puts above a thread's paths; else NULL. */
const struct path_frame *path_frame_of_thread(const struct thread *thread, enum split_by by);

/* "user", "library", "syscall", "kernel", "wait", "probe", "group". */
const char *frame_kind_name(enum frame_kind kind);
