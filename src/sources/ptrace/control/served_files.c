#include "sources/ptrace/control/served_files.h"

#include "base/clock.h"
#include "host/pagemap.h"
#include "host/procfs.h"
#include "host/served_mounts.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"
#include "symbols/object_parts.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The thread that is held may be the very one that serves the file. */
#define PATIENCE (5 * NS_PER_SECOND)
#define PATIENCE_AT_ATTACH (2 * NS_PER_SECOND)
#define POLL_PERIOD (500 * NS_PER_US)

struct fetch {
    pid_t tid;
    dev_t device;
    ino_t inode;
    char *path;
    int copy;
    int done; /* gets a byte if the copy is whole, and then closes */
    uint64_t held_until;
};

static VEC(struct fetch) fetches;

static bool copy_file(const char *path, int copy)
{
    static char block[1 << 16];
    int file = open(path, O_RDONLY | O_NOCTTY);
    ssize_t got = -1;
    while (file >= 0 && (got = read(file, block, sizeof block)) > 0)
        if (write(copy, block, (size_t)got) != got)
            return false;
    return got == 0;
}

/* Opening the file may have dropped its pages, so this comes second. */
static void touch_pages(const struct mapping_list *list, const struct mapping *like)
{
    struct process_memory process = process_memory_of(list->tid);
    vec_for_each (mapping, &list->mappings) {
        char byte;
        for (target_addr at = mapping->start; mappings_share_file(mapping, like) &&
                                              at < mapping->end &&
                                              memory_read(&process.memory, at, &byte, 1);)
            at += (uint64_t)getpagesize();
    }
}

static _Noreturn void run_fetch(const struct mapping_list *list, const struct mapping *mapping,
                                int copy, int done)
{
    prctl(PR_SET_NAME, "xt-fetcher");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* It may never end, and must not keep xtrace's output open then. */
    dup2(copy, STDIN_FILENO);
    dup2(done, STDOUT_FILENO);
    number_list descriptors = {0};
    procfs_descriptors(getpid(), &descriptors);
    vec_for_each (fd, &descriptors)
        if (*fd > STDOUT_FILENO)
            close(*fd);
    char *in_root = xasprintf("/proc/%d/root%s", list->tid, mapping->path);
    bool is_whole = !mapping->is_deleted &&
                    copy_file(access(in_root, F_OK) == 0 ? in_root : mapping->path, STDIN_FILENO);
    touch_pages(list, mapping);
    _exit(is_whole && write(STDOUT_FILENO, "", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void start_fetch(const struct mapping_list *list, const struct mapping *mapping)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return;
    int copy = memfd_create("xtrace-copy", MFD_CLOEXEC);
    if (copy >= 0 && fork() == 0)
        run_fetch(list, mapping, copy, ends[1]);
    close(ends[1]);
    vec_push(&fetches,
             (struct fetch){list->tid, mapping->device, mapping->inode, xstrdup(mapping->path),
                            copy, ends[0], clock_now() + PATIENCE});
}

static void start_fetches(pid_t tid, struct address_range range)
{
    if (!served_mounts_exist())
        return;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init(&list, tid);
    vec_for_each (mapping, &list.mappings)
        if (mapping->is_executable && mapping->start < range.end && mapping->end > range.start &&
            served_mounts_have_device(mapping->device))
            start_fetch(&list, mapping);
}

void served_files_fetch(struct task *task, struct address_range range)
{
    if (task->reported)
        start_fetches(task->thread.tid, range);
}

static bool take_copy(const struct fetch *fetch)
{
    off_t size = lseek(fetch->copy, 0, SEEK_END);
    if (size <= 0)
        return false;
    AUTO_FREE uint8_t *bytes = xcalloc((size_t)size, 1);
    if (pread(fetch->copy, bytes, (size_t)size, 0) != size)
        return false;
    struct object_file *file = object_file_from_bytes(bytes, (size_t)size, fetch->path);
    bytes = NULL;
    file->user = fetch->tid;
    served_mounts_add_file(fetch->device, fetch->inode, file->image.elf ? file : NULL);
    return true;
}

static void collect(struct engine *engine)
{
    for (size_t i = fetches.count; i-- > 0;) {
        struct fetch *fetch = &fetches.items[i];
        char byte;
        ssize_t got = read(fetch->done, &byte, 1);
        if (got < 0)
            continue;
        if (!got || !take_copy(fetch))
            sink_notice(engine->config.sink, "cannot read %s: its calls are not traced",
                        fetch->path);
        struct task *task = task_find(engine, fetch->tid);
        if (task) {
            space_invalidate_modules(task->space, task);
            task->space->needs_scan = true;
        }
        close(fetch->copy);
        close(fetch->done);
        free(fetch->path);
        vec_remove_unordered(&fetches, i);
    }
}

void served_files_fetch_before_attach(struct engine *engine, pid_t tid)
{
    served_mounts_note_attach(tid);
    start_fetches(tid, (struct address_range){0, UINT64_MAX});
    for (uint64_t deadline = clock_now() + PATIENCE_AT_ATTACH;
         fetches.count && clock_now() < deadline; collect(engine))
        poll(&(struct pollfd){.fd = fetches.items[0].done, .events = POLLIN}, 1, 10);
    vec_for_each (fetch, &fetches)
        fetch->held_until = 0;
}

bool served_files_hold(struct task *task)
{
    if (!fetches.count || task->state != TASK_STOPPED)
        return false;
    collect(task->engine);
    uint64_t now = clock_now();
    vec_for_each (fetch, &fetches) {
        if (fetch->tid == task->thread.tid && now < fetch->held_until && !task->park_wanted) {
            task->delayed_until = max_u64(task->delayed_until, now + POLL_PERIOD);
            task_set_state(task, TASK_DELAYED);
            return true;
        }
    }
    return false;
}

static bool is_resident(pid_t tid, struct address_range range)
{
    uint64_t page_size = (uint64_t)getpagesize();
    range =
        (struct address_range){align_down(range.start, page_size), align_up(range.end, page_size)};
    struct residency residency = pagemap_count(tid, range);
    return residency.present + residency.swapped == range_size(range);
}

/* What a stopped thread has mapped was mounted before its stop, so one look will do for that. */
static bool may_have_served_files(const struct task *task)
{
    static uint64_t looked_at_stop;
    if (task != task->engine->stop_in_hand)
        return served_mounts_exist();
    bool has_looked = looked_at_stop == task->stop.time;
    looked_at_stop = task->stop.time;
    return has_looked ? served_mounts_existed() : served_mounts_exist();
}

size_t served_files_reachable(const struct task *task, target_addr address, size_t size)
{
    struct address_range wanted = {address, address + size};
    if (!may_have_served_files(task) || wanted.end < address ||
        is_resident(task->thread.tid, wanted))
        return size;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init(&list, task->thread.tid);
    vec_for_each (mapping, &list.mappings) {
        if (mapping->start >= wanted.end || mapping->end <= address ||
            !served_mounts_have_device(mapping->device))
            continue;
        struct address_range part =
            range_overlap(wanted, (struct address_range){mapping->start, mapping->end});
        for (target_addr at = part.start; at < part.end;
             at = align_up(at + 1, (uint64_t)getpagesize()))
            if (!is_resident(task->thread.tid, (struct address_range){at, at + 1}))
                return at - address;
    }
    return size;
}
