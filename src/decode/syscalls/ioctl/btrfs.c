/* The ioctls of Btrfs, and those for any file system that began there. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/file_systems.h"

#include <errno.h>
#include <inttypes.h>

/* clang-format off */

static CONSTANTS(objects, NULL,
    NAMES(BTRFS_ROOT_TREE_OBJECTID, BTRFS_EXTENT_TREE_OBJECTID, BTRFS_CHUNK_TREE_OBJECTID,
          BTRFS_DEV_TREE_OBJECTID, BTRFS_FS_TREE_OBJECTID, BTRFS_ROOT_TREE_DIR_OBJECTID,
          BTRFS_CSUM_TREE_OBJECTID, BTRFS_QUOTA_TREE_OBJECTID, BTRFS_UUID_TREE_OBJECTID,
          BTRFS_FREE_SPACE_TREE_OBJECTID, BTRFS_BLOCK_GROUP_TREE_OBJECTID,
          BTRFS_RAID_STRIPE_TREE_OBJECTID, BTRFS_REMAP_TREE_OBJECTID, BTRFS_FIRST_FREE_OBJECTID,
          BTRFS_LAST_FREE_OBJECTID),
    {"UINT64_MAX", UINT64_MAX});
static CONSTANTS(key_types, NULL, ALL(BTRFS_, "linux/btrfs_tree.h", "*_KEY", "*_UUID_KEY_*",
                                      "!*_BALANCE_ITEM_*", "!*_DEV_STATS_*"),
    {"BTRFS_EXTENT_REF_V0_KEY", 180}, {"UINT32_MAX", UINT32_MAX});
static CONSTANTS(no_limit, NULL, {"UINT64_MAX", UINT64_MAX});
static CONSTANTS(subvolume_flags, "BTRFS_SUBVOL_???",
    NAMES(BTRFS_SUBVOL_CREATE_ASYNC, BTRFS_SUBVOL_RDONLY, BTRFS_SUBVOL_QGROUP_INHERIT));
static CONSTANTS(inherit_flags, "BTRFS_QGROUP_INHERIT_???", NAMED(BTRFS_QGROUP_INHERIT_SET_LIMITS));
static CONSTANTS(limit_flags, "BTRFS_QGROUP_LIMIT_???", ALL(BTRFS_QGROUP_LIMIT_, "linux/btrfs.h"));
static CONSTANTS(quota_commands, "BTRFS_QUOTA_CTL_???", ALL(BTRFS_QUOTA_CTL_));
static CONSTANTS(defrag_flags, "BTRFS_DEFRAG_RANGE_???", ALL(BTRFS_DEFRAG_RANGE_, "!*_SUPP"));
/* The kernel keeps these names to itself. */
static CONSTANTS(compressions, "BTRFS_COMPRESS_???",
    {"BTRFS_COMPRESS_NONE", 0}, {"BTRFS_COMPRESS_ZLIB", 1}, {"BTRFS_COMPRESS_LZO", 2},
    {"BTRFS_COMPRESS_ZSTD", 3});
static CONSTANTS(space_flags, "BTRFS_SPACE_INFO_???",
    ALL(BTRFS_BLOCK_GROUP_, "!*_MASK", "!*_RESERVED", "!*_KEY", "!*_OBJECTID"),
    NAMES(BTRFS_AVAIL_ALLOC_BIT_SINGLE, BTRFS_SPACE_INFO_GLOBAL_RSV));
static CONSTANTS(profiles, "BTRFS_BLOCK_GROUP_???",
    ALL(BTRFS_BLOCK_GROUP_, "!*_MASK", "!*_RESERVED", "!*_KEY", "!*_OBJECTID"),
    NAMES(BTRFS_AVAIL_ALLOC_BIT_SINGLE, BTRFS_SPACE_INFO_GLOBAL_RSV));
static CONSTANTS(scrub_flags, "BTRFS_SCRUB_???", NAMED(BTRFS_SCRUB_READONLY));
static CONSTANTS(checksums, "BTRFS_CSUM_TYPE_???", ALL(BTRFS_CSUM_TYPE_));
static CONSTANTS(info_flags, "BTRFS_FS_INFO_FLAG_???", ALL(BTRFS_FS_INFO_FLAG_));
static CONSTANTS(balance_flags, "BTRFS_BALANCE_???",
    NAMES(BTRFS_BALANCE_DATA, BTRFS_BALANCE_SYSTEM, BTRFS_BALANCE_METADATA, BTRFS_BALANCE_FORCE,
          BTRFS_BALANCE_RESUME));
static CONSTANTS(balance_filters, "BTRFS_BALANCE_ARGS_???",
    ALL(BTRFS_BALANCE_ARGS_, "!*_MASK", "!*_USAGE_RANGE"), NAMED(BTRFS_BALANCE_ARGS_USAGE_RANGE));
static CONSTANTS(balance_states, "BTRFS_BALANCE_STATE_???", ALL(BTRFS_BALANCE_STATE_));
static CONSTANTS(balance_commands, "BTRFS_BALANCE_CTL_???", ALL(BTRFS_BALANCE_CTL_));
static CONSTANTS(logical_flags, "BTRFS_LOGICAL_INO_ARGS_???", ALL(BTRFS_LOGICAL_INO_ARGS_));
static CONSTANTS(send_flags, "BTRFS_SEND_FLAG_???", ALL(BTRFS_SEND_FLAG_, "!*_MASK"));
static CONSTANTS(statistics, NULL, ENUMERATORS(BTRFS_DEV_STAT_WRITE_ERRS));
static CONSTANTS(statistics_flags, "BTRFS_DEV_STATS_???", NAMED(BTRFS_DEV_STATS_RESET));
static CONSTANTS(replace_commands, "BTRFS_IOCTL_DEV_REPLACE_CMD_???",
    ALL(BTRFS_IOCTL_DEV_REPLACE_CMD_));
static CONSTANTS(replace_results, "BTRFS_IOCTL_DEV_REPLACE_RESULT_???",
    ALL(BTRFS_IOCTL_DEV_REPLACE_RESULT_));
static CONSTANTS(replace_states, "BTRFS_IOCTL_DEV_REPLACE_STATE_???",
    ALL(BTRFS_IOCTL_DEV_REPLACE_STATE_));
static CONSTANTS(reading_modes, "BTRFS_IOCTL_DEV_REPLACE_CONT_READING_FROM_SRCDEV_MODE_???",
    ALL(BTRFS_IOCTL_DEV_REPLACE_CONT_));
static const struct constants compatible_features = {"BTRFS_FEATURE_COMPAT_???"};
static CONSTANTS(read_only_features, "BTRFS_FEATURE_COMPAT_RO_???", ALL(BTRFS_FEATURE_COMPAT_RO_));
static CONSTANTS(incompatible_features, "BTRFS_FEATURE_INCOMPAT_???", ALL(BTRFS_FEATURE_INCOMPAT_));

#define NAMED_NUMBER(size, names) ENUM_OF(size, names, .marks = MARK_RAW_UNSIGNED)
#define OBJECT     NAMED_NUMBER(8, objects)
#define LIMIT      NAMED_NUMBER(8, no_limit)
#define FLAGS64(names) FLAGS_OF(8, names)
#define FD64(name, flags) {name, FD, flags}, PAD(4)
#define BEFORE     FIELD_AT_ENTRY
#define AFTER      FIELD_ON_SUCCESS

static const struct type search_header = {STRUCT_OF(
    {"transid", U64}, {"objectid", OBJECT}, {"offset", U64}, {"type", NAMED_NUMBER(4, key_types)},
    {"len", UINT})};

/* clang-format on */

/* Each header is followed by as many bytes as it says. `count` is the buffer's size. */
static struct value *show_found_items(struct decoder *decoder, const struct type *type,
                                      uint64_t address)
{
    uint64_t size = pointer_count(decoder, type);
    uint64_t count = record_number(decoder, decoder->record, "found");
    struct value *items = show_empty(decoder, VALUE_ARRAY);
    struct record header;
    for (uint64_t i = 0, offset = 0; i < count; i++) {
        if (i >= item_limit(decoder) || offset + type_size(&search_header, decoder->abi) > size) {
            value_add(items, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        if (!fetch_record(decoder, &search_header, address + offset, &header)) {
            add_fault(decoder, items, address + offset);
            break;
        }
        value_add(items, NULL, show_members(decoder, &header));
        offset += header.size + record_number(decoder, &header, "len");
    }
    return items;
}

/* A search whose buffer is too small for one item says how large it must be. */
static struct value *show_growing_search(struct decoder *decoder, const struct type *type,
                                         uint64_t address)
{
    struct record search;
    if (!decoder->error)
        return show_pointer(decoder, type, address);
    if (decoder->error != EOVERFLOW || !fetch_record(decoder, type->target, address, &search))
        return NULL;
    struct value *reply = show_empty(decoder, VALUE_STRUCT);
    add_member(decoder, reply, &search, "buf_size");
    return reply;
}

/* The id of the tree is news only to a caller that gave none. */
static struct value *show_looked_up_tree(struct decoder *decoder, const struct type *type,
                                         uint64_t tree)
{
    void **was_given = &decoder->decoded->progress.hook_data;
    if (!decoder->exiting)
        *was_given = tree ? was_given : NULL;
    else if (*was_given)
        return NULL;
    return show_as(decoder, type->target, tree);
}

/* Each item is the offset of its path from the array's start. */
static struct value *show_paths(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *offsets = show_pointer(decoder, type, address);
    if (offsets->kind != VALUE_ARRAY)
        return offsets;
    struct value *paths = show_empty(decoder, VALUE_ARRAY);
    for (struct value *offset = offsets->first; offset; offset = offset->next)
        value_add(paths, NULL,
                  offset->kind == VALUE_MORE ? offset
                                             : show_as(decoder, PATH, address + offset->number));
    return paths;
}

/* The count is of numbers, of which each inode has three. */
static struct value *show_inodes(struct decoder *decoder, const struct type *type, uint64_t address)
{
    return show_array_at(decoder, type->target, address, pointer_count(decoder, type) / 3);
}

static struct value *show_statistics(struct decoder *decoder, const struct record *record)
{
    uint64_t count = record_number(decoder, record->outer, "nr_items");
    struct value *values = show_empty(decoder, VALUE_ARRAY);
    for (size_t i = 0; i < min_u64(count, statistics.count); i++) {
        uint64_t number = load_number(record->bytes + i * sizeof number, sizeof number);
        value_add(values, NULL,
                  show_indexed(decoder,
                               marked(show_enum(decoder, &statistics, i), MARK_RAW_UNSIGNED),
                               show_unsigned(decoder, number)));
    }
    if (count > statistics.count)
        value_add(values, NULL, show_empty(decoder, VALUE_MORE));
    return values;
}

/* A caller that gives no room is only asking how much it needs. */
static struct value *show_spaces(struct decoder *decoder, const struct record *record)
{
    bool is_query = !record_number(decoder, record->outer, "space_slots") &&
                    record_number(decoder, record->outer, "total_spaces");
    return is_query ? NULL : show_members(decoder, record);
}

static struct value *show_per_mille(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t number)
{
    struct value *value = show_unsigned(decoder, number);
    if (number <= 1000)
        value->comment =
            arena_printf(decoder->arena, "%" PRIu64 ".%" PRIu64 "%%", number / 10, number % 10);
    return value;
}

static struct value *show_supported(struct decoder *decoder, const struct record *record)
{
    static const char *const meanings[] = {"supported", "safe to set", "safe to clear"};
    struct value *sets = show_empty(decoder, VALUE_ARRAY);
    size_t size = record->size / COUNT_OF(meanings);
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        struct value *set =
            show_copied(decoder, record->type->target, record->bytes + i * size, size);
        value_add(sets, NULL, commented(set, meanings[i]));
    }
    return sets;
}

/* clang-format off */

static const struct type volume = {STRUCT_OF(FD64("fd", 0),
    {"name", CHARS(K(BTRFS_PATH_NAME_MAX) + 1)})};

static const struct type limits = {STRUCT_OF(
    {"flags", FLAGS64(limit_flags)}, {"max_rfer", U64}, {"max_excl", U64}, {"rsv_rfer", U64},
    {"rsv_excl", U64})};

static const struct type inheritance = {STRUCT_OF(
    {"flags", FLAGS64(inherit_flags)}, {"num_qgroups", U64}, {"num_ref_copies", U64},
    {"num_excl_copies", U64}, {"lim", &limits},
    {"qgroups", TRAILING(IN_ARRAY(U64, FIELD("num_qgroups"))), FIELD_VERBOSE})};

static const struct type volume_2 = {STRUCT_OF(
    FD64("fd", BEFORE), {"transid", U64, AFTER}, {"flags", FLAGS64(subvolume_flags), BEFORE},
    {NULL, IF_ANY(K(BTRFS_SUBVOL_QGROUP_INHERIT),
                  STRUCT({"size", U64}, {"qgroup_inherit", IN(&inheritance)}), VOID,
                  FIELD("flags")),
     BEFORE},
    {"name", CHARS(K(BTRFS_SUBVOL_NAME_MAX) + 1), BEFORE, FIXED(56)})};

#define BOUND(name) {name, LIMIT, BEFORE}
#define SEARCH_KEY {"key", STRUCT(                                                               \
    {"tree_id", OBJECT, BEFORE},                                                                 \
    {"min_objectid", CHOICE(CASES(CASE(BTRFS_FIRST_FREE_OBJECTID, IF_VERBOSE(OBJECT, VOID))),    \
                            OBJECT, FIELD("min_objectid"), .flags = TYPE_WHOLE), BEFORE},         \
    {"max_objectid", CHOICE(CASES(CASE(BTRFS_LAST_FREE_OBJECTID, IF_VERBOSE(OBJECT, VOID))),     \
                            OBJECT, FIELD("max_objectid")), BEFORE},                             \
    BOUND("min_offset"), BOUND("max_offset"), BOUND("min_transid"), BOUND("max_transid"),        \
    {"min_type", NAMED_NUMBER(4, key_types), BEFORE},                                            \
    {"max_type", NAMED_NUMBER(4, key_types), BEFORE}, {"nr_items", UINT}, PAD(36))}
#define FOUND_ITEMS(offset, ...)                                                                 \
    {"found", UINT, FIELD_HIDDEN, FIXED(64)},                                                    \
    {"buf", TRAILING(IN_ARRAY(&search_header, __VA_ARGS__, .show = show_found_items)),           \
     AFTER | FIELD_VERBOSE, FIXED(offset)}

static const struct type scrub_progress = {STRUCT_OF(
    {"data_extents_scrubbed", U64}, {"tree_extents_scrubbed", U64}, {"data_bytes_scrubbed", U64},
    {"tree_bytes_scrubbed", U64}, {"read_errors", U64}, {"csum_errors", U64},
    {"verify_errors", U64},
    {"no_csum", U64}, {"csum_discards", U64}, {"super_errors", U64}, {"malloc_errors", U64},
    {"uncorrectable_errors", U64}, {"corrected_errors", U64}, {"last_physical", U64},
    {"unverified_errors", U64})};
#define SCRUB(range_flags) AMENDED(TYPE(.width = 1024, STRUCT_OF(                                \
    {"devid", DEVICE_OF(8), BEFORE},                                                             \
    MEMBERS(range_flags, {"start", U64}, {"end", LIMIT}, {"flags", FLAGS64(scrub_flags)}),       \
    {"progress", &scrub_progress, AFTER})))

static const struct type balance_filter = {.width = 136, STRUCT_OF(
    {"profiles", FLAGS64(profiles)}, {"usage", LIMIT}, {"devid", DEVICE_OF(8)}, {"pstart", LIMIT},
    {"pend", LIMIT}, {"vstart", LIMIT}, {"vend", LIMIT}, {"target", LIMIT},
    {"flags", FLAGS64(balance_filters)})};
#define FILTER(name, bit) {name, IF_ANY(bit, &balance_filter, VOID, FIELD("flags"))}
static const struct type balance = {.width = 1024, STRUCT_OF(
    {"flags", FLAGS64(balance_flags)}, {"state", FLAGS64(balance_states), AFTER},
    FILTER("data", K(BTRFS_BALANCE_DATA)), FILTER("meta", K(BTRFS_BALANCE_METADATA)),
    FILTER("sys", K(BTRFS_BALANCE_SYSTEM)))};

#define CONTAINER(name, item, hook)                                                              \
    {name, ADDR64, BEFORE, FIXED(48)},                                                            \
    {name, IN(STRUCT({"bytes_left", UINT}, {"bytes_missing", UINT}, {"elem_cnt", UINT},          \
                     {"elem_missed", UINT},                                                      \
                     {"val", TRAILING(IN_ARRAY(item, FIELD("elem_cnt"), .show = (hook))),        \
                      FIELD_VERBOSE}), .width = 8), AFTER, FIXED(48)}

static const struct type moment = {.show_record = show_moment,
    STRUCT_OF({"sec", U64}, {"nsec", UINT})};

#define DEVICE_PATH CHARS(K(BTRFS_DEVICE_PATH_NAME_MAX) + 1)
static const struct type replacement = {STRUCT_OF(
    {"cmd", ENUM_OF(8, replace_commands), BEFORE}, {"result", ENUM_OF(8, replace_results), AFTER},
    {NULL, CHOICE(CASES(
        CASE(BTRFS_IOCTL_DEV_REPLACE_CMD_START, STRUCT({"start", STRUCT(
            {"srcdevid", DEVICE_OF(8)},
            {"cont_reading_from_srcdev_mode", ENUM_OF(8, reading_modes)},
            {"srcdev_name", DEVICE_PATH}, {"tgtdev_name", DEVICE_PATH}), BEFORE})),
        CASE(BTRFS_IOCTL_DEV_REPLACE_CMD_STATUS, STRUCT({"status", STRUCT(
            {"replace_state", ENUM_OF(8, replace_states)},
            {"progress_1000", SHOWN_BY(8, show_per_mille)},
            {"time_started", SHOWN_BY(8, show_time)}, {"time_stopped", SHOWN_BY(8, show_time)},
            {"num_write_errors", U64},
            {"num_uncorrectable_read_errors", U64}), AFTER}))),
        STRUCT({NULL, U64, FIELD_HIDDEN}, PAD(2058)), FIELD("cmd"), .flags = TYPE_WHOLE)},
    PAD(512))};

static const struct type features = {STRUCT_OF(
    {"compat_flags", FLAGS64(compatible_features)},
    {"compat_ro_flags", FLAGS64(read_only_features)},
    {"incompat_flags", FLAGS64(incompatible_features)})};

#define LABEL(way) CALLED("label", POINTER(way, ONE, .target = CHARS(K(FSLABEL_MAX))))
#define SUBVOLUME_FLAGS(way) \
    POINTER(way, ONE, .target = FLAGS64(subvolume_flags), .show = show_unboxed)

CONSTANTS(btrfs_ioctls, NULL,
    CASE(FICLONE, CALLED("src_fd", IF_STRACE(INT, FD))),
    CASE(FICLONERANGE, CALLED("arg", IN(&clone_range_type))),
    CASE(FIDEDUPERANGE, CALLED("arg", AMENDED(&dedupe_range_type))),
    CASE(FS_IOC_GETFSLABEL, LABEL(OUT)), CASE(FS_IOC_SETFSLABEL, LABEL(IN)),

    CASE(BTRFS_IOC_DEFRAG, NO_ARGUMENT), CASE(BTRFS_IOC_BALANCE, NO_ARGUMENT),
    CASE(BTRFS_IOC_TRANS_START, NO_ARGUMENT), CASE(BTRFS_IOC_TRANS_END, NO_ARGUMENT),
    CASE(BTRFS_IOC_SYNC, NO_ARGUMENT), CASE(BTRFS_IOC_START_SYNC, OUT(U64)),
    CASE(BTRFS_IOC_WAIT_SYNC, IN(U64)), CASE(BTRFS_IOC_DEFAULT_SUBVOL, IN(U64)),
    CASE(BTRFS_IOC_SNAP_CREATE, IN(&volume)), CASE(BTRFS_IOC_SNAP_DESTROY, IN(&volume)),
    CASE(BTRFS_IOC_SUBVOL_CREATE, IN(&volume)), CASE(BTRFS_IOC_RESIZE, IN(&volume)),
    CASE(BTRFS_IOC_SCAN_DEV, IN(&volume)), CASE(BTRFS_IOC_FORGET_DEV, IN(&volume)),
    CASE(BTRFS_IOC_ADD_DEV, IN(&volume)), CASE(BTRFS_IOC_RM_DEV, IN(&volume)),
    CASE(BTRFS_IOC_DEVICES_READY, IN(&volume)),
    CASE(BTRFS_IOC_SNAP_CREATE_V2, AMENDED(&volume_2)),
    CASE(BTRFS_IOC_SUBVOL_CREATE_V2, AMENDED(&volume_2)),
    CASE(BTRFS_IOC_SUBVOL_GETFLAGS, SUBVOLUME_FLAGS(OUT)),
    CASE(BTRFS_IOC_SUBVOL_SETFLAGS, SUBVOLUME_FLAGS(IN)),
    CASE(BTRFS_IOC_DEFRAG_RANGE, IN(STRUCT(
        {"start", U64}, {"len", LIMIT}, {"flags", FLAGS64(defrag_flags)}, {"extent_thresh", UINT},
        {"compress_type", ENUM(compressions)}, PAD(16)))),

    CASE(BTRFS_IOC_TREE_SEARCH, AMENDED(STRUCT(
        SEARCH_KEY, FOUND_ITEMS(104, FIXED(K(BTRFS_SEARCH_ARGS_BUFSIZE)))))),
    CASE(BTRFS_IOC_TREE_SEARCH_V2, AMENDED(STRUCT(
        SEARCH_KEY, {"buf_size", U64}, FOUND_ITEMS(112, FIELD("buf_size"))),
        .show = show_growing_search, .flags = TYPE_AMENDED_ANYWAY)),
    CASE(BTRFS_IOC_INO_LOOKUP, AMENDED(STRUCT(
        {"treeid", SHOWN_BY(8, show_looked_up_tree, .target = OBJECT)},
        {"objectid", OBJECT, BEFORE},
        {"name", CHARS(K(BTRFS_INO_LOOKUP_PATH_MAX)), AFTER}))),
    CASE(BTRFS_IOC_INO_PATHS, AMENDED(STRUCT(
        {"inum", U64, BEFORE}, {"size", U64, BEFORE}, CONTAINER("fspath", U64, show_paths)))),
    CASE(BTRFS_IOC_LOGICAL_INO, AMENDED(STRUCT(
        MEMBERS(BEFORE, {"logical", U64}, {"size", U64}, SPARE_WHOLE("reserved", HEX64, 3),
                {"flags", FLAGS64(logical_flags)}),
        CONTAINER("inodes", STRUCT({"inum", U64}, {"offset", U64}, {"root", U64}), show_inodes)))),

    CASE(BTRFS_IOC_SPACE_INFO, AMENDED(STRUCT(
        {"space_slots", U64, BEFORE}, {"total_spaces", U64, AFTER},
        {NULL, TYPE(.show_record = show_spaces, STRUCT_OF(
            {"spaces", TRAILING(IN_ARRAY(
                STRUCT({"flags", FLAGS64(space_flags)}, {"total_bytes", U64}, {"used_bytes", U64}),
                FIELD("total_spaces"))), FIELD_VERBOSE})), AFTER}))),
    CASE(BTRFS_IOC_DEV_INFO, AMENDED(STRUCT(
        {"devid", DEVICE_OF(8), BEFORE}, {"uuid", UUID, FIELD_IF_NONZERO},
        MEMBERS(AFTER, {"bytes_used", U64}, {"total_bytes", U64}, PAD(3032),
                {"path", CHARS(K(BTRFS_DEVICE_PATH_NAME_MAX))})))),
    CASE(BTRFS_IOC_FS_INFO, OUT(TYPE(.width = 1024, STRUCT_OF(
        {"max_id", U64}, {"num_devices", U64}, {"fsid", UUID}, {"nodesize", UINT},
        {"sectorsize", UINT}, {"clone_alignment", UINT},
        {NULL, IF_ANY(K(BTRFS_FS_INFO_FLAG_CSUM_INFO),
                      STRUCT({"csum_type", ENUM_OF(2, checksums)}, {"csum_size", U16}), VOID,
                      FIELD("flags"))},
        {"flags", FLAGS64(info_flags)},
        {"generation", IF_ANY(K(BTRFS_FS_INFO_FLAG_GENERATION), U64, VOID, FIELD("flags"))},
        {"metadata_uuid", IF_ANY(K(BTRFS_FS_INFO_FLAG_METADATA_UUID), UUID, VOID,
            FIELD("flags"))})))),
    CASE(BTRFS_IOC_GET_DEV_STATS, AMENDED(TYPE(.width = 1032, STRUCT_OF(
        {"devid", DEVICE_OF(8), BEFORE}, {"nr_items", U64}, {"flags", FLAGS64(statistics_flags)},
        {"values", ARRAY(U64, K(BTRFS_DEV_STAT_VALUES_MAX), .show_record = show_statistics),
         AFTER | FIELD_UNLABELLED})))),
    CASE(BTRFS_IOC_GET_FEATURES, OUT(&features)),
    CASE(BTRFS_IOC_SET_FEATURES, IN(WHOLE_ARRAY(&features, 2))),
    CASE(BTRFS_IOC_GET_SUPPORTED_FEATURES, OUT(ARRAY(&features, 3, .show_record = show_supported))),

    CASE(BTRFS_IOC_SCRUB, SCRUB(BEFORE)), CASE(BTRFS_IOC_SCRUB_PROGRESS, SCRUB(FIELD_HIDDEN)),
    CASE(BTRFS_IOC_SCRUB_CANCEL, NO_ARGUMENT),
    CASE(BTRFS_IOC_BALANCE_V2, AMENDED(&balance)), CASE(BTRFS_IOC_BALANCE_PROGRESS, OUT(&balance)),
    CASE(BTRFS_IOC_BALANCE_CTL, ENUM(balance_commands)),
    CASE(BTRFS_IOC_DEV_REPLACE, AMENDED(&replacement)),
    CASE(BTRFS_IOC_SET_RECEIVED_SUBVOL, AMENDED(STRUCT(
        {"uuid", UUID, BEFORE}, {"stransid", U64, BEFORE}, {"rtransid", U64, AFTER},
        {"stime", &moment, BEFORE}, {"rtime", &moment, AFTER}, {"flags", U64, BEFORE}, PAD(128)))),
    CASE(BTRFS_IOC_SEND, IN(STRUCT(
        FD64("send_fd", 0), {"clone_sources_count", U64},
        {"clone_sources", IF_VERBOSE(IN_ARRAY(OBJECT, FIELD("clone_sources_count")), ADDR)},
        {"parent_root", OBJECT}, {"flags", FLAGS64(send_flags)}, PAD(32)))),

    CASE(BTRFS_IOC_QUOTA_CTL, IN(STRUCT({"cmd", ENUM_OF(8, quota_commands)}, PAD(8)))),
    CASE(BTRFS_IOC_QGROUP_ASSIGN, IN(STRUCT({"assign", U64}, {"src", U64}, {"dst", U64}))),
    CASE(BTRFS_IOC_QGROUP_CREATE, IN(STRUCT({"create", U64}, {"qgroupid", U64}))),
    CASE(BTRFS_IOC_QGROUP_LIMIT, OUT(STRUCT({"qgroupid", U64}, {"lim", &limits}))),
    CASE(BTRFS_IOC_QUOTA_RESCAN, IN(STRUCT({"flags", U64}, PAD(56)))),
    CASE(BTRFS_IOC_QUOTA_RESCAN_STATUS, OUT(STRUCT({"flags", U64}, {"progress", OBJECT}, PAD(48)))),
    CASE(BTRFS_IOC_QUOTA_RESCAN_WAIT, NO_ARGUMENT));

/* clang-format on */
