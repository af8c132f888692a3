/* Mounts, quotas and keys. Each call names something that does not exist, so that it fails. */
#include "calls.h"

#include <linux/keyctl.h>
#include <linux/mount.h>
#include <linux/quota.h>
#include <stdbool.h>

enum {
    STATMOUNT = 457,
    LISTMOUNT = 458,
    OPEN_TREE_ATTR = 467,
    NO_KEY = 0
};

static char *missing;

static void old_interface(void)
{
    char *name = text("a name that is longer than the limit of 32");
    static const unsigned long flags[] = {0,          MS_RDONLY | MS_NOSUID, MS_MGC_VAL,
                                          MS_REMOUNT, MS_BIND | MS_REC,      MS_MOVE,
                                          MS_PRIVATE, MS_MGC_VAL | MS_NODEV, MS_REMOUNT | MS_BIND};
    for (size_t i = 0; i < sizeof flags / sizeof flags[0]; i++)
        CALL(mount, name, missing, name, flags[i], name);
    CALL(mount, NULL, NULL, BAD, 0x200, NULL);
    CALL(umount2, missing, DIRTY(2));
    CALL(umount2, missing, 0x100);
    CALL(pivot_root, missing, missing);
}

static void new_interface(void)
{
    char *name = text("a name that is longer than the limit of 32");
    CALL(fsopen, name, 0x10);
    CALL(fspick, AT_FDCWD, missing, FSPICK_CLOEXEC);
    CALL(fspick, AT_FDCWD, missing, 0x100);
    for (int command = 0; command <= 9; command++)
        CALL(fsconfig, -1, DIRTY(command), name, name, command == 2 ? 5 : AT_FDCWD);
    CALL(fsconfig, -1, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
    CALL(fsmount, -1, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOATIME);
    CALL(fsmount, -1, 0x100, 0x100);
    CALL(fsmount, -1, 0, 0);
    CALL(move_mount, -1, missing, AT_FDCWD, missing, MOVE_MOUNT_F_EMPTY_PATH);
    CALL(move_mount, -1, missing, AT_FDCWD, missing, 8);
    CALL(open_tree, AT_FDCWD, missing, OPEN_TREE_CLOEXEC);
    CALL(open_tree, AT_FDCWD, missing, 0x10);
    void *attributes = PUT(uint64_t[5], MOUNT_ATTR_IDMAP | 0x20, MOUNT_ATTR__ATIME, MS_SLAVE, 9, 1);
    CALL(mount_setattr, AT_FDCWD, missing, AT_RECURSIVE, attributes, 32);
    CALL(mount_setattr, AT_FDCWD, missing, 1, attributes, 40);
    CALL(mount_setattr, AT_FDCWD, missing, 0, attributes, 31);
    CALL(mount_setattr, AT_FDCWD, missing, 0, PUT(uint64_t[4], 0, 0x100, 3, -1), 32);
}

#if __SIZEOF_LONG__ == 8 /* strace 6.1, which the 32-bit text comes from, lacks these */
static void listing(void)
{
    CALL_NUMBER(OPEN_TREE_ATTR, AT_FDCWD, missing, 0, PUT(uint64_t[4], 1), 32);
    CALL_NUMBER(LISTMOUNT, PUT(uint64_t[3], 24, -1, 5), PUT(uint64_t[4], 7, 8), 4, 0x100);
    CALL_NUMBER(LISTMOUNT, PUT(uint64_t[5], 40 | 3ULL << 32, 9, 0, 6, 1), NULL, 0, 0x101);
    CALL_NUMBER(LISTMOUNT, PUT(uint64_t[3], 8), BAD, 1, 0x100);
    CALL_NUMBER(LISTMOUNT, PUT(uint64_t[3], 32), BAD, 1, 0x100);
    static const uint64_t masks[] = {0, 0x3, 0x7fff};
    for (size_t i = 0; i < sizeof masks / sizeof masks[0]; i++) {
        uint32_t *status = room(600);
        for (uint32_t word = 0; word < 48; word++)
            status[word] = word % 3;
        status[0] = 600;
        status[6] = 0xef53;
        status[7] = 0;
        memcpy(status + 2, &masks[i], sizeof masks[i]);
        static const char strings[] = "a name that is longer than the limit of 32\0cd\0ef";
        memcpy(status + 128, strings, sizeof strings);
        CALL_NUMBER(STATMOUNT, PUT(uint64_t[4], 32, 9, masks[i]), status, 600, 0x100);
    }
    CALL_NUMBER(STATMOUNT, PUT(uint64_t[4], 32 | 3ULL << 32, 9, 1 << 30), BAD, 512, 0x101);
}
#endif

static void quotas(void)
{
    for (unsigned command = Q_SYNC; command <= Q_GETNEXTQUOTA + 1; command++)
        CALL(quotactl, DIRTY(QCMD(command, GRPQUOTA)), missing, 2,
             command == Q_QUOTAON ? missing : counting(72));
    for (unsigned command = 'X' << 8 | 1; command <= ('X' << 8 | 9); command++)
        CALL(quotactl, QCMD(command, PRJQUOTA), missing, -1, counting(160));
    CALL(quotactl_fd, -1, QCMD((unsigned)Q_SETINFO, USRQUOTA), 0, BAD);
    CALL(quotactl_fd, -1, QCMD((unsigned)Q_GETQUOTA, 9), 1000, counting(72));
}

static void keys(void)
{
    char *type = text("no such type");
    CALL(add_key, type, text("name"), text("secret"), 6, DIRTY(KEY_SPEC_SESSION_KEYRING));
    CALL(request_key, type, text("name"), NULL, 1234);
    for (int operation = 0; operation <= 33; operation++) {
        bool has_no_key = operation == KEYCTL_JOIN_SESSION_KEYRING ||
                          operation == KEYCTL_SET_REQKEY_KEYRING ||
                          operation == KEYCTL_SESSION_TO_PARENT;
        if (!has_no_key)
            CALL(keyctl, DIRTY(operation), operation == KEYCTL_ASSUME_AUTHORITY ? -99 : NO_KEY,
                 type, 4, -4);
    }
    CALL(keyctl, KEYCTL_JOIN_SESSION_KEYRING, BAD);
    CALL(keyctl, KEYCTL_SET_REQKEY_KEYRING, 99);
    CALL(keyctl, KEYCTL_SETPERM, NO_KEY, -1);
    CALL(keyctl, KEYCTL_SETPERM, NO_KEY, 0x40);
    CALL(keyctl, KEYCTL_MOVE, NO_KEY, -2, -5, 2);
    CALL(keyctl, KEYCTL_REJECT, NO_KEY, 1, 999, -8);
    CALL(keyctl, KEYCTL_DH_COMPUTE, PUT(int[3], NO_KEY, -1, 3), type, 4, NULL);
    CALL(keyctl, KEYCTL_INSTANTIATE_IOV, NO_KEY, PUT(long[2], (long)type, 2), 1, -9);
}

int main(void)
{
    begin_calls();
    missing = text("missing");
    old_interface();
    new_interface();
#if __SIZEOF_LONG__ == 8
    listing();
#endif
    quotas();
    keys();
    return end_calls();
}
