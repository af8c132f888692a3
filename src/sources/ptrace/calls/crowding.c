#include "sources/ptrace/calls/crowding.h"

#include "sources/ptrace/task.h"

enum {
    /* With less overhead than one part in this many, the charge would not be noticed. */
    LEAST_SHARE = 50
};

/* The part of the gap that the thread spent in line for a processor. */
static uint64_t take_wait(struct task *task, uint64_t gap, uint64_t end)
{
    struct crowding *crowding = &task->crowding;
    uint64_t queued = stop_delay_figures(task).queued;
    /* Some of it may lie in later gaps, whose records are still to be read. No more can. */
    uint64_t later = excess(clock_now(), end);
    uint64_t unplaced = min_u64(excess(queued, crowding->queued), gap + later);
    uint64_t wait = min_u64(unplaced, gap);
    crowding->queued = queued - unplaced + wait;
    return wait;
}

uint64_t crowding_charge(struct task *task, uint64_t end)
{
    struct crowding *crowding = &task->crowding;
    uint64_t gap = end - task->calls.now;
    /* Since the gap before, it has run without a break. */
    uint64_t ran = excess(task->calls.now, crowding->time);
    uint64_t overhead = min_u64(excess(task->thread.overhead, crowding->overhead), ran);
    uint64_t charge = 0;
    if (overhead * LEAST_SHARE > max_u64(ran, CROWDING_GAP)) {
        uint64_t wait = take_wait(task, gap, end);
        charge = (uint64_t)((unsigned __int128)wait * overhead / (ran + gap - wait));
    }
    crowding->time = end;
    crowding->overhead = task->thread.overhead + charge;
    return charge;
}
