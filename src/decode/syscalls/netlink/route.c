/* NETLINK_ROUTE: its messages, and those about addresses, routes, rules and neighbours. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

#include <endian.h>

static const struct type next_hop;

/* Each of a route's hops may have the attributes of a route. */
static struct value *show_hop(struct decoder *decoder, struct span span,
                              UNUSED const uint8_t *header, UNUSED void *context)
{
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    add_span(decoder, list, &next_hop, span);
    return unboxed(list);
}

static struct value *show_hops(struct decoder *decoder, const struct type *pointer,
                               uint64_t address)
{
    struct item_form form = {sizeof(uint16_t), type_size(&next_hop, decoder->abi), show_hop};
    if (decoder->depth >= POINTER_DEPTH_LIMIT)
        return NULL;
    decoder->depth++;
    struct value *hops = show_items(decoder, span_of(pointer, address), &form, NULL);
    decoder->depth--;
    return hops;
}

static struct value *show_tunnel_id(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t id)
{
    return show_macro(decoder, "htobe64", show_unsigned(decoder, be64toh(id)));
}

static enum netlink_verb verb(UNUSED const struct netlink_protocol *protocol, unsigned type)
{
    static const enum netlink_verb in_fours[] = {VERB_NEW, VERB_DELETE, VERB_GET, VERB_OTHER};
    /* The kernel flushes actions when asked as for a dump. */
    return type == K(RTM_DELACTION) ? VERB_GET : in_fours[type % COUNT_OF(in_fours)];
}

/* clang-format off */

static CONSTANTS(scopes, NULL, ENUMERATORS(RT_SCOPE_UNIVERSE));
#define TABLES ENUMERATORS(RT_TABLE_UNSPEC)
static CONSTANTS(tables, NULL, TABLES);
static CONSTANTS(rule_tables, "RT_TABLE_???", TABLES);
static CONSTANTS(origins, "RTPROT_???", ALL(RTPROT_));
static CONSTANTS(route_types, "RTN_???", ENUMERATORS(RTN_UNSPEC));
static CONSTANTS(route_flags, "RTM_F_???", ALL(RTM_F_));
static CONSTANTS(hop_flags, "RTNH_F_???", ALL(RTNH_F_));
static CONSTANTS(encapsulations, "LWTUNNEL_ENCAP_???", ENUMERATORS(LWTUNNEL_ENCAP_NONE));
static CONSTANTS(service_types, "IPTOS_???",
    NAMES(IPTOS_LOWDELAY, IPTOS_THROUGHPUT, IPTOS_RELIABILITY, IPTOS_MINCOST));

static CONSTANTS(address_flags, "IFA_F_???", ALL(IFA_F_, "!IFA_F_TEMPORARY"));
#define OWN ADDRESS_OF("family")
static CONSTANTS(address_attributes, "IFA_???",
    HOLDS(IFA_ADDRESS, OWN), HOLDS(IFA_LOCAL, OWN), HOLDS(IFA_LABEL, TEXT), HOLDS(IFA_BROADCAST, OWN),
    HOLDS(IFA_ANYCAST, OWN),
    HOLDS(IFA_CACHEINFO, STRUCT(
        {"ifa_prefered", UINT}, {"ifa_valid", UINT}, {"cstamp", UINT}, {"tstamp", UINT})),
    HOLDS(IFA_MULTICAST, OWN), HOLDS(IFA_FLAGS, FLAGS(address_flags)), HOLDS(IFA_RT_PRIORITY, UINT),
    HOLDS(IFA_TARGET_NETNSID, INT), ENUMERATORS(IFA_UNSPEC));
static const struct type address = {.constants = &address_attributes, BODY_OF("ifa_family",
    {"ifa_prefixlen", U8}, {"ifa_flags", FLAGS_OF(1, address_flags)},
    {"ifa_scope", ENUM_OF(1, scopes)}, {"ifa_index", INTERFACE})};

static CONSTANTS(label_attributes, "IFAL_???", HOLDS(IFAL_ADDRESS, OWN), HOLDS(IFAL_LABEL, UINT));
static const struct type address_label = {.constants = &label_attributes, BODY_OF("ifal_family",
    PAD(1), {"ifal_prefixlen", U8}, {"ifal_flags", U8}, {"ifal_index", INTERFACE}, {"ifal_seq", UINT})};

static CONSTANTS(metrics, "RTAX_???",
    HOLDS(RTAX_UNSPEC, VOID), HOLDS(RTAX_CC_ALGO, TEXT), HOLDS(RTAX_LOCK, UINT), HOLDS(RTAX_MTU, UINT),
    HOLDS(RTAX_WINDOW, UINT), HOLDS(RTAX_RTT, UINT), HOLDS(RTAX_RTTVAR, UINT),
    HOLDS(RTAX_SSTHRESH, UINT), HOLDS(RTAX_CWND, UINT), HOLDS(RTAX_ADVMSS, UINT),
    HOLDS(RTAX_REORDERING, UINT), HOLDS(RTAX_HOPLIMIT, UINT), HOLDS(RTAX_INITCWND, UINT),
    HOLDS(RTAX_FEATURES, UINT), HOLDS(RTAX_RTO_MIN, UINT), HOLDS(RTAX_INITRWND, UINT),
    HOLDS(RTAX_QUICKACK, UINT), ENUMERATORS(RTAX_UNSPEC));
static CONSTANTS(route_attributes, "RTA_???",
    HOLDS(RTA_DST, OWN), HOLDS(RTA_SRC, OWN), HOLDS(RTA_IIF, INTERFACE), HOLDS(RTA_OIF, INTERFACE),
    HOLDS(RTA_GATEWAY, OWN), HOLDS(RTA_PRIORITY, UINT), HOLDS(RTA_PREFSRC, OWN),
    HOLDS(RTA_METRICS, NEST(metrics)), HOLDS(RTA_MULTIPATH, SPAN(show_hops, .target = &next_hop)),
    HOLDS(RTA_PROTOINFO, UINT), HOLDS(RTA_FLOW, UINT),
    HOLDS(RTA_CACHEINFO, STRUCT(
        {"rta_clntref", UINT}, {"rta_lastuse", UINT}, {"rta_expires", UINT}, {"rta_error", UINT},
        {"rta_used", UINT}, {"rta_id", HEX}, {"rta_ts", UINT}, {"rta_tsage", UINT})),
    HOLDS(RTA_MP_ALGO, UINT), HOLDS(RTA_TABLE, ENUM(tables)), HOLDS(RTA_MARK, UINT),
    HOLDS(RTA_MFC_STATS, STRUCT({"mfcs_packets", U64}, {"mfcs_bytes", U64}, {"mfcs_wrong_if", U64})),
    HOLDS(RTA_VIA, SPAN(show_with_address, .target = STRUCT(
        {"rtvia_family", ENUM_OF(2, address_families)}, ADDRESS_MEMBER("rtvia_addr", 0, "rtvia_family")))),
    HOLDS(RTA_NEWDST, OWN), HOLDS(RTA_PREF, U8), HOLDS(RTA_ENCAP_TYPE, ENUM_OF(2, encapsulations)),
    HOLDS(RTA_EXPIRES, U64), HOLDS(RTA_UID, UINT), HOLDS(RTA_TTL_PROPAGATE, U8),
    HOLDS(RTA_IP_PROTO, U8), HOLDS(RTA_SPORT, U16), HOLDS(RTA_DPORT, U16), HOLDS(RTA_NH_ID, UINT),
    HOLDS(RTA_FLOWLABEL, NETWORK_ORDER(4, UINT)), ENUMERATORS(RTA_UNSPEC));
static const struct type next_hop = {.constants = &route_attributes, STRUCT_OF(
    {"rtnh_len", U16}, {"rtnh_flags", FLAGS_OF(1, hop_flags)}, {"rtnh_hops", U8},
    {"rtnh_ifindex", INTERFACE})};
static const struct type route = {.constants = &route_attributes, BODY_OF("rtm_family",
    {"rtm_dst_len", U8}, {"rtm_src_len", U8}, {"rtm_tos", FLAGS_OF(1, service_types)},
    {"rtm_table", ENUM_OF(1, tables)}, {"rtm_protocol", ENUM_OF(1, origins)},
    {"rtm_scope", ENUM_OF(1, scopes)}, {"rtm_type", ENUM_OF(1, route_types)},
    {"rtm_flags", FLAGS(route_flags)})};

static CONSTANTS(rule_actions, "FR_ACT_???", ENUMERATORS(FR_ACT_UNSPEC));
static CONSTANTS(rule_flags, "FIB_RULE_???", ALL(FIB_RULE_, "!*_DEV_DETACHED"));
#define RANGE(type) STRUCT({"start", type}, {"end", type})
static CONSTANTS(rule_attributes, "FRA_???",
    HOLDS(FRA_DST, OWN), HOLDS(FRA_SRC, OWN), HOLDS(FRA_IIFNAME, TEXT), HOLDS(FRA_GOTO, UINT),
    HOLDS(FRA_PRIORITY, UINT), HOLDS(FRA_FWMARK, UINT), HOLDS(FRA_FLOW, UINT),
    HOLDS(FRA_TUN_ID, SHOWN_BY(8, show_tunnel_id)), HOLDS(FRA_SUPPRESS_IFGROUP, UINT),
    HOLDS(FRA_SUPPRESS_PREFIXLEN, UINT), HOLDS(FRA_TABLE, ENUM(tables)), HOLDS(FRA_FWMASK, UINT),
    HOLDS(FRA_OIFNAME, TEXT), HOLDS(FRA_L3MDEV, U8), HOLDS(FRA_UID_RANGE, RANGE(UINT)),
    HOLDS(FRA_PROTOCOL, ENUM_OF(1, origins)), HOLDS(FRA_IP_PROTO, IP_PROTOCOL_NUMBER),
    HOLDS(FRA_SPORT_RANGE, RANGE(U16)), HOLDS(FRA_DPORT_RANGE, RANGE(U16)), HOLDS(FRA_DSCP, U8),
    HOLDS(FRA_FLOWLABEL, NETWORK_ORDER(4, UINT)), HOLDS(FRA_FLOWLABEL_MASK, NETWORK_ORDER(4, UINT)),
    HOLDS(FRA_SPORT_MASK, HEX16), HOLDS(FRA_DPORT_MASK, HEX16), HOLDS(FRA_DSCP_MASK, HEX8),
    ENUMERATORS(FRA_UNSPEC));
static const struct type rule = {.constants = &rule_attributes, BODY_OF("family",
    {"dst_len", U8}, {"src_len", U8}, {"tos", FLAGS_OF(1, service_types)},
    {"table", ENUM_OF(1, rule_tables)}, PAD(2), {"action", ENUM_OF(1, rule_actions)},
    {"flags", FLAGS(rule_flags)})};

static CONSTANTS(group_types, "NEXTHOP_GRP_TYPE_???", ENUMERATORS(NEXTHOP_GRP_TYPE_MPATH));
static CONSTANTS(resilient_group, "NHA_RES_GROUP_???",
    NAMED(NHA_RES_GROUP_PAD), HOLDS(NHA_RES_GROUP_BUCKETS, U16),
    HOLDS(NHA_RES_GROUP_IDLE_TIMER, CLOCK_TICKS), HOLDS(NHA_RES_GROUP_UNBALANCED_TIMER, CLOCK_TICKS),
    HOLDS(NHA_RES_GROUP_UNBALANCED_TIME, CLOCK_TICKS));
static CONSTANTS(bucket, "NHA_RES_BUCKET_???",
    NAMED(NHA_RES_BUCKET_PAD), HOLDS(NHA_RES_BUCKET_INDEX, U16),
    HOLDS(NHA_RES_BUCKET_IDLE_TIME, CLOCK_TICKS), HOLDS(NHA_RES_BUCKET_NH_ID, UINT));
static CONSTANTS(hop_attributes, "NHA_???",
    NAMED(NHA_UNSPEC), HOLDS(NHA_ID, UINT),
    HOLDS(NHA_GROUP, ITEMS(STRUCT(
        {"id", UINT}, {"weight", U8}, {"weight_high", U8}, {"resvd2", HEX16, FIELD_IF_NONZERO}))),
    HOLDS(NHA_GROUP_TYPE, ROOMY_ENUM(2, group_types)), HOLDS(NHA_BLACKHOLE, UINT),
    HOLDS(NHA_OIF, INTERFACE), HOLDS(NHA_GATEWAY, OWN),
    HOLDS(NHA_ENCAP_TYPE, ENUM_OF(2, encapsulations)), NAMED(NHA_ENCAP), HOLDS(NHA_GROUPS, UINT),
    HOLDS(NHA_MASTER, INTERFACE), HOLDS(NHA_FDB, UINT), HOLDS(NHA_RES_GROUP, NEST(resilient_group)),
    HOLDS(NHA_RES_BUCKET, NEST(bucket)));
static const struct type shared_hop = {.constants = &hop_attributes, BODY_OF("nh_family",
    {"nh_scope", ENUM_OF(1, scopes)}, {"nh_protocol", ENUM_OF(1, origins)},
    {"resvd", HEX8, FIELD_IF_NONZERO}, {"nh_flags", FLAGS(hop_flags)})};

static CONSTANTS(neighbour_states, "NUD_???", ALL(NUD_));
static CONSTANTS(neighbour_flags, "NTF_???", ALL(NTF_, "!NTF_EXT_MANAGED", "!NTF_EXT_LOCKED", "!NTF_EXT_EXT_*"));
static CONSTANTS(more_neighbour_flags, "NTF_EXT_???", ALL(NTF_EXT_, "!NTF_EXT_LEARNED"));
static CONSTANTS(notifications, "FDB_NOTIFY_???", ENUMERATORS(FDB_NOTIFY_BIT));
static CONSTANTS(forwarding_attributes, "NFEA_???",
    HOLDS(NFEA_ACTIVITY_NOTIFY, ROOMY_FLAGS(1, notifications)), ENUMERATORS(NFEA_UNSPEC));
static CONSTANTS(neighbour_attributes, "NDA_???",
    HOLDS(NDA_DST, OWN), HOLDS(NDA_LLADDR, HARDWARE_ADDRESS),
    HOLDS(NDA_CACHEINFO, STRUCT(
        {"ndm_confirmed", UINT}, {"ndm_used", UINT}, {"ndm_updated", UINT}, {"ndm_refcnt", UINT})),
    HOLDS(NDA_PROBES, UINT), HOLDS(NDA_VLAN, U16), HOLDS(NDA_PORT, NETWORK_ORDER(2, U16)),
    HOLDS(NDA_VNI, UINT), HOLDS(NDA_IFINDEX, INTERFACE), HOLDS(NDA_MASTER, INTERFACE),
    HOLDS(NDA_LINK_NETNSID, UINT), HOLDS(NDA_SRC_VNI, UINT), HOLDS(NDA_PROTOCOL, IP_PROTOCOL_NUMBER),
    HOLDS(NDA_NH_ID, UINT), HOLDS(NDA_FDB_EXT_ATTRS, NEST(forwarding_attributes)),
    HOLDS(NDA_FLAGS_EXT, ROOMY_FLAGS(4, more_neighbour_flags)),
    HOLDS(NDA_NDM_STATE_MASK, ROOMY_FLAGS(2, neighbour_states)),
    HOLDS(NDA_NDM_FLAGS_MASK, ROOMY_FLAGS(1, neighbour_flags)), ENUMERATORS(NDA_UNSPEC));
static const struct type neighbour = {.constants = &neighbour_attributes, BODY_OF("ndm_family",
    {"ndm_ifindex", INTERFACE}, {"ndm_state", FLAGS_OF(2, neighbour_states)},
    {"ndm_flags", FLAGS_OF(1, neighbour_flags)}, {"ndm_type", ENUM_OF(1, route_types)})};

static CONSTANTS(table_parameters, "NDTPA_???",
    HOLDS(NDTPA_IFINDEX, INTERFACE), HOLDS(NDTPA_REFCNT, UINT), HOLDS(NDTPA_REACHABLE_TIME, U64),
    HOLDS(NDTPA_BASE_REACHABLE_TIME, U64), HOLDS(NDTPA_RETRANS_TIME, U64),
    HOLDS(NDTPA_GC_STALETIME, U64), HOLDS(NDTPA_DELAY_PROBE_TIME, U64), HOLDS(NDTPA_QUEUE_LEN, UINT),
    HOLDS(NDTPA_APP_PROBES, UINT), HOLDS(NDTPA_UCAST_PROBES, UINT), HOLDS(NDTPA_MCAST_PROBES, UINT),
    HOLDS(NDTPA_ANYCAST_DELAY, U64), HOLDS(NDTPA_PROXY_DELAY, U64), HOLDS(NDTPA_PROXY_QLEN, UINT),
    HOLDS(NDTPA_LOCKTIME, U64), HOLDS(NDTPA_QUEUE_LENBYTES, UINT), HOLDS(NDTPA_MCAST_REPROBES, UINT),
    HOLDS(NDTPA_INTERVAL_PROBE_TIME_MS, U64), ENUMERATORS(NDTPA_UNSPEC));
static CONSTANTS(table_attributes, "NDTA_???",
    HOLDS(NDTA_NAME, TEXT), HOLDS(NDTA_THRESH1, UINT), HOLDS(NDTA_THRESH2, UINT),
    HOLDS(NDTA_THRESH3, UINT),
    HOLDS(NDTA_CONFIG, STRUCT(
        {"ndtc_key_len", U16}, {"ndtc_entry_size", U16}, {"ndtc_entries", UINT},
        {"ndtc_last_flush", UINT}, {"ndtc_last_rand", UINT}, {"ndtc_hash_rnd", UINT},
        {"ndtc_hash_mask", SHOWN_BY(4, show_padded, .count = FIXED(8))}, {"ndtc_hash_chain_gc", UINT},
        {"ndtc_proxy_qlen", UINT})),
    HOLDS(NDTA_PARMS, NEST(table_parameters)),
    HOLDS(NDTA_STATS, SPAN(show_counters, .target = TYPE(.least = 80, STRUCT_OF(
        {"ndts_allocs", U64}, {"ndts_destroys", U64}, {"ndts_hash_grows", U64},
        {"ndts_res_failed", U64}, {"ndts_lookups", U64}, {"ndts_hits", U64},
        {"ndts_rcv_probes_mcast", U64}, {"ndts_rcv_probes_ucast", U64},
        {"ndts_periodic_gc_runs", U64}, {"ndts_forced_gc_runs", U64}, {"ndts_table_fulls", U64})))),
    HOLDS(NDTA_GC_INTERVAL, U64), ENUMERATORS(NDTA_UNSPEC));
static const struct type neighbour_table = {.constants = &table_attributes, BODY_OF("ndtm_family", NO_ARGS)};

static CONSTANTS(settings, "NETCONFA_???",
    HOLDS(NETCONFA_IFINDEX, INTERFACE), HOLDS(NETCONFA_FORWARDING, INT), HOLDS(NETCONFA_RP_FILTER, INT),
    HOLDS(NETCONFA_MC_FORWARDING, INT), HOLDS(NETCONFA_PROXY_NEIGH, INT),
    HOLDS(NETCONFA_IGNORE_ROUTES_WITH_LINKDOWN, INT), HOLDS(NETCONFA_INPUT, INT),
    HOLDS(NETCONFA_BC_FORWARDING, INT), HOLDS(NETCONFA_FORCE_FORWARDING, INT),
    ENUMERATORS(NETCONFA_UNSPEC));
static const struct type configuration = {.constants = &settings, BODY_OF("ncm_family", NO_ARGS)};

static CONSTANTS(namespace_attributes, "NETNSA_???",
    HOLDS(NETNSA_NSID, INT), HOLDS(NETNSA_PID, UINT), HOLDS(NETNSA_FD, FD),
    HOLDS(NETNSA_TARGET_NSID, INT), HOLDS(NETNSA_CURRENT_NSID, INT), ENUMERATORS(NETNSA_NONE));
static const struct type namespace_id = {.constants = &namespace_attributes, BODY_OF("rtgen_family", NO_ARGS)};

static CONSTANTS(dcb_commands, "DCB_CMD_???", ENUMERATORS(DCB_CMD_UNDEFINED));
static CONSTANTS(dcb_attributes, "DCB_ATTR_???", ENUMERATORS(DCB_ATTR_UNDEFINED));
static const struct type data_centre_bridge = {.constants = &dcb_attributes, BODY_OF("dcb_family",
    {"cmd", ENUM_OF(1, dcb_commands)}, PAD(2))};

static CONSTANTS(ipv4_reports, "IGMPMSG_???", ALL(IGMPMSG_));
static CONSTANTS(ipv6_reports, "MRT6MSG_???", ALL(MRT6MSG_, "!*WRMIFWHOLE"));
static CONSTANTS(ipv4_report, "IPMRA_CREPORT_???",
    HOLDS(IPMRA_CREPORT_MSGTYPE, ROOMY_ENUM(1, ipv4_reports)), HOLDS(IPMRA_CREPORT_VIF_ID, UINT),
    HOLDS(IPMRA_CREPORT_SRC_ADDR, IPV4), HOLDS(IPMRA_CREPORT_DST_ADDR, IPV4),
    HOLDS(IPMRA_CREPORT_TABLE, UINT), ENUMERATORS(IPMRA_CREPORT_UNSPEC));
static CONSTANTS(ipv6_report, "IP6MRA_CREPORT_???",
    HOLDS(IP6MRA_CREPORT_MSGTYPE, ROOMY_ENUM(1, ipv6_reports)), HOLDS(IP6MRA_CREPORT_MIF_ID, UINT),
    HOLDS(IP6MRA_CREPORT_SRC_ADDR, IPV6), HOLDS(IP6MRA_CREPORT_DST_ADDR, IPV6),
    ENUMERATORS(IP6MRA_CREPORT_UNSPEC));
static CONSTANTS(report_families, "RTNL_FAMILY_???", NAMES(RTNL_FAMILY_IPMR, RTNL_FAMILY_IP6MR));
#define REPORT(attributes) \
    TYPE(.constants = &(attributes), STRUCT_OF({"rtgen_family", ENUM_OF(1, report_families)}))
#define CACHE_REPORT CHOICE( \
    CASES(CASE(RTNL_FAMILY_IPMR, REPORT(ipv4_report)), CASE(RTNL_FAMILY_IP6MR, REPORT(ipv6_report))), \
    TYPE(.target = VOID, STRUCT_OF({"rtgen_family", SHOWN_BY(1, show_enum_or, \
        .constants = &address_families, .label = "RTNL_FAMILY_???")})), FIELD("family"))

#define NEW_DELETE_GET(new, delete, get, body) \
    {#new, UAPI_##new, .type = (body)}, {#delete, UAPI_##delete, .type = (body)}, \
    {#get, UAPI_##get, .type = (body)}

static CONSTANTS(messages, "RTM_???",
    NEW_DELETE_GET(RTM_NEWLINK, RTM_DELLINK, RTM_GETLINK, &link_body), HOLDS(RTM_SETLINK, &link_body),
    NEW_DELETE_GET(RTM_NEWADDR, RTM_DELADDR, RTM_GETADDR, &address),
    NEW_DELETE_GET(RTM_NEWROUTE, RTM_DELROUTE, RTM_GETROUTE, &route),
    HOLDS(RTM_NEWNEIGH, &neighbour), HOLDS(RTM_DELNEIGH, &neighbour),
    HOLDS(RTM_GETNEIGH, OF_BRIDGE(&link_body, &neighbour)),
    NEW_DELETE_GET(RTM_NEWRULE, RTM_DELRULE, RTM_GETRULE, &rule),
    NEW_DELETE_GET(RTM_NEWQDISC, RTM_DELQDISC, RTM_GETQDISC, &traffic_body),
    NEW_DELETE_GET(RTM_NEWTCLASS, RTM_DELTCLASS, RTM_GETTCLASS, &traffic_body),
    NEW_DELETE_GET(RTM_NEWTFILTER, RTM_DELTFILTER, RTM_GETTFILTER, &traffic_body),
    NEW_DELETE_GET(RTM_NEWCHAIN, RTM_DELCHAIN, RTM_GETCHAIN, &traffic_body),
    NEW_DELETE_GET(RTM_NEWACTION, RTM_DELACTION, RTM_GETACTION, &action_body),
    NEW_DELETE_GET(RTM_NEWMULTICAST, RTM_DELMULTICAST, RTM_GETMULTICAST, &address),
    NEW_DELETE_GET(RTM_NEWANYCAST, RTM_DELANYCAST, RTM_GETANYCAST, &address),
    NEW_DELETE_GET(RTM_NEWADDRLABEL, RTM_DELADDRLABEL, RTM_GETADDRLABEL, &address_label),
    NEW_DELETE_GET(RTM_NEWNETCONF, RTM_DELNETCONF, RTM_GETNETCONF, &configuration),
    NEW_DELETE_GET(RTM_NEWMDB, RTM_DELMDB, RTM_GETMDB, &database_body),
    NEW_DELETE_GET(RTM_NEWNSID, RTM_DELNSID, RTM_GETNSID, &namespace_id),
    NEW_DELETE_GET(RTM_NEWNEXTHOP, RTM_DELNEXTHOP, RTM_GETNEXTHOP, &shared_hop),
    HOLDS(RTM_NEWNEIGHTBL, &neighbour_table), HOLDS(RTM_GETNEIGHTBL, &neighbour_table),
    HOLDS(RTM_SETNEIGHTBL, &neighbour_table), HOLDS(RTM_GETDCB, &data_centre_bridge),
    HOLDS(RTM_SETDCB, &data_centre_bridge), HOLDS(RTM_NEWSTATS, &link_statistics_body),
    HOLDS(RTM_GETSTATS, &link_statistics_body), HOLDS(RTM_NEWCACHEREPORT, CACHE_REPORT),
    ENUMERATORS(RTM_NEWPREFIX, "!RTM_BASE", "!*TUNNEL", "!RTM_SETSTATS"));

const struct netlink_protocol route_protocol = {
    ENUM(messages), CHOICE(&messages, &family_and_data, FIELD("nlmsg_type")), verb};
