#include "host/resource_usage.h"

#include "base/clock.h"
#include "host/procfs.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

/* The kernel has three CPU clocks for a process. Their ids differ in the low two bits. */
enum cpu_clock {
    CPU_CLOCK_SAMPLED,
    CPU_CLOCK_SAMPLED_USER,
    CPU_CLOCK_EXACT,
    CPU_CLOCK_MASK,
};

static bool read_storage(pid_t tid, const char *name, struct storage_usage *usage)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(tid, name, &text))
        return false;
    *usage = (struct storage_usage){procfs_number(&text, "read_bytes", 10),
                                    procfs_number(&text, "write_bytes", 10)};
    return true;
}

bool thread_storage_read(pid_t tid, struct storage_usage *usage)
{
    char name[32];
    snprintf(name, sizeof name, "task/%d/io", tid);
    return read_storage(tid, name, usage);
}

static uint64_t stat_number(struct buffer *text, enum procfs_stat_field field)
{
    const char *number = procfs_field_of_stat(text, field);
    return number ? strtoull(number, NULL, 10) : 0;
}

uint64_t thread_major_faults(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *number = procfs_stat_field(tid, PROCFS_STAT_MAJOR_FAULTS, &text);
    return number ? strtoull(number, NULL, 10) : 0;
}

static uint64_t cpu_time(clockid_t any, enum cpu_clock which)
{
    struct timespec time = {0};
    clock_gettime((any & ~CPU_CLOCK_MASK) | (clockid_t)which, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* From Linux 6.2 the directory's size is the count. */
static uint64_t count_descriptors(pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", tid);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size)
        return (uint64_t)status.st_size;
    number_list open = {0};
    procfs_descriptors(tid, &open);
    uint64_t count = open.count;
    vec_deinit(&open);
    return count;
}

bool process_usage_read(pid_t pid, pid_t tid, struct process_usage *usage)
{
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    CLEANUP(buffer_deinit) struct buffer status = {0};
    clockid_t clock;
    if (clock_getcpuclockid(pid, &clock) != 0 || !procfs_read(tid, "stat", &stat) ||
        !procfs_read(tid, "status", &status))
        return false;
    *usage = (struct process_usage){
        .cpu_time = cpu_time(clock, CPU_CLOCK_EXACT),
        .sampled_user_time = cpu_time(clock, CPU_CLOCK_SAMPLED_USER),
        .sampled_time = cpu_time(clock, CPU_CLOCK_SAMPLED),
        .minor_faults = stat_number(&stat, PROCFS_STAT_MINOR_FAULTS),
        .major_faults = stat_number(&stat, PROCFS_STAT_MAJOR_FAULTS),
        .rss = procfs_number(&status, "VmRSS", 10) * 1024,
        .peak_rss = procfs_number(&status, "VmHWM", 10) * 1024,
        .descriptors = count_descriptors(tid),
        .faults_of_children = stat_number(&stat, PROCFS_STAT_FAULTS_OF_CHILDREN),
    };
    usage->has_storage = read_storage(tid, "io", &usage->storage);
    return true;
}

/* The exact total is split as the ticks fell, which is what getrusage does. */
uint64_t process_user_time_between(const struct process_usage *first,
                                   const struct process_usage *now)
{
    uint64_t total = excess(now->cpu_time, first->cpu_time);
    uint64_t ticked = excess(now->sampled_time, first->sampled_time);
    uint64_t ticked_user = excess(now->sampled_user_time, first->sampled_user_time);
    return ticked ? (uint64_t)((double)total * (double)ticked_user / (double)ticked) : total;
}

uint64_t own_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t process_reads_and_writes(pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(pid, "io", &text);
    return procfs_number(&text, "syscr", 10) + procfs_number(&text, "syscw", 10);
}
