/* Making, copying, locking and closing descriptors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(descriptor_flags, "FD_???", {"FD_CLOEXEC", 1});
static CONSTANTS(close_range_flags, "CLOSE_RANGE_???",
    {"CLOSE_RANGE_UNSHARE", 2}, {"CLOSE_RANGE_CLOEXEC", 4});
static CONSTANTS(eventfd_flags, "EFD_???",
    {"EFD_SEMAPHORE", 1}, {"EFD_CLOEXEC", 02000000}, {"EFD_NONBLOCK", 04000});
static CONSTANTS(flock_operations, "LOCK_???",
    {"LOCK_SH", 1}, {"LOCK_EX", 2}, {"LOCK_NB", 4}, {"LOCK_UN", 8}, {"LOCK_MAND", 32},
    {"LOCK_RW", 192}, {"LOCK_READ", 64}, {"LOCK_WRITE", 128});
static CONSTANTS(lock_types, "F_???",
    {"F_RDLCK", 0}, {"F_WRLCK", 1}, {"F_UNLCK", 2}, {"F_EXLCK", 4}, {"F_SHLCK", 8});
static CONSTANTS(owner_types, "F_OWNER_???",
    {"F_OWNER_TID", 0}, {"F_OWNER_PID", 1}, {"F_OWNER_PGRP", 2});
static CONSTANTS(notify_events, "DN_???",
    {"DN_ACCESS", 0x1}, {"DN_MODIFY", 0x2}, {"DN_CREATE", 0x4}, {"DN_DELETE", 0x8},
    {"DN_RENAME", 0x10}, {"DN_ATTRIB", 0x20}, {"DN_MULTISHOT", 0x80000000});
static CONSTANTS(seals, "F_SEAL_???",
    {"F_SEAL_SEAL", 0x1}, {"F_SEAL_SHRINK", 0x2}, {"F_SEAL_GROW", 0x4}, {"F_SEAL_WRITE", 0x8},
    {"F_SEAL_FUTURE_WRITE", 0x10}, {"F_SEAL_EXEC", 0x20});
static CONSTANTS(write_lives, "RWH_WRITE_LIFE_???",
    {"RWH_WRITE_LIFE_NOT_SET", 0}, {"RWH_WRITE_LIFE_NONE", 1}, {"RWH_WRITE_LIFE_SHORT", 2},
    {"RWH_WRITE_LIFE_MEDIUM", 3}, {"RWH_WRITE_LIFE_LONG", 4}, {"RWH_WRITE_LIFE_EXTREME", 5});

#define LOCK(offset, pid_flags) STRUCT( \
    {"l_type", ENUM_OF(2, lock_types)}, {"l_whence", ENUM_OF(2, whences)}, {"l_start", offset}, \
    {"l_len", offset}, {"l_pid", PID, pid_flags})
#define SET_LOCK(offset) IN(LOCK(offset, FIELD_HIDDEN))
#define GET_LOCK(offset) OUT(LOCK(offset, 0))
#define RETURNS(result)  CALL(result, NO_ARGS)

static const struct type owner = {STRUCT_OF({"type", ENUM(owner_types)}, 
    {"pid", CHOICE(CASES({"F_OWNER_TID", 0, .type = PID}, {"F_OWNER_PID", 1, .type = PID},
                         {"F_OWNER_PGRP", 2, .type = PGID}), INT, FIELD("type"))})};
static const struct type delegation = {STRUCT_OF(
    {"d_flags", HEX}, {"d_type", ENUM_OF(2, lock_types)}, {"__pad", HEX16})};

static CONSTANTS(commands, "F_???",
    {"F_DUPFD", 0, .type = CALL(FD, {"arg", LONG})},
    {"F_GETFD", 1, .type = RETURNS(NOTED("flags", FLAGS(descriptor_flags)))},
    {"F_SETFD", 2, .type = FLAGS(descriptor_flags)},
    {"F_GETFL", 3, .type = RETURNS(NOTED("flags", FLAGS(open_flags), .marks = MARK_NAMED))},
    {"F_SETFL", 4, .type = FLAGS(open_flags)},
    {"F_GETLK", 5, .type = GET_LOCK(LONG)},
    {"F_SETLK", 6, .type = SET_LOCK(LONG)},
    {"F_SETLKW", 7, .type = SET_LOCK(LONG)},
    {"F_SETOWN", 8, .type = PID_OR_GROUP},
    {"F_GETOWN", 9, .type = RETURNS(PID_OR_GROUP)},
    {"F_SETSIG", 10, .type = SIGNAL},
    {"F_GETSIG", 11, .type = RETURNS(&signal_result_type)},
    {"F_GETLK64", 12, .type = BY_WORD_SIZE(HEX_LONG, GET_LOCK(S64))},
    {"F_SETLK64", 13, .type = BY_WORD_SIZE(HEX_LONG, SET_LOCK(S64))},
    {"F_SETLKW64", 14, .type = BY_WORD_SIZE(HEX_LONG, SET_LOCK(S64))},
    {"F_SETOWN_EX", 15, .type = IN(&owner)},
    {"F_GETOWN_EX", 16, .type = OUT(&owner)},
    {"F_GETOWNER_UIDS", 17},
    {"F_OFD_GETLK", 36, .type = GET_LOCK(S64)},
    {"F_OFD_SETLK", 37, .type = SET_LOCK(S64)},
    {"F_OFD_SETLKW", 38, .type = SET_LOCK(S64)},
    {"F_SETLEASE", 1024, .type = ENUM_OF(WORD, lock_types)},
    {"F_GETLEASE", 1025, .type = RETURNS(NOTED(NULL, ENUM(lock_types), .marks = MARK_NAMED))},
    {"F_NOTIFY", 1026, .type = FLAGS_OF(WORD, notify_events)},
    {"F_DUPFD_QUERY", 1027, .type = FD},
    {"F_CREATED_QUERY", 1028},
    {"F_CANCELLK", 1029},
    {"F_DUPFD_CLOEXEC", 1030, .type = CALL(FD, {"arg", LONG})},
    {"F_SETPIPE_SZ", 1031, .type = LONG},
    {"F_GETPIPE_SZ", 1032, .type = VOID},
    {"F_ADD_SEALS", 1033, .type = FLAGS_OF(WORD, seals)},
    {"F_GET_SEALS", 1034, .type = RETURNS(NOTED("seals", FLAGS(seals)))},
    {"F_GET_RW_HINT", 1035, .type = OUT(ENUM_OF(8, write_lives))},
    {"F_SET_RW_HINT", 1036, .type = IN(ENUM_OF(8, write_lives))},
    {"F_GET_FILE_RW_HINT", 1037, .type = OUT(ENUM_OF(8, write_lives))},
    {"F_SET_FILE_RW_HINT", 1038, .type = IN(ENUM_OF(8, write_lives))},
    {"F_GETDELEG", 1039, .type = OUT(&delegation)},
    {"F_SETDELEG", 1040, .type = IN(&delegation)});

#define PIPE_ENDS {"pipefd", OUT_ARRAY(FD, FIXED(2))}

const struct syscall_row descriptor_syscalls[] = {
    SYSCALL("close", CLASS_DESC, ULONG, {"fd", FD}),
    SYSCALL("close_range", 0, ULONG,
        {"first", UINT}, {"last", UINT}, {"flags", FLAGS(close_range_flags)}),
    SYSCALL("dup", CLASS_DESC, FD, {"oldfd", FD}),
    SYSCALL("dup2", CLASS_DESC, FD, {"oldfd", FD}, {"newfd", FD}),
    SYSCALL("dup3", CLASS_DESC, FD, {"oldfd", FD}, {"newfd", FD}, {"flags", FLAGS(open_modifiers)}),
    SYSCALL("pipe", CLASS_DESC, ULONG, PIPE_ENDS),
    SYSCALL("pipe2", CLASS_DESC, ULONG, PIPE_ENDS, {"flags", FLAGS(open_modifiers)}),
    SYSCALL("eventfd", CLASS_DESC, FD, {"initval", UINT}),
    SYSCALL("eventfd2", CLASS_DESC, FD, {"initval", UINT}, {"flags", FLAGS(eventfd_flags)}),
    SYSCALL("flock", CLASS_DESC, ULONG, {"fd", FD}, {"op", FLAGS(flock_operations)}),
    SYSCALL("fcntl fcntl64", CLASS_DESC, ULONG,
        {"fd", FD}, {"op", ENUM(commands)}, {"arg", CHOICE(&commands, HEX_LONG, ARG(1))}),
    {0},
};
