/* Mounting, by the old interface and the new, and asking about mounts. */
#include "decode/uapi/mounts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

enum {
    FIRST_REQUEST_SIZE = 24,
    STATUS_STRINGS_AT = 512,
    STRINGS_LIMIT = 1 << 20,
    BINARY_LIMIT = 1 << 20
};

/* clang-format off */

static CONSTANTS(mount_flags, "MS_???",
    NAMES(MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_SYNCHRONOUS, MS_REMOUNT, MS_MANDLOCK,
    MS_DIRSYNC, MS_NOSYMFOLLOW, MS_NOATIME, MS_NODIRATIME, MS_BIND, MS_MOVE, MS_REC, MS_SILENT,
    MS_POSIXACL, MS_UNBINDABLE, MS_PRIVATE, MS_SLAVE, MS_SHARED, MS_RELATIME, MS_KERNMOUNT,
    MS_I_VERSION, MS_STRICTATIME, MS_LAZYTIME, MS_SUBMOUNT, MS_NOREMOTELOCK, MS_NOSEC, MS_BORN,
    MS_ACTIVE, MS_NOUSER));
static CONSTANTS(unmount_flags, "MNT_???",
    NAMES(MNT_FORCE, MNT_DETACH, MNT_EXPIRE, UMOUNT_NOFOLLOW));
static CONSTANTS(propagations, "MS_???",
    NAMES(MS_UNBINDABLE, MS_PRIVATE, MS_SLAVE, MS_SHARED));
static CONSTANTS(superblock_flags, "MS_???",
    NAMES(MS_RDONLY, MS_SYNCHRONOUS, MS_DIRSYNC, MS_LAZYTIME));

#define EARLY_ATTRIBUTES \
    NAMES(MOUNT_ATTR_RDONLY, MOUNT_ATTR_NOSUID, MOUNT_ATTR_NODEV, MOUNT_ATTR_NOEXEC, \
          MOUNT_ATTR__ATIME, MOUNT_ATTR_NOATIME, MOUNT_ATTR_STRICTATIME, MOUNT_ATTR_NODIRATIME)
static CONSTANTS(initial_attributes, "MOUNT_ATTR_???",
    EARLY_ATTRIBUTES, NAMED(MOUNT_ATTR_NOSYMFOLLOW));
static CONSTANTS(attributes, "MOUNT_ATTR_???",
    EARLY_ATTRIBUTES, NAMES(MOUNT_ATTR_IDMAP, MOUNT_ATTR_NOSYMFOLLOW));

#define LOOKUP_FLAGS \
    NAMES(AT_SYMLINK_NOFOLLOW, AT_NO_AUTOMOUNT, AT_EMPTY_PATH, AT_RECURSIVE)
static CONSTANTS(lookup_flags, "AT_???", LOOKUP_FLAGS);
static CONSTANTS(tree_flags, "OPEN_TREE_???",
    ALL(OPEN_TREE_),
    LOOKUP_FLAGS);
static CONSTANTS(move_flags, "MOVE_MOUNT_???",
    NAMES(MOVE_MOUNT_F_SYMLINKS, MOVE_MOUNT_F_AUTOMOUNTS, MOVE_MOUNT_F_EMPTY_PATH,
    MOVE_MOUNT_T_SYMLINKS, MOVE_MOUNT_T_AUTOMOUNTS, MOVE_MOUNT_T_EMPTY_PATH, MOVE_MOUNT_SET_GROUP,
    MOVE_MOUNT_BENEATH));
static CONSTANTS(fsopen_flags, "FSOPEN_???", NAMED(FSOPEN_CLOEXEC));
static CONSTANTS(fsmount_flags, "FSMOUNT_???", NAMES(FSMOUNT_CLOEXEC, FSMOUNT_NAMESPACE));
static CONSTANTS(fspick_flags, "FSPICK_???", ALL(FSPICK_));
static CONSTANTS(statmount_flags, "STATMOUNT_???", NAMED(STATMOUNT_BY_FD));
static CONSTANTS(listmount_flags, "LISTMOUNT_???", NAMED(LISTMOUNT_REVERSE));
static CONSTANTS(listing_roots, NULL, NAMED(LSMT_ROOT));
static CONSTANTS(status_parts, "STATMOUNT_???",
    NAMES(STATMOUNT_SB_BASIC, STATMOUNT_MNT_BASIC, STATMOUNT_PROPAGATE_FROM,
          STATMOUNT_MNT_ROOT, STATMOUNT_MNT_POINT, STATMOUNT_FS_TYPE, STATMOUNT_MNT_NS_ID,
          STATMOUNT_MNT_OPTS, STATMOUNT_FS_SUBTYPE, STATMOUNT_SB_SOURCE, STATMOUNT_OPT_ARRAY,
          STATMOUNT_OPT_SEC_ARRAY, STATMOUNT_SUPPORTED_MASK, STATMOUNT_MNT_UIDMAP,
          STATMOUNT_MNT_GIDMAP));

/* clang-format on */

/* Old programs put a magic number in the high half, which the kernel drops. */
static struct value *show_mount_flags(struct decoder *decoder, const struct type *type,
                                      uint64_t word)
{
    if ((word & K(MS_MGC_MSK)) != K(MS_MGC_VAL))
        return show_flags(decoder, type->constants, word);
    uint16_t rest = (uint16_t)word;
    return show_joined(decoder, show_symbol(decoder, K(MS_MGC_VAL), "MS_MGC_VAL"), "|",
                       rest ? show_flags(decoder, type->constants, rest) : NULL);
}

static uint64_t mount_operation(const struct decoder *decoder)
{
    uint64_t flags = argument(decoder, 3);
    if ((flags & K(MS_MGC_MSK)) == K(MS_MGC_VAL))
        flags &= ~(uint64_t)K(MS_MGC_MSK);
    return flags & (K(MS_REMOUNT) | K(MS_BIND) | K(MS_MOVE) | K(MS_SHARED) | K(MS_PRIVATE) |
                    K(MS_SLAVE) | K(MS_UNBINDABLE));
}

/* The kernel ignores the type unless it makes a new mount, and the data unless it also remounts. */
static struct value *show_filesystem(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t address)
{
    return show_as(decoder, mount_operation(decoder) ? ADDR : STRING, address);
}

static struct value *show_mount_data(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t address)
{
    uint64_t operation = mount_operation(decoder);
    return show_as(decoder, operation && !(operation & K(MS_REMOUNT)) ? ADDR : STRING, address);
}

static struct value *show_namespace(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t fd)
{
    uint64_t changed = record_number(decoder, decoder->record, "attr_set") |
                       record_number(decoder, decoder->record, "attr_clr");
    return show_as(decoder, fd <= INT32_MAX && changed & K(MOUNT_ATTR_IDMAP) ? FD : U64, fd);
}

/* A request starts with its own size. */
static struct value *show_request(struct decoder *decoder, const struct type *pointer,
                                  uint64_t address)
{
    uint32_t size;
    if (!fetch(decoder, address, &size, sizeof size))
        return show_address(decoder, address);
    struct type sized = *pointer;
    sized.shape = SHAPE_SIZED;
    sized.count = (struct source){SOURCE_CONSTANT, size};
    struct value *request = show_pointer(decoder, &sized, address);
    if (request->kind == VALUE_STRUCT)
        return request;
    request = show_empty(decoder, VALUE_STRUCT);
    value_add(request, "size", show_unsigned(decoder, size));
    if (size >= pointer->least)
        value_add(request, NULL, show_text(decoder, "???"));
    return request;
}

/* What follows struct statmount. Its members are offsets into this. */
struct strings {
    const char *bytes;
    size_t size;
};

static struct value *show_status(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    struct record status;
    uint64_t room = pointer_count(decoder, pointer);
    if (room < pointer->least ||
        !fetch_zero_filled(decoder, pointer->target, address, room, &status))
        return show_address(decoder, address);
    uint64_t size = record_number(decoder, &status, "size");
    size = size <= room ? min_u64(excess(size, STATUS_STRINGS_AT), STRINGS_LIMIT) : 0;
    char *bytes = arena_alloc(decoder->arena, size);
    struct strings strings = {bytes,
                              fetch(decoder, address + STATUS_STRINGS_AT, bytes, size) ? size : 0};
    decoder->decoded->progress.hook_data = arena_copy(decoder->arena, &strings, sizeof strings);
    status.size = type_size(pointer->target, decoder->abi);
    return show_members(decoder, &status);
}

static struct value *show_status_string(struct decoder *decoder, UNUSED const struct type *type,
                                        uint64_t offset)
{
    const struct strings *strings = decoder->decoded->progress.hook_data;
    if (offset >= strings->size)
        return show_hex(decoder, offset);
    return show_terminated(decoder, strings->bytes + offset, strings->size - offset);
}

/* Strings that follow one another, as many as the member named by `label` says. */
static struct value *show_status_strings(struct decoder *decoder, const struct type *type,
                                         uint64_t offset)
{
    const struct strings *strings = decoder->decoded->progress.hook_data;
    if (offset >= strings->size)
        return show_hex(decoder, offset);
    uint64_t count = record_number(decoder, decoder->record, type->label);
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    for (uint64_t i = 0; i < count; i++) {
        if (i == item_limit(decoder) || offset >= strings->size) {
            value_add(list, NULL,
                      offset < strings->size ? show_empty(decoder, VALUE_MORE)
                                             : show_text(decoder, "???"));
            break;
        }
        offset += value_add(list, NULL, show_status_string(decoder, type, offset))->number + 1;
    }
    return list;
}

/* clang-format off */

#define PART(bit, type)   IF_ANY(K(bit), type, VOID, FIELD("mask"))
#define TEXT(bit)         PART(bit, SHOWN_BY(4, show_status_string))
#define TEXTS(bit, count_name, name) \
    {count_name, PART(bit, UINT)}, \
    {name, PART(bit, SHOWN_BY(4, show_status_strings, .label = (count_name)))}

static const struct type status = {.width = STATUS_STRINGS_AT, STRUCT_OF(
    {"size", UINT}, {"mnt_opts", TEXT(STATMOUNT_MNT_OPTS)}, {"mask", FLAGS_OF(8, status_parts)},
    {"sb_dev_major", PART(STATMOUNT_SB_BASIC, UINT)},
    {"sb_dev_minor", PART(STATMOUNT_SB_BASIC, UINT)},
    {"sb_magic", PART(STATMOUNT_SB_BASIC, ENUM_OF(8, file_system_types))},
    {"sb_flags", PART(STATMOUNT_SB_BASIC, FLAGS(superblock_flags))},
    {"fs_type", TEXT(STATMOUNT_FS_TYPE)}, {"mnt_id", PART(STATMOUNT_MNT_BASIC, HEX64)},
    {"mnt_parent_id", PART(STATMOUNT_MNT_BASIC, HEX64)},
    {"mnt_id_old", PART(STATMOUNT_MNT_BASIC, HEX)},
    {"mnt_parent_id_old", PART(STATMOUNT_MNT_BASIC, HEX)},
    {"mnt_attr", PART(STATMOUNT_MNT_BASIC, FLAGS_OF(8, attributes))},
    {"mnt_propagation", PART(STATMOUNT_MNT_BASIC, FLAGS_OF(8, propagations))},
    {"mnt_peer_group", PART(STATMOUNT_MNT_BASIC, HEX64)},
    {"mnt_master", PART(STATMOUNT_MNT_BASIC, HEX64)},
    {"propagate_from", PART(STATMOUNT_PROPAGATE_FROM, HEX64)},
    {"mnt_root", TEXT(STATMOUNT_MNT_ROOT)}, {"mnt_point", TEXT(STATMOUNT_MNT_POINT)},
    {"mnt_ns_id", PART(STATMOUNT_MNT_NS_ID, HEX64)}, {"fs_subtype", TEXT(STATMOUNT_FS_SUBTYPE)},
    {"sb_source", TEXT(STATMOUNT_SB_SOURCE)}, TEXTS(STATMOUNT_OPT_ARRAY, "opt_num", "opt_array"),
    TEXTS(STATMOUNT_OPT_SEC_ARRAY, "opt_sec_num", "opt_sec_array"),
    {"supported_mask", PART(STATMOUNT_SUPPORTED_MASK, FLAGS_OF(8, status_parts))},
    TEXTS(STATMOUNT_MNT_UIDMAP, "mnt_uidmap_num", "mnt_uidmap"),
    TEXTS(STATMOUNT_MNT_GIDMAP, "mnt_gidmap_num", "mnt_gidmap"))};

#define REQUEST(id, parameter) \
    IN(STRUCT({"size", UINT}, {"mnt_ns_fd", FD}, {"mnt_id", id}, {"param", parameter}, \
              {"mnt_ns_id", HEX64}), \
       .least = FIRST_REQUEST_SIZE, .flags = TYPE_NEEDS_STOP, .show = show_request)

static const struct type changes = {STRUCT_OF(
    {"attr_set", FLAGS_OF(8, attributes)}, {"attr_clr", FLAGS_OF(8, attributes)},
    {"propagation", ENUM_OF(8, propagations)}, {"userns_fd", SHOWN_BY(8, show_namespace,
        .flags = TYPE_HIDES_DESCRIPTOR)})};
#define CHANGES {"attr", IN_SIZED(&changes, ARG(4), .least = 32)}, {"size", ULONG}

#define SETTING_TEXT        BOUNDED_NAME(IN, 256)
#define SETTING(value, aux) REST({"key", SETTING_TEXT}, {"value", value}, {"aux", aux})
static CONSTANTS(configuration_commands, "FSCONFIG_???",
    NAMED(FSCONFIG_SET_FLAG, .type = SETTING(ADDR, INT)),
    NAMED(FSCONFIG_SET_STRING, .type = SETTING(SETTING_TEXT, INT)),
    NAMED(FSCONFIG_SET_BINARY,
        .type = SETTING(HEX_DATA(IN, INT_ARG(4), .most = BINARY_LIMIT), INT)),
    NAMED(FSCONFIG_SET_PATH, .type = SETTING(PATH, DIRFD)),
    NAMED(FSCONFIG_SET_PATH_EMPTY, .type = SETTING(PATH, DIRFD)),
    NAMED(FSCONFIG_SET_FD, .type = SETTING(ADDR, FD)), ALL(FSCONFIG_CMD_));

const struct syscall_row mount_syscalls[] = {
    SYSCALL("mount", CLASS_FILE, ULONG,
        {"source", PATH}, {"target", PATH}, {"filesystemtype", HOOK(IN, show_filesystem)},
        {"mountflags", FLAGS_OF(WORD, mount_flags, .show = show_mount_flags)}, {"data", HOOK(IN, show_mount_data)}),
    SYSCALL("umount", CLASS_FILE, ULONG, {"target", PATH}),
    SYSCALL("umount2", CLASS_FILE, ULONG, {"target", PATH}, {"flags", FLAGS(unmount_flags)}),
    SYSCALL("pivot_root", CLASS_FILE, ULONG, {"oldpath", PATH}, {"newpath", PATH}),

    SYSCALL("fsopen", CLASS_DESC, FD, {"fsname", STRING}, {"flags", FLAGS(fsopen_flags)}),
    SYSCALL("fspick", FILE_AT, FD, AT_PATH, {"flags", FLAGS(fspick_flags)}),
    SYSCALL("fsconfig", FILE_AT, ULONG,
        {"fd", FD}, {"cmd", ENUM(configuration_commands)},
        {NULL, CHOICE(&configuration_commands,
            REST({"key", ADDR}, {"value", ADDR}, {"aux", INT}), ARG(1))}),
    SYSCALL("fsmount", CLASS_DESC, FD,
        {"fd", FD}, {"flags", FLAGS(fsmount_flags)}, {"attr_flags", FLAGS(initial_attributes)}),
    SYSCALL("move_mount", FILE_AT, ULONG,
        {"from_dfd", DIRFD}, {"from_pathname", PATH}, {"to_dfd", DIRFD}, {"to_pathname", PATH},
        {"flags", FLAGS(move_flags)}),
    SYSCALL("open_tree", FILE_AT, FD, AT_PATH, {"flags", FLAGS(tree_flags)}),
    SYSCALL("open_tree_attr", FILE_AT, FD,
        AT_PATH, {"flags", FLAGS(tree_flags)}, CHANGES),
    SYSCALL("mount_setattr", FILE_AT, ULONG,
        AT_PATH, {"flags", FLAGS(lookup_flags)}, CHANGES),

    SYSCALL("statmount", 0, ULONG,
        {"req", REQUEST(HEX64, FLAGS_OF(8, status_parts))},
        {"buf", OUT_SIZED(&status, ARG(2), .least = 4, .flags = TYPE_NEEDS_STOP,
                          .show = show_status)},
        {"bufsize", ULONG}, {"flags", FLAGS(statmount_flags)}),
    SYSCALL("listmount", 0, ULONG,
        {"req", REQUEST(ENUM_OF(8, listing_roots), HEX64)},
        {"mnt_ids", OUT_ARRAY(HEX64, ARG(2), .bound = RESULT)}, {"nr_mnt_ids", ULONG},
        {"flags", FLAGS(listmount_flags)}),
    {0},
};
