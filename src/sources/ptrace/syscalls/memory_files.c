#include "sources/ptrace/syscalls/memory_files.h"

#include "host/procfs.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/link/syscall_table.h"
#include "sources/ptrace/task.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* One that is kept for this is opened early, and a server may have a million others. */
    DESCRIPTORS_SEARCHED = 64,
    OFFSET_ARG = 3,
};

static const struct write_form {
    const char *name;
    bool has_vector, has_offset;
} write_forms[] = {
    {"write", false, false}, {"pwrite64", false, true}, {"writev", true, false},
    {"pwritev", true, true}, {"pwritev2", true, true},
};

static const struct write_form *write_form_of(const struct syscall_rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(write_forms); i++)
        if (syscall_is_named(rule, write_forms[i].name))
            return &write_forms[i];
    return NULL;
}

enum syscall_check memory_files_check_for(const struct syscall_rule *rule)
{
    return syscall_is_named(rule, "openat")    ? CHECK_OPENAT
           : syscall_is_named(rule, "open")    ? CHECK_OPEN
           : syscall_is_named(rule, "openat2") ? CHECK_OPENAT2
                                               : CHECK_NOTHING;
}

/* It may be another process's. Taking the sites out for a write to that does no harm. */
static bool is_memory_file(const struct task *task, int fd, struct buffer *info)
{
    static const char ending[] = "/mem";
    char name[48], path[PATH_MAX];
    snprintf(name, sizeof name, "/proc/%d/fd/%d", task->thread.tid, fd);
    ssize_t length = readlink(name, path, sizeof path);
    ssize_t ending_at = length - (ssize_t)strlen(ending);
    if (ending_at < 1 || memcmp(path + ending_at, ending, strlen(ending)) != 0 ||
        path[ending_at - 1] < '0' || path[ending_at - 1] > '9')
        return false;
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    return procfs_read(task->thread.tid, name, info) &&
           (procfs_number(info, "flags", 8) & O_ACCMODE) != O_RDONLY;
}

static void examine(struct task *task, int fd)
{
    CLEANUP(buffer_deinit) struct buffer info = {0};
    if (task->space->has_memory_file || !is_memory_file(task, fd, &info))
        return;
    task_log(task, DEBUG_DECISIONS, "its writes take stops, as it has a process's memory open");
    task->space->has_memory_file = true;
    agent_publish_again(task, memory_files_watch);
}

static bool may_be_patched(const struct task *task)
{
    return reach_wanted(&task->engine->config) != REACH_NOTHING;
}

void memory_files_note_result(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    if (result >= 0 && may_be_patched(task) &&
        open_may_write(memory_files_check_for(state->rule), state->args))
        examine(task, (int)result);
}

void memory_files_note_attach(struct task *task)
{
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED && may_be_patched(task); fd++)
        examine(task, fd);
}

bool memory_files_watch(const struct task *task, const struct syscall_rule *rule)
{
    return task->space->has_memory_file && write_form_of(rule);
}

static uint64_t size_of_vector(struct task *task, const struct abi *abi, const uint64_t *args)
{
    uint64_t size = 0;
    uint64_t item[2];
    for (uint64_t i = 0; i < min_u64(args[2], IOV_MAX); i++)
        if (remote_read_words(task, args[1] + 2 * i * abi->word_size, item, 2, abi->word_size))
            size += min_u64(item[1], INT_MAX);
    return size;
}

struct address_range memory_files_range(struct task *task, const struct syscall_rule *rule,
                                        const uint64_t *args)
{
    CLEANUP(buffer_deinit) struct buffer info = {0};
    const struct write_form *form = task->space->has_memory_file ? write_form_of(rule) : NULL;
    if (!form || !is_memory_file(task, (int)args[0], &info))
        return (struct address_range){0};
    uint64_t start = args[OFFSET_ARG];
    if (rule->abi->word_size < sizeof start)
        start |= args[OFFSET_ARG + 1] << 32;
    if (!form->has_offset || start == UINT64_MAX)
        start = procfs_number(&info, "pos", 10);
    uint64_t size = form->has_vector ? size_of_vector(task, rule->abi, args) : args[2];
    return (struct address_range){start, start + min_u64(size, UINT64_MAX - start)};
}
