#include "sources/ptrace/syscalls/syscall_sites.h"

#include "arch/syscall_sites.h"
#include "base/alloc.h"
#include "find/find_syscalls.h"
#include "host/pagemap.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/syscall_table.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/handler_frames.h"
#include "sources/ptrace/syscalls/memory_calls.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"
#include "symbols/object_parts.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct abi_syscall_sites *port_of(const struct task *task)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    return agent ? agent->syscall_sites : NULL;
}

static bool is_in_use(const struct task *task)
{
    return port_of(task) && agent_dispatches(task->space->agent) && !task->space->retreating;
}

/* Every thread is stopped before this one runs on, and the sites that are not needed go. */
static void give_up(struct task *task, const char *reason)
{
    struct space *space = task->space;
    task_notice_stops(task, "syscalls", reason);
    space->keeps_syscall_stops = true;
    if (!task->engine->config.probes)
        space->reach = REACH_NOTHING;
    if (space->agent || space->reach == REACH_NOTHING)
        retreat_and_return(task);
}

/* The kernel may show one of xtrace's mappings and a neighbour of the program's as one. */
static bool is_all_xtraces(const struct sites *sites, const struct mapping *mapping)
{
    uint64_t size = 0;
    vec_for_each (own, &sites->mappings)
        size += excess(min_u64(own->end, mapping->end), max_u64(own->start, mapping->start));
    return size >= mapping->end - mapping->start;
}

/* A loader first maps a file's whole span as code. It takes back the rest before any of it runs. */
static bool is_accounted_for(const struct sites *sites, const struct mapping *mapping)
{
    if (is_all_xtraces(sites, mapping))
        return true;
    if (mapping->is_writable || mapping->is_shared)
        return false;
    vec_for_each (module, &sites->modules)
        if (range_holds(module->code, mapping->start) && (mapping->inode || !module->is_file))
            return true;
    return false;
}

static bool has_stray_code(struct task *task)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init_whole(&list, task->thread.tid);
    vec_for_each (mapping, &list.mappings)
        if (mapping->is_executable && !is_accounted_for(task->space->sites, mapping))
            return true;
    return false;
}

struct comparison {
    struct task *task;
    const struct armed_module *module;
    bool differs;
};

/* The program has written to this page of its code, or some tracer has. */
static void compare_page(void *context, target_addr page)
{
    struct comparison *comparison = context;
    struct task *task = comparison->task;
    const struct armed_module *module = comparison->module;
    const struct abi_syscall_sites *port = port_of(task);
    size_t size = (size_t)getpagesize();
    AUTO_FREE uint32_t *words = xcalloc(size, 1);
    code_pages_read(&task->space->sites->pages, task, page, (uint8_t *)words, size);
    for (size_t i = 0; i < size / sizeof *words; i++) {
        if ((words[i] & port->mask) != port->value)
            continue;
        target_addr address = page + i * sizeof *words - module->bias;
        struct cursor in_file = elf_image_at(&module->file->image, address);
        /* Past the end of the code, xtrace may have put its own. */
        comparison->differs |= object_file_has_code_in(module->file, address, sizeof *words) &&
                               cursor_unsigned(&in_file, sizeof *words) != words[i];
    }
}

static bool has_new_syscalls(struct task *task, const struct armed_module *module)
{
    struct comparison comparison = {task, module};
    pagemap_visit_private(task->thread.tid, module->code, compare_page, &comparison);
    return comparison.differs;
}

/* Returns NULL, or why some syscall of the module's may not be a site. The caller frees it. */
static char *objection_to(struct task *task, const struct armed_module *module)
{
    const char *name = module->file->name;
    if (module->file->abi != task->thread.abi)
        return xasprintf("%s cannot be read as code", name);
    const struct file_syscalls *syscalls = find_syscalls(module->file);
    if (syscalls->doubtful)
        return xasprintf("%s+%#" PRIx64 " may be either a syscall or data", name,
                         syscalls->doubtful);
    if (syscalls->instructions.count && !module->takes_syscall_sites)
        return xasprintf("the code of %s cannot be patched", name);
    return has_new_syscalls(task, module) ? xasprintf("it has rewritten the code of %s", name)
                                          : NULL;
}

/* Gives up, unless every syscall in the space can be a site. */
static bool review(struct task *task)
{
    if (has_stray_code(task)) {
        give_up(task, "it has generated or writable code");
        return false;
    }
    vec_for_each (module, &task->space->sites->modules) {
        AUTO_FREE char *objection = module->has_syscall_sites ? NULL : objection_to(task, module);
        if (objection) {
            give_up(task, objection);
            return false;
        }
    }
    return true;
}

bool syscall_sites_consider(struct task *task)
{
    if (port_of(task) && !task->space->keeps_syscall_stops)
        review(task);
    return !task->space->retreating;
}

static bool is_syscall_at(struct task *task, target_addr address)
{
    struct instruction instruction;
    return sites_decode(task, address, &instruction) && instruction.flow == FLOW_SYSCALL;
}

static bool arm(struct task *task, struct armed_module *module)
{
    module->has_syscall_sites = true;
    vec_for_each (instruction, &find_syscalls(module->file)->instructions) {
        target_addr address = module->bias + *instruction;
        if (range_holds(module->code, address) && is_syscall_at(task, address) &&
            !sites_add(task, address))
            return false;
    }
    return true;
}

static bool needs_tripwires(const struct task *task)
{
    const struct space *space = task->space;
    return port_of(task) && standby_of(task) && !space->retreating &&
           !agent_dispatches(space->agent) &&
           (space->reach == REACH_TRAPS || space->keeps_syscall_stops);
}

/* Going by the number that is loaded shortly before it, if one is. */
static bool uses_signals(struct task *task, const struct armed_module *module, target_addr in_file)
{
    enum {
        WORDS_SEARCHED = 16
    };
    for (size_t back = 1; back <= WORDS_SEARCHED; back++) {
        target_addr address = in_file - back * sizeof(uint32_t);
        struct cursor code = elf_image_at(&module->file->image, address);
        struct word_facts facts =
            port_of(task)->examine((uint32_t)cursor_unsigned(&code, sizeof(uint32_t)), address);
        if (!facts.number)
            continue;
        enum syscall_role role =
            syscall_rule_for(&task->engine->rules, task->thread.abi, facts.number)->role;
        return role == ROLE_SIGPROCMASK || role == ROLE_SIGACTION || role == ROLE_EXEC ||
               role_makes_task(role);
    }
    return false;
}

static void arm_tripwires(struct task *task, struct armed_module *module)
{
    if (module->has_syscall_sites || module->changed_by || !module->takes_syscall_sites ||
        module->file->abi != task->thread.abi)
        return;
    module->has_syscall_sites = true;
    vec_for_each (instruction, &find_syscalls(module->file)->instructions) {
        target_addr address = module->bias + *instruction;
        if (range_holds(module->code, address) && uses_signals(task, module, *instruction) &&
            is_syscall_at(task, address))
            sites_add(task, address);
    }
}

void syscall_sites_prepare(struct task *task)
{
    struct space *space = task->space;
    if (needs_tripwires(task) && !space->needs_scan)
        vec_for_each (module, &space->sites->modules)
            arm_tripwires(task, module);
    if (!is_in_use(task) || space->needs_scan)
        return;
    handler_frames_update(task);
    if (space->agent->has_all_syscall_sites || !review(task))
        return;
    vec_for_each (module, &space->sites->modules) {
        if (!module->has_syscall_sites && !module->changed_by && !arm(task, module)) {
            give_up(task, "one of its syscall instructions cannot be patched");
            return;
        }
    }
    space->agent->has_all_syscall_sites = true;
}

bool syscall_sites_let_run_free(const struct task *task)
{
    return task->slot && is_in_use(task) && task->space->agent->has_all_syscall_sites &&
           !handler_frames_may_exist(task);
}

bool syscall_sites_watch(const struct task *task)
{
    return task->slot && port_of(task) && agent_dispatches(task->space->agent) &&
           !handler_frames_may_exist(task);
}

static bool has_syscalls_in(const struct armed_module *module, struct address_range range)
{
    return range_size(range) && module->has_syscall_sites &&
           find_syscalls(module->file)->instructions.count && range.start < module->code.end &&
           range.end > module->code.start;
}

void syscall_sites_check_call(struct task *task, const struct syscall_rule *rule,
                              const uint64_t *args)
{
    if (!port_of(task) || !task->space->sites)
        return;
    /* If it is cancelled, it is left at a copy of the instruction that nothing else would catch. */
    task->syscall.take_stop = true;
    if (!is_in_use(task) || task->space->tasks.count == 1)
        return;
    /* A module's sites are withdrawn during such a call, while other threads run on. */
    struct memory_use use = memory_use_of(task, rule, args);
    vec_for_each (module, &task->space->sites->modules) {
        for (size_t i = 0; i < COUNT_OF(use.altered); i++) {
            struct address_range range = use.altered[i];
            bool unloads = rule->role == ROLE_UNMAP && range.start <= module->code.start &&
                           range.end >= module->code.end;
            if (!unloads && has_syscalls_in(module, range)) {
                give_up(task, "it changes a mapping of its code while it has other threads");
                return;
            }
        }
    }
}

void syscall_sites_after_call(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    if (!is_in_use(task))
        return;
    /* A failed mprotect may have changed a part of its range. */
    bool asks_for_code = (role == ROLE_MPROTECT || (role == ROLE_MMAP && result >= 0)) &&
                         (state->args[2] & PROT_EXEC);
    if (!asks_for_code && !state->changes_modules && role != ROLE_RARE_MEMORY)
        return;
    task->space->agent->has_all_syscall_sites = false;
    /* A module whose code was not executable for a while has been forgotten. */
    space_invalidate_modules(task->space, task);
    task->space->needs_scan = true;
}

bool syscall_sites_keep_trap(struct task *task, const struct site *site)
{
    if (!port_of(task) || site->points.count || site->is_return ||
        !is_syscall_at(task, site->address))
        return false;
    if (!is_in_use(task))
        return needs_tripwires(task);
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, task->thread.abi,
                         task_registers(task)->word[task_cpu(task)->syscall_number]);
    /* A hook needs a stack, and an ending thread may have given its own away. */
    if (agent_action_for(rule) == SYSCALL_STOP || syscall_is_named(rule, "exit") ||
        task->syscall.phase == SYSCALL_RESUMING)
        return true;
    agent_publish_syscall(task, rule);
    return false;
}

void syscall_sites_pass_trap(struct task *task, target_addr address)
{
    if (!port_of(task))
        return;
    const struct site *site = sites_find(task->space->sites, address);
    /* A breakpoint's detour has no hooks. */
    task->syscall.take_stop |= !site || !site->jump_start;
    if (site && !site->jump_start && is_syscall_at(task, address))
        task->standby.syscall_at = task_pc(task);
    if (!site && is_in_use(task) && is_syscall_at(task, address))
        give_up(task, "one of its syscall instructions cannot be moved");
}

void syscall_sites_leave_gate(struct task *task)
{
    if (port_of(task) && task->slot)
        AGENT_BLOCK_WRITE(task, syscall_sp, &(target_addr){0});
}
