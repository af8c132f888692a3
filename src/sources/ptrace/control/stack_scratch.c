#include "sources/ptrace/control/stack_scratch.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/task.h"

enum {
    STACK_ALIGNMENT = 16
};

void scratch_init(struct stack_scratch *scratch, struct task *task)
{
    *scratch = (struct stack_scratch){
        .task = task,
        .top = align_down(task_sp(task) - task_cpu(task)->red_zone, STACK_ALIGNMENT),
    };
}

static uint8_t *make_room(struct stack_scratch *scratch, size_t size)
{
    scratch->used += align_up(size, STACK_ALIGNMENT);
    INVARIANT(scratch->used <= sizeof scratch->bytes, "too much data for below a thread's stack");
    return scratch->bytes + sizeof scratch->bytes - scratch->used;
}

target_addr scratch_push(struct stack_scratch *scratch, const void *bytes, size_t size)
{
    memcpy(make_room(scratch, size), bytes, size);
    return scratch->top - scratch->used;
}

target_addr scratch_push_words(struct stack_scratch *scratch, const uint64_t *words, size_t count,
                               size_t word_size)
{
    uint8_t *room = make_room(scratch, count * word_size);
    for (size_t i = 0; i < count; i++)
        memcpy(room + i * word_size, &words[i], word_size);
    return scratch->top - scratch->used;
}

bool scratch_write(const struct stack_scratch *scratch)
{
    return !scratch->used ||
           remote_write_data(scratch->task, scratch->top - scratch->used,
                             scratch->bytes + sizeof scratch->bytes - scratch->used, scratch->used);
}
