/* Extended attributes, and the attributes of inodes. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

/* clang-format off */

static CONSTANTS(xattr_flags, "XATTR_???", NAMES(XATTR_CREATE, XATTR_REPLACE));

static CONSTANTS(inode_flags, "FS_XFLAG_???",
    NAMES(FS_XFLAG_REALTIME, FS_XFLAG_PREALLOC, FS_XFLAG_IMMUTABLE, FS_XFLAG_APPEND,
          FS_XFLAG_SYNC, FS_XFLAG_NOATIME, FS_XFLAG_NODUMP, FS_XFLAG_RTINHERIT,
          FS_XFLAG_PROJINHERIT, FS_XFLAG_NOSYMLINKS, FS_XFLAG_EXTSIZE, FS_XFLAG_EXTSZINHERIT,
          FS_XFLAG_NODEFRAG, FS_XFLAG_FILESTREAM, FS_XFLAG_DAX, FS_XFLAG_COWEXTSIZE,
          FS_XFLAG_VERITY, FS_XFLAG_HASATTR, FS_XFLAG_CASEFOLD, FS_XFLAG_CASENONPRESERVING));

/* clang-format on */

enum {
    VALUE_LIMIT = 65536
};

/* With no room given, the call only measures. */
static struct value *show_answer(struct decoder *decoder, const struct type *type, uint64_t address)
{
    if (!source_number(decoder, type->selector))
        return show_address(decoder, address);
    return show_pointer(decoder, type, address);
}

/* clang-format off */

#define GIVEN(...) IN_BYTES(__VA_ARGS__, .flags = TYPE_TRIMMED, .most = VALUE_LIMIT)
#define ANSWER(...) OUT_BYTES(RESULT, .show = show_answer, .selector = __VA_ARGS__)

#define SET  {"name", STRING}, {"value", GIVEN(ARG(3))}, {"size", ULONG}, {"flags", FLAGS(xattr_flags)}
#define GET  {"name", STRING}, \
    {"value", UNLESS_ZERO(3, OUT_BYTES(RESULT, .flags = TYPE_TRIMMED, .most = VALUE_LIMIT))}, \
    {"size", ULONG}
#define LIST {"list", ANSWER(ARG(2))}, {"size", ULONG}
#define AT   AT_PATH, {"flags", FLAGS(at_lookup_flags)}

static const struct type set_args = {STRUCT_OF(
    {"value", GIVEN(FIELD("size"), .width = 8)}, {"size", UINT}, {"flags", FLAGS(xattr_flags)})};
static const struct type get_args = {STRUCT_OF(
    {"value", ANSWER(FIELD("size"), .width = 8, .flags = TYPE_TRIMMED, .most = VALUE_LIMIT)},
    {"size", UINT},
    {"flags", FLAGS(xattr_flags)})};

#define INODE_ATTRIBUTES(extents_flags) STRUCT( \
    {"fa_xflags", FLAGS_OF(8, inode_flags)}, {"fa_extsize", UINT}, \
    {"fa_nextents", UINT, extents_flags}, {"fa_projid", HEX}, {"fa_cowextsize", UINT})

const struct syscall_row xattr_syscalls[] = {
    SYSCALL("setxattr lsetxattr", CLASS_FILE, ULONG, {"pathname", PATH}, SET),
    SYSCALL("fsetxattr", CLASS_DESC, ULONG, {"fd", FD}, SET),
    SYSCALL("getxattr lgetxattr", CLASS_FILE, ULONG, {"pathname", PATH}, GET),
    SYSCALL("fgetxattr", CLASS_DESC, ULONG, {"fd", FD}, GET),
    SYSCALL("listxattr llistxattr", CLASS_FILE, ULONG, {"pathname", PATH}, LIST),
    SYSCALL("flistxattr", CLASS_DESC, ULONG, {"fd", FD}, LIST),
    SYSCALL("removexattr lremovexattr", CLASS_FILE, ULONG, {"pathname", PATH}, {"name", STRING}),
    SYSCALL("fremovexattr", CLASS_DESC, ULONG, {"fd", FD}, {"name", STRING}),

    SYSCALL("setxattrat", FILE_AT, ULONG,
        AT, {"name", STRING}, {"args", IN_SIZED(&set_args, ARG(5), .least = 16)}, {"size", ULONG}),
    SYSCALL("getxattrat", FILE_AT, ULONG,
        AT, {"name", STRING},
        {"args", POINTER(LATE, SIZED, .target = &get_args, .count = ARG(5), .least = 16)},
        {"size", ULONG}),
    SYSCALL("listxattrat", FILE_AT, ULONG, AT, {"list", ANSWER(ARG(4))}, {"size", ULONG}),
    SYSCALL("removexattrat", FILE_AT, ULONG, AT, {"name", STRING}),

    SYSCALL("file_getattr", FILE_AT, ULONG,
        AT_PATH, {"attr", OUT_SIZED(INODE_ATTRIBUTES(0), ARG(3), .least = 24, .most = SIZED_STRUCT_LIMIT)}, {"size", ULONG},
        {"flags", FLAGS(at_lookup_flags)}),
    SYSCALL("file_setattr", FILE_AT, ULONG,
        AT_PATH, {"attr", IN_SIZED(INODE_ATTRIBUTES(FIELD_HIDDEN), ARG(3), .least = 24, .most = SIZED_STRUCT_LIMIT)},
        {"size", ULONG}, {"flags", FLAGS(at_lookup_flags)}),
    {0},
};
