/* Making, copying, locking and closing descriptors. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

/* clang-format off */

static CONSTANTS(descriptor_flags, "FD_???", NAMED(FD_CLOEXEC));
static CONSTANTS(close_range_flags, "CLOSE_RANGE_???",
    NAMED(CLOSE_RANGE_UNSHARE), NAMED(CLOSE_RANGE_CLOEXEC));
static CONSTANTS(eventfd_flags, "EFD_???", ALL(EFD_));
static CONSTANTS(flock_operations, "LOCK_???",
    NAMES(LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN, LOCK_MAND, LOCK_RW, LOCK_READ, LOCK_WRITE));
static CONSTANTS(lock_types, "F_???", NAMES(F_RDLCK, F_WRLCK, F_UNLCK, F_EXLCK, F_SHLCK));
static CONSTANTS(owner_types, "F_OWNER_???", ALL(F_OWNER_));
static CONSTANTS(notify_events, "DN_???", ALL(DN_));
static CONSTANTS(seals, "F_SEAL_???", ALL(F_SEAL_));
static CONSTANTS(write_lives, "RWH_WRITE_LIFE_???", ALL(RWH_WRITE_LIFE_));

#define LOCK(offset, pid_flags) STRUCT( \
    {"l_type", ENUM_OF(2, lock_types)}, {"l_whence", ENUM_OF(2, whences)}, {"l_start", offset}, \
    {"l_len", offset}, {"l_pid", PID, pid_flags})
#define SET_LOCK(offset) IN(LOCK(offset, FIELD_HIDDEN))
#define GET_LOCK(offset) OUT(LOCK(offset, 0))
#define RETURNS(result)  CALL(result, NO_ARGS)

static const struct type owner = {STRUCT_OF({"type", ENUM(owner_types)}, 
    {"pid", CHOICE(CASES(NAMED(F_OWNER_TID, .type = PID), NAMED(F_OWNER_PID, .type = PID),
                         NAMED(F_OWNER_PGRP, .type = PGID)), INT, FIELD("type"))})};
static const struct type delegation = {STRUCT_OF(
    {"d_flags", HEX}, {"d_type", ENUM_OF(2, lock_types)}, {"__pad", HEX16})};

static CONSTANTS(commands, "F_???",
    NAMED(F_DUPFD, .type = CALL(FD, {"arg", LONG})),
    NAMED(F_GETFD, .type = RETURNS(NOTED("flags", FLAGS_OF(4, descriptor_flags, .marks = MARK_BARE)))),
    NAMED(F_SETFD, .type = FLAGS(descriptor_flags)),
    NAMED(F_GETFL, .type = RETURNS(NOTED("flags", FLAGS(open_flags), .marks = MARK_NAMED))),
    NAMED(F_SETFL, .type = FLAGS(open_flags)),
    NAMED(F_GETLK, .type = GET_LOCK(LONG)),
    NAMED(F_SETLK, .type = SET_LOCK(LONG)),
    NAMED(F_SETLKW, .type = SET_LOCK(LONG)),
    NAMED(F_SETOWN, .type = PID_OR_GROUP),
    NAMED(F_GETOWN, .type = RETURNS(PID_OR_GROUP)),
    NAMED(F_SETSIG, .type = SIGNAL),
    NAMED(F_GETSIG, .type = RETURNS(&signal_result_type)),
    NAMED(F_GETLK64, .type = BY_WORD_SIZE(HEX_LONG, GET_LOCK(S64))),
    NAMED(F_SETLK64, .type = BY_WORD_SIZE(HEX_LONG, SET_LOCK(S64))),
    NAMED(F_SETLKW64, .type = BY_WORD_SIZE(HEX_LONG, SET_LOCK(S64))),
    NAMED(F_SETOWN_EX, .type = IN(&owner)),
    NAMED(F_GETOWN_EX, .type = OUT(&owner)),
    NAMED(F_GETOWNER_UIDS),
    NAMED(F_OFD_GETLK, .type = GET_LOCK(S64)),
    NAMED(F_OFD_SETLK, .type = SET_LOCK(S64)),
    NAMED(F_OFD_SETLKW, .type = SET_LOCK(S64)),
    NAMED(F_SETLEASE, .type = ENUM_OF(WORD, lock_types)),
    NAMED(F_GETLEASE, .type = RETURNS(NOTED(NULL, ENUM(lock_types), .marks = MARK_NAMED))),
    NAMED(F_NOTIFY, .type = FLAGS_OF(WORD, notify_events)),
    NAMED(F_DUPFD_QUERY, .type = FD),
    NAMES(F_CREATED_QUERY, F_CANCELLK),
    NAMED(F_DUPFD_CLOEXEC, .type = CALL(FD, {"arg", LONG})),
    NAMED(F_SETPIPE_SZ, .type = LONG),
    NAMED(F_GETPIPE_SZ, .type = VOID),
    NAMED(F_ADD_SEALS, .type = FLAGS_OF(WORD, seals)),
    NAMED(F_GET_SEALS, .type = RETURNS(NOTED("seals", FLAGS_OF(4, seals, .marks = MARK_BARE)))),
    NAMED(F_GET_RW_HINT, .type = OUT(ENUM_OF(8, write_lives))),
    NAMED(F_SET_RW_HINT, .type = IN(ENUM_OF(8, write_lives))),
    NAMED(F_GET_FILE_RW_HINT, .type = OUT(ENUM_OF(8, write_lives))),
    NAMED(F_SET_FILE_RW_HINT, .type = IN(ENUM_OF(8, write_lives))),
    NAMED(F_GETDELEG, .type = OUT(&delegation)),
    NAMED(F_SETDELEG, .type = IN(&delegation)));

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
