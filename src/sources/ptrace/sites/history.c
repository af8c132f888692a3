#include "sources/ptrace/sites/history.h"

#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/returns.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

/* Addresses are the file's own. */
struct past_jump {
    target_addr address, start;
    uint64_t fingerprint;
    bool is_return, has_loops;
};

struct file_history {
    VEC(struct past_jump) jumps; /* in the order that they were needed, as some rely on others */
    struct map noted;
};

void history_deinit(struct history *history)
{
    map_for_each (entry, &history->by_file) {
        struct file_history *file = entry->value;
        vec_deinit(&file->jumps);
        map_deinit(&file->noted);
    }
    map_deinit_and_free(&history->by_file);
    history->count = 0;
}

/* A process may have changed its copy of the code. */
static uint64_t fingerprint_at(struct task *task, target_addr address)
{
    uint64_t around[2] = {0};
    code_pages_read(&task->space->sites->pages, task, address - sizeof *around, (uint8_t *)around,
                    sizeof around);
    return hash_bytes(around, sizeof around);
}

static struct file_history *history_of(struct task *task, const struct armed_module *module)
{
    return map_get(&task->engine->history.by_file, (uintptr_t)module->file);
}

void history_note(struct task *task, target_addr address, target_addr start)
{
    struct history *history = &task->engine->history;
    struct sites *sites = task->space->sites;
    const struct armed_module *module = modules_at(sites, address);
    if (!module)
        return;
    struct file_history *file = history_of(task, module);
    if (!file)
        map_put(&history->by_file, (uintptr_t)module->file, file = NEW(struct file_history));

    const struct site *site = sites_find(sites, address);
    uint64_t key = (address - module->bias) << 1 | site->is_return;
    if (map_get(&file->noted, key))
        return;
    map_put(&file->noted, key, file);
    vec_push(&file->jumps, (struct past_jump){
                               .address = address - module->bias,
                               .start = start - module->bias,
                               .fingerprint = fingerprint_at(task, address),
                               .is_return = site->is_return,
                               .has_loops = site->loop_limit,
                           });
    history->count++;
}

bool history_has_news(const struct task *task)
{
    return task->space->sites->history_seen != task->engine->history.count;
}

static void replay_jump(struct task *task, const struct past_jump *past, target_addr bias)
{
    target_addr address = bias + past->address;
    struct site *site = sites_find(task->space->sites, address);
    bool lacks_return = past->is_return && !(site && site->is_return);
    if ((site && site->jump_start && !lacks_return) ||
        fingerprint_at(task, address) != past->fingerprint)
        return;
    /* This spares decoding the whole function. */
    if (site && !past->has_loops)
        site->entry_prepared = true;
    if (lacks_return && !returns_add_site(task, address))
        return;
    jumps_cover_from(task, bias + past->start, address);
}

void history_replay(struct task *task)
{
    struct sites *sites = task->space->sites;
    vec_for_each (module, &sites->modules) {
        const struct file_history *file = history_of(task, module);
        while (file && module->takes_syscall_sites && module->history_seen < file->jumps.count) {
            struct past_jump past = file->jumps.items[module->history_seen++];
            replay_jump(task, &past, module->bias);
        }
    }
    sites->history_seen = task->engine->history.count;
}
