/* The status of files and file systems, and the times of files. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "arch/layouts.h"
#include "decode/uapi/files.h"

#include <sys/stat.h>

/* clang-format off */

static CONSTANTS(statx_sync_types, "AT_STATX_???",
    NAMES(AT_STATX_SYNC_AS_STAT, AT_STATX_FORCE_SYNC, AT_STATX_DONT_SYNC));

static CONSTANTS(statx_masks, "STATX_???",
    NAMED(STATX_ALL), NAMED(STATX_BASIC_STATS), NAMED(STATX_TYPE), NAMED(STATX_MODE),
    NAMED(STATX_NLINK), NAMED(STATX_UID), NAMED(STATX_GID), NAMED(STATX_ATIME),
    NAMED(STATX_MTIME), NAMED(STATX_CTIME), NAMED(STATX_INO), NAMED(STATX_SIZE),
    NAMED(STATX_BLOCKS), NAMED(STATX_BTIME), NAMED(STATX_MNT_ID), NAMED(STATX_DIOALIGN),
    NAMES(STATX_MNT_ID_UNIQUE, STATX_SUBVOL, STATX_WRITE_ATOMIC, STATX_DIO_READ_ALIGN));

static CONSTANTS(statx_attributes, "STATX_ATTR_???", ALL(STATX_ATTR_));

static CONSTANTS(mount_states, "ST_???",
    {"ST_VALID", 0x20}, {"ST_RDONLY", 0x1}, {"ST_NOSUID", 0x2}, {"ST_NODEV", 0x4}, {"ST_NOEXEC", 0x8},
    {"ST_SYNCHRONOUS", 0x10}, {"ST_MANDLOCK", 0x40}, {"ST_NOATIME", 0x400}, {"ST_NODIRATIME", 0x800},
    {"ST_RELATIME", 0x1000}, {"ST_NOSYMFOLLOW", 0x2000});

static CONSTANTS(special_times, NULL, {"UTIME_NOW", 0x3fffffff}, {"UTIME_OMIT", 0x3ffffffe});

/* clang-format on */

static uint64_t member_at(const struct record *record, struct member_place place)
{
    return load_number(record->bytes + place.offset, place.size);
}

static void add_times(struct decoder *decoder, struct value *status, const struct record *record,
                      const struct stat_layout *layout)
{
    static const char *const names[][2] = {{"st_atime", "st_atime_nsec"},
                                           {"st_mtime", "st_mtime_nsec"},
                                           {"st_ctime", "st_ctime_nsec"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int64_t seconds =
            sign_extend(member_at(record, layout->seconds[i]), layout->seconds[i].size);
        uint64_t fraction = member_at(record, layout->nanoseconds[i]);
        value_add(
            status, names[i][0],
            commented(show_signed(decoder, seconds), date_comment(decoder, seconds, fraction, 9)));
        if (layout->nanoseconds[i].size)
            value_add(status, names[i][1], show_unsigned(decoder, fraction));
    }
}

static struct value *show_laid_out(struct decoder *decoder, const struct record *record,
                                   const struct stat_layout *layout)
{
    struct value *status = show_empty(decoder, VALUE_STRUCT);
    bool is_full = decoder->options->unabbreviated;
    uint32_t mode = (uint32_t)member_at(record, layout->mode);
    if (is_full) {
        value_add(status, "st_dev", show_device(decoder, member_at(record, layout->dev)));
        value_add(status, "st_ino", show_unsigned(decoder, member_at(record, layout->ino)));
    }
    value_add(status, "st_mode", show_mode(decoder, mode));
    if (is_full) {
        value_add(status, "st_nlink", show_unsigned(decoder, member_at(record, layout->nlink)));
        value_add(status, "st_uid", show_unsigned(decoder, member_at(record, layout->uid)));
        value_add(status, "st_gid", show_unsigned(decoder, member_at(record, layout->gid)));
        value_add(status, "st_blksize", show_unsigned(decoder, member_at(record, layout->blksize)));
        value_add(status, "st_blocks", show_unsigned(decoder, member_at(record, layout->blocks)));
    }
    if (S_ISCHR(mode) || S_ISBLK(mode))
        value_add(status, "st_rdev", show_device(decoder, member_at(record, layout->rdev)));
    else
        value_add(status, "st_size", show_unsigned(decoder, member_at(record, layout->file_size)));
    if (is_full)
        add_times(decoder, status, record, layout);
    else
        value_add(status, NULL, show_empty(decoder, VALUE_MORE));
    return status;
}

#define STAT_TYPE(name)                                                                    \
    static size_t size_of_##name(const struct abi *abi)                                    \
    {                                                                                      \
        return abi->layouts->name->size;                                                   \
    }                                                                                      \
    static struct value *show_##name(struct decoder *decoder, const struct record *record) \
    {                                                                                      \
        return show_laid_out(decoder, record, decoder->abi->layouts->name);                \
    }                                                                                      \
    static const struct type name##_type = {                                               \
        .kind = TYPE_STRUCT, .size_for = size_of_##name, .show_record = show_##name}

STAT_TYPE(stat);
STAT_TYPE(stat64);
STAT_TYPE(old_stat);

static struct value *show_statx_flags(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t flags)
{
    const uint64_t sync_type = 0x6000;
    struct value *sync = show_flags(decoder, &statx_sync_types, flags & sync_type);
    if (!(flags & sync_type))
        sync = show_by_style(decoder, sync, show_text(decoder, ""), sync);
    return show_joined(decoder, sync, "|",
                       flags & ~sync_type
                           ? marked(show_flags(decoder, &at_flags, flags & ~sync_type), MARK_BARE)
                           : NULL);
}

static struct value *show_statx(struct decoder *decoder, const struct record *record)
{
    /* In the order shown. A member is there if the kernel set one of its bits in stx_mask. */
    /* clang-format off */
    static const struct {
        const char *name;
        uint32_t bits;
        bool is_brief;
    } members[] = {
        {"stx_mask", 0, true}, {"stx_blksize"}, {"stx_attributes", 0, true}, {"stx_nlink", 0x4},
        {"stx_uid", 0x8}, {"stx_gid", 0x10}, {"stx_mode", 0x3, true}, {"stx_ino", 0x100},
        {"stx_size", 0x200, true}, {"stx_blocks", 0x400}, {"stx_attributes_mask"},
        {"stx_atime", 0x20}, {"stx_btime", 0x800}, {"stx_ctime", 0x80}, {"stx_mtime", 0x40},
        {"stx_rdev_major"}, {"stx_rdev_minor"}, {"stx_dev_major"}, {"stx_dev_minor"},
        {"stx_mnt_id", 0x1000}, {"stx_dio_mem_align", 0x2000}, {"stx_dio_offset_align", 0x2000},
        {"stx_subvol", 0x8000}, {"stx_atomic_write_unit_min", 0x10000},
        {"stx_atomic_write_unit_max", 0x10000}, {"stx_atomic_write_segments_max", 0x10000},
        {"stx_dio_read_offset_align", 0x20000}, {"stx_atomic_write_unit_max_opt", 0x10000},
    };
    /* clang-format on */
    struct value *status = show_empty(decoder, VALUE_STRUCT);
    const uint64_t atomic_write = 0x10000, has_atomic_write = 0x400000;
    uint64_t mask = record_number(decoder, record, "stx_mask") & ~atomic_write;
    if (record_number(decoder, record, "stx_attributes") & has_atomic_write)
        mask |= atomic_write;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if ((members[i].is_brief || decoder->options->unabbreviated) &&
            (!members[i].bits || mask & members[i].bits))
            add_member(decoder, status, record, members[i].name);
    if (!decoder->options->unabbreviated)
        value_add(status, NULL, show_empty(decoder, VALUE_MORE));
    return status;
}

static struct value *show_mount_state(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t flags)
{
    const uint64_t is_valid = 0x20;
    return flags & is_valid ? show_flags(decoder, &mount_states, flags) : NULL;
}

static struct value *show_new_time(struct decoder *decoder, const struct record *record)
{
    uint64_t fraction = record_number(decoder, record, "tv_nsec");
    struct value *time = show_moment(decoder, record);
    time->text = constant_name(&special_times, fraction);
    return time;
}

/* clang-format off */

static const struct type statx_time = {.show_record = show_moment, STRUCT_OF(
    {"tv_sec", S64}, {"tv_nsec", UINT}, PAD(4))};

static const struct type statx_type = {.width = 256, .show_record = show_statx, STRUCT_OF(
    {"stx_mask", FLAGS(statx_masks)}, {"stx_blksize", UINT},
    {"stx_attributes", FLAGS_OF(8, statx_attributes)}, {"stx_nlink", UINT}, {"stx_uid", UID},
    {"stx_gid", UID}, {"stx_mode", MODE}, {"stx_ino", U64, .at = FIXED(32)}, {"stx_size", U64},
    {"stx_blocks", U64}, {"stx_attributes_mask", FLAGS_OF(8, statx_attributes)},
    {"stx_atime", &statx_time}, {"stx_btime", &statx_time}, {"stx_ctime", &statx_time},
    {"stx_mtime", &statx_time}, {"stx_rdev_major", UINT}, {"stx_rdev_minor", UINT},
    {"stx_dev_major", UINT}, {"stx_dev_minor", UINT}, {"stx_mnt_id", HEX64},
    {"stx_dio_mem_align", UINT}, {"stx_dio_offset_align", UINT}, {"stx_subvol", HEX64},
    {"stx_atomic_write_unit_min", UINT}, {"stx_atomic_write_unit_max", UINT},
    {"stx_atomic_write_segments_max", UINT}, {"stx_dio_read_offset_align", UINT},
    {"stx_atomic_write_unit_max_opt", UINT})};

#define STATFS(count) STRUCT( \
    {"f_type", ENUM_OF(WORD, file_system_types)}, {"f_bsize", ULONG}, {"f_blocks", count}, \
    {"f_bfree", count}, {"f_bavail", count}, {"f_files", count}, {"f_ffree", count}, \
    {"f_fsid", STRUCT({"val", ARRAY(HEX, 2)})}, {"f_namelen", ULONG}, \
    {"f_frsize", ULONG}, \
    {"f_flags", SHOWN_BY(WORD, show_mount_state)}, \
    {NULL, ARRAY(LONG, 4), FIELD_HIDDEN})

#define TWO(type) IN(ARRAY(type, 2))
#define NEW_TIMEVALS TWO(TYPE(.show_record = show_moment, STRUCT_OF({"tv_sec", LONG}, {"tv_usec", ULONG})))
#define NEW_TIMESPECS(seconds, fraction) \
    TWO(TYPE(.show_record = show_new_time, STRUCT_OF({"tv_sec", seconds}, {"tv_nsec", fraction})))

#define BY_PATH (CLASS_FILE | CLASS_ANY_STAT)
#define BY_FD   (CLASS_DESC | CLASS_FSTAT | CLASS_ANY_STAT)
#define STAT_ROWS(stat, lstat, fstat, type) \
    SYSCALL(stat, BY_PATH | CLASS_STAT, ULONG, {"pathname", PATH}, {"statbuf", OUT(type)}), \
    SYSCALL(lstat, BY_PATH | CLASS_LSTAT, ULONG, {"pathname", PATH}, {"statbuf", OUT(type)}), \
    SYSCALL(fstat, BY_FD, ULONG, {"fd", FD}, {"statbuf", OUT(type)})
#define STATFS_BY_PATH (CLASS_FILE | CLASS_STATFS | CLASS_ANY_STATFS)
#define STATFS_BY_FD   (CLASS_DESC | CLASS_FSTATFS | CLASS_ANY_STATFS)

const struct syscall_row status_syscalls[] = {
    STAT_ROWS("stat", "lstat", "fstat", &stat_type),
    STAT_ROWS("stat64", "lstat64", "fstat64", &stat64_type),
    STAT_ROWS("oldstat", "oldlstat", "oldfstat", &old_stat_type),
    SYSCALL("newfstatat", BY_PATH | BY_FD, ULONG,
        AT_PATH, {"statbuf", OUT(&stat_type)}, {"flags", FLAGS(at_flags)}),
    SYSCALL("fstatat64", BY_PATH | BY_FD, ULONG,
        AT_PATH, {"statbuf", OUT(&stat64_type)}, {"flags", FLAGS(at_flags)}),
    SYSCALL("statx", BY_PATH | BY_FD, ULONG,
        AT_PATH, {"flags", SHOWN_BY(4, show_statx_flags)}, {"mask", FLAGS(statx_masks)},
        {"statxbuf", OUT(&statx_type)}),

    SYSCALL("statfs", STATFS_BY_PATH, ULONG, {"pathname", PATH}, {"buf", OUT(STATFS(ULONG))}),
    SYSCALL("fstatfs", STATFS_BY_FD, ULONG, {"fd", FD}, {"buf", OUT(STATFS(ULONG))}),
    SYSCALL("statfs64", STATFS_BY_PATH, ULONG,
        {"pathname", PATH}, {"size", ULONG}, {"buf", OUT(STATFS(U64))}),
    SYSCALL("fstatfs64", STATFS_BY_FD, ULONG, {"fd", FD}, {"size", ULONG}, {"buf", OUT(STATFS(U64))}),
    SYSCALL("ustat", CLASS_ANY_STATFS, ULONG,
        {"dev", DEVICE}, {"ubuf", OUT(STRUCT({"f_tfree", UINT}, {"f_tinode", ULONG}, PAD(12)))}),

    SYSCALL("utime", CLASS_FILE, ULONG,
        {"filename", PATH}, {"times", IN(STRUCT({"actime", TIME}, {"modtime", TIME}))}),
    SYSCALL("utimes", CLASS_FILE, ULONG, {"pathname", PATH}, {"times", NEW_TIMEVALS}),
    SYSCALL("futimesat", FILE_AT, ULONG, AT_PATH, {"times", NEW_TIMEVALS}),
    SYSCALL("utimensat", FILE_AT, ULONG,
        AT_PATH, {"times", NEW_TIMESPECS(LONG, ULONG)}, {"flags", FLAGS(at_flags)}),
    SYSCALL("utimensat_time64", FILE_AT, ULONG,
        AT_PATH, {"times", NEW_TIMESPECS(S64, U64)}, {"flags", FLAGS(at_flags)}),
    {0},
};
