#include "host/scheduler.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <unistd.h>

static size_t parse_numbers(const char *text, uint64_t *numbers, size_t capacity)
{
    size_t count = 0;
    for (char *end; count < capacity; text = end, count++) {
        numbers[count] = strtoull(text, &end, 0);
        if (end == text)
            break;
    }
    return count;
}

int schedule_open(pid_t tid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/schedstat", tid, tid);
    return descriptor_keep(open(path, O_RDONLY | O_CLOEXEC));
}

bool schedule_read(int fd, struct schedule *schedule)
{
    char text[80] = {0};
    uint64_t fields[3];
    if (pread(fd, text, sizeof text - 1, 0) <= 0 ||
        parse_numbers(text, fields, COUNT_OF(fields)) < COUNT_OF(fields))
        return false;
    *schedule = (struct schedule){fields[0], fields[1], fields[2]};
    return true;
}

bool thread_status_read(pid_t tid, struct thread_status *status)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *state = procfs_read(tid, "status", &text) ? procfs_field(&text, "State") : NULL;
    if (state)
        *status =
            (struct thread_status){*state, procfs_number(&text, "voluntary_ctxt_switches", 10),
                                   procfs_number(&text, "nonvoluntary_ctxt_switches", 10)};
    return state != NULL;
}

uint64_t thread_system_time(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *ticks = procfs_stat_field(tid, PROCFS_STAT_SYSTEM_TIME, &text);
    return ticks ? strtoull(ticks, NULL, 10) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)) : 0;
}

/* "NUMBER ARG*6 SP PC", or "-1 SP PC" outside a syscall, or "running". */
bool blocked_call_read(pid_t tid, struct blocked_call *call)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    uint64_t fields[SYSCALL_ARG_COUNT + 3];
    if (!procfs_read(tid, "syscall", &text))
        return false;
    size_t count = parse_numbers(buffer_text(&text), fields, COUNT_OF(fields));
    if (count < 3)
        return false;
    *call = (struct blocked_call){
        .in_syscall = count == COUNT_OF(fields),
        .number = fields[0],
        .sp = fields[count - 2],
        .pc = fields[count - 1],
    };
    if (call->in_syscall)
        memcpy(call->args, fields + 1, sizeof call->args);
    return true;
}
