/* Scheduling and NUMA. Calls that set anything name no process, or are otherwise invalid. */
#include "calls.h"

#include <linux/mempolicy.h>
#include <linux/sched.h>
#include <sys/resource.h>

enum {
    NOBODY = INT32_MAX
};

static void policies(void)
{
    CALL(sched_yield);
    CALL(sched_setparam, DIRTY(NOBODY), PUT(int, -3));
    CALL(sched_getparam, NOBODY, PUT(int, 5));
    CALL(sched_setscheduler, NOBODY, DIRTY(SCHED_FIFO), PUT(int, 1));
    CALL(sched_setscheduler, NOBODY, SCHED_RR | SCHED_RESET_ON_FORK, BAD);
    CALL(sched_getscheduler, NOBODY);
    CALL(sched_get_priority_max, SCHED_FIFO);
    CALL(sched_get_priority_min, 4);
    CALL(sched_rr_get_interval, NOBODY, PUT(long[2], 1, 2));
    static const uint32_t sizes[] = {0, 1, 48, 56, 64};
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        uint32_t *attributes =
            PUT(uint32_t[16], sizes[i], 6, 1, 0, -5, 7, 1, 0, 2, 0, 3, 0, 4, 5, 6);
        CALL(sched_setattr, NOBODY, attributes, 0);
        if (sizes[i] != 1)
            CALL(sched_getattr, NOBODY, attributes, sizes[i], 0);
    }
    CALL(sched_setattr, NOBODY, PUT(uint32_t[14], 56, 1, 0x78), 0);
    CALL(sched_setattr, NOBODY, PUT(uint32_t[14], 56, 1, 0x8), 0);
    CALL(sched_setattr, NOBODY, PUT(uint32_t[14], 56, 9, 0x100), 0);
    CALL(sched_setattr, NOBODY, PUT(uint32_t[4], 56), 0);
    CALL(sched_setattr, 0, PUT(uint32_t[16], 64, [15] = 1), 0);
}

static void processors(void)
{
    CALL(sched_setaffinity, NOBODY, DIRTY(8), PUT(uint64_t, 0x8000000000000105));
    CALL(sched_setaffinity, NOBODY, 1, PUT(uint64_t, 0x105));
    CALL(sched_setaffinity, NOBODY, 0, BAD);
    CALL(sched_setaffinity, NOBODY, 128, counting(128));
    CALL(sched_setaffinity, NOBODY, 8, BAD);
    CALL(sched_getaffinity, NOBODY, 8, PUT(uint64_t, 6));
    CALL(getcpu, NULL, NULL, BAD);
    CALL(getcpu, BAD, PUT(int, 0), NULL);
}

static void priorities(void)
{
    CALL(getpriority, PRIO_PROCESS, NOBODY);
    CALL(setpriority, DIRTY(PRIO_PGRP), NOBODY, -5);
    CALL(ioprio_get, 1, NOBODY);
    CALL(ioprio_set, 2, NOBODY, 2 << 13 | 4);
    CALL(ioprio_set, 9, NOBODY, 5 << 13 | 0x123);
#ifdef SYS_nice
    CALL(nice, 0);
#endif
}

static void memory_policies(void)
{
    unsigned long *nodes = PUT(unsigned long[2], 5, 0);
    CALL(mbind, BAD + 1, 4096, MPOL_BIND | MPOL_F_STATIC_NODES, nodes, 65, DIRTY(MPOL_MF_STRICT));
    CALL(mbind, BAD + 1, 0, 99, nodes, 2, 0x100);
    CALL(mbind, BAD + 1, 0, MPOL_LOCAL | 0x100, nodes, 1, 0);
    CALL(mbind, BAD + 1, 0, MPOL_DEFAULT, nodes, 0, 0);
    CALL(set_mempolicy, DIRTY(99), nodes, 300);
    CALL(set_mempolicy, MPOL_INTERLEAVE, NULL, 0);
    CALL(get_mempolicy, PUT(int, MPOL_PREFERRED | MPOL_F_STATIC_NODES), nodes, 64, NULL, 0x100);
    CALL(get_mempolicy, PUT(int, 1), NULL, 0, BAD, MPOL_F_NODE | MPOL_F_ADDR);
    CALL(migrate_pages, NOBODY, 33, nodes, BAD);
    CALL(move_pages, NOBODY, 2, PUT(void *[2], BAD, NULL), PUT(int[2], 0, -1), PUT(int[2], -14, 1),
         MPOL_MF_MOVE);
    CALL(move_pages, NOBODY, 0, NULL, NULL, NULL, 1);
    CALL(set_mempolicy_home_node, BAD + 1, 4096, 1, 0);
}

int main(void)
{
    begin_calls();
    policies();
    processors();
    priorities();
    memory_policies();
    return end_calls();
}
