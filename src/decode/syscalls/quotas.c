/* Disk quotas: the generic commands, and those that began with XFS. */
#include "decode/rows.h"
#include "decode/syscalls/families.h"
#include "decode/uapi/mounts.h"

enum {
    COMMAND_SHIFT = 8,
    KIND_BITS = 0xff
};

/* clang-format off */

static CONSTANTS(kinds, "???QUOTA", NAMES(USRQUOTA, GRPQUOTA, PRJQUOTA));
static CONSTANTS(formats, "QFMT_???",
    NAMES(QFMT_VFS_OLD, QFMT_VFS_V0, QFMT_OCFS2, QFMT_VFS_V1, QFMT_SHMEM));
static CONSTANTS(file_flags, "DQF_???", NAMES(DQF_ROOT_SQUASH, DQF_SYS_FILE));
static CONSTANTS(file_parts, "IIF_???", NAMES(IIF_BGRACE, IIF_IGRACE, IIF_FLAGS));
static CONSTANTS(limit_parts, "QIF_???",
    NAMES(QIF_BLIMITS, QIF_SPACE, QIF_ILIMITS, QIF_INODES, QIF_BTIME, QIF_ITIME));
static CONSTANTS(xfs_kinds, "FS_???_QUOTA", NAMES(FS_USER_QUOTA, FS_PROJ_QUOTA, FS_GROUP_QUOTA));
static CONSTANTS(xfs_states, "FS_QUOTA_???", ALL(FS_QUOTA_));

#define DETAIL(name, type) {name, type, FIELD_VERBOSE}

static const struct type file_information = {STRUCT_OF(
    {"dqi_bgrace", U64}, {"dqi_igrace", U64}, {"dqi_flags", FLAGS(file_flags)},
    {"dqi_valid", FLAGS(file_parts)})};

#define LIMITS \
    {"dqb_bhardlimit", U64}, {"dqb_bsoftlimit", U64}, {"dqb_curspace", U64}, \
    {"dqb_ihardlimit", U64}, {"dqb_isoftlimit", U64}, {"dqb_curinodes", U64}, \
    DETAIL("dqb_btime", U64), DETAIL("dqb_itime", U64), DETAIL("dqb_valid", FLAGS(limit_parts))
static const struct type limits = {.flags = TYPE_PACKED, STRUCT_OF(LIMITS)};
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
static const struct type xfs_versioned_status = {.width = 160, STRUCT_OF(
    XFS_VERSION, DETAIL("qs_incoredqs", UINT), DETAIL("qs_uquota", XFS_FILE(24)),
    DETAIL("qs_gquota", XFS_FILE(24)), DETAIL("qs_pquota", XFS_FILE(24)), XFS_GRACE)};

#define COMMAND(name, ...) {#name, (uint32_t)UAPI_##name << COMMAND_SHIFT, .type = __VA_ARGS__}
#define OLD(name, number)  {"Q_" #name, (number) << 2 * COMMAND_SHIFT}
#define FOR_ID(type)       REST({"id", UID}, {"addr", type})
#define FOR_ALL(type)      REST({"addr", type, .at = ARG(3)})

static CONSTANTS(commands, "Q_???",
    COMMAND(Q_SYNC, REST(NO_ARGS)),
    COMMAND(Q_QUOTAON, REST({"id", ENUM(formats)}, {"addr", PATH})),
    COMMAND(Q_QUOTAOFF, REST(NO_ARGS)),
    COMMAND(Q_GETFMT, FOR_ALL(OUT(ENUM(formats)))),
    COMMAND(Q_GETINFO, FOR_ALL(OUT(&file_information))),
    COMMAND(Q_SETINFO, FOR_ALL(IN(&file_information))),
    COMMAND(Q_GETQUOTA, FOR_ID(OUT(&limits))),
    COMMAND(Q_SETQUOTA, FOR_ID(IN(&limits))),
    COMMAND(Q_GETNEXTQUOTA, FOR_ID(OUT(&next_limits))),
    COMMAND(Q_XQUOTAON, FOR_ALL(IN(FLAGS(xfs_states)))),
    COMMAND(Q_XQUOTAOFF, FOR_ALL(IN(FLAGS(xfs_states)))),
    COMMAND(Q_XGETQUOTA, FOR_ID(OUT(&xfs_limits))),
    COMMAND(Q_XSETQLIM, FOR_ID(IN(&xfs_limits))),
    COMMAND(Q_XGETQSTAT, FOR_ALL(OUT(&xfs_status))),
    COMMAND(Q_XQUOTARM, FOR_ALL(IN(FLAGS(xfs_kinds)))),
    COMMAND(Q_XQUOTASYNC, REST(NO_ARGS)),
    COMMAND(Q_XGETQSTATV, FOR_ALL(OUT(&xfs_versioned_status))),
    COMMAND(Q_XGETNEXTQUOTA, FOR_ID(OUT(&xfs_limits))),

    /* Linux 2.4 had these. */
    OLD(V1_QUOTAON, 1), OLD(V1_QUOTAOFF, 2), OLD(V1_GETQUOTA, 3), OLD(V1_SETQUOTA, 4),
    OLD(V1_SETUSE, 5), OLD(V1_SYNC, 6), OLD(SETQLIM, 7), OLD(V1_GETSTATS, 8), OLD(V2_GETINFO, 9),
    OLD(V2_SETINFO, 10), OLD(V2_SETGRACE, 11), OLD(V2_SETFLAGS, 12), OLD(V2_GETQUOTA, 13),
    OLD(V2_SETQUOTA, 14), OLD(V2_SETUSE, 15), OLD(V1_RSQUASH, 16), OLD(V2_GETSTATS, 17));

/* clang-format on */

static struct value *show_operation(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t word)
{
    struct value *command = show_enum(decoder, &commands, word & ~(uint64_t)KIND_BITS);
    command->number >>= COMMAND_SHIFT;
    struct value *operation = show_macro(decoder, "QCMD", command);
    value_add(operation, NULL, show_enum(decoder, &kinds, word & KIND_BITS));
    return show_standing_for(decoder, operation, show_unsigned(decoder, word));
}

/* clang-format off */

#define OPERATION   {"op", SHOWN_BY(4, show_operation)}
#define OPERANDS(n) {NULL, CHOICE(&commands, FOR_ID(ADDR), ARG(n), .mask = ~(uint32_t)KIND_BITS)}

const struct syscall_row quota_syscalls[] = {
    SYSCALL("quotactl", CLASS_FILE, ULONG, OPERATION, {"special", PATH}, OPERANDS(0)),
    SYSCALL("quotactl_fd", CLASS_DESC, ULONG, {"fd", FD}, OPERATION, OPERANDS(1)),
    {0},
};
