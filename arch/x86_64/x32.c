/* The syscalls of x32: those of x86-64, but for the ones whose structs hold pointers. */
#include "arch/i386/i386.h"
#include "arch/x86_64/x86_64.h"
#include "base/alloc.h"
#include "base/intern.h"

#include <string.h>

enum {
    FIRST_OWN = 512
};

/* In order of number. Some have a time or an offset that is wider than in i386. */
static const struct {
    const char *name, *described_as;
} own_calls[] = {
    {"rt_sigaction"},
    {"rt_sigreturn"},
    {"ioctl"},
    {"readv"},
    {"writev"},
    {"recvfrom"},
    {"sendmsg"},
    {"recvmsg"},
    {"execve"},
    {"ptrace"},
    {"rt_sigpending"},
    {"rt_sigtimedwait", "rt_sigtimedwait_time64"},
    {"rt_sigqueueinfo"},
    {"sigaltstack"},
    {"timer_create"},
    {"mq_notify"},
    {"kexec_load"},
    {"waitid"},
    {"set_robust_list"},
    {"get_robust_list"},
    {"vmsplice"},
    {"move_pages"},
    {"preadv", "preadv64"},
    {"pwritev", "pwritev64"},
    {"rt_tgsigqueueinfo"},
    {"recvmmsg", "recvmmsg_time64"},
    {"sendmmsg"},
    {"process_vm_readv"},
    {"process_vm_writev"},
    {"setsockopt"},
    {"getsockopt"},
    {"io_setup"},
    {"io_submit"},
    {"execveat"},
    {"preadv2", "preadv64v2"},
    {"pwritev2", "pwritev64v2"},
};

static bool is_only_for_64_bits(const char *name)
{
    static const char *const dropped[] = {"_sysctl",        "create_module",   "epoll_ctl_old",
                                          "epoll_wait_old", "get_kernel_syms", "get_thread_area",
                                          "nfsservctl",     "query_module",    "set_thread_area",
                                          "uselib",         "vserver"};
    for (size_t i = 0; i < COUNT_OF(own_calls); i++)
        if (strcmp(name, own_calls[i].name) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        if (strcmp(name, dropped[i]) == 0)
            return true;
    return false;
}

static struct variant_call call_at(size_t index)
{
    if (index >= FIRST_OWN) {
        const char *name = own_calls[index - FIRST_OWN].name;
        const char *other = own_calls[index - FIRST_OWN].described_as;
        return (struct variant_call){name, other ? other : name, &i386_abi};
    }
    const char *name = x86_64_syscall_names[index];
    if (!name || !is_only_for_64_bits(name))
        return (struct variant_call){name, name, &x86_64_abi};
    AUTO_FREE char *marked = xasprintf("%s#64", name);
    return (struct variant_call){intern(marked), name, NULL};
}

const struct abi_variant x32_variant = {"x32", 0x40000000, FIRST_OWN + COUNT_OF(own_calls), call_at,
                                        .frame_mask = 280};
