#include "sources/ptrace/link/inquiries.h"

#include "decode/operands.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/task.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* An argument that varies. A filter that allows only certain values will not have this one. */
enum {
    ANY = 0x5eed5eed
};

static const struct {
    int number;
    uint64_t args[SYSCALL_ARG_COUNT];
} inquiry_syscalls[] = {
    {SYS_readlinkat, {(uint64_t)AT_FDCWD, ANY, ANY, PATH_MAX - 1}},
    {SYS_statx, {ANY, ANY, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, ANY}},
    {SYS_fgetxattr, {ANY, ANY, ANY, ANY}},
    {SYS_getsockname, {ANY, ANY, ANY}},
    {SYS_getpeername, {ANY, ANY, ANY}},
    {SYS_getsockopt, {ANY, SOL_SOCKET, SO_PEERNAME, ANY, ANY}},
    {SYS_getsockopt, {ANY, SOL_SOCKET, SO_ACCEPTCONN, ANY, ANY}},
    {SYS_getsockopt, {ANY, SOL_SOCKET, SO_DOMAIN, ANY, ANY}},
    {SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID, ANY}},
};

static bool passes_filters(struct task *task)
{
    for (size_t i = 0; i < COUNT_OF(inquiry_syscalls); i++)
        if (!seccomp_allows(task, inquiry_syscalls[i].number, inquiry_syscalls[i].args,
                            task->space->agent->image))
            return false;
    return true;
}

/* /proc spells a path from the root of whoever reads it. */
static bool is_in_chroot(pid_t tid)
{
    char link[48], root[2];
    snprintf(link, sizeof link, "/proc/%d/root", tid);
    return readlink(link, root, sizeof root) != 1;
}

static bool are_wanted(const struct task *task)
{
    return task->engine->config.inquires || task->engine->config.asks_for_netlink;
}

bool inquiries_allow(struct task *task)
{
    if (!are_wanted(task))
        return false;
    if (!task->space->confining && !is_in_chroot(task->thread.tid) && passes_filters(task))
        return true;
    if (task->engine->config.inquires)
        task_notice_stops(task, "calls that need a descriptor's path or their system time",
                          "it has a seccomp filter or another root");
    return false;
}

void inquiries_on_resume(struct task *task)
{
    uint32_t inode = take_unaccepted_socket();
    if (inode && task->slot)
        AGENT_BLOCK_WRITE(task, inquirer.sockets_shown[inode % INQUIRY_SOCKETS], &(uint32_t){0});
}

void inquiries_check(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    bool confines = rule->role == ROLE_CHROOT || seccomp_is_request(rule, args);
    struct space *space = task->space;
    if (!are_wanted(task) || confines == task->is_confining)
        return;
    /* Counted until its next syscall, or another thread could bring them back too early. */
    task->is_confining = confines;
    space->confining = confines ? space->confining + 1 : excess(space->confining, 1);
    if (confines && space->agent)
        retreat_and_return(task);
}

bool inquiry_stopped_at(struct task *task, target_addr pc)
{
    const struct agent_link *link = task->space->agent;
    return agent_contains(link, pc) &&
           pc != agent_syscall_instruction(link) + task_cpu(task)->syscall_size;
}
