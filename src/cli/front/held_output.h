/*
 * Keeps a command off the terminal while a view has the screen. What it writes goes to an aide,
 * which holds it until the engine has ended, and from then on passes it straight on. The aide lasts
 * as long as anyone can write to it, so the command never meets a closed pipe.
 */
#pragma once

#include "base/types.h"

/* Each is -1 if it is closed, or nothing is held. */
struct held_output {
    int output; /* where the command writes */
    int hold;   /* the output is held while any process has this open */
    int aide;   /* a pidfd */
};

#define NO_HELD_OUTPUT \
    {                  \
        -1, -1, -1     \
    }

/* The caller has blocked the terminal's signals. On failure errno says why. */
bool held_output_start(struct held_output *held);

/* Once the engine has a copy of `hold`. */
void held_output_leave_to_engine(struct held_output *held);

/* In the command's process: takes the terminal out of its standard descriptors. */
void held_output_redirect(const struct held_output *held);

/* Waits for the last of it, but not for a daemon that the command left behind. */
void held_output_finish(struct held_output *held);
