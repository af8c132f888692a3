/* Traffic control: queueing disciplines, classes, filters and actions. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

/* clang-format off */

/* The kernel may leave off the padding at the end of these. */
#define BASIC TYPE(.width = 12, STRUCT_OF({"bytes", U64}, {"packets", UINT}))
#define TOTALS TYPE(.width = 36, STRUCT_OF( \
    {"bytes", U64}, {"packets", UINT}, {"drops", UINT}, {"overlimits", UINT}, {"bps", UINT}, \
    {"pps", UINT}, {"qlen", UINT}, {"backlog", UINT}))

static CONSTANTS(statistics, "TCA_STATS_???",
    HOLDS(TCA_STATS_BASIC, BASIC), HOLDS(TCA_STATS_RATE_EST, STRUCT({"bps", UINT}, {"pps", UINT})),
    HOLDS(TCA_STATS_QUEUE, STRUCT(
        {"qlen", UINT}, {"backlog", UINT}, {"drops", UINT}, {"requeues", UINT}, {"overlimits", UINT})),
    HOLDS(TCA_STATS_RATE_EST64, STRUCT({"bps", U64}, {"pps", U64})), HOLDS(TCA_STATS_BASIC_HW, BASIC),
    HOLDS(TCA_STATS_PKT64, U64), ENUMERATORS(TCA_STATS_UNSPEC));

static CONSTANTS(size_table, "TCA_STAB_???",
    HOLDS(TCA_STAB_BASE, STRUCT(
        {"cell_log", U8}, {"size_log", U8}, {"cell_align", S16}, {"overhead", INT}, {"linklayer", UINT},
        {"mpu", UINT}, {"mtu", UINT}, {"tsize", UINT})),
    HOLDS(TCA_STAB_DATA, ITEMS(U16)), ENUMERATORS(TCA_STAB_UNSPEC));

static CONSTANTS(attributes, "TCA_???",
    HOLDS(TCA_KIND, TEXT), HOLDS(TCA_STATS, TOTALS),
    HOLDS(TCA_RATE, STRUCT({"interval", S8}, {"ewma_log", U8})), HOLDS(TCA_FCNT, UINT),
    HOLDS(TCA_STATS2, NEST(statistics)), HOLDS(TCA_STAB, NEST(size_table)), HOLDS(TCA_CHAIN, UINT),
    HOLDS(TCA_HW_OFFLOAD, U8), HOLDS(TCA_INGRESS_BLOCK, UINT), HOLDS(TCA_EGRESS_BLOCK, UINT),
    HOLDS(TCA_DUMP_FLAGS, UINT), HOLDS(TCA_EXT_WARN_MSG, TEXT), ENUMERATORS(TCA_UNSPEC));

const struct type traffic_body = {.constants = &attributes, BODY_OF("tcm_family",
    {"tcm_ifindex", INTERFACE}, {"tcm_handle", UINT}, {"tcm_parent", UINT}, {"tcm_info", UINT})};

static CONSTANTS(action_flags, "TCA_ACT_FLAGS_???", ALL(TCA_ACT_FLAGS_));
static CONSTANTS(hardware_statistics, "TCA_ACT_HW_STATS_???", ALL(TCA_ACT_HW_STATS_));
static CONSTANTS(action, "TCA_ACT_???",
    HOLDS(TCA_ACT_KIND, TEXT), HOLDS(TCA_ACT_INDEX, UINT), HOLDS(TCA_ACT_STATS, NEST(statistics)),
    HOLDS(TCA_ACT_FLAGS, ROOMY_FLAGS(4, action_flags)),
    HOLDS(TCA_ACT_HW_STATS, ROOMY_FLAGS(4, hardware_statistics)),
    HOLDS(TCA_ACT_USED_HW_STATS, ROOMY_FLAGS(4, hardware_statistics)), HOLDS(TCA_ACT_IN_HW_COUNT, UINT),
    ENUMERATORS(TCA_ACT_UNSPEC));

static CONSTANTS(dump_flags, "TCA_ACT_FLAG_???", ALL(TCA_ACT_FLAG_));
static CONSTANTS(root_attributes, "TCA_ROOT_???",
    HOLDS(TCA_ROOT_TAB, LIST_OF(NEST(action))), HOLDS(TCA_ROOT_FLAGS, ROOMY_FLAGS(4, dump_flags)),
    HOLDS(TCA_ROOT_COUNT, UINT), HOLDS(TCA_ROOT_TIME_DELTA, MILLISECONDS),
    HOLDS(TCA_ROOT_EXT_WARN_MSG, TEXT), ENUMERATORS(TCA_ROOT_UNSPEC));

const struct type action_body = {.constants = &root_attributes, BODY_OF("tca_family", NO_ARGS)};
