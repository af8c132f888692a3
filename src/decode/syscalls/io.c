/* Moving data through descriptors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

/* clang-format off */

CONSTANTS(whences, "SEEK_???", ALL(SEEK_));

CONSTANTS(read_write_flags, "RWF_???",
    NAMES(RWF_HIPRI, RWF_DSYNC, RWF_SYNC, RWF_NOWAIT, RWF_APPEND, RWF_NOAPPEND, RWF_ATOMIC,
          RWF_DONTCACHE, RWF_NOSIGNAL));

CONSTANTS(splice_flags, "SPLICE_F_???",
    NAMES(SPLICE_F_MOVE, SPLICE_F_NONBLOCK, SPLICE_F_MORE, SPLICE_F_GIFT));

static CONSTANTS(sync_range_flags, "SYNC_FILE_RANGE_???",
    NAMES(SYNC_FILE_RANGE_WAIT_BEFORE, SYNC_FILE_RANGE_WRITE, SYNC_FILE_RANGE_WAIT_AFTER));

static CONSTANTS(file_advice, "POSIX_FADV_???", ALL(POSIX_FADV_));

static CONSTANTS(allocation_modes, "FALLOC_FL_???",
    NAMES(FALLOC_FL_KEEP_SIZE, FALLOC_FL_PUNCH_HOLE, FALLOC_FL_NO_HIDE_STALE,
          FALLOC_FL_COLLAPSE_RANGE, FALLOC_FL_ZERO_RANGE, FALLOC_FL_INSERT_RANGE,
          FALLOC_FL_UNSHARE_RANGE, FALLOC_FL_WRITE_ZEROES));

static const struct type cache_range = {STRUCT_OF({"off", HEX64}, {"len", U64})};
static const struct type cache_counts = {STRUCT_OF(
    {"nr_cache", U64}, {"nr_dirty", U64}, {"nr_writeback", U64}, {"nr_evicted", U64},
    {"nr_recently_evicted", U64})};

/* clang-format on */

/* Unlike every other split argument, this one has its high half first. */
static struct value *show_seek_offset(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t high)
{
    return show_signed(decoder, (int64_t)(high << 32 | argument(decoder, 2)));
}

static struct value *show_whole_offset(struct decoder *decoder, UNUSED const struct type *type,
                                       UNUSED uint64_t low_half)
{
    return show_signed(decoder, (int64_t)decoder->arguments[3]);
}

/* clang-format off */

#define WHOLE_OFFSET {"offset", SHOWN_BY(WORD, show_whole_offset)}
#define READ_VECTOR  {"fd", READ_FD}, {"iov", OUT_IOVEC(ARG(2))}, {"iovcnt", ULONG}
#define WRITE_VECTOR {"fd", WRITE_FD}, {"iov", IN_IOVEC(ARG(2))}, {"iovcnt", ULONG}
#define FROM_AND_TO  {"fd_in", READ_FD}, {"off_in", IN(S64)}, {"fd_out", WRITE_FD}, {"off_out", IN(S64)}

const struct syscall_row io_syscalls[] = {
    SYSCALL("read", CLASS_DESC, ULONG, {"fd", READ_FD}, {"buf", OUT_DATA(RESULT)}, {"count", ULONG}),
    SYSCALL("write", CLASS_DESC, ULONG, {"fd", WRITE_FD}, {"buf", IN_DATA(ARG(2))}, {"count", ULONG}),
    SYSCALL("pread64", CLASS_DESC, ULONG,
        {"fd", READ_FD}, {"buf", OUT_DATA(RESULT)}, {"count", ULONG}, {"offset", S64}),
    SYSCALL("pwrite64", CLASS_DESC, ULONG,
        {"fd", WRITE_FD}, {"buf", IN_DATA(ARG(2))}, {"count", ULONG}, {"offset", S64}),
    SYSCALL("readv", CLASS_DESC, ULONG, READ_VECTOR),
    SYSCALL("writev", CLASS_DESC, ULONG, WRITE_VECTOR),
    SYSCALL("preadv", CLASS_DESC, ULONG, READ_VECTOR, {"offset", S64}),
    SYSCALL("pwritev", CLASS_DESC, ULONG, WRITE_VECTOR, {"offset", S64}),
    SYSCALL("preadv2", CLASS_DESC, ULONG,
        READ_VECTOR, {"offset", S64}, {"flags", FLAGS(read_write_flags), .at = ARG(5)}),
    SYSCALL("pwritev2", CLASS_DESC, ULONG,
        WRITE_VECTOR, {"offset", S64}, {"flags", FLAGS(read_write_flags), .at = ARG(5)}),
    /* The kernel's names for those of x32, whose registers are wider than its pointers. */
    SYSCALL("preadv64", CLASS_DESC, ULONG, READ_VECTOR, WHOLE_OFFSET),
    SYSCALL("pwritev64", CLASS_DESC, ULONG, WRITE_VECTOR, WHOLE_OFFSET),
    SYSCALL("preadv64v2", CLASS_DESC, ULONG, READ_VECTOR, WHOLE_OFFSET, {"flags", FLAGS(read_write_flags)}),
    SYSCALL("pwritev64v2", CLASS_DESC, ULONG, WRITE_VECTOR, WHOLE_OFFSET, {"flags", FLAGS(read_write_flags)}),

    SYSCALL("lseek", CLASS_DESC, ULONG, {"fd", FD}, {"offset", LONG}, {"whence", ENUM(whences)}),
    SYSCALL("_llseek", CLASS_DESC, ULONG,
        {"fd", FD}, {"offset", SHOWN_BY(WORD, show_seek_offset)},
        {"result", OUT(U64), .at = ARG(3)}, {"whence", ENUM(whences)}),

    SYSCALL("sendfile", CLASS_DESC | CLASS_NET, ULONG,
        {"out_fd", WRITE_FD}, {"in_fd", READ_FD}, {"offset", INOUT(ULONG, .flags = TYPE_ADVANCED | TYPE_GIVES_UP)}, {"count", ULONG}),
    SYSCALL("sendfile64", CLASS_DESC | CLASS_NET, ULONG,
        {"out_fd", WRITE_FD}, {"in_fd", READ_FD}, {"offset", INOUT(U64, .flags = TYPE_ADVANCED | TYPE_GIVES_UP)}, {"count", ULONG}),
    SYSCALL("splice", CLASS_DESC, ULONG, FROM_AND_TO, {"len", ULONG}, {"flags", FLAGS(splice_flags)}),
    SYSCALL("copy_file_range", CLASS_DESC, ULONG, FROM_AND_TO, {"len", ULONG}, {"flags", UINT}),
    SYSCALL("tee", CLASS_DESC, ULONG,
        {"fd_in", FD}, {"fd_out", WRITE_FD}, {"len", ULONG}, {"flags", FLAGS(splice_flags)}),
    SYSCALL("vmsplice", CLASS_DESC, ULONG,
        {"fd", WRITE_FD}, {"iov", IN_IOVEC(ARG(2))}, {"nr_segs", ULONG},
        {"flags", FLAGS(splice_flags)}),

    SYSCALL("sync", 0, ULONG, NO_ARGS),
    SYSCALL("fsync fdatasync syncfs", CLASS_DESC, ULONG, {"fd", FD}),
    SYSCALL("sync_file_range", CLASS_DESC, ULONG,
        {"fd", FD}, {"offset", S64}, {"nbytes", S64}, {"flags", FLAGS(sync_range_flags)}),
    SYSCALL("readahead", CLASS_DESC, ULONG, {"fd", FD}, {"offset", S64}, {"count", ULONG}),
    SYSCALL("fadvise64", CLASS_DESC, ULONG,
        {"fd", FD}, {"offset", S64}, {"len", ULONG}, {"advice", ENUM(file_advice)}),
    SYSCALL("fadvise64_64", CLASS_DESC, ULONG,
        {"fd", FD}, {"offset", S64}, {"len", S64}, {"advice", ENUM(file_advice)}),
    SYSCALL("fallocate", CLASS_DESC, ULONG,
        {"fd", FD}, {"mode", FLAGS(allocation_modes)}, {"offset", S64}, {"len", S64}),
    SYSCALL("cachestat", CLASS_DESC, ULONG,
        {"fd", FD}, {"cstat_range", IN(&cache_range)}, {"cstat", OUT(&cache_counts)}, {"flags", HEX}),
    {0},
};
