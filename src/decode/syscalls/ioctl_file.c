/* The ioctls that any file system may have. */
#include "decode/syscalls/ioctl.h"

/* clang-format off */

static CONSTANTS(inode_flags, "FS_???_FL",
    {"FS_SECRM_FL", 0x1}, {"FS_UNRM_FL", 0x2}, {"FS_COMPR_FL", 0x4}, {"FS_SYNC_FL", 0x8},
    {"FS_IMMUTABLE_FL", 0x10}, {"FS_APPEND_FL", 0x20}, {"FS_NODUMP_FL", 0x40},
    {"FS_NOATIME_FL", 0x80}, {"FS_DIRTY_FL", 0x100}, {"FS_COMPRBLK_FL", 0x200},
    {"FS_NOCOMP_FL", 0x400}, {"FS_ENCRYPT_FL", 0x800}, {"FS_INDEX_FL", 0x1000},
    {"FS_IMAGIC_FL", 0x2000}, {"FS_JOURNAL_DATA_FL", 0x4000}, {"FS_NOTAIL_FL", 0x8000},
    {"FS_DIRSYNC_FL", 0x10000}, {"FS_TOPDIR_FL", 0x20000}, {"FS_HUGE_FILE_FL", 0x40000},
    {"FS_EXTENT_FL", 0x80000}, {"FS_VERITY_FL", 0x100000}, {"FS_EA_INODE_FL", 0x200000},
    {"FS_EOFBLOCKS_FL", 0x400000}, {"FS_NOCOW_FL", 0x800000}, {"FS_DAX_FL", 0x2000000},
    {"FS_INLINE_DATA_FL", 0x10000000}, {"FS_PROJINHERIT_FL", 0x20000000},
    {"FS_CASEFOLD_FL", 0x40000000}, {"FS_RESERVED_FL", 0x80000000});

static CONSTANTS(extended_flags, "FS_XFLAG_???",
    {"FS_XFLAG_REALTIME", 0x1}, {"FS_XFLAG_PREALLOC", 0x2}, {"FS_XFLAG_IMMUTABLE", 0x8},
    {"FS_XFLAG_APPEND", 0x10}, {"FS_XFLAG_SYNC", 0x20}, {"FS_XFLAG_NOATIME", 0x40},
    {"FS_XFLAG_NODUMP", 0x80}, {"FS_XFLAG_RTINHERIT", 0x100}, {"FS_XFLAG_PROJINHERIT", 0x200},
    {"FS_XFLAG_NOSYMLINKS", 0x400}, {"FS_XFLAG_EXTSIZE", 0x800}, {"FS_XFLAG_EXTSZINHERIT", 0x1000},
    {"FS_XFLAG_NODEFRAG", 0x2000}, {"FS_XFLAG_FILESTREAM", 0x4000}, {"FS_XFLAG_DAX", 0x8000},
    {"FS_XFLAG_COWEXTSIZE", 0x10000}, {"FS_XFLAG_VERITY", 0x20000},
    {"FS_XFLAG_HASATTR", 0x80000000}, {"FS_XFLAG_CASEFOLD", 0x40000},
    {"FS_XFLAG_CASENONPRESERVING", 0x80000});

static CONSTANTS(map_flags, "FIEMAP_FLAG_???",
    {"FIEMAP_FLAG_SYNC", 0x1}, {"FIEMAP_FLAG_XATTR", 0x2}, {"FIEMAP_FLAG_CACHE", 0x4});

static CONSTANTS(extent_flags, "FIEMAP_EXTENT_???",
    {"FIEMAP_EXTENT_LAST", 0x1}, {"FIEMAP_EXTENT_UNKNOWN", 0x2}, {"FIEMAP_EXTENT_DELALLOC", 0x4},
    {"FIEMAP_EXTENT_ENCODED", 0x8}, {"FIEMAP_EXTENT_DATA_ENCRYPTED", 0x80},
    {"FIEMAP_EXTENT_NOT_ALIGNED", 0x100}, {"FIEMAP_EXTENT_DATA_INLINE", 0x200},
    {"FIEMAP_EXTENT_DATA_TAIL", 0x400}, {"FIEMAP_EXTENT_UNWRITTEN", 0x800},
    {"FIEMAP_EXTENT_MERGED", 0x1000}, {"FIEMAP_EXTENT_SHARED", 0x2000});

static const struct type extended_attributes = {STRUCT_OF(
    {"fsx_xflags", FLAGS(extended_flags)}, {"fsx_extsize", UINT},
    {"fsx_nextents", UINT, FIELD_ON_SUCCESS}, {"fsx_projid", HEX}, {"fsx_cowextsize", UINT},
    PAD(8))};

static const struct type trim_range = {STRUCT_OF({"start", HEX64}, {"len", U64}, {"minlen", U64})};

static const struct type clone_range = {STRUCT_OF(
    {"src_fd", FD}, PAD(4), {"src_offset", U64}, {"src_length", U64}, {"dest_offset", U64})};

static const struct type map_request = {STRUCT_OF(
    {"fm_start", U64}, {"fm_length", U64}, {"fm_flags", FLAGS(map_flags)}, PAD(4),
    {"fm_extent_count", UINT}, PAD(4))};
static const struct type map_reply = {STRUCT_OF(
    PAD(16), {"fm_flags", FLAGS(map_flags)}, {"fm_mapped_extents", UINT}, PAD(8))};
static const struct type extent = {STRUCT_OF(
    {"fe_logical", U64}, {"fe_physical", U64}, {"fe_length", U64}, PAD(16),
    {"fe_flags", FLAGS(extent_flags)}, PAD(12))};

static const struct type dedupe_range = {STRUCT_OF(
    {"src_offset", U64}, {"src_length", U64}, {"dest_count", U16}, PAD(6))};
static const struct type dedupe_request = {STRUCT_OF(
    {"dest_fd", FD}, PAD(4), {"dest_offset", U64}, PAD(16))};
static const struct type dedupe_reply = {STRUCT_OF(
    PAD(16), {"bytes_deduped", U64}, {"status", INT}, PAD(4))};

/* clang-format on */

static struct value *show_extent_map(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t address)
{
    struct record map;
    if (!decoder->exiting || !fetch_record(decoder, &map_reply, address, &map))
        return show_at(decoder, &map_request, address);
    struct value *value = show_members(decoder, &map);
    if (decoder->options->unabbreviated)
        value_add(value, "fm_extents",
                  show_array_at(decoder, &extent, address + map.size,
                                record_number(decoder, &map, "fm_mapped_extents")));
    else
        value_add(value, NULL, show_empty(decoder, VALUE_MORE));
    return value;
}

static struct value *show_dedupe(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t address)
{
    enum {
        USUALLY_SHOWN = 2
    };
    struct record range;
    if (!fetch_record(decoder, &dedupe_range, address, &range))
        return show_address(decoder, address);
    uint64_t count = record_number(decoder, &range, "dest_count");
    uint64_t shown = decoder->options->unabbreviated ? count : min_u64(count, USUALLY_SHOWN);
    struct value *files = show_array_at(decoder, decoder->exiting ? &dedupe_reply : &dedupe_request,
                                        address + range.size, shown);
    if (shown < count && files->kind == VALUE_ARRAY)
        value_add(files, NULL, show_empty(decoder, VALUE_MORE));
    struct value *value =
        decoder->exiting ? show_empty(decoder, VALUE_STRUCT) : show_members(decoder, &range);
    value_add(value, "info", files);
    return value;
}

/* clang-format off */

/* The size in these requests' numbers is a long's, but the kernel takes an int. */
CONSTANTS(inode_ioctls, NULL,
    {"FS_IOC_GETFLAGS", 0x80086601, .type = CALLED("attr", OUT(FLAGS(inode_flags)))},
    {"FS_IOC_SETFLAGS", 0x40086602, .type = CALLED("attr", IN(FLAGS(inode_flags)))},
    {"FS_IOC32_GETFLAGS", 0x80046601, .type = CALLED("attr", OUT(FLAGS(inode_flags)))},
    {"FS_IOC32_SETFLAGS", 0x40046602, .type = CALLED("attr", IN(FLAGS(inode_flags)))},
    {"FS_IOC_FIEMAP", 0xc020660b, .type = HOOK(AMENDED, show_extent_map)});

CONSTANTS(file_system_ioctls, NULL,
    {"FS_IOC_FSGETXATTR", 0x801c581f, .type = CALLED("arg", OUT(&extended_attributes))},
    {"FS_IOC_FSSETXATTR", 0x401c5820, .type = CALLED("arg", IN(&extended_attributes))},
    {"FIFREEZE", 0xc0045877, .type = NO_ARGUMENT},
    {"FITHAW", 0xc0045878, .type = NO_ARGUMENT},
    {"FITRIM", 0xc0185879, .type = IN(&trim_range)});

#define LABEL(way) CALLED("label", POINTER(way, ONE, .target = CHARS(256)))

/* These began in Btrfs, and keep both names. */
CONSTANTS(sharing_ioctls, NULL,
    {"BTRFS_IOC_CLONE or FICLONE", 0x40049409, .type = CALLED("src_fd", FD)},
    {"BTRFS_IOC_CLONE_RANGE or FICLONERANGE", 0x4020940d, .type = CALLED("arg", IN(&clone_range))},
    {"BTRFS_IOC_FILE_EXTENT_SAME or FIDEDUPERANGE", 0xc0189436,
     .type = CALLED("arg", HOOK(AMENDED, show_dedupe))},
    {"FS_IOC_GETFSLABEL", 0x81009431, .type = LABEL(OUT)},
    {"FS_IOC_SETFSLABEL", 0x41009432, .type = LABEL(IN)});

CONSTANTS(identity_ioctls, NULL,
    {"FS_IOC_GETFSUUID", 0x80111500, .type = CALLED("arg", OUT(STRUCT(
        {"len", U8}, {"uuid", BYTES(16, .bound = FIELD("len"), .marks = MARK_HEX_BYTES)})))},
    {"FS_IOC_GETFSSYSFSPATH", 0x80811501,
     .type = CALLED("arg", OUT(STRUCT({"len", U8}, {"name", CHARS(128)})))});

CONSTANTS(version_ioctls, NULL,
    {"FS_IOC32_SETVERSION", 0x40047602}, {"FS_IOC_SETVERSION", 0x40087602},
    {"FS_IOC32_GETVERSION", 0x80047601}, {"FS_IOC_GETVERSION", 0x80087601});

CONSTANTS(block_map_ioctls, NULL, {"FIBMAP", 1}, {"FIGETBSZ", 2});

/* clang-format on */
