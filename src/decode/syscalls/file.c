/* Opening, naming and changing files. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

#include <errno.h>

/* clang-format off */

#define OPEN_MODIFIERS \
    NAMES(O_CREAT, O_EXCL, O_NOCTTY, O_TRUNC, O_APPEND, O_NONBLOCK, O_SYNC, O_DSYNC, \
    __O_SYNC), {"O_DIRECT", PORT_O_DIRECT}, {"O_LARGEFILE", PORT_O_LARGEFILE}, \
    {"O_NOFOLLOW", PORT_O_NOFOLLOW}, NAMES(O_NOATIME, O_CLOEXEC, O_PATH), \
    {"O_TMPFILE", K(__O_TMPFILE) | PORT_O_DIRECTORY}, NAMED(__O_TMPFILE), \
    {"O_DIRECTORY", PORT_O_DIRECTORY}, NAMES(O_EMPTYPATH, FASYNC)

CONSTANTS(open_modifiers, "O_???", OPEN_MODIFIERS);
#define ACCESS_MODES NAMED(O_RDONLY, 3), NAMED(O_WRONLY, 3), NAMED(O_RDWR, 3), NAMED(O_ACCMODE, 3)
CONSTANTS(open_flags, "O_???", ACCESS_MODES, OPEN_MODIFIERS);
static CONSTANTS(open_how_flags, "O_???", ACCESS_MODES, OPEN_MODIFIERS, NAMED(OPENAT2_REGULAR));

CONSTANTS(at_flags, "AT_???",
    NAMES(AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_NO_AUTOMOUNT,
          AT_EMPTY_PATH, AT_RECURSIVE));
CONSTANTS(at_lookup_flags, "AT_???", NAMES(AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH));

static CONSTANTS(access_flags, "AT_???", NAMES(AT_SYMLINK_NOFOLLOW, AT_EACCESS, AT_EMPTY_PATH));
static CONSTANTS(access_modes, "?_OK", {"F_OK", 0}, {"R_OK", 4}, {"W_OK", 2}, {"X_OK", 1});
static CONSTANTS(rename_flags, "RENAME_???", ALL(RENAME_));
static CONSTANTS(resolve_flags, "RESOLVE_???", ALL(RESOLVE_));
static CONSTANTS(handle_flags, "AT_???",
    NAMES(AT_HANDLE_MNT_ID_UNIQUE, AT_HANDLE_CONNECTABLE, AT_HANDLE_FID, AT_SYMLINK_FOLLOW,
          AT_EMPTY_PATH));

/* clang-format on */

enum {
    CREATES = K(O_CREAT) | K(__O_TMPFILE),
    HANDLE_HEADER_SIZE = 8,
    HANDLE_LIMIT = 128
};

static struct value *show_open_mode(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t mode)
{
    if (!mode && !(record_number(decoder, decoder->record, "flags") & CREATES))
        return NULL;
    return value_create(decoder->arena, VALUE_OCTAL, mode);
}

static void add_handle_body(struct decoder *decoder, struct value *handle, target_addr address,
                            const uint32_t header[2])
{
    uint8_t bytes[HANDLE_LIMIT];
    size_t size = min_u64(header[0], sizeof bytes);
    value_add(handle, "handle_type", show_signed(decoder, (int32_t)header[1]));
    if (size && !fetch(decoder, address + HANDLE_HEADER_SIZE, bytes, size))
        value_add(handle, "f_handle", show_text(decoder, "???"));
    else
        value_add(handle, "f_handle",
                  marked(show_string(decoder, bytes, size),
                         MARK_HEX_BYTES | (size < header[0] ? MARK_TRUNCATED : 0)));
}

static struct value *show_given_handle(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t address)
{
    uint32_t header[2];
    if (!fetch(decoder, address, header, sizeof header))
        return show_address(decoder, address);
    struct value *handle = show_empty(decoder, VALUE_STRUCT);
    value_add(handle, "handle_bytes", show_unsigned(decoder, header[0]));
    add_handle_body(decoder, handle, address, header);
    return handle;
}

static void save_handle_capacity(struct decoder *decoder)
{
    uint32_t header[2];
    if (!decoder->exiting && fetch(decoder, argument(decoder, 2), header, sizeof header))
        decoder->decoded->progress.hook_data = arena_copy(decoder->arena, header, sizeof header);
}

static struct value *show_made_handle(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t address)
{
    const uint32_t *capacity = decoder->decoded->progress.hook_data;
    if (!capacity)
        return show_address(decoder, address);
    struct value *handle = show_empty(decoder, VALUE_STRUCT);
    struct value *size = show_unsigned(decoder, *capacity);
    uint32_t header[2];
    bool is_written = (succeeded(decoder) || decoder->error == EOVERFLOW) &&
                      fetch(decoder, address, header, sizeof header);
    if (is_written && header[0] != *capacity)
        size = show_change(decoder, size, show_unsigned(decoder, header[0]));
    value_add(handle, "handle_bytes", size);
    if (is_written && succeeded(decoder))
        add_handle_body(decoder, handle, address, header);
    return handle;
}

static struct value *show_mount_id(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    bool has_handle = decoder->decoded->progress.hook_data;
    return has_handle ? show_pointer(decoder, type, address) : show_address(decoder, address);
}

/* clang-format off */

static const struct type open_how = {STRUCT_OF(
    {"flags", FLAGS_OF(8, open_how_flags)}, {"mode", SHOWN_BY(8, show_open_mode)},
    {"resolve", FLAGS_OF(8, resolve_flags)})};

#define MOUNT_ID(type) OUT(type, .show = show_mount_id)
#define OPEN_MODE(flags_at) {"mode", IF_ANY(CREATES, PERMS, VOID, ARG(flags_at))}
#define NODE(mode_at) {"mode", MODE}, {"dev", CHOICE(CASES( \
    NAMED(S_IFCHR, K(S_IFMT), DEVICE), NAMED(S_IFBLK, K(S_IFMT), DEVICE)), VOID, ARG(mode_at))}
#define TWO_PATHS_AT {"olddirfd", DIRFD}, {"oldpath", PATH}, {"newdirfd", DIRFD}, {"newpath", PATH}
#define OWNER(id) {"owner", id}, {"group", id}

const struct syscall_row file_syscalls[] = {
    SYSCALL("open", FILE_AT, FD, {"pathname", PATH}, {"flags", FLAGS(open_flags)}, OPEN_MODE(1)),
    SYSCALL("openat", FILE_AT, FD, AT_PATH, {"flags", FLAGS(open_flags)}, OPEN_MODE(2)),
    SYSCALL("openat2", FILE_AT, FD,
        AT_PATH, {"how", IN_SIZED(&open_how, ARG(3), .least = 24)}, {"size", ULONG}),
    SYSCALL("creat", FILE_AT, FD, {"pathname", PATH}, {"mode", PERMS}),
    {"name_to_handle_at", FILE_AT, TYPE(.finish = save_handle_capacity, CALL_OF(ULONG,
        AT_PATH, {"handle", HOOK(LATE, show_made_handle)},
        {"mount_id", IF_ANY(K(AT_HANDLE_MNT_ID_UNIQUE), MOUNT_ID(IF_STRACE(INT, U64)),
            MOUNT_ID(INT), ARG(4))},
        {"flags", FLAGS(handle_flags)}))},
    SYSCALL("open_by_handle_at", CLASS_DESC, FD,
        {"mount_fd", FD}, {"handle", HOOK(IN, show_given_handle)}, {"flags", FLAGS(open_flags)}),

    SYSCALL("access", CLASS_FILE, ULONG, {"pathname", PATH}, {"mode", FLAGS(access_modes)}),
    SYSCALL("faccessat", FILE_AT, ULONG, AT_PATH, {"mode", FLAGS(access_modes)}),
    SYSCALL("faccessat2", FILE_AT, ULONG,
        AT_PATH, {"mode", FLAGS(access_modes)}, {"flags", FLAGS(access_flags)}),

    SYSCALL("mknod", CLASS_FILE, ULONG, {"pathname", PATH}, NODE(1)),
    SYSCALL("mknodat", FILE_AT, ULONG, AT_PATH, NODE(2)),
    SYSCALL("link symlink rename", CLASS_FILE, ULONG, {"oldpath", PATH}, {"newpath", PATH}),
    SYSCALL("linkat", FILE_AT, ULONG, TWO_PATHS_AT, {"flags", FLAGS(at_flags)}),
    SYSCALL("symlinkat", FILE_AT, ULONG, {"target", PATH}, {"newdirfd", DIRFD}, {"linkpath", PATH}),
    SYSCALL("renameat", FILE_AT, ULONG, TWO_PATHS_AT),
    SYSCALL("renameat2", FILE_AT, ULONG, TWO_PATHS_AT, {"flags", FLAGS(rename_flags)}),
    SYSCALL("unlink", CLASS_FILE, ULONG, {"path", PATH}),
    SYSCALL("unlinkat", FILE_AT, ULONG, AT_PATH, {"flags", FLAGS(at_flags)}),
    SYSCALL("readlink", CLASS_FILE, ULONG,
        {"pathname", PATH}, {"buf", OUT_BYTES(RESULT)}, {"bufsiz", ULONG}),
    SYSCALL("readlinkat", FILE_AT, ULONG, AT_PATH, {"buf", OUT_BYTES(RESULT)}, {"bufsiz", ULONG}),

    SYSCALL("truncate", CLASS_FILE, ULONG, {"path", PATH}, {"length", ULONG}),
    SYSCALL("truncate64", CLASS_FILE, ULONG, {"path", PATH}, {"length", U64}),
    SYSCALL("ftruncate", CLASS_DESC, ULONG, {"fd", FD}, {"length", ULONG}),
    SYSCALL("ftruncate64", CLASS_DESC, ULONG, {"fd", FD}, {"length", U64}),

    SYSCALL("umask", 0, SCALAR(WORD, VALUE_OCTAL), {"mask", PERMS}),
    SYSCALL("chmod", CLASS_FILE, ULONG, {"pathname", PATH}, {"mode", PERMS}),
    SYSCALL("fchmod", CLASS_DESC, ULONG, {"fd", FD}, {"mode", PERMS}),
    SYSCALL("fchmodat", FILE_AT, ULONG, AT_PATH, {"mode", PERMS}),
    SYSCALL("fchmodat2", FILE_AT, ULONG, AT_PATH, {"mode", PERMS}, {"flags", FLAGS(at_lookup_flags)}),
    SYSCALL("chown lchown", CLASS_FILE, ULONG, {"pathname", PATH}, OWNER(OLD_UID)),
    SYSCALL("chown32 lchown32", CLASS_FILE, ULONG, {"pathname", PATH}, OWNER(UID)),
    SYSCALL("fchown", CLASS_DESC, ULONG, {"fd", FD}, OWNER(OLD_UID)),
    SYSCALL("fchown32", CLASS_DESC, ULONG, {"fd", FD}, OWNER(UID)),
    SYSCALL("fchownat", FILE_AT, ULONG, AT_PATH, OWNER(UID), {"flags", FLAGS(at_flags)}),
    {0},
};
