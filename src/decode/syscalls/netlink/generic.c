/* NETLINK_GENERIC. The kernel numbers its families as they register, and one of them lists all. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"
#include "host/generic_families.h"

static struct value *show_family(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t number)
{
    const char *name = generic_family_name((uint16_t)number);
    return commented(show_symbol(decoder, number, name), name ? NULL : "GENERIC_FAMILY_???");
}

/* clang-format off */

static CONSTANTS(commands, "CTRL_CMD_???", ENUMERATORS(CTRL_CMD_UNSPEC));
static CONSTANTS(operation_flags, "GENL_???",
    NAMES(GENL_ADMIN_PERM, GENL_CMD_CAP_DO, GENL_CMD_CAP_DUMP, GENL_CMD_CAP_HASPOL, GENL_UNS_ADMIN_PERM));
static CONSTANTS(value_types, "NL_ATTR_TYPE_???", ENUMERATORS(NL_ATTR_TYPE_INVALID));

static CONSTANTS(ethtool_requests, "ETHTOOL_MSG_???", ENUMERATORS(ETHTOOL_MSG_USER_NONE));
static CONSTANTS(ethtool_replies, "ETHTOOL_MSG_???", ENUMERATORS(ETHTOOL_MSG_KERNEL_NONE));

/* clang-format on */

/* A family's operations are requests, but strace names them as replies when the kernel lists them.
 */
static struct value *show_ethtool_command(struct decoder *decoder, UNUSED const struct type *type,
                                          uint64_t command)
{
    bool is_reply = decoder->exiting && decoder->options->like_strace;
    return show_enum(decoder, is_reply ? &ethtool_replies : &ethtool_requests, command);
}

/* clang-format off */

#define OPERATIONS(command) LIST_OF(NEST((const struct constants)CONSTANTS_OF("CTRL_ATTR_OP_???", \
    NAMED(CTRL_ATTR_OP_UNSPEC), HOLDS(CTRL_ATTR_OP_ID, command), \
    HOLDS(CTRL_ATTR_OP_FLAGS, ROOMY_FLAGS(4, operation_flags)))))
#define FAMILY_OF(name, table) {name, .type = OPERATIONS(ROOMY_ENUM(4, table))}

static CONSTANTS(devlink, "DEVLINK_CMD_???", ENUMERATORS(DEVLINK_CMD_UNSPEC));
static CONSTANTS(ioam, "IOAM6_CMD_???", ENUMERATORS(IOAM6_CMD_UNSPEC));
static CONSTANTS(multipath, "MPTCP_PM_CMD_???", ENUMERATORS(MPTCP_PM_CMD_UNSPEC));
static CONSTANTS(devices, "NETDEV_CMD_???", ENUMERATORS(NETDEV_CMD_DEV_GET));
static CONSTANTS(wireless, "NL80211_CMD_???", ENUMERATORS(NL80211_CMD_UNSPEC));
static CONSTANTS(segments, "SEG6_CMD_???", ENUMERATORS(SEG6_CMD_UNSPEC));
static CONSTANTS(tasks, "TASKSTATS_CMD_???", ENUMERATORS(TASKSTATS_CMD_UNSPEC), ENUMERATORS(CGROUPSTATS_CMD_UNSPEC));
static CONSTANTS(metrics, "TCP_METRICS_CMD_???", ENUMERATORS(TCP_METRICS_CMD_UNSPEC));
static CONSTANTS(thermal, "THERMAL_GENL_CMD_???", ENUMERATORS(THERMAL_GENL_CMD_UNSPEC));
static CONSTANTS(operations_by_family, NULL,
    FAMILY_OF("devlink", devlink), FAMILY_OF("IOAM6", ioam), FAMILY_OF("mptcp_pm", multipath),
    FAMILY_OF("netdev", devices), FAMILY_OF("nl80211", wireless), FAMILY_OF("SEG6", segments),
    FAMILY_OF("TASKSTATS", tasks), FAMILY_OF("tcp_metrics", metrics), FAMILY_OF("thermal", thermal),
    {"ethtool", .type = OPERATIONS(SHOWN_BY(4, show_ethtool_command, .most = 8))});

static CONSTANTS(group, "CTRL_ATTR_MCAST_GRP_???",
    HOLDS(CTRL_ATTR_MCAST_GRP_NAME, TEXT), HOLDS(CTRL_ATTR_MCAST_GRP_ID, HEX),
    ENUMERATORS(CTRL_ATTR_MCAST_GRP_UNSPEC));
static CONSTANTS(policy, "NL_POLICY_TYPE_ATTR_???",
    HOLDS(NL_POLICY_TYPE_ATTR_TYPE, ROOMY_ENUM(4, value_types)),
    HOLDS(NL_POLICY_TYPE_ATTR_MIN_VALUE_S, S64), HOLDS(NL_POLICY_TYPE_ATTR_MAX_VALUE_S, S64),
    HOLDS(NL_POLICY_TYPE_ATTR_MIN_VALUE_U, U64), HOLDS(NL_POLICY_TYPE_ATTR_MAX_VALUE_U, U64),
    HOLDS(NL_POLICY_TYPE_ATTR_MIN_LENGTH, UINT), HOLDS(NL_POLICY_TYPE_ATTR_MAX_LENGTH, UINT),
    HOLDS(NL_POLICY_TYPE_ATTR_POLICY_IDX, HEX), HOLDS(NL_POLICY_TYPE_ATTR_POLICY_MAXTYPE, HEX),
    HOLDS(NL_POLICY_TYPE_ATTR_BITFIELD32_MASK, HEX), HOLDS(NL_POLICY_TYPE_ATTR_MASK, HEX64),
    ENUMERATORS(NL_POLICY_TYPE_ATTR_UNSPEC));
static CONSTANTS(operation_policy, "CTRL_ATTR_POLICY_???",
    HOLDS(CTRL_ATTR_POLICY_DO, UINT), HOLDS(CTRL_ATTR_POLICY_DUMP, UINT),
    ENUMERATORS(CTRL_ATTR_POLICY_UNSPEC));

static CONSTANTS(control_attributes, "CTRL_ATTR_???",
    HOLDS(CTRL_ATTR_FAMILY_ID, HEX16), HOLDS(CTRL_ATTR_FAMILY_NAME, TEXT),
    HOLDS(CTRL_ATTR_VERSION, UINT), HOLDS(CTRL_ATTR_HDRSIZE, UINT), HOLDS(CTRL_ATTR_MAXATTR, UINT),
    HOLDS(CTRL_ATTR_OPS, CHOICE(&operations_by_family, OPERATIONS(ROOMY_ENUM(4, commands)),
        FIXED(K(CTRL_ATTR_FAMILY_NAME)))),
    HOLDS(CTRL_ATTR_MCAST_GROUPS, LIST_OF(NEST(group))),
    HOLDS(CTRL_ATTR_POLICY, LIST_OF(LIST_OF(NEST(policy)))),
    HOLDS(CTRL_ATTR_OP_POLICY, LIST_OF(NEST(operation_policy))), HOLDS(CTRL_ATTR_OP, UINT),
    ENUMERATORS(CTRL_ATTR_UNSPEC));

#define BODY(command, attributes) TYPE(.constants = &(attributes), STRUCT_OF( \
    {"cmd", command}, {"version", U8}, {"reserved", HEX16, FIELD_IF_NONZERO}))

const struct netlink_protocol generic_protocol = {
    SHOWN_BY(2, show_family),
    CHOICE(CASES(CASE(GENL_ID_CTRL, BODY(ENUM_OF(1, commands), control_attributes))),
        BODY(HEX8, unnamed_attributes), FIELD("nlmsg_type")),
    always_get};
