#include "calls.h"

#include <sys/uio.h>

static const char forty[] = "0123456789abcdefghijklmnopqrstuvwxyzABCD";

static void plain_buffers(long file)
{
    CALL(write, DIRTY(file), copy(forty, 40), 40);
    CALL(write, file, copy(forty, 32), 32);
    CALL(write, file,
         copy("\0"
              "1\1a\t\n\v\f\r\"\\\x7f\x80\xff<>",
              16),
         16);
    CALL(write, file, NULL, 0);
    CALL(write, file, BAD, 0);
    CALL(write, file, BAD, 5);
    CALL(write, -1, copy(forty, 4), 5);
    CALL(write, -1, copy(forty, 32), 33);
    CALL(write, -1, copy(forty, 33), -1);
    CALL(lseek, file, 0, SEEK_SET);
    CALL(read, file, room(10), 10);
    CALL(read, file, room(200), 200);
    CALL(read, file, room(8), 8);
    CALL(read, -1, room(8), 8);
    CALL(pread64, file, room(4), 4, WIDE(2));
    CALL(pread64, file, BAD, 4, WIDE(0x123456789));
    CALL(pwrite64, file, text("xy"), 2, WIDE(-2));
    CALL(lseek, file, -1, 77);
#ifdef SYS__llseek
    CALL(_llseek, file, 1, 2, room(8), SEEK_SET);
    CALL(_llseek, -1, -1, -2, room(8), SEEK_END);
#endif
}

static void vectors(long file)
{
    struct iovec *out = PUT(struct iovec[3], {text("ab"), 2}, {NULL, 0}, {copy(forty, 40), 40});
    struct iovec *in = PUT(struct iovec[3], {room(2), 2}, {room(50), 50}, {room(9), 9});
    CALL(ftruncate, file, 0);
    CALL(lseek, file, 0, SEEK_SET);
    CALL(writev, file, out, 3);
    CALL(writev, -1, out, 4);
    CALL(writev, file, out, 0);
    CALL(writev, -1, NULL, 1);
    CALL(writev, -1, PUT(struct iovec, BAD, 3), 1);
    CALL(writev, -1, out, -1);
    CALL(writev, -1, room(34 * sizeof *out), 34);
    CALL(preadv, file, in, 3, 0, 0);
    CALL(preadv2, file, in, 3, 39, 0, 0);
    CALL(readv, file, in, 2);
    CALL(readv, -1, in, 2);
    CALL(pwritev, file, out, 1, 5, 0);
    CALL(pwritev2, -1, out, 1, -1, -1, 0x4011);
}

static void between_descriptors(long file)
{
    int *ends = room(2 * sizeof *ends);
    CALL(pipe, ends);
    CALL(sendfile, ends[1], file, PUT(long, 1), 4);
    CALL(sendfile, ends[1], file, NULL, 4);
    CALL(sendfile, -1, file, PUT(long, 1), 4);
    CALL(sendfile, ends[1], file, BAD, 4);
#ifdef SYS_sendfile64
    CALL(sendfile64, ends[1], file, PUT(int64_t, 1), 4);
#endif
    CALL(splice, file, PUT(int64_t, 2), ends[1], NULL, 3, SPLICE_F_MORE);
    CALL(tee, ends[0], -1, 3, 0x100);
    CALL(vmsplice, ends[1], PUT(struct iovec, text("abc"), 3), 1, 0);
    CALL(copy_file_range, file, PUT(int64_t, -1), -1, BAD, 3, 0);
}

static void advice(long file)
{
    CALL(fsync, file);
    CALL(fdatasync, DIRTY(-1));
    CALL(syncfs, -1);
    CALL(sync_file_range, -1, WIDE(1LL << 40), WIDE(-1), 7);
    CALL(readahead, -1, WIDE(1LL << 33), 9);
    CALL(fadvise64, file, WIDE(4096), 10, POSIX_FADV_SEQUENTIAL);
#ifdef SYS_fadvise64_64
    CALL(fadvise64_64, file, WIDE(1LL << 32), WIDE(1LL << 33), 9);
#endif
    CALL(fallocate, -1, 3, WIDE(1LL << 32), WIDE(5));
    CALL_NUMBER(451, -1, PUT(uint64_t[2], 4096, 8192), room(40), 0);
}

int main(void)
{
    begin_calls();
    long file = CALL(openat, AT_FDCWD, text("data"), O_RDWR | O_CREAT, 0600);
    plain_buffers(file);
    vectors(file);
    between_descriptors(file);
    advice(file);
    return end_calls();
}
