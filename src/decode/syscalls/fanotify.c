/* fanotify. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

/* clang-format off */

static CONSTANTS(group_classes, "FAN_CLASS_???", ALL(FAN_CLASS_));

static CONSTANTS(group_flags, "FAN_???",
    NAMES(FAN_CLOEXEC, FAN_NONBLOCK, FAN_UNLIMITED_QUEUE, FAN_UNLIMITED_MARKS,
          FAN_ENABLE_AUDIT, FAN_REPORT_PIDFD, FAN_REPORT_TID, FAN_REPORT_FID,
          FAN_REPORT_DIR_FID, FAN_REPORT_NAME, FAN_REPORT_TARGET_FID, FAN_REPORT_FD_ERROR,
          FAN_REPORT_MNT));

static CONSTANTS(mark_flags, "FAN_MARK_???",
    NAMES(FAN_MARK_ADD, FAN_MARK_REMOVE, FAN_MARK_FLUSH, FAN_MARK_DONT_FOLLOW,
          FAN_MARK_ONLYDIR, FAN_MARK_MNTNS, FAN_MARK_MOUNT, FAN_MARK_FILESYSTEM,
          FAN_MARK_IGNORED_MASK, FAN_MARK_IGNORED_SURV_MODIFY, FAN_MARK_IGNORE,
          FAN_MARK_EVICTABLE));

static CONSTANTS(events, "FAN_???",
    NAMES(FAN_ACCESS, FAN_MODIFY, FAN_ATTRIB, FAN_CLOSE_WRITE, FAN_CLOSE_NOWRITE, FAN_OPEN,
    FAN_MOVED_FROM, FAN_MOVED_TO, FAN_CREATE, FAN_DELETE, FAN_DELETE_SELF, FAN_MOVE_SELF,
    FAN_OPEN_EXEC, FAN_Q_OVERFLOW, FAN_FS_ERROR, FAN_OPEN_PERM, FAN_ACCESS_PERM,
    FAN_OPEN_EXEC_PERM), {"FAN_DIR_MODIFY", 0x80000}, NAMES(FAN_PRE_ACCESS, FAN_MNT_ATTACH,
    FAN_MNT_DETACH, FAN_EVENT_ON_CHILD, FAN_RENAME, FAN_ONDIR));

/* clang-format on */

static struct value *show_group_flags(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t word)
{
    uint64_t class = word & (K(FAN_CLASS_CONTENT) | K(FAN_CLASS_PRE_CONTENT));
    return show_joined(decoder, show_enum(decoder, &group_classes, class), "|",
                       word == class ? NULL : show_flags(decoder, &group_flags, word - class));
}

static struct value *show_marked_folder(struct decoder *decoder, UNUSED const struct type *type,
                                        uint64_t fd)
{
    if ((int)fd == -1)
        return marked(show_symbol(decoder, fd, "FAN_NOFD"), MARK_RAW_SIGNED);
    return show_as(decoder, DIRFD, fd);
}

/* clang-format off */

const struct syscall_row fanotify_syscalls[] = {
    SYSCALL("fanotify_init", CLASS_DESC, FD,
        {"flags", SHOWN_BY(4, show_group_flags)}, {"event_f_flags", FLAGS(open_flags)}),
    SYSCALL("fanotify_mark", CLASS_DESC | CLASS_FILE, ULONG,
        {"fanotify_fd", FD}, {"flags", FLAGS(mark_flags)}, {"mask", FLAGS_OF(8, events)},
        {"dirfd", SHOWN_BY(4, show_marked_folder, .flags = TYPE_DESCRIPTOR | TYPE_SIGNED)},
        {"pathname", PATH}),
    {0},
};

/* clang-format on */
