/* Numbers that have a name but no call behind them, and the calls that only probes make. */
#include "decode/syscalls/families.h"

/* clang-format off */

#define ONE   {"arg1", HEX_LONG}
#define TWO   ONE, {"arg2", HEX_LONG}
#define THREE TWO, {"arg3", HEX_LONG}
#define FOUR  THREE, {"arg4", HEX_LONG}
#define FIVE  FOUR, {"arg5", HEX_LONG}

const struct syscall_row obsolete_syscalls[] = {
    SYSCALL("break", CLASS_MEMORY, ULONG, NO_ARGS),
    SYSCALL("ftime prof lock mpx idle uretprobe uprobe", 0, ULONG, NO_ARGS),
    SYSCALL("stty gtty ulimit", 0, ULONG, TWO),
    SYSCALL("tuxcall security nfsservctl", 0, ULONG, THREE),
    SYSCALL("profil epoll_ctl_old epoll_wait_old", 0, ULONG, FOUR),
    SYSCALL("getpmsg putpmsg", CLASS_NET, ULONG, FIVE),
    SYSCALL("afs_syscall vserver", 0, ULONG, FIVE),
    {0},
};
