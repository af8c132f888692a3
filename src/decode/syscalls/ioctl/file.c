/* The ioctls that any file system may have. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/file_systems.h"

/* clang-format off */

static CONSTANTS(inode_flags, "FS_???_FL", ALL(FS_, "linux/fs.h", "*_FL", "!FS_BTREE_FL"));
static CONSTANTS(extended_flags, "FS_XFLAG_???",
    ALL(FS_XFLAG_, "linux/fs.h", "!*_CASE*"),
    ALL(FS_XFLAG_CASE));
static CONSTANTS(map_flags, "FIEMAP_FLAG_???", ALL(FIEMAP_FLAG_));
static CONSTANTS(extent_flags, "FIEMAP_EXTENT_???", ALL(FIEMAP_EXTENT_));
static CONSTANTS(shutdown_ways, "FS_SHUTDOWN_FLAGS_???", ALL(FS_SHUTDOWN_FLAGS_));
static CONSTANTS(metadata_flags, "LBMD_PI_CAP_???", ALL(LBMD_PI_CAP_));
static CONSTANTS(checksums, "LBMD_PI_CSUM_???", ALL(LBMD_PI_CSUM_));

static const struct type extended_attributes = {STRUCT_OF(
    {"fsx_xflags", FLAGS(extended_flags)}, {"fsx_extsize", UINT},
    {"fsx_nextents", UINT, FIELD_ON_SUCCESS}, {"fsx_projid", HEX}, {"fsx_cowextsize", UINT},
    PAD(8))};

const struct type clone_range_type = {STRUCT_OF(
    {"src_fd", FD}, PAD(4), {"src_offset", U64}, {"src_length", U64}, {"dest_offset", U64})};

static const struct type extent = {STRUCT_OF(
    {"fe_logical", U64}, {"fe_physical", U64}, {"fe_length", U64}, PAD(16),
    {"fe_flags", FLAGS(extent_flags)}, PAD(12))};

static const struct type extent_map = {STRUCT_OF(
    {"fm_start", U64, FIELD_AT_ENTRY}, {"fm_length", U64, FIELD_AT_ENTRY},
    {"fm_flags", FLAGS(map_flags)}, {"fm_mapped_extents", UINT, FIELD_ON_SUCCESS},
    {"fm_extent_count", UINT, FIELD_AT_ENTRY}, PAD(4),
    {"fm_extents", TRAILING(IN_ARRAY(&extent, FIELD("fm_mapped_extents"))),
     FIELD_ON_SUCCESS | FIELD_VERBOSE})};

static const struct type destination = {STRUCT_OF(
    {"dest_fd", FD, FIELD_AT_ENTRY}, PAD(4), {"dest_offset", U64, FIELD_AT_ENTRY},
    {"bytes_deduped", U64, FIELD_ON_SUCCESS}, {"status", INT, FIELD_ON_SUCCESS}, PAD(4))};

/* clang-format on */

static struct value *show_destinations(struct decoder *decoder, const struct type *type,
                                       uint64_t address)
{
    enum {
        USUALLY_SHOWN = 2
    };
    void **were_read = &decoder->decoded->progress.hook_data;
    if (decoder->exiting && !*were_read)
        return NULL;
    const struct decode_options *usual = decoder->options;
    struct decode_options brief = *usual;
    brief.array_limit = min_u64(item_limit(decoder), USUALLY_SHOWN);
    decoder->options = &brief;
    struct value *files = show_pointer(decoder, type, address);
    decoder->options = usual;
    *were_read = files->last && !files->last->comment ? files : NULL;
    return files;
}

static struct value *show_sysfs_path(struct decoder *decoder, const struct record *record)
{
    size_t length = min_u64(record_number(decoder, record->outer, "len"), record->size - 1);
    return show_terminated(decoder, record->bytes, length + 1);
}

/* clang-format off */

const struct type dedupe_range_type = {STRUCT_OF(
    {"src_offset", U64, FIELD_AT_ENTRY}, {"src_length", U64, FIELD_AT_ENTRY},
    {"dest_count", U16, FIELD_AT_ENTRY}, PAD(6),
    {"info", TRAILING(IN_ARRAY(&destination, FIELD("dest_count"), .show = show_destinations))})};

/* The size in these requests' numbers is a long's, but the kernel takes an int. */
CONSTANTS(inode_ioctls, NULL,
    CASE(FS_IOC_GETFLAGS, CALLED("attr", OUT(FLAGS(inode_flags)))),
    CASE(FS_IOC_SETFLAGS, CALLED("attr", IN(FLAGS(inode_flags)))),
    CASE(FS_IOC32_GETFLAGS, CALLED("attr", OUT(FLAGS(inode_flags)))),
    CASE(FS_IOC32_SETFLAGS, CALLED("attr", IN(FLAGS(inode_flags)))),
    CASE(FS_IOC_FIEMAP, AMENDED(&extent_map)));

CONSTANTS(file_system_ioctls, NULL,
    CASE(FS_IOC_FSGETXATTR, CALLED("arg", OUT(&extended_attributes))),
    CASE(FS_IOC_FSSETXATTR, CALLED("arg", IN(&extended_attributes))),
    CASE(FIFREEZE, NO_ARGUMENT), CASE(FITHAW, NO_ARGUMENT),
    CASE(FITRIM, IN(STRUCT({"start", HEX64}, {"len", U64}, {"minlen", U64}))),
    CASE(FS_IOC_SHUTDOWN, IN(ENUM(shutdown_ways))));

CONSTANTS(identity_ioctls, NULL,
    CASE(FS_IOC_GETFSUUID, CALLED("arg", OUT(STRUCT(
        {"len", U8}, {"uuid", HEX_BYTES(16, .bound = FIELD("len"))})))),
    CASE(FS_IOC_GETFSSYSFSPATH,
        CALLED("arg", OUT(STRUCT({"len", U8},
            {"name", BYTES(128, .show_record = show_sysfs_path)})))),
    CASE(FS_IOC_GETLBMD_CAP, CALLED("arg", OUT(STRUCT(
        {"lbmd_flags", FLAGS(metadata_flags)}, {"lbmd_interval", U16}, {"lbmd_size", U8},
        {"lbmd_opaque_size", U8}, {"lbmd_opaque_offset", U8}, {"lbmd_pi_size", U8},
        {"lbmd_pi_offset", U8}, {"lbmd_guard_tag_type", ENUM_OF(1, checksums)},
        {"lbmd_app_tag_size", U8}, {"lbmd_ref_tag_size", U8}, {"lbmd_storage_tag_size", U8},
        PAD(1))))));

/* clang-format on */
