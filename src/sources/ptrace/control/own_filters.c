#include "sources/ptrace/control/own_filters.h"

#include "base/map.h"
#include "host/procfs.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool shares_root_mounts(pid_t tid, pid_t other)
{
    char path[48];
    struct stat first;
    struct stat second;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", tid);
    bool found = stat(path, &first) == 0;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", other);
    return found && stat(path, &second) == 0 && first.st_ino == second.st_ino;
}

/* The eldest ancestor with just as many filters; 0 if they came from outside the pid namespace. */
static pid_t source_of_filters(pid_t tid, uint64_t count)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(tid, "status", &status);
    for (pid_t eldest = tid;;) {
        pid_t parent = (pid_t)procfs_number(&status, "PPid", 10);
        if (!parent)
            return procfs_field(&status, "PPid") ? 0 : eldest;
        if (!procfs_read(parent, "status", &status) ||
            procfs_number(&status, "Seccomp_filters", 10) < count)
            return eldest;
        eldest = parent;
    }
}

bool own_filters_are_those_of(pid_t tid, uint64_t count)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!procfs_read(getpid(), "status", &status) ||
        procfs_number(&status, "Seccomp_filters", 10) != count)
        return false;
    if (!count)
        return true;
    /* Kept, as the engine gets other ancestors if the front is killed. */
    static pid_t own_source = -1;
    if (own_source < 0)
        own_source = source_of_filters(getpid(), count);
    pid_t source = source_of_filters(tid, count);
    return source == own_source && (source || shares_root_mounts(tid, getpid()));
}

/* The harshest verdict of all filters stands, so one more that fails the call hides no death. */
static _Noreturn void try_harmlessly(int number, const uint64_t *args)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
    };
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}))
        _exit(EXIT_FAILURE);
    syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
    syscall(SYS_exit_group, EXIT_SUCCESS);
    __builtin_trap();
}

bool own_filters_spare(int number, const uint64_t *args)
{
    static const bool spared = true;
    static const bool killed = false;
    static struct map verdicts;
    /* Of these calls' arguments, policies look at prctl's option and at the rights of a mapping. */
    uint32_t variant = number == SYS_prctl                            ? (uint32_t)args[0]
                       : number == SYS_mmap || number == SYS_mprotect ? (uint32_t)args[2]
                                                                      : 0;
    uint64_t key = ((uint64_t)variant << 32 | (uint32_t)number) + 2;
    const bool *verdict = map_get(&verdicts, key);
    if (verdict)
        return *verdict;
    pid_t child = fork();
    if (child == 0)
        try_harmlessly(number, args);
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child)
        return false;
    map_put(&verdicts, key, (void *)(status == 0 ? &spared : &killed));
    return status == 0;
}
