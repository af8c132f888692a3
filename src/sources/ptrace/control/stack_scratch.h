/* Data that is put together here, and then written just below a stopped task's stack. */
#pragma once

#include "base/types.h"

struct task;

struct stack_scratch {
    struct task *task;
    target_addr top;
    size_t used;
    uint8_t bytes[640]; /* filled from the end */
};

void scratch_init(struct stack_scratch *scratch, struct task *task);

/* Each returns where the data will be in the task. */
target_addr scratch_push(struct stack_scratch *scratch, const void *bytes, size_t size);
target_addr scratch_push_words(struct stack_scratch *scratch, const uint64_t *words, size_t count,
                               size_t word_size);

/* Fails if the stack has no room. */
bool scratch_write(const struct stack_scratch *scratch);
