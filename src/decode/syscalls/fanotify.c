/* fanotify. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(group_classes, "FAN_CLASS_???",
    {"FAN_CLASS_NOTIF", 0}, {"FAN_CLASS_CONTENT", 0x4}, {"FAN_CLASS_PRE_CONTENT", 0x8});

static CONSTANTS(group_flags, "FAN_???",
    {"FAN_CLOEXEC", 0x1}, {"FAN_NONBLOCK", 0x2}, {"FAN_UNLIMITED_QUEUE", 0x10},
    {"FAN_UNLIMITED_MARKS", 0x20}, {"FAN_ENABLE_AUDIT", 0x40}, {"FAN_REPORT_PIDFD", 0x80},
    {"FAN_REPORT_TID", 0x100}, {"FAN_REPORT_FID", 0x200}, {"FAN_REPORT_DIR_FID", 0x400},
    {"FAN_REPORT_NAME", 0x800}, {"FAN_REPORT_TARGET_FID", 0x1000}, {"FAN_REPORT_FD_ERROR", 0x2000},
    {"FAN_REPORT_MNT", 0x4000});

static CONSTANTS(mark_flags, "FAN_MARK_???",
    {"FAN_MARK_ADD", 0x1}, {"FAN_MARK_REMOVE", 0x2}, {"FAN_MARK_FLUSH", 0x80},
    {"FAN_MARK_DONT_FOLLOW", 0x4}, {"FAN_MARK_ONLYDIR", 0x8}, {"FAN_MARK_MNTNS", 0x110},
    {"FAN_MARK_MOUNT", 0x10}, {"FAN_MARK_FILESYSTEM", 0x100}, {"FAN_MARK_IGNORED_MASK", 0x20},
    {"FAN_MARK_IGNORED_SURV_MODIFY", 0x40}, {"FAN_MARK_IGNORE", 0x400},
    {"FAN_MARK_EVICTABLE", 0x200});

static CONSTANTS(events, "FAN_???",
    {"FAN_ACCESS", 0x1}, {"FAN_MODIFY", 0x2}, {"FAN_ATTRIB", 0x4}, {"FAN_CLOSE_WRITE", 0x8},
    {"FAN_CLOSE_NOWRITE", 0x10}, {"FAN_OPEN", 0x20}, {"FAN_MOVED_FROM", 0x40},
    {"FAN_MOVED_TO", 0x80}, {"FAN_CREATE", 0x100}, {"FAN_DELETE", 0x200},
    {"FAN_DELETE_SELF", 0x400}, {"FAN_MOVE_SELF", 0x800}, {"FAN_OPEN_EXEC", 0x1000},
    {"FAN_Q_OVERFLOW", 0x4000}, {"FAN_FS_ERROR", 0x8000}, {"FAN_OPEN_PERM", 0x10000},
    {"FAN_ACCESS_PERM", 0x20000}, {"FAN_OPEN_EXEC_PERM", 0x40000}, {"FAN_DIR_MODIFY", 0x80000},
    {"FAN_PRE_ACCESS", 0x100000}, {"FAN_MNT_ATTACH", 0x1000000}, {"FAN_MNT_DETACH", 0x2000000},
    {"FAN_EVENT_ON_CHILD", 0x8000000}, {"FAN_RENAME", 0x10000000}, {"FAN_ONDIR", 0x40000000});

/* clang-format on */

static struct value *show_group_flags(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t word)
{
    uint64_t class = word & 0xc;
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
