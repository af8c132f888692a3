/* Users and groups. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

const struct type old_uid_type = {.width = WIDTH_OLD_ID, .show = show_id};

enum {
    GROUP_LIMIT = 65536
};

/* clang-format off */

/* Each call has a twin for 32-bit ids where its own have 16. */
#define ID_ROWS(suffix, id) \
    SYSCALL("getuid" suffix " geteuid" suffix " getgid" suffix " getegid" suffix, \
        CLASS_CREDS | CLASS_PURE, ULONG, NO_ARGS), \
    SYSCALL("setuid" suffix " setgid" suffix, CLASS_CREDS, ULONG, {"uid", id}), \
    SYSCALL("setfsuid" suffix " setfsgid" suffix, CLASS_CREDS, ULONG, {"fsuid", id}), \
    SYSCALL("setreuid" suffix " setregid" suffix, CLASS_CREDS, ULONG, {"ruid", id}, {"euid", id}), \
    SYSCALL("setresuid" suffix " setresgid" suffix, CLASS_CREDS, ULONG, \
        {"ruid", id}, {"euid", id}, {"suid", id}), \
    SYSCALL("getresuid" suffix " getresgid" suffix, CLASS_CREDS, ULONG, \
        {"ruid", OUT(id)}, {"euid", OUT(id)}, {"suid", OUT(id)}), \
    SYSCALL("getgroups" suffix, CLASS_CREDS, ULONG, \
        {"size", INT}, {"list", OUT_ARRAY(id, RESULT, .most = GROUP_LIMIT)}), \
    SYSCALL("setgroups" suffix, CLASS_CREDS, ULONG, \
        {"size", INT}, {"list", IN_ARRAY(id, INT_ARG(0), .most = GROUP_LIMIT)})

const struct syscall_row credential_syscalls[] = {
    ID_ROWS("", OLD_UID),
    ID_ROWS("32", UID),
    {0},
};
