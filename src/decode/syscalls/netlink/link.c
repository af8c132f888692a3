/* The routing messages about links and their statistics. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

/* clang-format off */

/* The kernel has since added to these and changed their order. strace keeps to this one. */
static CONSTANTS(old_ip_counters, "IPSTATS_MIB_???",
#define AT(place, name) {"IPSTATS_MIB_" #name, place}
    AT(0, NUM), AT(1, INPKTS), AT(2, INOCTETS), AT(3, INDELIVERS), AT(4, OUTFORWDATAGRAMS),
    AT(5, OUTPKTS), AT(6, OUTOCTETS), AT(7, INHDRERRORS), AT(8, INTOOBIGERRORS), AT(9, INNOROUTES),
    AT(10, INADDRERRORS), AT(11, INUNKNOWNPROTOS), AT(12, INTRUNCATEDPKTS), AT(13, INDISCARDS),
    AT(14, OUTDISCARDS), AT(15, OUTNOROUTES), AT(16, REASMTIMEOUT), AT(17, REASMREQDS),
    AT(18, REASMOKS), AT(19, REASMFAILS), AT(20, FRAGOKS), AT(21, FRAGFAILS), AT(22, FRAGCREATES),
    AT(23, INMCASTPKTS), AT(24, OUTMCASTPKTS), AT(25, INBCASTPKTS), AT(26, OUTBCASTPKTS),
    AT(27, INMCASTOCTETS), AT(28, OUTMCASTOCTETS), AT(29, INBCASTOCTETS), AT(30, OUTBCASTOCTETS),
    AT(31, CSUMERRORS), AT(32, NOECTPKTS), AT(33, ECT1PKTS), AT(34, ECT0PKTS), AT(35, CEPKTS),
    AT(36, REASM_OVERLAPS));
static CONSTANTS(ip_counters, "IPSTATS_MIB_???", ENUMERATORS(IPSTATS_MIB_INPKTS));
static CONSTANTS(ipv4_settings, "IPV4_DEVCONF_???", ENUMERATORS(IPV4_DEVCONF_FORWARDING));

/* clang-format on */

static struct value *show_ip_counters(struct decoder *decoder, const struct type *pointer,
                                      uint64_t address)
{
    bool is_old = decoder->options->like_strace ||
                  span_of(pointer, address).size <= old_ip_counters.count * sizeof(uint64_t);
    return with_indices(decoder, show_item_array(decoder, pointer, address),
                        is_old ? &old_ip_counters : &ip_counters);
}

static struct value *show_kind_name(struct decoder *decoder, const struct type *pointer,
                                    uint64_t address)
{
    struct value *name = show_pointer(decoder, pointer, address);
    bool is_unended = name->kind == VALUE_STRING && name->number == span_of(pointer, address).size;
    return marked(name, is_unended ? MARK_TRUNCATED : 0);
}

/* A 32-bit program leaves no gap between the members. */
static struct value *show_guid(struct decoder *decoder, const struct record *record)
{
    struct type packed = *record->type;
    packed.flags |= record->size == packed.least ? TYPE_PACKED : 0;
    if (record->size != packed.least && record->size != packed.most)
        return show_hex_bytes(decoder, record->bytes, record->size);
    return show_members(decoder, &(struct record){&packed, record->bytes, record->size});
}

/* These are numbered from 1, and stored from 0. */
static struct value *show_ipv4_settings(struct decoder *decoder, const struct type *pointer,
                                        uint64_t address)
{
    struct constant *places = arena_alloc(decoder->arena, ipv4_settings.count * sizeof *places);
    for (size_t i = 0; i < ipv4_settings.count; i++)
        places[i] =
            (struct constant){arena_printf(decoder->arena, "%s-1", ipv4_settings.items[i].name),
                              ipv4_settings.items[i].value - 1};
    return with_indices(decoder, show_item_array(decoder, pointer, address),
                        &(struct constants){ipv4_settings.unknown, places, ipv4_settings.count});
}

/* clang-format off */

/* The kernel keeps these to itself, in include/net/if_inet6.h. */
static CONSTANTS(ipv6_states, "IF_???",
    NAMED(IF_RS_SENT), NAMED(IF_RA_RCVD), NAMED(IF_RA_MANAGED), NAMED(IF_RA_OTHERCONF),
    NAMED(IF_READY));
static CONSTANTS(ipv6_settings, "DEVCONF_???", ENUMERATORS(DEVCONF_FORWARDING));
static CONSTANTS(icmp_counters, "ICMP6_MIB_???", ENUMERATORS(ICMP6_MIB_INMSGS, "!*RATELIMITHOST"));
static CONSTANTS(address_modes, "IN6_ADDR_GEN_MODE_???", ENUMERATORS(IN6_ADDR_GEN_MODE_EUI64));

static CONSTANTS(ipv4_attributes, "IFLA_INET_???",
    HOLDS(IFLA_INET_CONF, SPAN(show_ipv4_settings, .target = INT)), ENUMERATORS(IFLA_INET_UNSPEC));
static CONSTANTS(ipv6_attributes, "IFLA_INET6_???",
    HOLDS(IFLA_INET6_FLAGS, ROOMY_FLAGS(4, ipv6_states)),
    HOLDS(IFLA_INET6_CONF, INDEXED(INT, ipv6_settings)),
    HOLDS(IFLA_INET6_STATS, SPAN(show_ip_counters, .target = U64)),
    HOLDS(IFLA_INET6_CACHEINFO, STRUCT(
        {"max_reasm_len", UINT}, {"tstamp", UINT}, {"reachable_time", UINT}, {"retrans_time", UINT})),
    HOLDS(IFLA_INET6_ICMP6STATS, INDEXED(U64, icmp_counters)), HOLDS(IFLA_INET6_TOKEN, IPV6),
    HOLDS(IFLA_INET6_ADDR_GEN_MODE, ROOMY_ENUM(1, address_modes)), HOLDS(IFLA_INET6_RA_MTU, UINT),
    ENUMERATORS(IFLA_INET6_UNSPEC));
static CONSTANTS(mctp_attributes, "IFLA_MCTP_???",
    HOLDS(IFLA_MCTP_NET, UINT), HOLDS(IFLA_MCTP_PHYS_BINDING, HEX8), ENUMERATORS(IFLA_MCTP_UNSPEC));

/* Attributes whose numbers are address families. */
#define BY_FAMILY(...) NEST(address_families, .target = CHOICE(CASES(__VA_ARGS__), VOID, {SOURCE_NONE}))

static CONSTANTS(tunnel_types, "IFF_???", NAMES(IFF_TUN, IFF_TAP));
static CONSTANTS(tunnel_attributes, "IFLA_TUN_???",
    HOLDS(IFLA_TUN_OWNER, UID), HOLDS(IFLA_TUN_GROUP, UID),
    HOLDS(IFLA_TUN_TYPE, ROOMY_ENUM(1, tunnel_types)), HOLDS(IFLA_TUN_PI, U8),
    HOLDS(IFLA_TUN_VNET_HDR, U8), HOLDS(IFLA_TUN_PERSIST, U8), HOLDS(IFLA_TUN_MULTI_QUEUE, U8),
    HOLDS(IFLA_TUN_NUM_QUEUES, UINT), HOLDS(IFLA_TUN_NUM_DISABLED_QUEUES, UINT),
    ENUMERATORS(IFLA_TUN_UNSPEC));

static CONSTANTS(data_by_kind, NULL,
    {"bridge", .type = NEST(bridge_attributes)}, {"tun", .type = NEST(tunnel_attributes)});
static CONSTANTS(statistics_by_kind, NULL,
    {"can", .type = STRUCT(
        {"bus_error", UINT}, {"error_warning", UINT}, {"error_passive", UINT}, {"bus_off", UINT},
        {"arbitration_lost", UINT}, {"restarts", UINT})});
static CONSTANTS(port_data_by_kind, NULL, {"bridge", .type = NEST(bridge_port_attributes)});
#define KIND_NAME SPAN(show_kind_name, .flags = TYPE_TERMINATED)
static CONSTANTS(kind_attributes, "IFLA_INFO_???",
    HOLDS(IFLA_INFO_KIND, KIND_NAME), HOLDS(IFLA_INFO_DATA, BY_KIND(IFLA_INFO_KIND, data_by_kind)),
    HOLDS(IFLA_INFO_XSTATS, BY_KIND(IFLA_INFO_KIND, statistics_by_kind)),
    HOLDS(IFLA_INFO_SLAVE_KIND, KIND_NAME),
    HOLDS(IFLA_INFO_SLAVE_DATA, BY_KIND(IFLA_INFO_SLAVE_KIND, port_data_by_kind)),
    ENUMERATORS(IFLA_INFO_UNSPEC));

#define OF_FUNCTION(...) STRUCT({"vf", UINT}, __VA_ARGS__)
#define OF_GUID          STRUCT_OF({"vf", UINT}, {"guid", HEX64})
#define SETTING          OF_FUNCTION({"setting", UINT})
#define GUID             TYPE(.least = 12, .most = 16, .show_record = show_guid, OF_GUID)
#define LONG_ADDRESS     BYTES(32, .show_record = show_hardware_member)

static CONSTANTS(function_states, "IFLA_VF_LINK_STATE_???", ENUMERATORS(IFLA_VF_LINK_STATE_AUTO));
static CONSTANTS(function_statistics, "IFLA_VF_STATS_???",
    HOLDS(IFLA_VF_STATS_RX_PACKETS, U64), HOLDS(IFLA_VF_STATS_TX_PACKETS, U64),
    HOLDS(IFLA_VF_STATS_RX_BYTES, U64), HOLDS(IFLA_VF_STATS_TX_BYTES, U64),
    HOLDS(IFLA_VF_STATS_BROADCAST, U64), HOLDS(IFLA_VF_STATS_MULTICAST, U64),
    HOLDS(IFLA_VF_STATS_RX_DROPPED, U64), HOLDS(IFLA_VF_STATS_TX_DROPPED, U64),
    ENUMERATORS(IFLA_VF_STATS_PAD));
static CONSTANTS(function_vlans, "IFLA_VF_VLAN_INFO_???",
    HOLDS(IFLA_VF_VLAN_INFO, OF_FUNCTION(
        {"vlan", UINT}, {"qos", UINT}, {"vlan_proto", NETWORK_ORDER(2, ENUM(ethernet_protocols))})),
    ENUMERATORS(IFLA_VF_VLAN_INFO_UNSPEC));
static CONSTANTS(function_attributes, "IFLA_VF_???",
    HOLDS(IFLA_VF_MAC, OF_FUNCTION({"mac", LONG_ADDRESS})),
    HOLDS(IFLA_VF_VLAN, OF_FUNCTION({"vlan", UINT}, {"qos", UINT})),
    HOLDS(IFLA_VF_TX_RATE, OF_FUNCTION({"rate", UINT})), HOLDS(IFLA_VF_SPOOFCHK, SETTING),
    HOLDS(IFLA_VF_LINK_STATE, OF_FUNCTION({"link_state", ENUM(function_states)})),
    HOLDS(IFLA_VF_RATE, OF_FUNCTION({"min_tx_rate", UINT}, {"max_tx_rate", UINT})),
    HOLDS(IFLA_VF_RSS_QUERY_EN, SETTING), HOLDS(IFLA_VF_STATS, NEST(function_statistics)),
    HOLDS(IFLA_VF_TRUST, SETTING), HOLDS(IFLA_VF_IB_NODE_GUID, GUID), HOLDS(IFLA_VF_IB_PORT_GUID, GUID),
    HOLDS(IFLA_VF_VLAN_LIST, NEST(function_vlans)),
    HOLDS(IFLA_VF_BROADCAST, STRUCT({"broadcast", LONG_ADDRESS})), ENUMERATORS(IFLA_VF_UNSPEC));
static CONSTANTS(virtual_functions, "IFLA_VF_INFO_???",
    HOLDS(IFLA_VF_INFO, NEST(function_attributes)), ENUMERATORS(IFLA_VF_INFO_UNSPEC));

static CONSTANTS(port_attributes, "IFLA_PORT_???",
    HOLDS(IFLA_PORT_VF, UINT), HOLDS(IFLA_PORT_PROFILE, TEXT),
    HOLDS(IFLA_PORT_VSI_TYPE, STRUCT(
        {"vsi_mgr_id", U8}, {"vsi_type_id", HEX_BYTES(3)}, {"vsi_type_version", U8},
        {"pad", HEX_BYTES(3), FIELD_IF_NONZERO})),
    HOLDS(IFLA_PORT_REQUEST, U8), HOLDS(IFLA_PORT_RESPONSE, U16), ENUMERATORS(IFLA_PORT_UNSPEC));
static CONSTANTS(ports, "IFLA_VF_PORT_???",
    HOLDS(IFLA_VF_PORT, NEST(port_attributes)), ENUMERATORS(IFLA_VF_PORT_UNSPEC));

static CONSTANTS(xdp_modes, "XDP_ATTACHED_???", ENUMERATORS(XDP_ATTACHED_NONE));
static CONSTANTS(xdp_flags, "XDP_FLAGS_???",
    {"XDP_FLAGS_MODES", K(XDP_FLAGS_SKB_MODE) | K(XDP_FLAGS_DRV_MODE) | K(XDP_FLAGS_HW_MODE)},
    ALL(XDP_FLAGS_, "linux/if_link.h", "!*_MODES", "!*_MASK"));
static CONSTANTS(xdp_attributes, "IFLA_XDP_???",
    HOLDS(IFLA_XDP_FD, FD), HOLDS(IFLA_XDP_ATTACHED, ROOMY_ENUM(1, xdp_modes)),
    HOLDS(IFLA_XDP_FLAGS, FLAGS(xdp_flags)), HOLDS(IFLA_XDP_PROG_ID, UINT),
    HOLDS(IFLA_XDP_DRV_PROG_ID, UINT), HOLDS(IFLA_XDP_SKB_PROG_ID, UINT),
    HOLDS(IFLA_XDP_HW_PROG_ID, UINT), HOLDS(IFLA_XDP_EXPECTED_FD, FD), ENUMERATORS(IFLA_XDP_UNSPEC));

static CONSTANTS(link_filters, "RTEXT_FILTER_???", ALL(RTEXT_FILTER_));
static CONSTANTS(link_events, "IFLA_EVENT_???", ENUMERATORS(IFLA_EVENT_NONE));
static CONSTANTS(down_reasons, "IFLA_PROTO_DOWN_REASON_???",
    HOLDS(IFLA_PROTO_DOWN_REASON_MASK, HEX), HOLDS(IFLA_PROTO_DOWN_REASON_VALUE, HEX),
    ENUMERATORS(IFLA_PROTO_DOWN_REASON_UNSPEC));

#define LINK_ATTRIBUTE_NAMES {"IFLA_IF_NETNSID", K(IFLA_IF_NETNSID)}, ENUMERATORS(IFLA_UNSPEC)
static CONSTANTS(properties, "IFLA_???", HOLDS(IFLA_ALT_IFNAME, TEXT), LINK_ATTRIBUTE_NAMES);

#define COUNTERS(type, size, ...) TYPE(.least = 23 * (size), STRUCT_OF( \
    {"rx_packets", type}, {"tx_packets", type}, {"rx_bytes", type}, {"tx_bytes", type}, \
    {"rx_errors", type}, {"tx_errors", type}, {"rx_dropped", type}, {"tx_dropped", type}, \
    {"multicast", type}, {"collisions", type}, {"rx_length_errors", type}, \
    {"rx_over_errors", type}, {"rx_crc_errors", type}, {"rx_frame_errors", type}, \
    {"rx_fifo_errors", type}, {"rx_missed_errors", type}, {"tx_aborted_errors", type}, \
    {"tx_carrier_errors", type}, {"tx_fifo_errors", type}, {"tx_heartbeat_errors", type}, \
    {"tx_window_errors", type}, {"rx_compressed", type}, {"tx_compressed", type}, \
    {"rx_nohandler", type}, __VA_ARGS__))
#define COUNTERS64 SPAN(show_counters, .target = COUNTERS(U64, 8, {"rx_otherhost_dropped", U64}))
#define OWN_ADDRESS SPAN(show_link_address, .selector = FIELD("family"))

static CONSTANTS(link_attributes, "IFLA_???",
    HOLDS(IFLA_ADDRESS, OWN_ADDRESS), HOLDS(IFLA_BROADCAST, OWN_ADDRESS), HOLDS(IFLA_IFNAME, TEXT),
    HOLDS(IFLA_MTU, UINT), HOLDS(IFLA_LINK, UINT), HOLDS(IFLA_QDISC, TEXT),
    HOLDS(IFLA_STATS, SPAN(show_counters, .target = COUNTERS(UINT, 4, NO_ARGS))), HOLDS(IFLA_MASTER, UINT),
    HOLDS(IFLA_PROTINFO, OF_BRIDGE(NEST(bridge_port_attributes),
        CHOICE(CASES({NULL, AF_INET6, .type = NEST(ipv6_attributes)}), VOID, FIELD("family")))), HOLDS(IFLA_TXQLEN, UINT),
    HOLDS(IFLA_MAP, TYPE(.width = 28, STRUCT_OF(
        {"mem_start", HEX64}, {"mem_end", HEX64}, {"base_addr", HEX64}, {"irq", U16}, {"dma", U8},
        {"port", U8}))),
    HOLDS(IFLA_WEIGHT, UINT), HOLDS(IFLA_OPERSTATE, U8), HOLDS(IFLA_LINKMODE, U8),
    HOLDS(IFLA_LINKINFO, NEST(kind_attributes)), HOLDS(IFLA_NET_NS_PID, UINT), HOLDS(IFLA_IFALIAS, TEXT),
    HOLDS(IFLA_NUM_VF, UINT), HOLDS(IFLA_VFINFO_LIST, NEST(virtual_functions)),
    HOLDS(IFLA_STATS64, COUNTERS64), HOLDS(IFLA_VF_PORTS, NEST(ports)),
    HOLDS(IFLA_PORT_SELF, NEST(port_attributes)),
    HOLDS(IFLA_AF_SPEC, OF_BRIDGE(NEST(bridge_family_attributes), BY_FAMILY(
        {NULL, AF_INET, .type = NEST(ipv4_attributes)}, {NULL, AF_INET6, .type = NEST(ipv6_attributes)},
        {NULL, AF_MCTP, .type = NEST(mctp_attributes)}))),
    HOLDS(IFLA_GROUP, UINT), HOLDS(IFLA_NET_NS_FD, FD), HOLDS(IFLA_EXT_MASK, ROOMY_FLAGS(4, link_filters)),
    HOLDS(IFLA_PROMISCUITY, UINT), HOLDS(IFLA_NUM_TX_QUEUES, UINT), HOLDS(IFLA_NUM_RX_QUEUES, UINT),
    HOLDS(IFLA_CARRIER, U8), HOLDS(IFLA_CARRIER_CHANGES, UINT), HOLDS(IFLA_LINK_NETNSID, INT),
    HOLDS(IFLA_PHYS_PORT_NAME, TEXT), HOLDS(IFLA_PROTO_DOWN, U8), HOLDS(IFLA_GSO_MAX_SEGS, UINT),
    HOLDS(IFLA_GSO_MAX_SIZE, UINT), HOLDS(IFLA_XDP, NEST(xdp_attributes)),
    HOLDS(IFLA_EVENT, ENUM(link_events)), HOLDS(IFLA_NEW_NETNSID, INT), HOLDS(IFLA_IF_NETNSID, INT),
    HOLDS(IFLA_CARRIER_UP_COUNT, UINT), HOLDS(IFLA_CARRIER_DOWN_COUNT, UINT),
    HOLDS(IFLA_NEW_IFINDEX, INTERFACE), HOLDS(IFLA_MIN_MTU, UINT), HOLDS(IFLA_MAX_MTU, UINT),
    HOLDS(IFLA_PROP_LIST, NEST(properties)), HOLDS(IFLA_ALT_IFNAME, TEXT),
    HOLDS(IFLA_PERM_ADDRESS, OWN_ADDRESS), HOLDS(IFLA_PROTO_DOWN_REASON, NEST(down_reasons)),
    HOLDS(IFLA_PARENT_DEV_NAME, TEXT), HOLDS(IFLA_PARENT_DEV_BUS_NAME, TEXT),
    HOLDS(IFLA_GRO_MAX_SIZE, UINT), HOLDS(IFLA_TSO_MAX_SIZE, UINT), HOLDS(IFLA_TSO_MAX_SEGS, UINT),
    HOLDS(IFLA_ALLMULTI, UINT), HOLDS(IFLA_DEVLINK_PORT, UINT), HOLDS(IFLA_GSO_IPV4_MAX_SIZE, UINT),
    HOLDS(IFLA_GRO_IPV4_MAX_SIZE, UINT), HOLDS(IFLA_MAX_PACING_OFFLOAD_HORIZON, U64),
    HOLDS(IFLA_NETNS_IMMUTABLE, U8), HOLDS(IFLA_HEADROOM, U16), HOLDS(IFLA_TAILROOM, U16),
    LINK_ATTRIBUTE_NAMES);

const struct type link_body = {.constants = &link_attributes, BODY_OF("ifi_family",
    {"ifi_type", ENUM_OF(2, hardware_types)}, {"ifi_index", INTERFACE},
    {"ifi_flags", FLAGS(interface_flags)}, {"ifi_change", HEX})};

static CONSTANTS(aggregation_statistics, "BOND_3AD_STAT_???",
    HOLDS(BOND_3AD_STAT_LACPDU_RX, U64), HOLDS(BOND_3AD_STAT_LACPDU_TX, U64),
    HOLDS(BOND_3AD_STAT_LACPDU_UNKNOWN_RX, U64), HOLDS(BOND_3AD_STAT_LACPDU_ILLEGAL_RX, U64),
    HOLDS(BOND_3AD_STAT_MARKER_RX, U64), HOLDS(BOND_3AD_STAT_MARKER_TX, U64),
    HOLDS(BOND_3AD_STAT_MARKER_RESP_RX, U64), HOLDS(BOND_3AD_STAT_MARKER_RESP_TX, U64),
    HOLDS(BOND_3AD_STAT_MARKER_UNKNOWN_RX, U64), ENUMERATORS(BOND_3AD_STAT_PAD));
static CONSTANTS(bond_statistics, "BOND_XSTATS_???",
    HOLDS(BOND_XSTATS_3AD, NEST(aggregation_statistics)), ENUMERATORS(BOND_XSTATS_UNSPEC));
static CONSTANTS(extended_statistics, "LINK_XSTATS_TYPE_???",
    HOLDS(LINK_XSTATS_TYPE_BRIDGE, NEST(bridge_statistics)),
    HOLDS(LINK_XSTATS_TYPE_BOND, NEST(bond_statistics)), ENUMERATORS(LINK_XSTATS_TYPE_UNSPEC));
static CONSTANTS(offload_statistics, "IFLA_OFFLOAD_XSTATS_???",
    NAMED(IFLA_OFFLOAD_XSTATS_UNSPEC), HOLDS(IFLA_OFFLOAD_XSTATS_CPU_HIT, COUNTERS64));
static CONSTANTS(mpls_statistics, "MPLS_STATS_???",
    HOLDS(MPLS_STATS_LINK, WITH_REST(
        {"rx_packets", U64}, {"tx_packets", U64}, {"rx_bytes", U64}, {"tx_bytes", U64},
        {"rx_errors", U64}, {"tx_errors", U64}, {"rx_dropped", U64}, {"tx_dropped", U64},
        {"rx_noroute", U64})),
    ENUMERATORS(MPLS_STATS_UNSPEC));
static CONSTANTS(statistics, "IFLA_STATS_???",
    HOLDS(IFLA_STATS_LINK_64, COUNTERS64), HOLDS(IFLA_STATS_LINK_XSTATS, NEST(extended_statistics)),
    HOLDS(IFLA_STATS_LINK_XSTATS_SLAVE, NEST(extended_statistics)),
    HOLDS(IFLA_STATS_LINK_OFFLOAD_XSTATS, NEST(offload_statistics)),
    HOLDS(IFLA_STATS_AF_SPEC, BY_FAMILY({NULL, AF_MPLS, .type = NEST(mpls_statistics)})),
    ENUMERATORS(IFLA_STATS_UNSPEC));

static CONSTANTS(statistics_filters, "1<<IFLA_STATS_???",
    BIT_NAMED(IFLA_STATS_UNSPEC), BIT_NAMED(IFLA_STATS_LINK_64), BIT_NAMED(IFLA_STATS_LINK_XSTATS),
    BIT_NAMED(IFLA_STATS_LINK_XSTATS_SLAVE), BIT_NAMED(IFLA_STATS_LINK_OFFLOAD_XSTATS),
    BIT_NAMED(IFLA_STATS_AF_SPEC));

const struct type link_statistics_body = {.constants = &statistics, BODY_OF("family",
    {"pad1", HEX8, FIELD_IF_NONZERO}, {"pad2", HEX16, FIELD_IF_NONZERO}, {"ifindex", INTERFACE},
    {"filter_mask", FLAGS(statistics_filters)})};
