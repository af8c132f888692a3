/* The filter behind --seccomp-bpf: only the syscalls that matter stop the command. */
#include "sources/ptrace/engine.h"
#include "sources/ptrace/syscalls/syscall_rules.h"

#include <errno.h>
#include <seccomp.h>
#include <string.h>

static int exempt_unwanted(scmp_filter_ctx filter, struct syscall_source *source)
{
    const struct abi *abi = abis[0];
    int result = 0;
    for (size_t number = 0; number < abi->syscall_count && result == 0; number++) {
        const char *name = abi_syscall_name(abi, number);
        if (name && !source->callee_for(source, abi, number) && !syscall_always_stops(name))
            result = seccomp_rule_add_exact(filter, SCMP_ACT_ALLOW, (int)number, 0);
    }
    return result;
}

bool engine_install_seccomp_filter(struct syscall_source *syscalls, struct error *error)
{
    /* Unknown numbers and other ABIs stop too, so nothing is missed. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRACE(0));
    if (!filter)
        return fail(error, "cannot build the seccomp filter");
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRACE(0));
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    int result = exempt_unwanted(filter, syscalls);

    /* no_new_privs cannot be undone either, so set it only if the kernel insists. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
    if (result == 0)
        result = seccomp_load(filter);
    if (result == -EACCES) {
        seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 1);
        result = seccomp_load(filter);
    }
    seccomp_release(filter);
    return result == 0 || fail(error, "cannot install the seccomp filter: %s", strerror(-result));
}
