#include "sources/ptrace/sites/foreign_breakpoints.h"

#include "host/pagemap.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/elf/frame_index.h"
#include "symbols/object_parts.h"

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
