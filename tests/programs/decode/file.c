/* Files, directories, their status and attributes. */
#include "calls.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>

static char *file, *missing;

static void opening(void)
{
    CALL(open, file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
    CALL(write, 3, text("hello"), 5);
    CALL(openat, DIRTY(AT_FDCWD), text("."), O_RDONLY | O_DIRECTORY, 0777);
    CALL(openat, -1, missing, O_RDWR | O_TMPFILE, 0);
    CALL(openat, -1, missing, 0x80000000 | O_DSYNC);
    CALL(open, copy("unterminated", 12), 0);
    CALL(open, NULL, 3);
    CALL(creat, BAD, 0177777);
    CALL(openat2, -1, missing, PUT(uint64_t[3], O_CREAT, 0600, 0x9), 24);
    CALL(openat2, -1, missing, PUT(uint64_t[4], 0, 0, 0x100, 7), 32);
    CALL(openat2, -1, missing, PUT(uint64_t[3], 0, 1, 0), 32);
    CALL(openat2, -1, missing, room(24), 23);
    CALL(name_to_handle_at, AT_FDCWD, missing, PUT(uint32_t[2], 128, 0), room(4), 0x1400);
    CALL(open_by_handle_at, -1, PUT(uint32_t[3], 4, 1, 0x12345678), O_RDONLY);
    CALL(open_by_handle_at, -1, PUT(uint32_t[2], 4, -1), O_RDONLY);
    CALL(access, file, F_OK);
    CALL(faccessat, 4, file, R_OK | W_OK);
    CALL(faccessat2, 4, file, 8, AT_EACCESS);
}

static void naming(void)
{
    CALL(mknod, text("fifo"), S_IFIFO | S_ISVTX | 0600, 5);
    CALL(mknodat, -1, missing, S_IFCHR | 0600, makedev(1, 3));
    CALL(mknodat, -1, missing, S_ISUID, 0);
    CALL(symlink, text("a target whose name is longer than the limit"), text("link"));
    CALL(readlink, text("link"), room(64), 64);
    CALL(readlinkat, 4, text("link"), room(3), 3);
    CALL(readlink, missing, room(3), 3);
    CALL(symlinkat, file, -1, missing);
    CALL(link, missing, file);
    CALL(linkat, 4, missing, AT_FDCWD, file, AT_SYMLINK_FOLLOW);
    CALL(rename, missing, file);
    CALL(renameat2, 4, missing, 4, file, 0x10);
    CALL(unlink, text("fifo"));
    CALL(unlinkat, 4, text("link"), 0);
    CALL(umask, 022);
    CALL(chmod, file, 04644);
    CALL(fchmod, 3, 0644);
    CALL(fchmodat, 4, missing, 0);
    CALL_NUMBER(452, 4, missing, 07, AT_SYMLINK_NOFOLLOW);
    CALL(chown, missing, -1, 0x1ffff);
    CALL(fchownat, 4, missing, 0xffff, -1, AT_EMPTY_PATH);
    CALL(truncate, missing, -1);
#ifdef SYS_truncate64
    CALL(ftruncate64, -1, WIDE(1LL << 32));
    CALL(chown32, missing, -1, 0x1ffff);
#endif
}

static void status(void)
{
    CALL(utime, file, PUT(long[2], 0, 86400));
    CALL(utimes, file, PUT(struct timeval[2], {1, 2}, {3, 1000000}));
    CALL(futimesat, 4, file, PUT(struct timeval, 1, 2));
    CALL(utimensat, 4, file, PUT(struct timespec[2], {0, UTIME_NOW}, {1, UTIME_OMIT}), 0);
    CALL(utimensat, 3, NULL, PUT(struct timespec[2], {1000000000, 5}, {1234567890, 0}), 0);
    size_t size = IS_32_BIT ? 64 : 144;
    CALL(stat, file, room(size));
    CALL(lstat, missing, room(size));
    CALL(fstat, 3, room(size - 1));
#ifdef SYS_stat64
    CALL(stat64, text("/dev/null"), room(96));
    CALL(fstatat64, 4, file, room(96), AT_SYMLINK_NOFOLLOW);
    CALL(statfs64, text("/proc"), 84, room(84));
#else
    CALL(stat, text("/dev/null"), room(size));
    CALL(newfstatat, 4, file, room(size), AT_SYMLINK_NOFOLLOW);
#endif
    CALL(statx, 4, file, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, room(256));
    CALL(statx, 4, missing, 0x1, 0, room(256));
    CALL(statfs, text("/proc"), room(IS_32_BIT ? 64 : 120));
    CALL(fstatfs, -1, BAD);
    CALL(ustat, 0xfffffff, room(32));
}

static void directories(void)
{
    CALL(mkdir, text("empty"), 0755);
    CALL(chdir, text("empty"));
    CALL(getcwd, room(200), 2);
    long folder = CALL(open, text("."), O_RDONLY);
    CALL(getdents64, folder, room(100), 100);
    CALL(getdents64, folder, room(100), 100);
    CALL(lseek, folder, 0, SEEK_SET);
    CALL(getdents, folder, room(100), 100);
    CALL(getdents64, -1, room(100), -1);
    CALL(fchdir, 4);
    CALL(rmdir, text("empty"));
    CALL(chroot, missing);
    long watcher = CALL(inotify_init1, O_CLOEXEC);
    CALL(inotify_add_watch, watcher, file, 0x80000003);
    CALL(inotify_rm_watch, watcher, 1);
}

static void attributes(void)
{
    char *name = text("user.name");
    CALL(setxattr, missing, name, text("value"), 6, 1);
    CALL(fsetxattr, -1, name, copy("a\0b", 3), 3, 0);
    CALL(setxattr, missing, name, text("thirty-two bytes, and then a NUL"), 33, 0);
    CALL(lsetxattr, missing, BAD, name, 70000, 4);
    CALL(getxattr, missing, name, room(8), 8);
    CALL(flistxattr, -1, NULL, 0);
    CALL(removexattr, missing, name);
    CALL_NUMBER(463, 4, missing, 0, name, PUT(uint64_t[2], (uintptr_t)name, 4 | 2ULL << 32), 16);
    CALL_NUMBER(464, 4, missing, 0, name, PUT(uint64_t[2], (uintptr_t)name, 4), 16);
    CALL_NUMBER(465, 4, missing, AT_SYMLINK_NOFOLLOW, room(8), 8);
    CALL_NUMBER(468, 4, missing, room(24), 24, 0);
    CALL_NUMBER(469, 4, missing, PUT(uint32_t[6], 0x88, 0, 1, 2, 3, 4), 24, 0);
}

int main(void)
{
    begin_calls();
    file = text("file");
    missing = text("missing/file");
    opening();
    naming();
    status();
    directories();
    attributes();
    return end_calls();
}
