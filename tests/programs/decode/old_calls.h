/*
 * Newer ports lack x86's oldest syscalls. There, those that later calls depend on are made in their
 * modern form, and the rest not at all.
 */
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* clang-format off */
enum {
    SYS_afs_syscall = SYS_lookup_dcookie, /* the marker: any call that does nothing */
    SYS__sysctl = 1000, SYS_access, SYS_alarm, SYS_chmod, SYS_chown, SYS_creat, SYS_create_module,
    SYS_dup2, SYS_epoll_wait, SYS_futimesat, SYS_get_kernel_syms, SYS_getdents, SYS_link, SYS_lstat,
    SYS_mkdir, SYS_mknod, SYS_open, SYS_pipe, SYS_poll, SYS_query_module, SYS_readlink, SYS_rename,
    SYS_rmdir, SYS_select, SYS_stat, SYS_symlink, SYS_sysfs, SYS_time, SYS_unlink, SYS_uselib,
    SYS_ustat, SYS_utime, SYS_utimes,
};

static inline long make_call(long number, long a, long b, long c, long d, long e, long f)
{
    long here = AT_FDCWD;
    switch (number) {
    case SYS_creat:      return syscall(SYS_openat, here, a, O_CREAT | O_WRONLY | O_TRUNC, b);
    case SYS_dup2:       return syscall(SYS_dup3, a, b, 0L);
    case SYS_epoll_wait: return syscall(SYS_epoll_pwait, a, b, c, d, NULL, 8L);
    case SYS_lstat:      return syscall(SYS_newfstatat, here, a, b, AT_SYMLINK_NOFOLLOW);
    case SYS_mkdir:      return syscall(SYS_mkdirat, here, a, b);
    case SYS_mknod:      return syscall(SYS_mknodat, here, a, b, c);
    case SYS_open:       return syscall(SYS_openat, here, a, b, c);
    case SYS_pipe:       return syscall(SYS_pipe2, a, 0L);
    case SYS_stat:       return syscall(SYS_newfstatat, here, a, b, 0L);
    case SYS_symlink:    return syscall(SYS_symlinkat, a, here, b);
    default:             return number >= SYS__sysctl && number <= SYS_utimes
                                    ? -1 : syscall(number, a, b, c, d, e, f);
    }
}
/* clang-format on */
