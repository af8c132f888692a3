#include "host/procfs.h"

#include "base/intern.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

bool procfs_read(pid_t tid, const char *name, struct buffer *text)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    text->length = 0;
    return buffer_add_file(text, path);
}

const char *procfs_field(struct buffer *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = buffer_text(text); *line; line += *line == '\n') {
        if (strncmp(line, key, length) == 0) {
            const char *colon = line + length + strspn(line + length, " \t");
            if (*colon == ':')
                return colon + 1 + strspn(colon + 1, " \t");
        }
        line = strchrnul(line, '\n');
    }
    return NULL;
}

uint64_t procfs_number(struct buffer *text, const char *key, int base)
{
    const char *value = procfs_field(text, key);
    return value ? strtoull(value, NULL, base) : 0;
}

pid_t procfs_innermost_id(struct buffer *text, const char *key)
{
    pid_t id = 0;
    char *end;
    for (const char *at = procfs_field(text, key); at && *at >= '0' && *at <= '9';
         at = end + strspn(end, " \t"))
        id = (pid_t)strtol(at, &end, 10);
    return id;
}

/* The kernel's PF_ flags. */
enum {
    FLAG_EXITING = 0x4,
    FLAG_IO_WORKER = 0x10,
    FLAG_USER_WORKER = 0x4000,
    FLAG_KERNEL_THREAD = 0x200000,
};

/* From a stat file whose fields have been found. */
static const char *name_in_stat(struct buffer *text)
{
    const char *name = strchrnul(text->data, '(') + 1, *end = strrchr(text->data, ')');
    return name <= end ? intern_bytes(name, (size_t)(end - name)) : intern("?");
}

static unsigned long flags_of(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *flags = procfs_stat_field(tid, PROCFS_STAT_FLAGS, &text);
    return flags ? strtoul(flags, NULL, 10) : FLAG_EXITING;
}

bool procfs_is_kernel_thread(pid_t tid)
{
    return flags_of(tid) & FLAG_KERNEL_THREAD;
}

static bool are_flags_of_worker(unsigned long flags)
{
    /* Before Linux 5.11 these bits meant other things, such as running a virtual processor. */
    struct utsname kernel;
    return flags & (FLAG_IO_WORKER | FLAG_USER_WORKER) && uname(&kernel) == 0 &&
           strverscmp(kernel.release, "5.11") >= 0;
}

struct thread_glance procfs_glance(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *flags = procfs_stat_field(tid, PROCFS_STAT_FLAGS, &text);
    if (!flags)
        return (struct thread_glance){intern("?"), '?'};
    return (struct thread_glance){name_in_stat(&text),
                                  *procfs_field_of_stat(&text, PROCFS_STAT_STATE),
                                  are_flags_of_worker(strtoul(flags, NULL, 10))};
}

bool procfs_is_running(pid_t tid)
{
    return !(flags_of(tid) & FLAG_EXITING);
}

static bool list_numbers_in(const char *path, number_list *numbers)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            vec_push(numbers, (int)strtol(entry->d_name, NULL, 10));
    closedir(directory);
    return true;
}

static bool list_numbers(pid_t tid, const char *name, number_list *numbers)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return list_numbers_in(path, numbers);
}

bool procfs_processes(pid_list *processes)
{
    return list_numbers_in("/proc", processes);
}

bool procfs_threads(pid_t pid, pid_list *threads)
{
    return list_numbers(pid, "task", threads);
}

static void children_of_threads(pid_t pid, pid_list *children)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    pid_list threads = {0};
    procfs_threads(pid, &threads);
    vec_for_each (tid, &threads) {
        AUTO_FREE char *name = xasprintf("task/%d/children", *tid);
        if (!procfs_read(pid, name, &text) || !text.length)
            continue;
        char *at = (char *)buffer_text(&text);
        for (pid_t child; (child = (pid_t)strtol(at, &at, 10));)
            vec_push(children, child);
    }
    vec_deinit(&threads);
}

static void children_among_all(pid_t pid, pid_list *children)
{
    pid_list all = {0};
    procfs_processes(&all);
    /* The kernel's threads, of which there may be hundreds, are in no session. */
    bool is_in_session = getsid(pid) > 0;
    vec_for_each (other, &all)
        if (!(is_in_session && getsid(*other) == 0) && procfs_parent(*other) == pid)
            vec_push(children, *other);
    vec_deinit(&all);
}

/* Either way reads one file for each, so the fewer are asked. /proc has a link for each process. */
void procfs_children(pid_t pid, pid_list *children)
{
    struct stat root;
    bool has_fewer_threads = stat("/proc", &root) == 0 && procfs_thread_count(pid) < root.st_nlink;
    if (has_fewer_threads && access("/proc/thread-self/children", R_OK) == 0)
        children_of_threads(pid, children);
    else
        children_among_all(pid, children);
}

pid_t procfs_parent(pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *parent = procfs_stat_field(pid, PROCFS_STAT_PARENT, &text);
    return parent ? (pid_t)strtol(parent, NULL, 10) : 0;
}

bool procfs_descriptors(pid_t tid, number_list *descriptors)
{
    return list_numbers(tid, "fd", descriptors);
}

const char *procfs_comm(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(tid, "comm", &text) || !text.length)
        return intern("?");
    return intern_bytes(text.data, text.length - 1);
}

const char *procfs_stat_field(pid_t tid, enum procfs_stat_field field, struct buffer *text)
{
    /* The process's own file would add up all its threads, which is slow. */
    char name[32];
    snprintf(name, sizeof name, "task/%d/stat", tid);
    return procfs_read(tid, name, text) ? procfs_field_of_stat(text, field) : NULL;
}

const char *procfs_field_of_stat(struct buffer *text, enum procfs_stat_field field)
{
    /* The thread's name, in parentheses, may hold anything. */
    const char *at = strrchr(buffer_text(text), ')');
    for (unsigned number = PROCFS_STAT_STATE; at && number <= field; number++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

char procfs_state(pid_t tid, const char **comm)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *state = procfs_stat_field(tid, PROCFS_STAT_STATE, &text);
    if (!state)
        return '?';
    if (comm)
        *comm = name_in_stat(&text);
    return *state;
}

uint32_t procfs_thread_count(pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    uint64_t count =
        procfs_read(pid, "status", &status) ? procfs_number(&status, "Threads", 10) : 0;
    return count ? (uint32_t)count : 1;
}
