/* Mounting, by the old interface and the new, and asking about mounts. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include <linux/mount.h>

enum {
    FIRST_REQUEST_SIZE = 24,
    STATUS_STRINGS_AT = 512
};

/* clang-format off */

static CONSTANTS(mount_flags, "MS_???",
    {"MS_MGC_VAL", 0xc0ed0000, 0xffff0000}, {"MS_RDONLY", 0x1}, {"MS_NOSUID", 0x2},
    {"MS_NODEV", 0x4}, {"MS_NOEXEC", 0x8}, {"MS_SYNCHRONOUS", 0x10}, {"MS_REMOUNT", 0x20},
    {"MS_MANDLOCK", 0x40}, {"MS_DIRSYNC", 0x80}, {"MS_NOSYMFOLLOW", 0x100}, {"MS_NOATIME", 0x400},
    {"MS_NODIRATIME", 0x800}, {"MS_BIND", 0x1000}, {"MS_MOVE", 0x2000}, {"MS_REC", 0x4000},
    {"MS_SILENT", 0x8000}, {"MS_POSIXACL", 0x10000}, {"MS_UNBINDABLE", 0x20000},
    {"MS_PRIVATE", 0x40000}, {"MS_SLAVE", 0x80000}, {"MS_SHARED", 0x100000},
    {"MS_RELATIME", 0x200000}, {"MS_KERNMOUNT", 0x400000}, {"MS_I_VERSION", 0x800000},
    {"MS_STRICTATIME", 0x1000000}, {"MS_LAZYTIME", 0x2000000}, {"MS_SUBMOUNT", 0x4000000},
    {"MS_NOREMOTELOCK", 0x8000000}, {"MS_NOSEC", 0x10000000}, {"MS_BORN", 0x20000000},
    {"MS_ACTIVE", 0x40000000}, {"MS_NOUSER", 0x80000000});
static CONSTANTS(unmount_flags, "MNT_???",
    {"MNT_FORCE", 1}, {"MNT_DETACH", 2}, {"MNT_EXPIRE", 4}, {"UMOUNT_NOFOLLOW", 8});
static CONSTANTS(propagations, "MS_???",
    {"MS_UNBINDABLE", 0x20000}, {"MS_PRIVATE", 0x40000}, {"MS_SLAVE", 0x80000},
    {"MS_SHARED", 0x100000});
static CONSTANTS(superblock_flags, "MS_???",
    {"MS_RDONLY", 0x1}, {"MS_SYNCHRONOUS", 0x10}, {"MS_DIRSYNC", 0x80}, {"MS_LAZYTIME", 0x2000000});

#define EARLY_ATTRIBUTES \
    {"MOUNT_ATTR_RDONLY", 0x1}, {"MOUNT_ATTR_NOSUID", 0x2}, {"MOUNT_ATTR_NODEV", 0x4}, \
    {"MOUNT_ATTR_NOEXEC", 0x8}, {"MOUNT_ATTR__ATIME", 0x70}, {"MOUNT_ATTR_NOATIME", 0x10}, \
    {"MOUNT_ATTR_STRICTATIME", 0x20}, {"MOUNT_ATTR_NODIRATIME", 0x80}
static CONSTANTS(initial_attributes, "MOUNT_ATTR_???",
    EARLY_ATTRIBUTES, {"MOUNT_ATTR_NOSYMFOLLOW", 0x200000});
static CONSTANTS(attributes, "MOUNT_ATTR_???",
    EARLY_ATTRIBUTES, {"MOUNT_ATTR_IDMAP", 0x100000}, {"MOUNT_ATTR_NOSYMFOLLOW", 0x200000});

#define LOOKUP_FLAGS \
    {"AT_SYMLINK_NOFOLLOW", 0x100}, {"AT_NO_AUTOMOUNT", 0x800}, {"AT_EMPTY_PATH", 0x1000}, \
    {"AT_RECURSIVE", 0x8000}
static CONSTANTS(lookup_flags, "AT_???", LOOKUP_FLAGS);
static CONSTANTS(tree_flags, "OPEN_TREE_???",
    {"OPEN_TREE_CLONE", 1}, {"OPEN_TREE_NAMESPACE", 2}, {"OPEN_TREE_CLOEXEC", 02000000},
    LOOKUP_FLAGS);
static CONSTANTS(move_flags, "MOVE_MOUNT_???",
    {"MOVE_MOUNT_F_SYMLINKS", 0x1}, {"MOVE_MOUNT_F_AUTOMOUNTS", 0x2},
    {"MOVE_MOUNT_F_EMPTY_PATH", 0x4}, {"MOVE_MOUNT_T_SYMLINKS", 0x10},
    {"MOVE_MOUNT_T_AUTOMOUNTS", 0x20}, {"MOVE_MOUNT_T_EMPTY_PATH", 0x40},
    {"MOVE_MOUNT_SET_GROUP", 0x100}, {"MOVE_MOUNT_BENEATH", 0x200});
static CONSTANTS(fsopen_flags, "FSOPEN_???", {"FSOPEN_CLOEXEC", 1});
static CONSTANTS(fsmount_flags, "FSMOUNT_???", {"FSMOUNT_CLOEXEC", 1}, {"FSMOUNT_NAMESPACE", 2});
static CONSTANTS(fspick_flags, "FSPICK_???",
    {"FSPICK_CLOEXEC", 1}, {"FSPICK_SYMLINK_NOFOLLOW", 2}, {"FSPICK_NO_AUTOMOUNT", 4},
    {"FSPICK_EMPTY_PATH", 8});
static CONSTANTS(statmount_flags, "STATMOUNT_???", {"STATMOUNT_BY_FD", 1});
static CONSTANTS(listmount_flags, "LISTMOUNT_???", {"LISTMOUNT_REVERSE", 1});
static CONSTANTS(listing_roots, NULL, {"LSMT_ROOT", UINT64_MAX});
static CONSTANTS(status_parts, "STATMOUNT_???",
    {"STATMOUNT_SB_BASIC", 0x1}, {"STATMOUNT_MNT_BASIC", 0x2}, {"STATMOUNT_PROPAGATE_FROM", 0x4},
    {"STATMOUNT_MNT_ROOT", 0x8}, {"STATMOUNT_MNT_POINT", 0x10}, {"STATMOUNT_FS_TYPE", 0x20},
    {"STATMOUNT_MNT_NS_ID", 0x40}, {"STATMOUNT_MNT_OPTS", 0x80}, {"STATMOUNT_FS_SUBTYPE", 0x100},
    {"STATMOUNT_SB_SOURCE", 0x200}, {"STATMOUNT_OPT_ARRAY", 0x400},
    {"STATMOUNT_OPT_SEC_ARRAY", 0x800}, {"STATMOUNT_SUPPORTED_MASK", 0x1000},
    {"STATMOUNT_MNT_UIDMAP", 0x2000}, {"STATMOUNT_MNT_GIDMAP", 0x4000});

/* clang-format on */

static uint64_t mount_operation(const struct decoder *decoder)
{
    uint64_t flags = argument(decoder, 3);
    if ((flags & MS_MGC_MSK) == MS_MGC_VAL)
        flags &= ~(uint64_t)MS_MGC_MSK;
    return flags &
           (MS_REMOUNT | MS_BIND | MS_MOVE | MS_SHARED | MS_PRIVATE | MS_SLAVE | MS_UNBINDABLE);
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
    return show_as(decoder, operation && !(operation & MS_REMOUNT) ? ADDR : STRING, address);
}

static struct value *show_namespace(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t fd)
{
    uint64_t changed = record_number(decoder, decoder->record, "attr_set") |
                       record_number(decoder, decoder->record, "attr_clr");
    return show_as(decoder, fd <= INT32_MAX && changed & MOUNT_ATTR_IDMAP ? FD : U64, fd);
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

static struct value *show_status_string(struct decoder *decoder, UNUSED const struct type *type,
                                        uint64_t offset)
{
    return show_string_at(decoder, argument(decoder, 1) + STATUS_STRINGS_AT + offset,
                          PATH_LIMIT - 1);
}

/* Strings that follow one another, as many as the member named by `label` says. */
static struct value *show_status_strings(struct decoder *decoder, const struct type *type,
                                         uint64_t offset)
{
    uint64_t count = record_number(decoder, decoder->record, type->label);
    struct value *strings = show_empty(decoder, VALUE_ARRAY);
    for (uint64_t i = 0; i < count; i++) {
        if (i == item_limit(decoder) || STATUS_STRINGS_AT + offset >= argument(decoder, 2)) {
            value_add(strings, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        struct value *string = value_add(strings, NULL, show_status_string(decoder, type, offset));
        if (string->kind != VALUE_STRING)
            break;
        offset += string->number + 1;
    }
    return strings;
}

/* clang-format off */

#define PART(bit, type)   IF_ANY(bit, type, VOID, FIELD("mask"))
#define TEXT(bit)         PART(bit, SHOWN_BY(4, show_status_string))
#define TEXTS(bit, count_name, name) \
    {count_name, PART(bit, UINT)}, \
    {name, PART(bit, SHOWN_BY(4, show_status_strings, .label = (count_name)))}

static const struct type status = {STRUCT_OF(
    {"size", UINT}, {"mnt_opts", TEXT(0x80)}, {"mask", FLAGS_OF(8, status_parts)},
    {"sb_dev_major", PART(0x1, UINT)}, {"sb_dev_minor", PART(0x1, UINT)},
    {"sb_magic", PART(0x1, ENUM_OF(8, file_system_types))},
    {"sb_flags", PART(0x1, FLAGS(superblock_flags))},
    {"fs_type", TEXT(0x20)}, {"mnt_id", PART(0x2, HEX64)}, {"mnt_parent_id", PART(0x2, HEX64)},
    {"mnt_id_old", PART(0x2, HEX)}, {"mnt_parent_id_old", PART(0x2, HEX)},
    {"mnt_attr", PART(0x2, FLAGS_OF(8, attributes))},
    {"mnt_propagation", PART(0x2, FLAGS_OF(8, propagations))},
    {"mnt_peer_group", PART(0x2, HEX64)}, {"mnt_master", PART(0x2, HEX64)},
    {"propagate_from", PART(0x4, HEX64)}, {"mnt_root", TEXT(0x8)}, {"mnt_point", TEXT(0x10)},
    {"mnt_ns_id", PART(0x40, HEX64)}, {"fs_subtype", TEXT(0x100)}, {"sb_source", TEXT(0x200)},
    TEXTS(0x400, "opt_num", "opt_array"), TEXTS(0x800, "opt_sec_num", "opt_sec_array"),
    {"supported_mask", PART(0x1000, FLAGS_OF(8, status_parts))},
    TEXTS(0x2000, "mnt_uidmap_num", "mnt_uidmap"), TEXTS(0x4000, "mnt_gidmap_num", "mnt_gidmap"))};

#define REQUEST(id, parameter) \
    IN(STRUCT({"size", UINT}, {"mnt_ns_fd", FD}, {"mnt_id", id}, {"param", parameter}, \
              {"mnt_ns_id", HEX64}), \
       .least = FIRST_REQUEST_SIZE, .flags = TYPE_NEEDS_STOP, .show = show_request)

static const struct type changes = {STRUCT_OF(
    {"attr_set", FLAGS_OF(8, attributes)}, {"attr_clr", FLAGS_OF(8, attributes)},
    {"propagation", ENUM_OF(8, propagations)}, {"userns_fd", SHOWN_BY(8, show_namespace,
        .flags = TYPE_HIDES_DESCRIPTOR)})};
#define CHANGES {"attr", IN_SIZED(&changes, ARG(4), .least = 32)}, {"size", ULONG}

#define SETTING(value, aux) REST({"key", STRING}, {"value", value}, {"aux", aux})
static CONSTANTS(configuration_commands, "FSCONFIG_???",
    {"FSCONFIG_SET_FLAG", 0, .type = SETTING(ADDR, INT)},
    {"FSCONFIG_SET_STRING", 1, .type = SETTING(STRING, INT)},
    {"FSCONFIG_SET_BINARY", 2, .type = SETTING(IN_BYTES(INT_ARG(4), .marks = MARK_HEX_BYTES), INT)},
    {"FSCONFIG_SET_PATH", 3, .type = SETTING(PATH, DIRFD)},
    {"FSCONFIG_SET_PATH_EMPTY", 4, .type = SETTING(PATH, DIRFD)},
    {"FSCONFIG_SET_FD", 5, .type = SETTING(ADDR, FD)}, {"FSCONFIG_CMD_CREATE", 6},
    {"FSCONFIG_CMD_RECONFIGURE", 7}, {"FSCONFIG_CMD_CREATE_EXCL", 8});

const struct syscall_row mount_syscalls[] = {
    SYSCALL("mount", CLASS_FILE, ULONG,
        {"source", PATH}, {"target", PATH}, {"filesystemtype", HOOK(IN, show_filesystem)},
        {"mountflags", FLAGS_OF(WORD, mount_flags)}, {"data", HOOK(IN, show_mount_data)}),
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
        {"buf", OUT_SIZED(&status, ARG(2), .flags = TYPE_TRIMMED | TYPE_NEEDS_STOP)},
        {"bufsize", ULONG}, {"flags", FLAGS(statmount_flags)}),
    SYSCALL("listmount", 0, ULONG,
        {"req", REQUEST(ENUM_OF(8, listing_roots), HEX64)},
        {"mnt_ids", OUT_ARRAY(HEX64, RESULT, .bound = ARG(2))}, {"nr_mnt_ids", ULONG},
        {"flags", FLAGS(listmount_flags)}),
    {0},
};
