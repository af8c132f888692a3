/* Disk quotas: the generic commands, and those that began with XFS. */
#include "decode/rows.h"
#include "decode/syscalls/families.h"

enum {
    COMMAND_SHIFT = 8,
    KIND_BITS = 0xff
};

/* clang-format off */

static CONSTANTS(kinds, "???QUOTA", {"USRQUOTA", 0}, {"GRPQUOTA", 1}, {"PRJQUOTA", 2});
static CONSTANTS(formats, "QFMT_VFS_???",
    {"QFMT_VFS_OLD", 1}, {"QFMT_VFS_V0", 2}, {"QFMT_OCFS2", 3}, {"QFMT_VFS_V1", 4});
static CONSTANTS(file_flags, "DQF_???", {"DQF_ROOT_SQUASH", 0x1}, {"DQF_SYS_FILE", 0x10000});
static CONSTANTS(file_parts, "IIF_???", {"IIF_BGRACE", 1}, {"IIF_IGRACE", 2}, {"IIF_FLAGS", 4});
static CONSTANTS(limit_parts, "QIF_???",
    {"QIF_BLIMITS", 0x1}, {"QIF_SPACE", 0x2}, {"QIF_ILIMITS", 0x4}, {"QIF_INODES", 0x8},
    {"QIF_BTIME", 0x10}, {"QIF_ITIME", 0x20});
static CONSTANTS(xfs_kinds, "FS_???_QUOTA",
    {"FS_USER_QUOTA", 1}, {"FS_PROJ_QUOTA", 2}, {"FS_GROUP_QUOTA", 4});
static CONSTANTS(xfs_states, "FS_QUOTA_???",
    {"FS_QUOTA_UDQ_ACCT", 0x1}, {"FS_QUOTA_UDQ_ENFD", 0x2}, {"FS_QUOTA_GDQ_ACCT", 0x4},
    {"FS_QUOTA_GDQ_ENFD", 0x8}, {"FS_QUOTA_PDQ_ACCT", 0x10}, {"FS_QUOTA_PDQ_ENFD", 0x20});

#define DETAIL(name, type) {name, type, FIELD_VERBOSE}

static const struct type file_information = {STRUCT_OF(
    {"dqi_bgrace", U64}, {"dqi_igrace", U64}, {"dqi_flags", FLAGS(file_flags)},
    {"dqi_valid", FLAGS(file_parts)})};

#define LIMITS \
    {"dqb_bhardlimit", U64}, {"dqb_bsoftlimit", U64}, {"dqb_curspace", U64}, \
    {"dqb_ihardlimit", U64}, {"dqb_isoftlimit", U64}, {"dqb_curinodes", U64}, \
    DETAIL("dqb_btime", U64), DETAIL("dqb_itime", U64), DETAIL("dqb_valid", FLAGS(limit_parts))
static const struct type limits = {STRUCT_OF(LIMITS)};
static const struct type next_limits = {STRUCT_OF(LIMITS, {"dqb_id", UINT})};

static const struct type xfs_limits = {.width = 112, STRUCT_OF(
    {"d_version", S8}, {"d_flags", FLAGS_OF(1, xfs_kinds)}, {"d_fieldmask", HEX16}, {"d_id", UINT},
    {"d_blk_hardlimit", U64}, {"d_blk_softlimit", U64}, {"d_ino_hardlimit", U64},
    {"d_ino_softlimit", U64}, {"d_bcount", U64}, {"d_icount", U64}, DETAIL("d_itimer", INT),
    DETAIL("d_btimer", INT), DETAIL("d_iwarns", U16), DETAIL("d_bwarns", U16), PAD(4),
    DETAIL("d_rtb_hardlimit", U64), DETAIL("d_rtb_softlimit", U64), DETAIL("d_rtbcount", U64),
    DETAIL("d_rtbtimer", INT), DETAIL("d_rtbwarns", U16))};

#define XFS_FILE(size) TYPE(.width = (size), \
    STRUCT_OF({"qfs_ino", U64}, {"qfs_nblks", U64}, {"qfs_nextents", UINT}))
#define XFS_VERSION {"qs_version", S8}, DETAIL("qs_flags", FLAGS_OF(2, xfs_states))
#define XFS_GRACE \
    DETAIL("qs_btimelimit", INT), DETAIL("qs_itimelimit", INT), DETAIL("qs_rtbtimelimit", INT), \
    DETAIL("qs_bwarnlimit", U16), DETAIL("qs_iwarnlimit", U16)
static const struct type xfs_status = {STRUCT_OF(
    XFS_VERSION, PAD(1), DETAIL("qs_uquota", XFS_FILE(0)), DETAIL("qs_gquota", XFS_FILE(0)),
    DETAIL("qs_incoredqs", UINT), XFS_GRACE)};
static const struct type xfs_versioned_status = {STRUCT_OF(
    XFS_VERSION, DETAIL("qs_incoredqs", UINT), DETAIL("qs_uquota", XFS_FILE(24)),
    DETAIL("qs_gquota", XFS_FILE(24)), DETAIL("qs_pquota", XFS_FILE(24)), XFS_GRACE)};

#define GENERIC(number) ((0x800000U + (number)) << COMMAND_SHIFT)
#define XFS(number)     ((0x5800U + (number)) << COMMAND_SHIFT)
#define FOR_ID(type)    REST({"id", UID}, {"addr", type})
#define FOR_ALL(type)   REST({"addr", type, .at = ARG(3)})

static CONSTANTS(commands, "Q_???",
    {"Q_SYNC", GENERIC(1), .type = REST(NO_ARGS)},
    {"Q_QUOTAON", GENERIC(2), .type = REST({"id", ENUM(formats)}, {"addr", PATH})},
    {"Q_QUOTAOFF", GENERIC(3), .type = REST(NO_ARGS)},
    {"Q_GETFMT", GENERIC(4), .type = FOR_ALL(OUT(ENUM(formats)))},
    {"Q_GETINFO", GENERIC(5), .type = FOR_ALL(OUT(&file_information))},
    {"Q_SETINFO", GENERIC(6), .type = FOR_ALL(IN(&file_information))},
    {"Q_GETQUOTA", GENERIC(7), .type = FOR_ID(OUT(&limits))},
    {"Q_SETQUOTA", GENERIC(8), .type = FOR_ID(IN(&limits))},
    {"Q_GETNEXTQUOTA", GENERIC(9), .type = FOR_ID(OUT(&next_limits))},
    {"Q_XQUOTAON", XFS(1), .type = FOR_ALL(IN(FLAGS(xfs_states)))},
    {"Q_XQUOTAOFF", XFS(2), .type = FOR_ALL(IN(FLAGS(xfs_states)))},
    {"Q_XGETQUOTA", XFS(3), .type = FOR_ID(OUT(&xfs_limits))},
    {"Q_XSETQLIM", XFS(4), .type = FOR_ID(IN(&xfs_limits))},
    {"Q_XGETQSTAT", XFS(5), .type = FOR_ALL(OUT(&xfs_status))},
    {"Q_XQUOTARM", XFS(6), .type = FOR_ALL(IN(FLAGS(xfs_kinds)))},
    {"Q_XQUOTASYNC", XFS(7), .type = REST(NO_ARGS)},
    {"Q_XGETQSTATV", XFS(8), .type = FOR_ALL(OUT(&xfs_versioned_status))},
    {"Q_XGETNEXTQUOTA", XFS(9), .type = FOR_ID(OUT(&xfs_limits))});

/* clang-format on */

static struct value *show_operation(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t word)
{
    struct value *command = show_enum(decoder, &commands, word & ~(uint64_t)KIND_BITS);
    command->number >>= COMMAND_SHIFT;
    struct value *operation = show_macro(decoder, "QCMD", command);
    value_add(operation, NULL, show_enum(decoder, &kinds, word & KIND_BITS));
    return operation;
}

/* clang-format off */

#define OPERATION   {"op", SHOWN_BY(4, show_operation)}
#define OPERANDS(n) {NULL, CHOICE(&commands, FOR_ID(ADDR), ARG(n), .mask = ~(uint32_t)KIND_BITS)}

const struct syscall_row quota_syscalls[] = {
    SYSCALL("quotactl", CLASS_FILE, ULONG, OPERATION, {"special", PATH}, OPERANDS(0)),
    SYSCALL("quotactl_fd", CLASS_DESC, ULONG, {"fd", FD}, OPERATION, OPERANDS(1)),
    {0},
};
