/* Moving data through descriptors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

CONSTANTS(whences, "SEEK_???",
    {"SEEK_SET", 0}, {"SEEK_CUR", 1}, {"SEEK_END", 2}, {"SEEK_DATA", 3}, {"SEEK_HOLE", 4});

CONSTANTS(read_write_flags, "RWF_???",
    {"RWF_HIPRI", 0x1}, {"RWF_DSYNC", 0x2}, {"RWF_SYNC", 0x4}, {"RWF_NOWAIT", 0x8},
    {"RWF_APPEND", 0x10}, {"RWF_NOAPPEND", 0x20}, {"RWF_ATOMIC", 0x40}, {"RWF_DONTCACHE", 0x80},
    {"RWF_NOSIGNAL", 0x100});

CONSTANTS(splice_flags, "SPLICE_F_???",
    {"SPLICE_F_MOVE", 1}, {"SPLICE_F_NONBLOCK", 2}, {"SPLICE_F_MORE", 4}, {"SPLICE_F_GIFT", 8});

static CONSTANTS(sync_range_flags, "SYNC_FILE_RANGE_???",
    {"SYNC_FILE_RANGE_WAIT_BEFORE", 1}, {"SYNC_FILE_RANGE_WRITE", 2},
    {"SYNC_FILE_RANGE_WAIT_AFTER", 4});

static CONSTANTS(file_advice, "POSIX_FADV_???",
    {"POSIX_FADV_NORMAL", 0}, {"POSIX_FADV_RANDOM", 1}, {"POSIX_FADV_SEQUENTIAL", 2},
    {"POSIX_FADV_WILLNEED", 3}, {"POSIX_FADV_DONTNEED", 4}, {"POSIX_FADV_NOREUSE", 5});

static CONSTANTS(allocation_modes, "FALLOC_FL_???",
    {"FALLOC_FL_KEEP_SIZE", 0x1}, {"FALLOC_FL_PUNCH_HOLE", 0x2}, {"FALLOC_FL_NO_HIDE_STALE", 0x4},
    {"FALLOC_FL_COLLAPSE_RANGE", 0x8}, {"FALLOC_FL_ZERO_RANGE", 0x10},
    {"FALLOC_FL_INSERT_RANGE", 0x20}, {"FALLOC_FL_UNSHARE_RANGE", 0x40},
    {"FALLOC_FL_WRITE_ZEROES", 0x80});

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

/* clang-format off */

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

    SYSCALL("lseek", CLASS_DESC, ULONG, {"fd", FD}, {"offset", LONG}, {"whence", ENUM(whences)}),
    SYSCALL("_llseek", CLASS_DESC, ULONG,
        {"fd", FD}, {"offset", SHOWN_BY(WORD, show_seek_offset)},
        {"result", OUT(U64), .at = ARG(3)}, {"whence", ENUM(whences)}),

    SYSCALL("sendfile", CLASS_DESC | CLASS_NET, ULONG,
        {"out_fd", WRITE_FD}, {"in_fd", READ_FD}, {"offset", INOUT(ULONG, .flags = TYPE_ADVANCED)}, {"count", ULONG}),
    SYSCALL("sendfile64", CLASS_DESC | CLASS_NET, ULONG,
        {"out_fd", WRITE_FD}, {"in_fd", READ_FD}, {"offset", INOUT(U64, .flags = TYPE_ADVANCED)}, {"count", ULONG}),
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
