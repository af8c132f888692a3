/* The names of socket options, by level. */
#include "decode/syscalls/sockets.h"
#include "decode/uapi/socket.h"

/* clang-format off */

static CONSTANTS(socket_options, "SO_???", ALL(SO_, "asm*/socket.h", "!SO_DEVMEM_*"));

#define GROUP_OPTIONS ALL(MCAST_, "linux/in.h", "42..48")
static CONSTANTS(ip_options, "IP_???", ALL(IP_, "linux/in.h", "!IP_PMTUDISC_*", "!IP_DEFAULT_*"), GROUP_OPTIONS);
static CONSTANTS(ipv6_options, "IPV6_???", GROUP_OPTIONS, {"IPV6_USE_MIN_MTU", 63},
    ALL(IPV6_, "linux/in6.h", "1..255", "!IPV6_FL_*", "!IPV6_PRIORITY_*", "!IPV6_TLV_*", "!IPV6_PMTUDISC_*",
        "!IPV6_PREFER_*", "!IPV6_FLOWINFO_PRIORITY"));
static CONSTANTS(tcp_options, "TCP_???", {"TCP_COOKIE_TRANSACTIONS", 15},
    NAMES(TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_SYNCNT,
        TCP_LINGER2, TCP_DEFER_ACCEPT, TCP_WINDOW_CLAMP, TCP_INFO, TCP_QUICKACK, TCP_CONGESTION,
        TCP_MD5SIG, TCP_THIN_LINEAR_TIMEOUTS, TCP_THIN_DUPACK, TCP_USER_TIMEOUT, TCP_REPAIR,
        TCP_REPAIR_QUEUE, TCP_QUEUE_SEQ, TCP_REPAIR_OPTIONS, TCP_FASTOPEN, TCP_TIMESTAMP,
        TCP_NOTSENT_LOWAT, TCP_CC_INFO, TCP_SAVE_SYN, TCP_SAVED_SYN, TCP_REPAIR_WINDOW,
        TCP_FASTOPEN_CONNECT, TCP_ULP, TCP_MD5SIG_EXT, TCP_FASTOPEN_KEY, TCP_FASTOPEN_NO_COOKIE,
        TCP_ZEROCOPY_RECEIVE, TCP_INQ, TCP_TX_DELAY, TCP_AO_ADD_KEY, TCP_AO_DEL_KEY, TCP_AO_INFO,
        TCP_AO_GET_KEYS, TCP_AO_REPAIR, TCP_IS_MPTCP, TCP_RTO_MAX_MS, TCP_RTO_MIN_US,
        TCP_DELACK_MAX_US));
static CONSTANTS(udp_options, "UDP_???", ALL(UDP_, "linux/udp.h", "!UDP_ENCAP_*"));
static CONSTANTS(sctp_options, "SCTP_???", NAMED(SCTP_DELAYED_SACK),
    {"SCTP_GET_PEER_ADDRS_NUM_OLD", 103}, {"SCTP_GET_PEER_ADDRS_OLD", 104},
    {"SCTP_GET_LOCAL_ADDRS_NUM_OLD", 105}, {"SCTP_GET_LOCAL_ADDRS_OLD", 106},
    ALL(SCTP_, "linux/sctp.h", "SCTP_RTOINFO-SCTP_PLPMTUD_PROBE_INTERVAL"));
static CONSTANTS(vsock_options, "SO_VM_SOCKETS_???", ALL(SO_VM_SOCKETS_));
static CONSTANTS(can_options, "CAN_RAW_???", ENUMERATORS(CAN_RAW_FILTER));
static CONSTANTS(raw_options, "RAW_???", NAMED(ICMP_FILTER));
static CONSTANTS(packet_options, "PACKET_???",
    ALL(PACKET_, "linux/if_packet.h", "PACKET_ADD_MEMBERSHIP-PACKET_VNET_HDR_SZ"));
static CONSTANTS(link_control_options, "LLC_OPT_???", ENUMERATORS(LLC_OPT_UNKNOWN));
static CONSTANTS(dccp_options, "DCCP_SOCKOPT_???", ALL(DCCP_SOCKOPT_));
static CONSTANTS(netlink_options, "NETLINK_???",
    ALL(NETLINK_, "linux/netlink.h", "NETLINK_ADD_MEMBERSHIP-NETLINK_GET_STRICT_CHK"));
static CONSTANTS(tipc_options, "TIPC_???", ALL(TIPC_, "linux/tipc.h", "TIPC_IMPORTANCE-TIPC_NODELAY"));
static CONSTANTS(rxrpc_options, "RXRPC_???", ALL(RXRPC_, "RXRPC_SECURITY_KEY-RXRPC_MANAGE_RESPONSE"));
static CONSTANTS(tunnel_options, "PPPOL2TP_SO_???", ALL(PPPOL2TP_SO_));
static CONSTANTS(phonet_options, "PNPIPE_???", ALL(PNPIPE_, "!PNPIPE_ENCAP_*"));
static CONSTANTS(rds_options, "RDS_???", {"RDS_BARRIER", 4}, NAMED(SO_TIMESTAMP_OLD), {"RDS_INFO_FLOWS", 10002},
    NAMES(RDS_CANCEL_SENT_TO, RDS_GET_MR, RDS_FREE_MR, RDS_RECVERR, RDS_CONG_MONITOR,
        RDS_GET_MR_FOR_DEST, SO_RDS_TRANSPORT, SO_RDS_MSG_RXPATH_LATENCY),
    ALL(RDS_INFO_, "RDS_INFO_COUNTERS-RDS_INFO_IWARP_CONNECTIONS"));
static CONSTANTS(crypto_options, "ALG_SET_???", ALL(ALG_SET_));
static CONSTANTS(near_field_options, "NFC_LLCP_???", ALL(NFC_LLCP_, "!*_MAX_*"));
static CONSTANTS(multiplexor_options, "KCM_???", NAMED(KCM_RECV_DISABLE));
static CONSTANTS(tls_options, "TLS_???",
    NAMES(TLS_TX, TLS_RX, TLS_TX_ZEROCOPY_RO, TLS_RX_EXPECT_NO_PAD, TLS_TX_MAX_PAYLOAD_LEN));
static CONSTANTS(xdp_options, "XDP_???",
    ALL(XDP_, "linux/if_xdp.h", "XDP_MMAP_OFFSETS-XDP_MAX_TX_SKB_BUDGET"));
static CONSTANTS(ax25_options, "AX25_???", NAMED(SO_BINDTODEVICE), ALL(AX25_, "AX25_WINDOW-AX25_IAMDIGI"));

/* The kernel keeps these to itself, or no longer has them. */
static CONSTANTS(ipx_options, "IPX_???", {"IPX_TYPE", 1});
static CONSTANTS(infrared_options, "IRLMP_???",
    {"IRLMP_ENUMDEVICES", 1}, {"IRLMP_IAS_SET", 2}, {"IRLMP_IAS_QUERY", 3}, {"IRLMP_HINTS_SET", 4},
    {"IRLMP_QOS_SET", 5}, {"IRLMP_QOS_GET", 6}, {"IRLMP_MAX_SDU_SIZE", 7}, {"IRLMP_IAS_GET", 8},
    {"IRLMP_IAS_DEL", 9}, {"IRLMP_HINT_MASK_SET", 10}, {"IRLMP_WAITDEVICE", 11});
static CONSTANTS(bluetooth_options, "BT_???",
    {"BT_SECURITY", 4}, {"BT_DEFER_SETUP", 7}, {"BT_FLUSHABLE", 8}, {"BT_POWER", 9},
    {"BT_CHANNEL_POLICY", 10}, {"BT_VOICE", 11}, {"BT_SNDMTU", 12}, {"BT_RCVMTU", 13});
static CONSTANTS(iucv_options, "SO_???",
    {"SO_IPRMDATA_MSG", 0x80}, {"SO_MSGSIZE", 0x800}, {"SO_MSGLIMIT", 0x1000});
static CONSTANTS(modem_options, "CAIFSO_???",
    {"CAIFSO_LINK_SELECT", 127}, {"CAIFSO_REQ_PARAM", 128}, {"CAIFSO_RSP_PARAM", 129});

/* `others`, unless the option is one of those that follow. */
#define NAMED_OR(others, ...) \
    SHOWN_BY(4, show_overridden, .constants = CASES(__VA_ARGS__), .target = ENUM(others))

/* clang-format on */

static struct value *show_overridden(struct decoder *decoder, const struct type *type,
                                     uint64_t option)
{
    const char *name = constant_name(type->constants, option);
    return name ? show_symbol(decoder, option, name) : show_as(decoder, type->target, option);
}

/* clang-format off */

#define LEVEL(number, options) {NULL, number, .type = ENUM(options)}
#define SYMMETRIC_LEVELS \
    LEVEL(6, tcp_options), LEVEL(17, udp_options), LEVEL(40, vsock_options), \
    LEVEL(101, can_options), LEVEL(132, sctp_options), LEVEL(255, raw_options), \
    LEVEL(256, ipx_options), LEVEL(257, ax25_options), LEVEL(263, packet_options), \
    LEVEL(266, infrared_options), LEVEL(268, link_control_options), LEVEL(269, dccp_options), \
    LEVEL(270, netlink_options), LEVEL(271, tipc_options), LEVEL(272, rxrpc_options), \
    LEVEL(273, tunnel_options), LEVEL(274, bluetooth_options), LEVEL(275, phonet_options), \
    LEVEL(276, rds_options), LEVEL(277, iucv_options), LEVEL(278, modem_options), \
    LEVEL(279, crypto_options), LEVEL(280, near_field_options), LEVEL(281, multiplexor_options), \
    LEVEL(282, tls_options), LEVEL(283, xdp_options)

CONSTANTS(setting_levels, NULL,
    {"SOL_SOCKET", 1, .type = NAMED_OR(socket_options, NAMED(SO_DEVMEM_DONTNEED))},
    {"SOL_IP", 0, .type = NAMED_OR(ip_options, ALL(IPT_SO_SET_), ALL(ARPT_SO_SET_), ALL(IP_VS_SO_SET_))},
    {"SOL_IPV6", 41, .type = NAMED_OR(ipv6_options, ALL(IP6T_SO_SET_))},
    SYMMETRIC_LEVELS);

CONSTANTS(getting_levels, NULL,
    {"SOL_SOCKET", 1, .type = NAMED_OR(socket_options, NAMED(SO_GET_FILTER))},
    {"SOL_IP", 0, .type = NAMED_OR(ip_options, ALL(IPT_SO_GET_), ALL(ARPT_SO_GET_), ALL(IP_VS_SO_GET_))},
    {"SOL_IPV6", 41, .type = NAMED_OR(ipv6_options, ALL(IP6T_SO_GET_))},
    SYMMETRIC_LEVELS);

CONSTANTS(socket_levels, "SOL_???",
    {"SOL_IP", 0}, {"SOL_SOCKET", 1}, {"SOL_TCP", 6}, {"SOL_UDP", 17}, {"AF_VSOCK", 40},
    {"SOL_IPV6", 41}, {"SOL_ICMPV6", 58}, {"SOL_CAN_BASE", 100}, {"SOL_CAN_RAW", 101},
    {"SOL_SCTP", 132}, {"SOL_UDPLITE", 136}, {"SOL_RAW", 255}, {"SOL_IPX", 256}, {"SOL_AX25", 257},
    {"SOL_ATALK", 258}, {"SOL_NETROM", 259}, {"SOL_ROSE", 260}, {"SOL_DECNET", 261},
    {"SOL_X25", 262}, {"SOL_PACKET", 263}, {"SOL_ATM", 264}, {"SOL_AAL", 265}, {"SOL_IRDA", 266},
    {"SOL_NETBEUI", 267}, {"SOL_LLC", 268}, {"SOL_DCCP", 269}, {"SOL_NETLINK", 270},
    {"SOL_TIPC", 271}, {"SOL_RXRPC", 272}, {"SOL_PPPOL2TP", 273}, {"SOL_BLUETOOTH", 274},
    {"SOL_PNPIPE", 275}, {"SOL_RDS", 276}, {"SOL_IUCV", 277}, {"SOL_CAIF", 278}, {"SOL_ALG", 279},
    {"SOL_NFC", 280}, {"SOL_KCM", 281}, {"SOL_TLS", 282}, {"SOL_XDP", 283}, {"SOL_MPTCP", 284},
    {"SOL_MCTP", 285}, {"SOL_SMC", 286}, {"SOL_VSOCK", 287});

/* clang-format on */
