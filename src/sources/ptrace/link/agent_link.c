#include "sources/ptrace/link/agent_link.h"

#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_link.h"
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
    map_init_copy(&link->plans_by_content, &parent->plans_by_content);
    map_for_each (entry, &link->plans_by_content)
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
    map_deinit_and_free(&link->plans_by_content);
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
    AUTO_FREE char *reason = xasprintf("the agent's table of %s is full", table);
    task_notice_stops(task, "some calls", reason);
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

bool agent_publish_plans(struct task *task, const struct callee *callee, struct plan_list *list)
{
    struct map *published = &task->space->agent->plans_by_content;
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
    if (!agent_publish_plans(task, callee, &list))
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
    if (!agent_publish_plans(task, point->callee, &hook->plans) ||
        !add_to_pool(task, hook, sizeof *hook, offset))
        return false;
    struct agent_link *link = task->space->agent;
    if (link->slots.have_path_boards)
        map_put(&link->hooks_by_callee, hook->callee, (void *)(uintptr_t)*offset);
    return !point->operand_count ||
           add_to_pool(task, point->operands, point->operand_count * sizeof *point->operands,
                       &operands);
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
