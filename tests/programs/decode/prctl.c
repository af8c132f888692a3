#include "calls.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <signal.h>
#ifdef SYS_modify_ldt
#include <asm/ldt.h>
#endif

enum {
    LAST_OPTION = 83,
    SET_PTRACER = 0x59616d61,
    SET_VMA = 0x53564d41,
    GET_AUXV = 0x41555856
};

/* These would succeed whatever their arguments, or would make xtrace give up its agent. */
static int is_disruptive(int option)
{
    static const char options[] = {PR_SET_NAME, PR_SET_TIMERSLACK, PR_SET_CHILD_SUBREAPER,
                                   PR_SET_TSC,  PR_SET_SECCOMP,    PR_SET_SYSCALL_USER_DISPATCH};
    return memchr(options, option, sizeof options) != NULL;
}

static int is_for_another_processor(int option)
{
    static const char options[] = {50, 51, 54, 55, 56, 60, 61, 63, 64, 69, 70, 71, 72, 73};
    return memchr(options, option, sizeof options) != NULL;
}

static void every_option(void)
{
    for (int option = 0; option <= LAST_OPTION; option++)
        if (!is_disruptive(option) && !is_for_another_processor(option))
            CALL(prctl, DIRTY(option), 0xfff0, 0xffe0, 0xffd0, 0xffc0);
}

static void ordinary_options(void)
{
    CALL(prctl, PR_SET_NAME, text("short"));
    CALL(prctl, PR_GET_NAME, room(16));
    CALL(prctl, PR_SET_NAME, text("fifteen letters"));
    CALL(prctl, PR_GET_NAME, room(16));
    CALL(prctl, PR_SET_NAME, text("a name that is much too long"));
    CALL(prctl, PR_SET_NAME, copy("0123456789abcdef", 16));
    CALL(prctl, PR_SET_NAME, copy("abc", 3));
    CALL(prctl, PR_GET_PDEATHSIG, room(4));
    CALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
    CALL(prctl, PR_GET_PDEATHSIG, room(4));
    CALL(prctl, PR_SET_DUMPABLE, 1);
    CALL(prctl, PR_GET_TSC, room(4));
    CALL(prctl, PR_SET_TIMERSLACK, 50000);
    CALL(prctl, PR_GET_TIMERSLACK);
    CALL(prctl, PR_SET_CHILD_SUBREAPER, 1);
    CALL(prctl, PR_GET_CHILD_SUBREAPER, room(4));
    CALL(prctl, PR_CAPBSET_READ, CAP_SYS_ADMIN);
    CALL(prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, CAP_CHOWN);
    CALL(prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL);
    CALL(prctl, PR_SET_KEEPCAPS, 1);
    CALL(prctl, PR_GET_SECUREBITS);
    CALL(prctl, PR_SET_SECUREBITS, -1);
    CALL(prctl, PR_MCE_KILL, PR_MCE_KILL_SET, PR_MCE_KILL_EARLY);
    CALL(prctl, PR_MCE_KILL_GET);
    CALL(prctl, PR_MCE_KILL, PR_MCE_KILL_CLEAR);
    CALL(prctl, PR_SET_MM, PR_SET_MM_BRK, 1, 1, 1);
    CALL(prctl, PR_SET_NO_NEW_PRIVS, 1);
    CALL(prctl, PR_GET_NO_NEW_PRIVS);
    CALL(prctl, PR_SET_THP_DISABLE, 1);
    CALL(prctl, PR_GET_THP_DISABLE);
    CALL(prctl, PR_SET_THP_DISABLE, 1, -1);
    CALL(prctl, PR_GET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS);
    CALL(prctl, PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_DISABLE, 1);
    CALL(prctl, PR_SCHED_CORE, PR_SCHED_CORE_GET, -1, 0, room(8));
    CALL(prctl, PR_SCHED_CORE, PR_SCHED_CORE_SHARE_TO, -1, 1);
    CALL(prctl, SET_VMA, 0, 1, 4096, text("name"));
    CALL(prctl, SET_VMA, 1, 1, 4096, 5);
    CALL(prctl, GET_AUXV, BAD, 16);
    CALL(prctl, 65, -1); /* PR_SET_MDWE */
    CALL(prctl, 66);
    CALL(prctl, PR_SET_FP_MODE, 7);
    CALL(prctl, SET_PTRACER, 0x7fffffff);
    CALL(prctl, SET_PTRACER, -1);
}

static void architecture(void)
{
#ifdef SYS_modify_ldt
    static const int groups[] = {0x1000, 0x1010, 0x1020, 0x2000, 0x3000, 0x4000, 0x5000};
    for (size_t group = 0; group < sizeof groups / sizeof *groups; group++)
        for (int code = groups[group] + 1; code <= groups[group] + 5; code++)
            if (code != 0x1012 && (code & ~3) != 0x2000)
                CALL(arch_prctl, DIRTY(code), -4096);
    CALL(arch_prctl, 0x1001, 0x1000); /* ARCH_SET_GS */
    CALL(arch_prctl, 0x1004, room(8));
    CALL(arch_prctl, 0x1001, 0);
    CALL(arch_prctl, 0x1004, room(8));
    CALL(arch_prctl, 0x1012, 1);
    CALL(arch_prctl, 0x1021, room(8));
    CALL(arch_prctl, 0x1023, 1);
    CALL(arch_prctl, 0x2002, 0);

    struct user_desc *segment = PUT(struct user_desc, 0xfffff, 0x1000, 0xfffff, 1, 2, 0, 1, 0, 1);
    CALL(modify_ldt, 1, segment, sizeof *segment);
    CALL(modify_ldt, 1, segment, 3);
    CALL(modify_ldt, 0, NULL, 0);
    CALL(modify_ldt, DIRTY(77), BAD, sizeof *segment);
    CALL(set_thread_area, segment);
    CALL(set_thread_area, BAD);
    CALL(set_thread_area, PUT(struct user_desc, -1, 0x1000, 1, 1));
    CALL(get_thread_area, segment);
    CALL(get_thread_area, PUT(struct user_desc, 13));
    CALL(get_thread_area, NULL);
    CALL(iopl, DIRTY(77));
    CALL(ioperm, 0x100000, 8, DIRTY(1));
#endif
}

static void capabilities(void)
{
    typedef struct __user_cap_header_struct header;
    typedef struct __user_cap_data_struct sets;
    CALL(capset, PUT(header, _LINUX_CAPABILITY_VERSION_3, -1),
         PUT(sets[2], {3, 0, ~0U}, {1, 0, ~0U}));
    CALL(capset, PUT(header, _LINUX_CAPABILITY_VERSION_1, -1), PUT(sets, 1, 2, 4));
    CALL(capset, PUT(header, _LINUX_CAPABILITY_VERSION_2, -1), PUT(sets, 1, 2, 4));
    CALL(capset, PUT(header, 5), PUT(sets[2]));
    CALL(capset, BAD, NULL);
    CALL(capset, PUT(header, _LINUX_CAPABILITY_VERSION_3), PUT(sets[2]));
    CALL(capget, PUT(header, _LINUX_CAPABILITY_VERSION_3), room(24));
    CALL(capget, PUT(header, _LINUX_CAPABILITY_VERSION_1), room(12));
    CALL(capget, PUT(header, 0), NULL);
    CALL(capget, NULL, room(24));
}

static void restrictions(void)
{
    CALL(prctl, PR_SET_TSC, PR_TSC_ENABLE);
    CALL(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 1, 2, BAD);
    CALL(prctl, PR_SET_SECCOMP, 2, BAD);
    CALL(prctl, PR_SET_SECCOMP, 2, PUT(struct sock_fprog, 1, PUT(struct sock_filter, 0xffff)));
    CALL(prctl, PR_SET_SECCOMP, 77, 1, 2, 3);
}

int main(void)
{
    begin_calls();
    every_option();
    ordinary_options();
    capabilities();
    architecture();
    restrictions();
    return end_calls();
}
