/*
 * The stacks that the agent can name by a fingerprint: see agent/fingerprint.h. A call with any
 * other takes a stop, at which its stack is captured and becomes known.
 */
#pragma once

#include "base/map.h"

struct call;
struct call_scene;
struct stack;
struct task;

/* Of one process. All zeroes is none. */
struct known_stacks {
    /* By fingerprint. The older are kept only for records that are still on their way. */
    struct map newer, older;
    size_t frame_count; /* in the newer */
    uint64_t seed;      /* 0 if the agent has yet to be given one */
    unsigned turn;      /* which way of a row is replaced next */
    bool are_needed;    /* the process has a runtime whose frames no copy of a stack would hold */
    bool are_inherited; /* the agent still has the parent's */
};

void known_stacks_init_copy(struct known_stacks *known, const struct known_stacks *parent);
void known_stacks_deinit(struct known_stacks *known);

/* Before a task resumes: tells the agent if such a runtime has been mapped. */
void known_stacks_prepare(struct task *task);
/* For when code is unmapped, as other code may come to the same addresses. */
void known_stacks_withdraw(struct task *task);

/* For the entry of a call at a stop. It may set the scene's stack. */
void known_stacks_learn(struct task *task, const struct call *call, struct call_scene *scene);
/* One that is not known is empty, and cut short. */
const struct stack *known_stacks_find(const struct task *task, uint64_t fingerprint);
