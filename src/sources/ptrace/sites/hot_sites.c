#include "sources/ptrace/sites/hot_sites.h"

#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

/* By then its hooks have cost about as much as a new detour. */
enum {
    PULSES_WHEN_HOT = 3
};

void hot_sites_note(struct task *task, target_addr address)
{
    struct sites *sites = task->space->sites;
    struct site *site = sites ? sites_find(sites, address) : NULL;
    if (!site || site->is_hot || ++site->pulses < PULSES_WHEN_HOT)
        return;
    task_log(task, DEBUG_DECISIONS, "the site at %#llx is hot", (unsigned long long)address);
    site->is_hot = true;
    vec_push(&sites->newly_hot, address);
}

bool hot_sites_wait(const struct task *task)
{
    return task->space->sites && task->space->sites->newly_hot.count;
}

void hot_sites_rewrite(struct task *task)
{
    struct sites *sites = task->space->sites;
    vec_for_each (address, &sites->newly_hot) {
        const struct site *site = sites_find(sites, *address);
        if (site && site->jump_start)
            jumps_renew(task, site->address);
    }
    sites->newly_hot.count = 0;
}
