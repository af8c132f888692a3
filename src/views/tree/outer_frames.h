/*
 * The frames that were on a thread's stack before its trace began: at an attach, or at the fork
 * that made it. Nothing watches them return, so each traced call is matched against them by its
 * stack pointer and its return address, and shows which of them are gone.
 */
#pragma once

#include "report/paths/path_tree.h"

struct outer_frame {
    const struct path_frame *frame;
    path_id path;                     /* for the owner's use */
    target_addr sp, caller_sp;        /* its part of the stack */
    target_addr code_start, code_end; /* its function */
};

/* Outermost first. */
typedef VEC(struct outer_frame) outer_frames;

/* Appends the stack in a snapshot. */
void outer_frames_capture(outer_frames *frames, const struct event *snapshot);

/* Drops those that a later snapshot does not have. */
void outer_frames_confirm(outer_frames *frames, const struct event *snapshot);

/* Appends the frame of a running call. `inner` is the call that it is making, or NULL. */
void outer_frames_add_call(outer_frames *frames, struct address_space *space,
                           const struct call *call, const struct call *inner);

/*
 * How many of the frames a call with no traced parent runs in; 0 if that cannot be told. If
 * `sees_all`, no frame of the main executable can have been replaced by an untraced one.
 */
size_t outer_frames_around(outer_frames *frames, struct address_space *space,
                           const struct call *call, bool sees_all);

/* How many are left without the library frames at the inner end. */
size_t outer_frames_in_program(const outer_frames *frames, size_t count);
