#include "sources/machine_io/machine_disks.h"

#include "host/procfs.h"
#include "sources/machine_io/dirty_files.h"

#include <sys/sysmacros.h>

enum {
    SECTOR_SIZE = 512,
    KERNEL_MINOR_BITS = 20,
};

struct thread_state {
    enum {
        THREAD_UNSEEN,
        THREAD_OF_PROGRAM,
        THREAD_OF_KERNEL
    } kind;
    uint64_t writing_back; /* a file, or 0 */
    bool is_syncing, has_dirtied;
};

struct machine_disks {
    struct sink requests, dirtyings, write_back_starts, write_back_ends, syncs;
    struct machine_account *account;
    struct dirty_files dirty;
    VEC(struct thread_state) threads;
    struct buffer sync_filter;
};

static struct thread_state *state_of(struct machine_disks *disks, const struct thread *thread)
{
    return vec_slot(&disks->threads, thread->index);
}

/* A kernel thread writes on others' behalf. Id 0 stands for many. */
static bool is_program(struct machine_disks *disks, const struct thread *thread)
{
    struct thread_state *state = state_of(disks, thread);
    if (!state->kind)
        state->kind = !thread->pid || procfs_is_kernel_thread(thread->pid) ? THREAD_OF_KERNEL
                                                                           : THREAD_OF_PROGRAM;
    return state->kind == THREAD_OF_PROGRAM;
}

static const struct device *disk_of_hit(struct machine_disks *disks, const struct hit *hit)
{
    uint32_t number = (uint32_t)hit_number(hit, "dev");
    return devices_disk(disks->account->devices, makedev(number >> KERNEL_MINOR_BITS,
                                                         number & ((1U << KERNEL_MINOR_BITS) - 1)));
}

/* Write-back's tracepoints name the disk as "8:0", or else as "btrfs-1"; ext4's give its number. */
static uint64_t file_of_hit(struct machine_disks *disks, const struct hit *hit)
{
    const char *name = hit_string(hit, "name");
    char *colon;
    unsigned major_number = strtoul(name, &colon, 10);
    const struct device *disk = NULL;
    if (!*name)
        disk = disk_of_hit(disks, hit);
    else if (*colon == ':')
        disk = devices_disk(disks->account->devices,
                            makedev(major_number, strtoul(colon + 1, NULL, 10)));
    uint64_t identity[] = {disk ? (uintptr_t)disk : hash_bytes(name, strlen(name)),
                           (uint64_t)hit_number(hit, "ino")};
    return hash_bytes(identity, sizeof identity);
}

static struct thread_state *leader_of(struct machine_disks *disks, const struct thread *thread)
{
    const struct thread *leader = collector_thread(disks->account->collector, thread->pid);
    return state_of(disks, leader ? leader : thread);
}

static void take_dirtying(struct sink *sink, const struct event *event)
{
    struct machine_disks *disks = CONTAINER_OF(sink, struct machine_disks, dirtyings);
    const struct thread *thread = event->thread;
    if (!is_program(disks, thread) || state_of(disks, thread)->writing_back)
        return;
    leader_of(disks, thread)->has_dirtied = true;
    dirty_files_note(&disks->dirty, file_of_hit(disks, event->hit),
                     machine_user_of(disks->account, thread), event->time);
}

static void take_write_back_start(struct sink *sink, const struct event *event)
{
    struct machine_disks *disks = CONTAINER_OF(sink, struct machine_disks, write_back_starts);
    state_of(disks, event->thread)->writing_back = file_of_hit(disks, event->hit);
}

static void take_write_back_end(struct sink *sink, const struct event *event)
{
    state_of(CONTAINER_OF(sink, struct machine_disks, write_back_ends), event->thread)
        ->writing_back = 0;
}

static void take_sync(struct sink *sink, const struct event *event)
{
    state_of(CONTAINER_OF(sink, struct machine_disks, syncs), event->thread)->is_syncing = true;
}

static void take_request(struct sink *sink, const struct event *event)
{
    struct machine_disks *disks = CONTAINER_OF(sink, struct machine_disks, requests);
    const struct thread *thread = event->thread;
    const struct device *disk = disk_of_hit(disks, event->hit);
    const char *kind = hit_string(event->hit, "rwbs");
    uint64_t bytes = (uint64_t)hit_number(event->hit, "nr_sector") * SECTOR_SIZE;
    struct io_user user = machine_user_of(disks->account, thread);
    struct thread_state state = *state_of(disks, thread);
    if (*kind == 'R' && thread->pid)
        machine_charge(disks->account, disk, user, TRANSFER_READ, bytes);
    if (!strchr(kind, 'W'))
        return;
    if (state.writing_back)
        dirty_files_charge(&disks->dirty, state.writing_back, bytes, disks->account, disk);
    else if (is_program(disks, thread) &&
             (!state.is_syncing || leader_of(disks, thread)->has_dirtied))
        machine_charge(disks->account, disk, user, TRANSFER_WRITE, bytes);
}

void machine_disks_accept(struct machine_disks *disks, const struct event *event)
{
    struct thread_state *state = state_of(disks, event->thread);
    if (event->type == EVENT_THREAD_BEGIN) {
        *state = (struct thread_state){0};
    } else if (event->type == EVENT_CALL_EXIT) {
        state->is_syncing = false;
        state->writing_back = 0; /* its end may have been lost */
    }
}

static const char *filter_syncs(struct buffer *filter)
{
    static const char *const names[] = {MACHINE_SYNC_CALLS};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        buffer_printf(filter, "%sid == %d", i ? " || " : "", abi_syscall_number(abis[0], names[i]));
    return buffer_text(filter);
}

static bool watch_tracepoints(struct machine_disks *disks, struct error *error)
{
    struct machine_account *account = disks->account;
    struct sink *starts = &disks->write_back_starts, *ends = &disks->write_back_ends;
    struct error ignored;
    if (!machine_watch(account, "block:block_bio_queue", "nr_sector > 0", &disks->requests, error))
        return false;
    /* Only ext4 tells which file an fsync writes. */
    if (machine_watch(account, "ext4:ext4_writepages_result", NULL, ends, &ignored))
        machine_watch(account, "ext4:ext4_writepages", NULL, starts, &ignored);
    return (machine_watch(account, "writeback:writeback_dirty_page", NULL, &disks->dirtyings,
                          &ignored) ||
            machine_watch(account, "writeback:writeback_dirty_folio", NULL, &disks->dirtyings,
                          error)) &&
           machine_watch(account, "writeback:writeback_single_inode", NULL, ends, error) &&
           machine_watch(account, "writeback:writeback_single_inode_start", NULL, starts, error) &&
           machine_watch(account, "raw_syscalls:sys_enter", filter_syncs(&disks->sync_filter),
                         &disks->syncs, error);
}

struct machine_disks *machine_disks_create(struct machine_account *account, struct error *error)
{
    struct machine_disks *disks = NEW(struct machine_disks);
    *disks = (struct machine_disks){
        .requests = {take_request},
        .dirtyings = {take_dirtying},
        .write_back_starts = {take_write_back_start},
        .write_back_ends = {take_write_back_end},
        .syncs = {take_sync},
        .account = account,
    };
    if (watch_tracepoints(disks, error))
        return disks;
    machine_disks_destroy(disks);
    return NULL;
}

void machine_disks_destroy(struct machine_disks *disks)
{
    if (!disks)
        return;
    dirty_files_deinit(&disks->dirty);
    vec_deinit(&disks->threads);
    buffer_deinit(&disks->sync_filter);
    free(disks);
}
