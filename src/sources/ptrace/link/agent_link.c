#include "sources/ptrace/link/agent_link.h"

#include "arch/unwind.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/transfers.h"
#include "sources/ptrace/task.h"

#include <sys/mman.h>
#include <unistd.h>

/* Pages of the pool that are never written take no memory. */
enum {
    PAGE = 4096,
    ROOM_FOR_ARENAS = 256 << 10,
    POOL_FOR_PROBES = 6 << 20,
    /* A function's own hook, and those of the returns in it. */
    POOL_FOR_EACH_POINT = 512,
    FEWEST_RETURNS = 1 << 16,
    RETURNS_FOR_EACH_POINT = 16,
};

/* An entry of a table of addresses: one that was never used, and in xtrace's copy one that was. */
enum {
    ENTRY_FREE,
    ENTRY_WITHDRAWN
};

static size_t count_points(const struct sites *sites)
{
    size_t count = 0;
    vec_for_each (module, &sites->modules)
        count += module->point_count;
    return count;
}

/* A power of two. */
static size_t return_table_size(size_t points)
{
    size_t size = FEWEST_RETURNS;
    while (size < points * RETURNS_FOR_EACH_POINT)
        size *= 2;
    return size;
}

bool agent_install(struct task *task)
{
    struct space *space = task->space;
    const struct abi_agent *port = task->thread.abi->agent;
    size_t image_size = (size_t)(port->image_end - port->image);
    size_t points = count_points(space->sites);
    bool has_probes = task->engine->config.probes;
    size_t pool_size =
        has_probes ? POOL_FOR_PROBES + points * POOL_FOR_EACH_POINT : AGENT_POOL_FOR_SYSCALLS;
    size_t returns = has_probes ? return_table_size(points) : 1;
    size_t returns_offset = align_up(image_size, PAGE) + sizeof(struct agent_tables) + pool_size;
    size_t size = align_up(returns_offset + (returns + ADDRESS_TABLE_PROBES) * sizeof(target_addr),
                           (size_t)getpagesize()) +
                  ROOM_FOR_ARENAS;
    int64_t image = sites_map(task, 0, size, PROT_READ | PROT_EXEC, NULL);
    if (image < 0 || !remote_write(task, (target_addr)image, port->image, image_size)) {
        retreat_begin(task, REACH_TRAPS,
                      image < 0 ? remote_failure(image) : "its memory cannot be written");
        return false;
    }

    space->agent = NEW(struct agent_link);
    *space->agent = (struct agent_link){
        .port = port,
        .image = (target_addr)image,
        .tables = (target_addr)image + align_up(image_size, PAGE),
        .pool_used = sizeof(struct capture_plan),
        .pool_size = pool_size,
        .return_table = {(target_addr)image + returns_offset, returns - 1},
        .has_quick_hooks =
            port->call_quick_hook && has_probes && task->engine->config.wrapping != WRAP_NO_CALLS,
        .dispatches = !space->keeps_syscall_stops,
        .slots.have_path_boards = port->counting_hook_offset && has_probes &&
                                  task->engine->config.wrapping == WRAP_AND_COUNT_PATHS,
    };
    /* The kernel maps libraries next to this, so their first detours need no arena of their own. */
    target_addr end = (target_addr)image + size;
    arenas_adopt(&space->sites->arenas, (struct address_range){end - ROOM_FOR_ARENAS, end});
    TABLES_WRITE(task, returns, &space->agent->return_table);
    TABLES_WRITE(task, forced_signals, &(uint64_t){FORCED_SIGNALS});
    TABLES_WRITE(task, standby, &(target_addr){standby_note_agent(task, space->agent)});
    vec_for_each (mapping, &space->sites->mappings)
        agent_guard(task, *mapping);
    vec_for_each (module, &space->sites->modules)
        agent_guard(task, module->guarded);
    agent_publish_heap_limit(task);
    rings_calibrate(&task->engine->rings, port, space->agent->has_quick_hooks);
    return true;
}

struct agent_link *agent_link_copy(const struct agent_link *parent)
{
    struct agent_link *link = xmemdup(parent, sizeof *parent);
    map_init_copy(&link->plans_by_callee, &parent->plans_by_callee);
    map_for_each (entry, &link->plans_by_callee)
        entry->value = xmemdup(entry->value, sizeof(struct plan_list));
    vec_copy(&link->guarded, &parent->guarded);
    vec_copy(&link->threads, &parent->threads);
    map_init_copy(&link->hooks_by_callee, &parent->hooks_by_callee);
    map_init_copy(&link->returns, &parent->returns);
    map_init_copy(&link->walk_pcs, &parent->walk_pcs);
    known_stacks_init_copy(&link->known_stacks, &parent->known_stacks);
    agent_slots_init_copy(&link->slots, &parent->slots);
    return link;
}

void agent_link_destroy(struct agent_link *link)
{
    if (!link)
        return;
    agent_slots_deinit(&link->slots);
    map_deinit_and_free(&link->plans_by_callee);
    vec_deinit(&link->guarded);
    vec_deinit(&link->threads);
    map_deinit(&link->hooks_by_callee);
    map_deinit(&link->returns);
    map_deinit(&link->walk_pcs);
    known_stacks_deinit(&link->known_stacks);
    free(link);
}

void agent_report_full(struct task *task, const char *table)
{
    task_notice(task, "some calls are traced more slowly: the agent's table of %s is full", table);
}

static bool add_to_pool(struct task *task, const void *bytes, size_t size, uint32_t *offset)
{
    struct agent_link *link = task->space->agent;
    size_t start = align_up(link->pool_used, sizeof(uint64_t));
    if (start + size > link->pool_size) {
        agent_report_full(task, "hooks and capture plans");
        return false;
    }
    link->pool_used = start + size;
    *offset = (uint32_t)start;
    staging_add(task, PHASE_SUPPORT, link->tables + offsetof(struct agent_tables, pool) + start,
                bytes, size);
    return true;
}

static bool publish_plans(struct task *task, const struct callee *callee, struct plan_list *list)
{
    struct map *published = &task->space->agent->plans_by_callee;
    *list = (struct plan_list){PLAN_COPIES_NOTHING, 1};
    if (!callee || callee_copies_nothing(callee))
        return true;
    /* By content, as thousands of functions may be captured alike. */
    uint64_t key = hash_bytes(callee->plans, callee->plan_count * sizeof *callee->plans);
    const struct plan_list *known = map_get(published, key);
    if (known) {
        *list = *known;
        return true;
    }
    list->count = (uint32_t)callee->plan_count;
    if (!add_to_pool(task, callee->plans, list->count * sizeof *callee->plans, &list->offset))
        return false;
    map_put(published, key, xmemdup(list, sizeof *list));
    return true;
}

target_addr agent_plan_address(struct task *task, const struct callee *callee,
                               const struct capture_plan *plan)
{
    struct plan_list list;
    if (!publish_plans(task, callee, &list))
        return 0;
    staging_commit(task);
    return task->space->agent->tables + offsetof(struct agent_tables, pool) + list.offset +
           (size_t)(plan - callee->plans) * sizeof *plan;
}

bool agent_publish_hook(struct task *task, struct agent_hook *hook, const struct probe_point *point,
                        uint32_t *offset)
{
    hook->is_go = point ? point->callee->is_go
                        : hook->kind == HOOK_RETURN && goroutines_run_at(task, hook->pc);
    /* A goroutine's records are spread over the rings of the threads that ran it. */
    task->engine->config.merge_by_time |= hook->is_go;
    hook->callee = point ? point->callee->id : hook->callee;
    agent_hook_make_quick(hook);
    if (!point)
        return add_to_pool(task, hook, sizeof *hook, offset);
    hook->form = point->form;
    hook->is_entry_only = point->callee->is_entry_only;
    hook->guard_register = point->guard_register;
    hook->guard_slot = point->guard_slot ? hook->bias + point->guard_slot : 0;
    hook->operand_count = point->operand_count;
    rings_expect_callee(task->engine, point->callee);
    /* The operands follow directly, as both sizes are multiples of a word. */
    uint32_t operands;
    if (!publish_plans(task, point->callee, &hook->plans) ||
        !add_to_pool(task, hook, sizeof *hook, offset))
        return false;
    struct agent_link *link = task->space->agent;
    if (link->slots.have_path_boards)
        map_put(&link->hooks_by_callee, hook->callee, (void *)(uintptr_t)*offset);
    return !point->operand_count ||
           add_to_pool(task, point->operands, point->operand_count * sizeof *point->operands,
                       &operands);
}

enum syscall_action agent_action_for(const struct syscall_rule *rule)
{
    if (rule->number >= SYSCALL_NUMBER_LIMIT || (rule->callee && !rule->callee->plan_count))
        return SYSCALL_STOP;
    switch (rule->role) {
    case ROLE_CLONE:
    case ROLE_CLONE3:
    case ROLE_FORK:
    case ROLE_VFORK:
    case ROLE_EXEC:
    case ROLE_SIGRETURN:
    case ROLE_RESTART:
    case ROLE_RARE_MEMORY:
    case ROLE_PTRACE:
    case ROLE_MOUNT:
    case ROLE_UNMOUNT:
    case ROLE_PRCTL:
    case ROLE_SECCOMP:
    case ROLE_CHROOT:
        return SYSCALL_STOP;
    case ROLE_WAIT_MILLISECONDS:
    case ROLE_WAIT_TIMESPEC:
        /* If it is interrupted, the engine needs to know when it began. */
        return SYSCALL_RECORD;
    default:
        return rule->callee ? SYSCALL_RECORD : SYSCALL_PASS;
    }
}

static enum syscall_check check_for(enum syscall_role role)
{
    switch (role) {
    case ROLE_MMAP:
        return CHECK_MMAP;
    case ROLE_MPROTECT:
        return CHECK_MPROTECT;
    case ROLE_UNMAP:
    case ROLE_MADVISE:
    case ROLE_EXAMINES_RANGE:
        return CHECK_RANGE;
    case ROLE_REMAP:
        return CHECK_REMAP;
    case ROLE_BRK:
        return CHECK_BRK;
    case ROLE_ARCH_PRCTL:
        return CHECK_ARCH_PRCTL;
    case ROLE_SIGACTION:
        return CHECK_SIGACTION;
    case ROLE_SIGPROCMASK:
        return CHECK_SIGPROCMASK;
    default:
        return role >= ROLE_WAIT_MILLISECONDS ? CHECK_EINTR : CHECK_NOTHING;
    }
}

void agent_publish_syscall(struct task *task, const struct syscall_rule *rule)
{
    struct agent_link *link = task->space->agent;
    if (!link || link->syscall_published[rule->number])
        return;
    link->syscall_published[rule->number] = true;
    if (rule->callee)
        rings_expect_callee(task->engine, rule->callee);
    struct agent_syscall entry = {.check = check_for(rule->role), .action = SYSCALL_STOP};
    if (link->has_threads && entry.check == CHECK_EINTR)
        entry.check = transfer_check_for(rule);
    if (!publish_plans(task, rule->callee, &entry.plans))
        return;
    /* Other threads are reading this, so the action goes in last. */
    target_addr address =
        link->tables + offsetof(struct agent_tables, syscalls) + rule->number * sizeof entry;
    staging_add(task, PHASE_SUPPORT, address, &entry, sizeof entry);
    entry.action = agent_action_for(rule);
    staging_add(task, PHASE_PUBLISH, address, &entry, sizeof entry);
    bool is_bypassed =
        entry.check == CHECK_NOTHING || (entry.check == CHECK_EINTR && !link->has_threads);
    if (entry.action == SYSCALL_PASS)
        staging_add(task, PHASE_PUBLISH, agent_bypass_table(link) + rule->number, &is_bypassed,
                    sizeof is_bypassed);
}

void agent_note_threads(struct task *task)
{
    struct agent_link *link = task->space->agent;
    if (!link || link->has_threads || task->process->task_count == 1)
        return;
    link->has_threads = true;
    struct syscall_rule *const *rules = task->engine->rules.known[task->thread.abi->index];
    for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
        if (link->syscall_published[number] && rules[number]->role >= ROLE_WAIT_MILLISECONDS) {
            link->syscall_published[number] = false;
            agent_publish_syscall(task, rules[number]);
        }
    }
}

void agent_publish_known_syscalls(struct task *task)
{
    struct syscall_rule *const *rules = task->engine->rules.known[task->thread.abi->index];
    for (size_t number = 0; agent_dispatches(task->space->agent) && number < SYSCALL_NUMBER_LIMIT;
         number++)
        if (rules[number])
            agent_publish_syscall(task, rules[number]);
}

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

void agent_publish_errno(struct task *task, int64_t offset)
{
    struct agent_link *link = task->space->agent;
    if (!link || link->errno_published)
        return;
    link->errno_published = true;
    TABLES_WRITE(task, errno_offset, &offset);
    TABLES_WRITE(task, errno_known, &link->errno_published);
}

void agent_forget_errno(struct task *task)
{
    struct agent_link *link = task->space->agent;
    if (!link || !link->errno_published)
        return;
    link->errno_published = false;
    TABLES_WRITE(task, errno_known, &link->errno_published);
}

static void write_guard(struct task *task, size_t index, struct address_range range)
{
    struct agent_link *link = task->space->agent;
    *vec_slot(&link->guarded, index) = range;
    remote_write(task, link->tables + offsetof(struct agent_tables, guarded) + index * sizeof range,
                 &range, sizeof range);
    TABLES_WRITE(task, guarded_count, &(uint64_t){link->guarded.count});
}

void agent_guard(struct task *task, struct address_range range)
{
    struct agent_link *link = task->space->agent;
    if (!link)
        return;
    size_t index = 0;
    while (index < link->guarded.count && link->guarded.items[index].end)
        index++;
    /* When the table is full, its last entry guards everything. */
    if (index >= GUARDED_RANGE_LIMIT - 1) {
        agent_report_full(task, "mappings to guard");
        index = GUARDED_RANGE_LIMIT - 1;
        range = (struct address_range){0, UINT64_MAX};
    }
    write_guard(task, index, range);
}

void agent_unguard(struct task *task, struct address_range range)
{
    struct agent_link *link = task->space->agent;
    for (size_t i = 0; link && i < link->guarded.count; i++) {
        if (memcmp(&link->guarded.items[i], &range, sizeof range) == 0) {
            write_guard(task, i, (struct address_range){0});
            return;
        }
    }
}

void agent_publish_heap_limit(struct task *task)
{
    if (task->space->agent)
        TABLES_WRITE(task, heap_limit, &task->space->sites->heap_limit);
}

void agent_abandon(struct task *task)
{
    if (task->space->agent)
        TABLES_WRITE(task, abandoned, &(bool){true});
}
