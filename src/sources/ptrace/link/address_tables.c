#include "sources/ptrace/link/address_tables.h"

#include "arch/unwind.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/staging.h"
#include "sources/ptrace/task.h"

/* An entry of a table of addresses: one that was never used, and in xtrace's copy one that was. */
enum {
    ENTRY_FREE,
    ENTRY_WITHDRAWN
};

static uint64_t entry_at(const struct map *table, size_t index)
{
    return (uintptr_t)map_get(table, index);
}

static void set_entry(struct map *table, size_t index, uint64_t entry)
{
    map_put(table, index, (void *)(uintptr_t)(entry == ENTRY_FREE ? ENTRY_WITHDRAWN : entry));
}

static void write_return(struct task *task, size_t index, uint64_t entry)
{
    struct agent_link *link = task->space->agent;
    set_entry(&link->returns, index, entry);
    staging_add(task, PHASE_PUBLISH, link->return_table.entries + index * sizeof entry, &entry,
                sizeof entry);
}

/* The entry from `home` on that has `address`, or else a free one, or else SIZE_MAX. */
static size_t find_entry(const struct map *table, size_t home, target_addr address)
{
    size_t found = SIZE_MAX;
    for (size_t index = home; index < home + ADDRESS_TABLE_PROBES; index++) {
        uint64_t entry = entry_at(table, index);
        if ((entry & ~RETURN_UNWATCHED) == address)
            return index;
        if (entry <= ENTRY_WITHDRAWN)
            found = min_u64(found, index);
        if (entry == ENTRY_FREE)
            break;
    }
    return found;
}

void agent_publish_return(struct task *task, target_addr address, bool is_watched)
{
    struct agent_link *link = task->space->agent;
    size_t index = link ? find_entry(&link->returns,
                                     address_table_home(address, link->return_table.mask), address)
                        : SIZE_MAX;
    uint64_t entry = address | (is_watched ? 0 : RETURN_UNWATCHED);
    if (index != SIZE_MAX && entry_at(&link->returns, index) != entry)
        write_return(task, index, entry);
    else if (link && index == SIZE_MAX)
        agent_report_full(task, "return addresses");
}

void agent_withdraw_return(struct task *task, target_addr address)
{
    struct agent_link *link = task->space->agent;
    size_t index = link ? find_entry(&link->returns,
                                     address_table_home(address, link->return_table.mask), address)
                        : SIZE_MAX;
    if (index != SIZE_MAX)
        write_return(task, index, ENTRY_FREE);
}

static bool write_walk_step(struct task *task, size_t index, const struct walk_step *step,
                            size_t size)
{
    target_addr steps = task->space->agent->tables + offsetof(struct agent_tables, walk.steps);
    return remote_write(task, steps + index * sizeof *step, step, size);
}

bool agent_publish_walk_step(struct task *task, const struct walk_step *step)
{
    struct agent_link *link = task->space->agent;
    const struct abi_unwind *abi = task->thread.abi->unwind;
    if (!link->walk_pcs.count &&
        !(TABLES_WRITE(task, walk.frame_pointer, &(uint64_t){abi->frame_pointer}) &&
          TABLES_WRITE(task, walk.code_address_mask, &abi->code_address_mask)))
        return false;
    size_t index =
        find_entry(&link->walk_pcs, address_table_home(step->pc, WALK_TABLE_MASK), step->pc);
    if (index == SIZE_MAX)
        agent_report_full(task, "stack frames");
    if (index == SIZE_MAX || entry_at(&link->walk_pcs, index) == step->pc)
        return index != SIZE_MAX;
    /* Other threads are reading this, so the pc goes in last. */
    struct walk_step unnamed = *step;
    unnamed.pc = ENTRY_FREE;
    if (!write_walk_step(task, index, &unnamed, sizeof unnamed) ||
        !write_walk_step(task, index, step, sizeof step->pc))
        return false;
    set_entry(&link->walk_pcs, index, step->pc);
    return true;
}

void agent_withdraw_walk_steps(struct task *task, struct address_range range)
{
    struct agent_link *link = task->space->agent;
    if (!link)
        return;
    VEC(size_t) doomed = {0};
    map_for_each (entry, &link->walk_pcs)
        if (range_holds(range, (uintptr_t)entry->value))
            vec_push(&doomed, entry->key);
    vec_for_each (index, &doomed) {
        set_entry(&link->walk_pcs, *index, ENTRY_FREE);
        write_walk_step(task, *index, &(struct walk_step){ENTRY_FREE}, sizeof(target_addr));
    }
    if (doomed.count)
        known_stacks_withdraw(task);
    vec_deinit(&doomed);
}
