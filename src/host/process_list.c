#include "host/process_list.h"

#include "base/clock.h"
#include "host/procfs.h"

#include <unistd.h>

enum {
    LONGEST_COMMAND = 200,
};

static uint64_t stat_number(struct buffer *stat, enum procfs_stat_field field)
{
    const char *text = procfs_field_of_stat(stat, field);
    return text ? strtoull(text, NULL, 10) : 0;
}

static char *command_of(pid_t pid, struct buffer *text)
{
    if (!procfs_read(pid, "cmdline", text) || !text->length || !text->data[0])
        return xasprintf("[%s]", procfs_comm(pid));
    text->length = min_u64(text->length, LONGEST_COMMAND);
    while (!text->data[text->length - 1])
        text->length--;
    for (size_t i = 0; i < text->length; i++)
        if (!text->data[i])
            text->data[i] = ' ';
    return xstrdup(buffer_text(text));
}

static void add_process(process_list *list, pid_t pid, struct buffer *text)
{
    if (procfs_is_kernel_thread(pid) || !procfs_read(pid, "stat", text))
        return;
    uint64_t ticks =
        stat_number(text, PROCFS_STAT_USER_TIME) + stat_number(text, PROCFS_STAT_SYSTEM_TIME);
    struct listed_process process = {
        .pid = pid,
        .start_time = stat_number(text, PROCFS_STAT_START_TIME),
        .cpu_time = ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)),
    };
    if (!procfs_read(pid, "status", text))
        return;
    process.owner = (uid_t)procfs_number(text, "Uid", 10);
    process.rss = procfs_number(text, "VmRSS", 10) << 10;
    process.threads = procfs_number(text, "Threads", 10);
    process.has_disk_bytes = procfs_read(pid, "io", text);
    process.disk_bytes =
        procfs_number(text, "read_bytes", 10) + procfs_number(text, "write_bytes", 10);
    process.command = command_of(pid, text);
    vec_push(list, process);
}

void process_list_read(process_list *list)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    pid_list pids = {0};
    process_list_deinit(list);
    procfs_processes(&pids);
    vec_for_each (pid, &pids)
        add_process(list, *pid, &text);
    vec_deinit(&pids);
}

void process_list_deinit(process_list *list)
{
    vec_for_each (process, list)
        free(process->command);
    vec_deinit(list);
}
