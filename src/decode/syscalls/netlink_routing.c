/* The messages of NETLINK_ROUTE, and the bodies of those about links, addresses and routes. */
#include "decode/syscalls/netlink.h"

static struct value *show_link_address(struct decoder *decoder, const struct type *pointer,
                                       uint64_t address)
{
    uint8_t bytes[32]; /* the longest that the kernel has */
    size_t size = min_u64(pointer_count(decoder, pointer), sizeof bytes);
    if (!fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    return show_hardware_address(decoder, bytes, size);
}

/* clang-format off */

static CONSTANTS(scopes, NULL,
    {"RT_SCOPE_UNIVERSE", 0}, {"RT_SCOPE_SITE", 200}, {"RT_SCOPE_LINK", 253},
    {"RT_SCOPE_HOST", 254}, {"RT_SCOPE_NOWHERE", 255});
static CONSTANTS(tables, NULL,
    {"RT_TABLE_UNSPEC", 0}, {"RT_TABLE_COMPAT", 252}, {"RT_TABLE_DEFAULT", 253},
    {"RT_TABLE_MAIN", 254}, {"RT_TABLE_LOCAL", 255});
static CONSTANTS(route_origins, "RTPROT_???",
    {"RTPROT_UNSPEC", 0}, {"RTPROT_REDIRECT", 1}, {"RTPROT_KERNEL", 2}, {"RTPROT_BOOT", 3},
    {"RTPROT_STATIC", 4}, {"RTPROT_GATED", 8}, {"RTPROT_RA", 9}, {"RTPROT_MRT", 10},
    {"RTPROT_ZEBRA", 11}, {"RTPROT_BIRD", 12}, {"RTPROT_DNROUTED", 13}, {"RTPROT_XORP", 14},
    {"RTPROT_NTK", 15}, {"RTPROT_DHCP", 16}, {"RTPROT_MROUTED", 17}, {"RTPROT_KEEPALIVED", 18},
    {"RTPROT_BABEL", 42}, {"RTPROT_OPENR", 99}, {"RTPROT_BGP", 186}, {"RTPROT_ISIS", 187},
    {"RTPROT_OSPF", 188}, {"RTPROT_RIP", 189}, {"RTPROT_EIGRP", 192});
static CONSTANTS(route_types, "RTN_???",
    {"RTN_UNSPEC", 0}, {"RTN_UNICAST", 1}, {"RTN_LOCAL", 2}, {"RTN_BROADCAST", 3},
    {"RTN_ANYCAST", 4}, {"RTN_MULTICAST", 5}, {"RTN_BLACKHOLE", 6}, {"RTN_UNREACHABLE", 7},
    {"RTN_PROHIBIT", 8}, {"RTN_THROW", 9}, {"RTN_NAT", 10}, {"RTN_XRESOLVE", 11});
static CONSTANTS(route_flags, "RTM_F_???",
    {"RTM_F_NOTIFY", 0x100}, {"RTM_F_CLONED", 0x200}, {"RTM_F_EQUALIZE", 0x400},
    {"RTM_F_PREFIX", 0x800}, {"RTM_F_LOOKUP_TABLE", 0x1000}, {"RTM_F_FIB_MATCH", 0x2000},
    {"RTM_F_OFFLOAD", 0x4000}, {"RTM_F_TRAP", 0x8000}, {"RTM_F_OFFLOAD_FAILED", 0x20000000});
static CONSTANTS(service_types, "IPTOS_???",
    {"IPTOS_LOWDELAY", 0x10}, {"IPTOS_THROUGHPUT", 0x8}, {"IPTOS_RELIABILITY", 0x4},
    {"IPTOS_MINCOST", 0x2});
static CONSTANTS(address_flags, "IFA_F_???",
    {"IFA_F_SECONDARY", 0x1}, {"IFA_F_NODAD", 0x2}, {"IFA_F_OPTIMISTIC", 0x4},
    {"IFA_F_DADFAILED", 0x8}, {"IFA_F_HOMEADDRESS", 0x10}, {"IFA_F_DEPRECATED", 0x20},
    {"IFA_F_TENTATIVE", 0x40}, {"IFA_F_PERMANENT", 0x80}, {"IFA_F_MANAGETEMPADDR", 0x100},
    {"IFA_F_NOPREFIXROUTE", 0x200}, {"IFA_F_MCAUTOJOIN", 0x400}, {"IFA_F_STABLE_PRIVACY", 0x800});
static CONSTANTS(link_filters, "RTEXT_FILTER_???",
    {"RTEXT_FILTER_VF", 0x1}, {"RTEXT_FILTER_BRVLAN", 0x2}, {"RTEXT_FILTER_BRVLAN_COMPRESSED", 0x4},
    {"RTEXT_FILTER_SKIP_STATS", 0x8}, {"RTEXT_FILTER_MRP", 0x10}, {"RTEXT_FILTER_CFM_CONFIG", 0x20},
    {"RTEXT_FILTER_CFM_STATUS", 0x40}, {"RTEXT_FILTER_MST", 0x80});

#define NAME ATTRIBUTE_TEXT
#define HARDWARE IN_BYTES(FIXED(0), .show = show_link_address)
#define COUNTERS(type) IN_SIZED(STRUCT( \
    {"rx_packets", type}, {"tx_packets", type}, {"rx_bytes", type}, {"tx_bytes", type}, \
    {"rx_errors", type}, {"tx_errors", type}, {"rx_dropped", type}, {"tx_dropped", type}, \
    {"multicast", type}, {"collisions", type}, {"rx_length_errors", type}, \
    {"rx_over_errors", type}, {"rx_crc_errors", type}, {"rx_frame_errors", type}, \
    {"rx_fifo_errors", type}, {"rx_missed_errors", type}, {"tx_aborted_errors", type}, \
    {"tx_carrier_errors", type}, {"tx_fifo_errors", type}, {"tx_heartbeat_errors", type}, \
    {"tx_window_errors", type}, {"rx_compressed", type}, {"tx_compressed", type}, \
    {"rx_nohandler", type}, {"rx_otherhost_dropped", type}), FIXED(0), .flags = TYPE_TRIMMED)
#define FAMILY_MEMBER(name) {name, ENUM_OF(1, address_families)}
#define ADDRESS_OF(family) CHOICE( \
    CASES({"AF_INET", 2, .type = &ipv4_address_type}, \
          {"AF_INET6", 10, .type = BYTES(16, .show_record = show_ipv6_address)}), \
    VOID, FIELD(family))

static CONSTANTS(link_attributes, "IFLA_???",
    {"IFLA_UNSPEC", 0}, {"IFLA_ADDRESS", 1, .type = HARDWARE},
    {"IFLA_BROADCAST", 2, .type = HARDWARE}, {"IFLA_IFNAME", 3, .type = NAME},
    {"IFLA_MTU", 4, .type = UINT}, {"IFLA_LINK", 5, .type = UINT}, {"IFLA_QDISC", 6, .type = NAME},
    {"IFLA_STATS", 7, .type = COUNTERS(UINT)}, {"IFLA_COST", 8}, {"IFLA_PRIORITY", 9},
    {"IFLA_MASTER", 10, .type = UINT}, {"IFLA_WIRELESS", 11}, {"IFLA_PROTINFO", 12},
    {"IFLA_TXQLEN", 13, .type = UINT}, {"IFLA_MAP", 14}, {"IFLA_WEIGHT", 15, .type = UINT},
    {"IFLA_OPERSTATE", 16, .type = U8}, {"IFLA_LINKMODE", 17, .type = U8}, {"IFLA_LINKINFO", 18},
    {"IFLA_NET_NS_PID", 19, .type = UINT}, {"IFLA_IFALIAS", 20, .type = NAME},
    {"IFLA_NUM_VF", 21, .type = UINT}, {"IFLA_VFINFO_LIST", 22},
    {"IFLA_STATS64", 23, .type = COUNTERS(U64)}, {"IFLA_VF_PORTS", 24}, {"IFLA_PORT_SELF", 25},
    {"IFLA_AF_SPEC", 26}, {"IFLA_GROUP", 27, .type = UINT}, {"IFLA_NET_NS_FD", 28, .type = FD},
    {"IFLA_EXT_MASK", 29, .type = FLAGS(link_filters)}, {"IFLA_PROMISCUITY", 30, .type = UINT},
    {"IFLA_NUM_TX_QUEUES", 31, .type = UINT}, {"IFLA_NUM_RX_QUEUES", 32, .type = UINT},
    {"IFLA_CARRIER", 33, .type = U8}, {"IFLA_PHYS_PORT_ID", 34},
    {"IFLA_CARRIER_CHANGES", 35, .type = UINT}, {"IFLA_PHYS_SWITCH_ID", 36},
    {"IFLA_LINK_NETNSID", 37, .type = INT}, {"IFLA_PHYS_PORT_NAME", 38, .type = NAME},
    {"IFLA_PROTO_DOWN", 39, .type = U8}, {"IFLA_GSO_MAX_SEGS", 40, .type = UINT},
    {"IFLA_GSO_MAX_SIZE", 41, .type = UINT}, {"IFLA_PAD", 42}, {"IFLA_XDP", 43}, {"IFLA_EVENT", 44},
    {"IFLA_NEW_NETNSID", 45, .type = INT}, {"IFLA_IF_NETNSID", 46, .type = INT},
    {"IFLA_CARRIER_UP_COUNT", 47, .type = UINT}, {"IFLA_CARRIER_DOWN_COUNT", 48, .type = UINT},
    {"IFLA_NEW_IFINDEX", 49, .type = INTERFACE}, {"IFLA_MIN_MTU", 50, .type = UINT},
    {"IFLA_MAX_MTU", 51, .type = UINT}, {"IFLA_PROP_LIST", 52},
    {"IFLA_ALT_IFNAME", 53, .type = NAME}, {"IFLA_PERM_ADDRESS", 54, .type = HARDWARE},
    {"IFLA_PROTO_DOWN_REASON", 55}, {"IFLA_PARENT_DEV_NAME", 56, .type = NAME},
    {"IFLA_PARENT_DEV_BUS_NAME", 57, .type = NAME}, {"IFLA_GRO_MAX_SIZE", 58, .type = UINT},
    {"IFLA_TSO_MAX_SIZE", 59, .type = UINT}, {"IFLA_TSO_MAX_SEGS", 60, .type = UINT},
    {"IFLA_ALLMULTI", 61, .type = UINT}, {"IFLA_DEVLINK_PORT", 62},
    {"IFLA_GSO_IPV4_MAX_SIZE", 63, .type = UINT}, {"IFLA_GRO_IPV4_MAX_SIZE", 64, .type = UINT},
    {"IFLA_DPLL_PIN", 65}, {"IFLA_MAX_PACING_OFFLOAD_HORIZON", 66},
    {"IFLA_NETNS_IMMUTABLE", 67, .type = U8}, {"IFLA_HEADROOM", 68, .type = U16},
    {"IFLA_TAILROOM", 69, .type = U16});

static CONSTANTS(address_attributes, "IFA_???",
    {"IFA_UNSPEC", 0}, {"IFA_ADDRESS", 1, .type = ADDRESS_OF("ifa_family")},
    {"IFA_LOCAL", 2, .type = ADDRESS_OF("ifa_family")}, {"IFA_LABEL", 3, .type = NAME},
    {"IFA_BROADCAST", 4, .type = ADDRESS_OF("ifa_family")},
    {"IFA_ANYCAST", 5, .type = ADDRESS_OF("ifa_family")},
    {"IFA_CACHEINFO", 6, .type = STRUCT(
        {"ifa_prefered", UINT}, {"ifa_valid", UINT}, {"cstamp", UINT}, {"tstamp", UINT})},
    {"IFA_MULTICAST", 7, .type = ADDRESS_OF("ifa_family")},
    {"IFA_FLAGS", 8, .type = FLAGS(address_flags)}, {"IFA_RT_PRIORITY", 9, .type = UINT},
    {"IFA_TARGET_NETNSID", 10, .type = INT}, {"IFA_PROTO", 11});

static CONSTANTS(route_attributes, "RTA_???",
    {"RTA_UNSPEC", 0}, {"RTA_DST", 1, .type = ADDRESS_OF("rtm_family")},
    {"RTA_SRC", 2, .type = ADDRESS_OF("rtm_family")}, {"RTA_IIF", 3, .type = INTERFACE},
    {"RTA_OIF", 4, .type = INTERFACE}, {"RTA_GATEWAY", 5, .type = ADDRESS_OF("rtm_family")},
    {"RTA_PRIORITY", 6, .type = UINT}, {"RTA_PREFSRC", 7, .type = ADDRESS_OF("rtm_family")},
    {"RTA_METRICS", 8}, {"RTA_MULTIPATH", 9}, {"RTA_PROTOINFO", 10, .type = UINT},
    {"RTA_FLOW", 11, .type = UINT}, {"RTA_CACHEINFO", 12}, {"RTA_SESSION", 13},
    {"RTA_MP_ALGO", 14, .type = UINT}, {"RTA_TABLE", 15, .type = ENUM(tables)},
    {"RTA_MARK", 16, .type = UINT}, {"RTA_MFC_STATS", 17}, {"RTA_VIA", 18}, {"RTA_NEWDST", 19},
    {"RTA_PREF", 20, .type = U8}, {"RTA_ENCAP_TYPE", 21}, {"RTA_ENCAP", 22},
    {"RTA_EXPIRES", 23, .type = U64}, {"RTA_PAD", 24}, {"RTA_UID", 25, .type = UINT},
    {"RTA_TTL_PROPAGATE", 26, .type = U8}, {"RTA_IP_PROTO", 27}, {"RTA_SPORT", 28},
    {"RTA_DPORT", 29}, {"RTA_NH_ID", 30, .type = UINT}, {"RTA_FLOWLABEL", 31});

static const struct type link_body = {.constants = &link_attributes, STRUCT_OF(
    FAMILY_MEMBER("ifi_family"), {"ifi_type", ENUM_OF(2, hardware_types)}, {"ifi_index", INTERFACE},
    {"ifi_flags", FLAGS(interface_flags)}, {"ifi_change", HEX})};
static const struct type address = {.constants = &address_attributes, STRUCT_OF(
    FAMILY_MEMBER("ifa_family"), {"ifa_prefixlen", U8}, {"ifa_flags", FLAGS_OF(1, address_flags)},
    {"ifa_scope", ENUM_OF(1, scopes)}, {"ifa_index", INTERFACE})};
static const struct type route = {.constants = &route_attributes, STRUCT_OF(
    FAMILY_MEMBER("rtm_family"), {"rtm_dst_len", U8}, {"rtm_src_len", U8},
    {"rtm_tos", FLAGS_OF(1, service_types)}, {"rtm_table", ENUM_OF(1, tables)},
    {"rtm_protocol", ENUM_OF(1, route_origins)}, {"rtm_scope", ENUM_OF(1, scopes)},
    {"rtm_type", ENUM_OF(1, route_types)}, {"rtm_flags", FLAGS(route_flags)})};

CONSTANTS(routing_messages, "RTM_???",
    {"RTM_NEWLINK", 16, .type = &link_body}, {"RTM_DELLINK", 17, .type = &link_body},
    {"RTM_GETLINK", 18, .type = &link_body}, {"RTM_SETLINK", 19, .type = &link_body},
    {"RTM_NEWADDR", 20, .type = &address}, {"RTM_DELADDR", 21, .type = &address},
    {"RTM_GETADDR", 22, .type = &address}, {"RTM_NEWROUTE", 24, .type = &route},
    {"RTM_DELROUTE", 25, .type = &route}, {"RTM_GETROUTE", 26, .type = &route},
    {"RTM_NEWNEIGH", 28}, {"RTM_DELNEIGH", 29}, {"RTM_GETNEIGH", 30}, {"RTM_NEWRULE", 32},
    {"RTM_DELRULE", 33}, {"RTM_GETRULE", 34}, {"RTM_NEWQDISC", 36}, {"RTM_DELQDISC", 37},
    {"RTM_GETQDISC", 38}, {"RTM_NEWTCLASS", 40}, {"RTM_DELTCLASS", 41}, {"RTM_GETTCLASS", 42},
    {"RTM_NEWTFILTER", 44}, {"RTM_DELTFILTER", 45}, {"RTM_GETTFILTER", 46}, {"RTM_NEWACTION", 48},
    {"RTM_DELACTION", 49}, {"RTM_GETACTION", 50}, {"RTM_NEWPREFIX", 52}, {"RTM_GETMULTICAST", 58},
    {"RTM_GETANYCAST", 62}, {"RTM_NEWNEIGHTBL", 64}, {"RTM_GETNEIGHTBL", 66},
    {"RTM_SETNEIGHTBL", 67}, {"RTM_NEWNDUSEROPT", 68}, {"RTM_NEWADDRLABEL", 72},
    {"RTM_DELADDRLABEL", 73}, {"RTM_GETADDRLABEL", 74}, {"RTM_GETDCB", 78}, {"RTM_SETDCB", 79},
    {"RTM_NEWNETCONF", 80}, {"RTM_DELNETCONF", 81}, {"RTM_GETNETCONF", 82}, {"RTM_NEWMDB", 84},
    {"RTM_DELMDB", 85}, {"RTM_GETMDB", 86}, {"RTM_NEWNSID", 88}, {"RTM_DELNSID", 89},
    {"RTM_GETNSID", 90}, {"RTM_NEWSTATS", 92}, {"RTM_GETSTATS", 94}, {"RTM_SETSTATS", 95},
    {"RTM_NEWCACHEREPORT", 96}, {"RTM_NEWCHAIN", 100}, {"RTM_DELCHAIN", 101}, {"RTM_GETCHAIN", 102},
    {"RTM_NEWNEXTHOP", 104}, {"RTM_DELNEXTHOP", 105}, {"RTM_GETNEXTHOP", 106},
    {"RTM_NEWLINKPROP", 108}, {"RTM_DELLINKPROP", 109}, {"RTM_GETLINKPROP", 110},
    {"RTM_NEWVLAN", 112}, {"RTM_DELVLAN", 113}, {"RTM_GETVLAN", 114}, {"RTM_NEWNEXTHOPBUCKET", 116},
    {"RTM_DELNEXTHOPBUCKET", 117}, {"RTM_GETNEXTHOPBUCKET", 118}, {"RTM_NEWTUNNEL", 120},
    {"RTM_DELTUNNEL", 121}, {"RTM_GETTUNNEL", 122}, {"RTM_NEWMULTICAST", 56},
    {"RTM_DELMULTICAST", 57}, {"RTM_NEWANYCAST", 60}, {"RTM_DELANYCAST", 61});

/* clang-format on */
