#include "sources/ptrace/sites/sites.h"

#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/detours.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "sources/ptrace/syscalls/memory_calls.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

#include <unistd.h>

static struct site *store_site(struct sites *sites, const struct site *value)
{
    struct site *site = sites->spare.count ? sites->spare.items[--sites->spare.count]
                                           : arena_alloc(&sites->storage, sizeof *site);
    *site = *value;
    return site;
}

struct sites *sites_copy(const struct sites *parent)
{
    struct sites *sites = xmemdup(parent, sizeof *parent);
    sites->storage = (struct arena){0};
    memset(&sites->spare, 0, sizeof sites->spare);
    map_init_copy(&sites->by_address, &parent->by_address);
    map_for_each (entry, &sites->by_address) {
        const struct site *inherited = entry->value;
        struct site *site = entry->value = store_site(sites, inherited);
        if (inherited->points.items)
            vec_copy(&site->points, &inherited->points);
    }
    sites->withdrawn = (struct map){0};
    map_init_copy(&sites->returns, &parent->returns);
    map_init_copy(&sites->surveyed, &parent->surveyed);
    map_init_copy(&sites->unfit_syscalls, &parent->unfit_syscalls);
    code_pages_init_copy(&sites->pages, &parent->pages);
    arenas_init_copy(&sites->arenas, &parent->arenas);
    vec_copy(&sites->modules, &parent->modules);
    vec_copy(&sites->mappings, &parent->mappings);
    vec_copy(&sites->newly_hot, &parent->newly_hot);
    sites->staging = (struct staging){0};
    sites->function = (struct function_code){0};
    return sites;
}

void sites_destroy(struct sites *sites)
{
    if (!sites)
        return;
    map_for_each (entry, &sites->by_address)
        vec_deinit(&((struct site *)entry->value)->points);
    arena_deinit(&sites->storage);
    vec_deinit(&sites->spare);
    map_deinit(&sites->by_address);
    map_deinit(&sites->withdrawn);
    map_deinit(&sites->returns);
    map_deinit(&sites->surveyed);
    map_deinit(&sites->unfit_syscalls);
    staging_deinit(&sites->staging);
    function_code_deinit(&sites->function);
    code_pages_deinit(&sites->pages);
    arenas_deinit(&sites->arenas);
    vec_deinit(&sites->modules);
    vec_deinit(&sites->mappings);
    vec_deinit(&sites->newly_hot);
    free(sites);
}

struct site *sites_add(struct task *task, target_addr address)
{
    struct sites *sites = task->space->sites;
    const struct abi_cpu *cpu = task_cpu(task);
    struct site *site = sites_find(sites, address);
    if (site ||
        !staging_add_code(task, PHASE_BREAKPOINTS, address, cpu->breakpoint, cpu->breakpoint_size))
        return site;
    site = store_site(sites, &(struct site){.address = address});
    map_put(&sites->by_address, address, site);
    map_remove(&sites->withdrawn, address);
    return site;
}

static void remove_site(struct task *task, struct site *site)
{
    struct sites *sites = task->space->sites;
    map_remove(&sites->by_address, site->address);
    if (task->space->tasks.count > 1)
        map_put(&sites->withdrawn, site->address, sites);
    vec_deinit(&site->points);
    vec_push(&sites->spare, site);
}

void sites_drop(struct task *task, struct site *site)
{
    struct code_pages *pages = &task->space->sites->pages;
    uint8_t original[INSTRUCTION_MAX_SIZE];
    size_t first = task_cpu(task)->breakpoint_size;
    size_t size = max_u64(sites_instruction_size(task, site->address), first);
    staging_commit(task);
    code_pages_read(pages, task, site->address, original, size);
    /* The rest may be what is left of a jump, and must be right before the breakpoint goes. */
    code_pages_write(pages, task, site->address + first, original + first, size - first);
    if (task->space->agent)
        staging_synchronize(task);
    code_pages_write(pages, task, site->address, original, first);
    remove_site(task, site);
}

void sites_forget(struct task *task, struct address_range range)
{
    struct sites *sites = task->space->sites;
    VEC(struct site *) doomed = {0};
    map_for_each (entry, &sites->by_address)
        if (range_holds(range, entry->key))
            vec_push(&doomed, entry->value);
    vec_for_each (site, &doomed)
        remove_site(task, *site);
    vec_deinit(&doomed);
    vec_for_each (member, &task->space->tasks)
        (*member)->stale_site = 0;
    standby_journal_forget(task, range);
    code_pages_forget(&sites->pages, range.start, range.end);
    function_code_deinit(&sites->function);
    map_deinit(&sites->surveyed);
    map_deinit(&sites->unfit_syscalls);
    arenas_return_borrowed(&sites->arenas, range.start, range.end);
    returns_forget(task, range);
}

static bool is_in_breakpoint(void *context, target_addr address)
{
    const struct task *task = context;
    return sites_find(task->space->sites, align_down(address, task_cpu(task)->breakpoint_size));
}

/* The reverse of writing a jump: see staging.h. */
void sites_withdraw(struct task *task, struct address_range range)
{
    struct sites *sites = task->space->sites;
    const struct abi_cpu *cpu = task_cpu(task);
    staging_commit(task);
    map_for_each (entry, &sites->by_address) {
        const struct site *site = entry->value;
        if (range_holds(range, site->address) && site->jump_start == site->address)
            code_pages_write(&sites->pages, task, site->address, cpu->breakpoint,
                             cpu->breakpoint_size);
    }
    if (task->space->agent)
        staging_synchronize(task);
    code_pages_restore(&sites->pages, task, range.start, range.end, is_in_breakpoint, task);
    if (task->space->agent)
        staging_synchronize(task);
    code_pages_restore(&sites->pages, task, range.start, range.end, NULL, NULL);
    sites_forget(task, range);
}

bool sites_decode(struct task *task, target_addr address, struct instruction *instruction)
{
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    size_t size = code_pages_read(&task->space->sites->pages, task, address, bytes, sizeof bytes);
    return task_cpu(task)->decode(bytes, size, address, instruction);
}

size_t sites_instruction_size(struct task *task, target_addr address)
{
    struct instruction instruction;
    return sites_decode(task, address, &instruction) ? instruction.size : 0;
}

bool site_is_function_entry(const struct site *site)
{
    vec_for_each (point, &site->points)
        if ((*point)->callee->kind == CALL_FUNCTION)
            return true;
    return false;
}

const struct instruction *instructions_open_sequence(const struct instruction *first, size_t count)
{
    for (size_t back = 1; back <= count && back < DETOUR_MAX_INSTRUCTIONS; back++) {
        const struct instruction *earlier = &first[count - back];
        if (earlier->bond == BOND_OPENS)
            return earlier;
        if (earlier->bond == BOND_CLOSES || earlier->flow == FLOW_JUMP ||
            earlier->flow == FLOW_CALL)
            break;
    }
    return NULL;
}

target_addr sites_entry_address(struct task *task, target_addr entry)
{
    struct instruction first;
    struct instruction second;
    /* A second pad is the entry of another function, which this one falls into. */
    bool skips = task_cpu(task)->has_landing_pads && sites_decode(task, entry, &first) &&
                 first.landing_pad && sites_decode(task, entry + first.size, &second) &&
                 second.landing_pad != PAD_FOR_CALLS;
    return skips ? entry + first.size : entry;
}

void sites_prepare_entry(struct task *task, struct site *site)
{
    if (site->entry_prepared)
        return;
    site->entry_prepared = true;
    if (!site_is_function_entry(site))
        return;
    const struct function_code *function = function_code_at(task, site->address);
    const struct instruction *instructions = function->instructions.items;
    for (size_t i = 0; i < function->instructions.count; i++) {
        const struct instruction *branch = &instructions[i];
        if (branch->address <= site->address || branch->target != site->address ||
            branch->flow == FLOW_CALL)
            continue;
        /* A stop inside an exclusive sequence would make it fail for ever, so all of it moves. */
        const struct instruction *opener = instructions_open_sequence(instructions, i);
        if (sites_add(task, opener ? opener->address : branch->address))
            site->loop_limit = function->range.end;
    }
}

void sites_bypass_breakpoint(struct task *task)
{
    const struct site *site = sites_find(task->space->sites, task_pc(task));
    if (site && site->arrival && site->jump_start != site->address && !site->is_return)
        task_set_pc(task, site->arrival);
}

void sites_note_mapping(struct task *task, target_addr start, size_t size)
{
    struct address_range range = {start, start + align_up(size, (size_t)getpagesize())};
    vec_push(&task->space->sites->mappings, range);
    address_space_add_tracer_memory(task->space->symbols, range);
    agent_guard(task, range);
    standby_journal_mapping(task, range);
    memory_keep_unlocked(task, range);
}

int64_t sites_map(struct task *task, target_addr address, size_t size, int protection,
                  const int *fd)
{
    standby_install(task);
    int64_t result = remote_mmap(task, address, size, protection, fd);
    if (result >= 0)
        sites_note_mapping(task, (target_addr)result, size);
    return result;
}

bool sites_own_memory(const struct sites *sites, target_addr start, uint64_t size)
{
    vec_for_each (mapping, &sites->mappings)
        if (start < mapping->end && start + size > mapping->start)
            return true;
    return false;
}
