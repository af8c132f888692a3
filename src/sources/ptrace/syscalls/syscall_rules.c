#include "sources/ptrace/syscalls/syscall_rules.h"

#include "arch/cpu.h"
#include "base/alloc.h"
#include "sources/ptrace/engine.h"
#include "sources/ptrace/syscalls/transfers.h"

#include <string.h>

static const struct role_row {
    const char *name;
    enum syscall_role role;
    unsigned timeout_arg;
} roles[] = {
    {"clone", ROLE_CLONE, 0},
    {"clone3", ROLE_CLONE3, 0},
    {"fork", ROLE_FORK, 0},
    {"vfork", ROLE_VFORK, 0},
    {"execve", ROLE_EXEC, 0},
    {"execveat", ROLE_EXEC, 0},
    {"rt_sigreturn", ROLE_SIGRETURN, 0},
    {"sigreturn", ROLE_SIGRETURN, 0},
    {"rt_sigprocmask", ROLE_SIGPROCMASK, 0},
    {"sigprocmask", ROLE_SIGPROCMASK, 0},
    {"ssetmask", ROLE_SIGPROCMASK, 0},
    {"rt_sigaction", ROLE_SIGACTION, 0},
    {"sigaction", ROLE_SIGACTION, 0},
    {"signal", ROLE_SIGACTION, 0},
    {"restart_syscall", ROLE_RESTART, 0},
    {"mmap", ROLE_MMAP, 0},
    {"mmap2", ROLE_MMAP, 0},
    {"munmap", ROLE_UNMAP, 0},
    {"mremap", ROLE_REMAP, 0},
    {"remap_file_pages", ROLE_UNMAP, 0},
    {"mprotect", ROLE_MPROTECT, 0},
    {"pkey_mprotect", ROLE_MPROTECT, 0},
    {"madvise", ROLE_MADVISE, 0},
    {"mseal", ROLE_EXAMINES_RANGE, 0},
    {"mlock", ROLE_EXAMINES_RANGE, 0},
    {"mlock2", ROLE_EXAMINES_RANGE, 0},
    {"munlock", ROLE_EXAMINES_RANGE, 0},
    {"msync", ROLE_EXAMINES_RANGE, 0},
    {"mincore", ROLE_EXAMINES_RANGE, 0},
    {"mbind", ROLE_EXAMINES_RANGE, 0},
    {"map_shadow_stack", ROLE_EXAMINES_RANGE, 0},
    {"mlockall", ROLE_RARE_MEMORY, 0},
    {"shmat", ROLE_RARE_MEMORY, 0},
    {"process_madvise", ROLE_RARE_MEMORY, 0},
    {"ptrace", ROLE_PTRACE, 0},
    {"mount", ROLE_MOUNT, 0},
    {"move_mount", ROLE_MOUNT, 0},
    {"setns", ROLE_MOUNT, 0},
    {"umount", ROLE_UNMOUNT, 0},
    {"umount2", ROLE_UNMOUNT, 0},
    {"brk", ROLE_BRK, 0},
    {"prctl", ROLE_PRCTL, 0},
    {"arch_prctl", ROLE_ARCH_PRCTL, 0},
    {"seccomp", ROLE_SECCOMP, 0},
    {"chroot", ROLE_CHROOT, 0},
    /* The list in signal(7). The socket calls belong to it only with a timeout set. */
    {"epoll_wait", ROLE_WAIT_MILLISECONDS, 3},
    {"epoll_pwait", ROLE_WAIT_MILLISECONDS, 3},
    {"epoll_pwait2", ROLE_WAIT_TIMESPEC, 3},
    {"rt_sigtimedwait", ROLE_WAIT_TIMESPEC, 2},
    {"semtimedop", ROLE_WAIT_TIMESPEC, 3},
    {"io_getevents", ROLE_WAIT_TIMESPEC, 4},
    {"io_pgetevents", ROLE_WAIT_TIMESPEC, 4},
    {"io_pgetevents_time64", ROLE_WAIT_TIMESPEC, 4},
    {"rt_sigtimedwait_time64", ROLE_WAIT_TIMESPEC, 2},
    {"semtimedop_time64", ROLE_WAIT_TIMESPEC, 3},
    {"io_uring_enter", ROLE_WAIT_TIMESPEC, 4},
    {"semop", ROLE_WAIT_OTHER, 0},
    {"ipc", ROLE_WAIT_OTHER, 0},
    {"socketcall", ROLE_WAIT_OTHER, 0},
    {"accept", ROLE_WAIT_OTHER, 0},
    {"accept4", ROLE_WAIT_OTHER, 0},
    {"connect", ROLE_WAIT_OTHER, 0},
    {"read", ROLE_WAIT_OTHER, 0},
    {"readv", ROLE_WAIT_OTHER, 0},
    {"recvfrom", ROLE_WAIT_OTHER, 0},
    {"recvmsg", ROLE_WAIT_OTHER, 0},
    {"recvmmsg", ROLE_WAIT_OTHER, 0},
    {"write", ROLE_WAIT_OTHER, 0},
    {"writev", ROLE_WAIT_OTHER, 0},
    {"sendto", ROLE_WAIT_OTHER, 0},
    {"sendmsg", ROLE_WAIT_OTHER, 0},
    {"sendmmsg", ROLE_WAIT_OTHER, 0},
    {"sendfile", ROLE_WAIT_OTHER, 0},
    {"sendfile64", ROLE_WAIT_OTHER, 0},
    {"splice", ROLE_WAIT_OTHER, 0},
    {"preadv2", ROLE_WAIT_OTHER, 0},
    {"pwritev2", ROLE_WAIT_OTHER, 0},
    {"recvmmsg_time64", ROLE_WAIT_OTHER, 0},
};

static struct role_row role_of(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(roles); i++)
        if (strcmp(roles[i].name, name) == 0)
            return roles[i];
    return (struct role_row){0};
}

bool syscall_is_named(const struct syscall_rule *rule, const char *name)
{
    const char *own = abi_syscall_name(rule->abi, rule->number);
    return own && strcmp(own, name) == 0;
}

bool syscall_always_stops(const char *name)
{
    enum syscall_role role = role_of(name).role;
    bool is_wait = role == ROLE_WAIT_MILLISECONDS || role == ROLE_WAIT_TIMESPEC;
    /* It could not be run again after an ignored signal: see rewinds.h. */
    if (is_wait && abis[0]->cpu->rewinds_before_stops)
        return true;
    return role_makes_task(role) || role == ROLE_EXEC || role == ROLE_MMAP || role == ROLE_MOUNT ||
           role == ROLE_UNMOUNT;
}

static void choose_callee(struct syscall_rule *rule, struct syscall_rules *rules)
{
    struct syscall_source *source = rules->source;
    rule->callee = source ? source->callee_for(source, rule->abi, rule->number) : NULL;
    rules->any_unselected |= !rule->callee;
}

static struct syscall_rule *rule_create(struct syscall_rules *rules, const struct abi *abi,
                                        uint64_t number)
{
    struct role_row row = role_of(abi_syscall_name(abi, number));
    struct syscall_rule *rule = NEW(struct syscall_rule);
    *rule = (struct syscall_rule){
        .abi = abi,
        .number = number,
        .role = row.role,
        .timeout_arg = row.timeout_arg,
        .transfer = transfer_form_named(abi_syscall_name(abi, number)),
    };
    choose_callee(rule, rules);
    return rule;
}

const struct syscall_rule *syscall_rule_for(struct syscall_rules *rules, const struct abi *abi,
                                            uint64_t number)
{
    if (number < SYSCALL_NUMBER_LIMIT) {
        struct syscall_rule **known = &rules->known[abi->index][number];
        if (!*known)
            *known = rule_create(rules, abi, number);
        return *known;
    }
    struct syscall_rule *rule = map_get(&rules->unassigned[abi->index], number);
    if (!rule) {
        rule = rule_create(rules, abi, number);
        map_put(&rules->unassigned[abi->index], number, rule);
    }
    return rule;
}

void syscall_rules_reselect(struct syscall_rules *rules, struct syscall_source *source)
{
    rules->source = source;
    for (size_t abi = 0; abi < ABI_MAX; abi++) {
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            if (rules->known[abi][number])
                choose_callee(rules->known[abi][number], rules);
        map_for_each (entry, &rules->unassigned[abi])
            choose_callee(entry->value, rules);
    }
}

void syscall_rules_deinit(struct syscall_rules *rules)
{
    for (size_t abi = 0; abi < ABI_MAX; abi++) {
        for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
            free(rules->known[abi][number]);
        map_deinit_and_free(&rules->unassigned[abi]);
    }
}
