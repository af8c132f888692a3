/* The status of files and file systems, and the times of files. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "arch/layouts.h"
#include "decode/uapi/files.h"

/* clang-format off */

static CONSTANTS(statx_sync_types, "AT_STATX_???",
    NAMES(AT_STATX_SYNC_AS_STAT, AT_STATX_FORCE_SYNC, AT_STATX_DONT_SYNC));

static CONSTANTS(statx_masks, "STATX_???",
    NAMES(STATX_ALL, STATX_BASIC_STATS, STATX_TYPE, STATX_MODE, STATX_NLINK, STATX_UID, STATX_GID,
    STATX_ATIME, STATX_MTIME, STATX_CTIME, STATX_INO, STATX_SIZE, STATX_BLOCKS, STATX_BTIME,
    STATX_MNT_ID, STATX_DIOALIGN),
    NAMES(STATX_MNT_ID_UNIQUE, STATX_SUBVOL, STATX_WRITE_ATOMIC, STATX_DIO_READ_ALIGN));

static CONSTANTS(statx_attributes, "STATX_ATTR_???", ALL(STATX_ATTR_));

static CONSTANTS(mount_states, "ST_???",
    NAMES(ST_VALID, ST_RDONLY, ST_NOSUID, ST_NODEV, ST_NOEXEC, ST_SYNCHRONOUS, ST_MANDLOCK,
    ST_NOATIME, ST_NODIRATIME, ST_RELATIME, ST_NOSYMFOLLOW));

static CONSTANTS(special_times, NULL, NAMES(UTIME_NOW, UTIME_OMIT));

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
    if ((mode & K(S_IFMT)) == K(S_IFCHR) || (mode & K(S_IFMT)) == K(S_IFBLK))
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
    const uint64_t sync_type = K(AT_STATX_SYNC_TYPE);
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
        {"stx_mask", 0, true}, {"stx_blksize"}, {"stx_attributes", 0, true},
        {"stx_nlink", K(STATX_NLINK)}, {"stx_uid", K(STATX_UID)}, {"stx_gid", K(STATX_GID)},
        {"stx_mode", K(STATX_MODE) | K(STATX_TYPE), true}, {"stx_ino", K(STATX_INO)},
        {"stx_size", K(STATX_SIZE), true}, {"stx_blocks", K(STATX_BLOCKS)},
        {"stx_attributes_mask"}, {"stx_atime", K(STATX_ATIME)}, {"stx_btime", K(STATX_BTIME)},
        {"stx_ctime", K(STATX_CTIME)}, {"stx_mtime", K(STATX_MTIME)}, {"stx_rdev_major"},
        {"stx_rdev_minor"}, {"stx_dev_major"}, {"stx_dev_minor"}, {"stx_mnt_id", K(STATX_MNT_ID)},
        {"stx_dio_mem_align", K(STATX_DIOALIGN)}, {"stx_dio_offset_align", K(STATX_DIOALIGN)},
        {"stx_subvol", K(STATX_SUBVOL)}, {"stx_atomic_write_unit_min", K(STATX_WRITE_ATOMIC)},
        {"stx_atomic_write_unit_max", K(STATX_WRITE_ATOMIC)},
        {"stx_atomic_write_segments_max", K(STATX_WRITE_ATOMIC)},
        {"stx_dio_read_offset_align", K(STATX_DIO_READ_ALIGN)},
        {"stx_atomic_write_unit_max_opt", K(STATX_WRITE_ATOMIC)},
    };
    /* clang-format on */
    struct value *status = show_empty(decoder, VALUE_STRUCT);
    uint64_t mask = record_number(decoder, record, "stx_mask") & ~K(STATX_WRITE_ATOMIC);
    if (record_number(decoder, record, "stx_attributes") & K(STATX_ATTR_WRITE_ATOMIC))
        mask |= K(STATX_WRITE_ATOMIC);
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
    return flags & K(ST_VALID) ? show_flags(decoder, &mount_states, flags) : NULL;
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
