#include "sources/ptrace/sites/modules.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/mappings.h"
#include "symbols/object_parts.h"

static bool overlaps(struct address_range range, target_addr start, uint64_t size)
{
    return start < range.end && start + size > range.start;
}

static bool has_code_in(const struct armed_module *module, target_addr start, uint64_t size)
{
    return overlaps(module->code, start, size) &&
           object_file_has_code_in(module->file, start - module->bias, size);
}

const struct armed_module *modules_at(const struct sites *sites, target_addr address)
{
    vec_for_each (module, &sites->modules)
        if (has_code_in(module, address, 1))
            return foreign_breakpoints_cover(&module->foreign, address) ? NULL : module;
    return NULL;
}

/* Fails while the module's data is not yet mapped writable, as it is in the middle of dlopen. */
static bool add_to_semaphores(struct task *task, const struct armed_module *module, int change)
{
    for (size_t i = 0; i < module->point_count; i++) {
        if (!module->points[i].semaphore)
            continue;
        target_addr address = module->bias + module->points[i].semaphore;
        uint16_t count;
        if (!remote_read(task, address, &count, sizeof count))
            return false;
        count = (uint16_t)(change < 0 && !count ? 0 : count + change);
        if (change < 0)
            standby_journal_forget(task, (struct address_range){address, address + 1});
        if (!remote_write_data(task, address, &count, sizeof count))
            return false;
        if (change > 0)
            standby_journal_semaphore(task, address);
    }
    return true;
}

static void lower_semaphores(struct task *task, const struct armed_module *module)
{
    if (module->semaphores == SEMAPHORES_RAISED)
        add_to_semaphores(task, module, -1);
}

void modules_lower_semaphores(struct task *task, const struct sites *sites)
{
    vec_for_each (module, &sites->modules)
        lower_semaphores(task, module);
}

/* 0 if it lies outside the code that is mapped, and that is xtrace's to patch. */
static target_addr site_address(struct task *task, const struct armed_module *module,
                                const struct probe_point *point)
{
    target_addr address = module->bias + point->address;
    if (!overlaps(module->code, address, 1) || foreign_breakpoints_cover(&module->foreign, address))
        return 0;
    return point->form == PROBE_AT_ENTRY ? sites_entry_address(task, address) : address;
}

static bool arm_points(struct task *task, struct armed_module *module)
{
    for (size_t i = 0; i < module->point_count; i++) {
        const struct probe_point *point = &module->points[i];
        target_addr address = site_address(task, module, point);
        if (!address)
            continue;
        struct site *site = sites_add(task, address);
        if (!site)
            return false;
        site->bias = module->bias;
        vec_push(&site->points, point);
        if (point->semaphore)
            module->semaphores = SEMAPHORES_WANTED;
    }
    return true;
}

void modules_cover_stubs(struct task *task)
{
    vec_for_each (module, &task->space->sites->modules) {
        if (module->stubs_covered || !module->takes_sites)
            continue;
        module->stubs_covered = true;
        for (size_t i = 0; i < module->point_count; i++) {
            const struct probe_point *point = &module->points[i];
            if (point->callee->kind != CALL_LIBCALL ||
                !object_file_in_plt(module->file, point->address))
                continue;
            const struct site *site =
                sites_find(task->space->sites, site_address(task, module, point));
            if (site && !site->jump_start)
                jumps_cover_from(task, site->address, site->address);
        }
    }
}

bool modules_have_points(const struct sites *sites)
{
    vec_for_each (module, &sites->modules)
        if (module->point_count)
            return true;
    return false;
}

/* A program that writes to its code would read xtrace's bytes, or write over them. */
static bool has_writable_code(const struct mapping_list *list, const struct armed_module *module)
{
    vec_for_each (mapping, &list->mappings)
        if (mapping->is_writable && mapping->inode &&
            has_code_in(module, mapping->start, mapping->end - mapping->start))
            return true;
    return false;
}

static void add_module(struct task *task, const struct module *module,
                       const struct mapping_list *mappings)
{
    struct armed_module armed = {
        .file = module->file,
        .bias = module->bias,
        .is_file = module->is_patchable,
        .whole = {module->start, module->end},
        .code = {module->code_start, module->code_end},
        .foreign = foreign_breakpoints_find(task, module),
    };
    bool is_writable = has_writable_code(mappings, &armed);
    armed.takes_sites = module->is_patchable && !is_writable;
    armed.takes_syscall_sites = armed.takes_sites || strcmp(module->path, "[vdso]") == 0;
    code_pages_forget(&task->space->sites->pages, armed.code.start, armed.code.end);
    returns_forget(task, armed.code);
    task->space->sites->history_seen = SIZE_MAX;

    struct probe_source *probes = task->engine->config.probes;
    if (probes)
        armed.points = probes->points_in(probes, module, &armed.point_count);
    if (armed.point_count && !armed.takes_sites)
        task_notice(task, "calls in %s are not traced while its code is writable", module->path);
    else if (!arm_points(task, &armed))
        retreat_begin(task, REACH_NOTHING, "its code cannot be written; run with sudo");
    armed.guarded = armed.semaphores ? armed.whole : armed.code;
    agent_guard(task, armed.guarded);
    wrapping_note_module(task, &armed);
    vec_push(&task->space->sites->modules, armed);
}

static bool is_same(const struct armed_module *armed, const struct module *module)
{
    return armed->file == module->file && armed->bias == module->bias &&
           (armed->changed_by ||
            (armed->code.start == module->code_start && armed->code.end == module->code_end));
}

static void remove_module(struct task *task, size_t index)
{
    struct sites *sites = task->space->sites;
    agent_unguard(task, sites->modules.items[index].guarded);
    vec_remove_unordered(&sites->modules, index);
}

static void withdraw_module(struct task *task, struct armed_module *module)
{
    sites_withdraw(task, module->code);
    lower_semaphores(task, module);
    module->semaphores = SEMAPHORES_NONE;
    module->takes_sites = module->takes_syscall_sites = false;
}

/* The first of the modules that has the same file at the same place, or NULL. */
static const struct module *find_again(const struct armed_module *armed,
                                       const struct module *modules, size_t count)
{
    /* It is usually just where it was. */
    size_t after = 0;
    for (size_t above = count; after < above;) {
        size_t middle = (after + above) / 2;
        if (modules[middle].start > armed->whole.start)
            above = middle;
        else
            after = middle + 1;
    }
    const struct module *usual = after ? &modules[after - 1] : NULL;
    if (usual && is_same(armed, usual))
        return usual;
    for (size_t i = 0; i < count; i++)
        if (armed->file == modules[i].file && armed->bias == modules[i].bias)
            return &modules[i];
    return NULL;
}

/* Marks the modules that are armed already. */
static void remove_departed(struct task *task, const struct module *modules, size_t count,
                            bool *is_armed)
{
    struct sites *sites = task->space->sites;
    for (size_t i = sites->modules.count; i-- > 0;) {
        struct armed_module *armed = &sites->modules.items[i];
        const struct module *now = find_again(armed, modules, count);
        if (now && is_same(armed, now)) {
            is_armed[now - modules] = true;
            continue;
        }
        /* A loader may map a module's code in several pieces. */
        if (now)
            withdraw_module(task, armed);
        else
            sites_forget(task, armed->code);
        remove_module(task, i);
    }
}

static bool is_known(const struct sites *sites, const struct module *module)
{
    vec_for_each (armed, &sites->modules)
        if (is_same(armed, module))
            return true;
    return false;
}

void modules_scan(struct task *task)
{
    struct sites *sites = task->space->sites;
    size_t count;
    const struct module *modules = address_space_modules(task->space->symbols, &count);
    AUTO_FREE bool *is_armed = xcalloc(count + 1, sizeof *is_armed);
    remove_departed(task, modules, count, is_armed);

    target_addr end_of_new = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_armed[i])
            end_of_new = max_u64(end_of_new, modules[i].end);
    CLEANUP(mapping_list_deinit) struct mapping_list mappings = {0};
    if (end_of_new)
        mapping_list_init_below(&mappings, task->thread.tid, end_of_new);
    for (size_t i = 0; i < count; i++)
        if (!is_armed[i] && !is_known(sites, &modules[i]))
            add_module(task, &modules[i], &mappings);
    vec_for_each (armed, &sites->modules)
        if (armed->semaphores == SEMAPHORES_WANTED && add_to_semaphores(task, armed, 1))
            armed->semaphores = SEMAPHORES_RAISED;
}

bool modules_have_code_in(const struct sites *sites, target_addr start, uint64_t size)
{
    vec_for_each (module, &sites->modules)
        if (has_code_in(module, start, size))
            return true;
    return false;
}

bool modules_before_change(struct task *task, target_addr start, uint64_t size)
{
    bool matters = false;
    vec_for_each (module, &task->space->sites->modules) {
        if (has_code_in(module, start, size)) {
            withdraw_module(task, module);
            module->changed_by = task;
            matters = true;
        } else if (module->semaphores == SEMAPHORES_WANTED) {
            matters |= overlaps(module->whole, start, size);
        }
    }
    return matters;
}

void modules_after_change(struct task *task)
{
    struct sites *sites = task->space->sites;
    for (size_t i = sites ? sites->modules.count : 0; i-- > 0;)
        if (sites->modules.items[i].changed_by == task)
            remove_module(task, i);
}
