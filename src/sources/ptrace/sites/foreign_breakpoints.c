#include "sources/ptrace/sites/foreign_breakpoints.h"

#include "base/clock.h"
#include "host/pagemap.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/elf/frame_index.h"
#include "symbols/object_parts.h"

#include <time.h>
#include <unistd.h>

struct search {
    struct task *task;
    const struct module *module;
    struct foreign_breakpoints found;
};

bool foreign_breakpoints_cover(const struct foreign_breakpoints *found, target_addr address)
{
    for (size_t i = 0; i < found->count; i++)
        if (range_holds(found->functions[i], address))
            return true;
    return false;
}

static void add_function_at(struct search *search, target_addr address)
{
    struct foreign_breakpoints *found = &search->found;
    target_addr bias = search->module->bias;
    struct code_range function = decodable_range(search->module->file, address - bias);
    if (found->count < COUNT_OF(found->functions))
        found->functions[found->count++].start = function.start + bias;
    found->functions[found->count - 1].end = function.end + bias;
}

/* The kernel's may have another operand than xtrace's, but its last byte is the same. */
static bool is_breakpoint(const struct abi_cpu *cpu, const uint8_t *bytes)
{
    size_t last = cpu->breakpoint_size - 1U;
    return bytes[last] == cpu->breakpoint[last];
}

static void search_page(void *context, target_addr start)
{
    struct search *search = context;
    const struct module *module = search->module;
    const struct abi_cpu *cpu = task_cpu(search->task);
    size_t size = (size_t)getpagesize();
    AUTO_FREE uint8_t *page = xcalloc(size, 1);
    if (!remote_read(search->task, start, page, size))
        return;
    for (size_t at = 0; at < size; at += cpu->breakpoint_size) {
        if (!is_breakpoint(cpu, page + at))
            continue;
        struct cursor own = elf_image_at(&module->file->image, start + at - module->bias);
        if (own.left >= cpu->breakpoint_size &&
            memcmp(own.at, page + at, cpu->breakpoint_size) != 0 &&
            !foreign_breakpoints_cover(&search->found, start + at))
            add_function_at(search, start + at);
    }
}

struct foreign_breakpoints foreign_breakpoints_find(struct task *task, const struct module *module)
{
    struct search search = {task, module};
    /* Writing one made the page a private copy. */
    if (module->is_patchable)
        pagemap_visit_private(task->thread.tid,
                              (struct address_range){module->code_start, module->code_end},
                              search_page, &search);
    if (search.found.count)
        task_notice(task, "calls in the functions of %s that hold a kernel uprobe are not traced",
                    module->path);
    return search.found;
}

static bool has_displaced_jump(struct task *task)
{
    bool found = false;
    size_t size = (size_t)getpagesize();
    struct map pages = {0};
    map_for_each (entry, &task->space->sites->by_address) {
        const struct site *site = entry->value;
        if (site->jump_start != site->address)
            continue;
        target_addr start = align_down(site->address, size);
        uint8_t *page = map_get(&pages, start);
        if (!page) {
            map_put(&pages, start, page = xcalloc(size, 1));
            remote_read(task, start, page, size);
        }
        found |= is_breakpoint(task_cpu(task), page + (site->address - start));
    }
    map_deinit_and_free(&pages);
    return found;
}

static uint64_t own_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t foreign_breakpoints_poll(struct engine *engine, uint64_t now)
{
    const uint64_t shortest_period = 50 * NS_PER_MS;
    const uint64_t time_per_look_time = 500;
    if (!engine->rings.tasks.count)
        return TIME_NEVER;
    if (!engine->uprobes_due)
        engine->uprobes_due = now + shortest_period;
    if (now < engine->uprobes_due)
        return engine->uprobes_due;
    uint64_t began = own_cpu_time();
    vec_for_each (space, &engine->spaces) {
        struct task *task = (*space)->tasks.items[0];
        if (!(*space)->agent || (*space)->retreating ||
            (*space)->sites->staging.has_skipped_jumps || !has_displaced_jump(task))
            continue;
        task_notice(task, "a kernel uprobe was set on an instruction that xtrace has patched: some "
                          "calls were missed, and the uprobe will miss the rest");
        retreat_and_return(task);
    }
    return engine->uprobes_due =
               now + max_u64(shortest_period, (own_cpu_time() - began) * time_per_look_time);
}
