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
static CONSTANTS(rds_options, "RDS_???", {"RDS_BARRIER", 4}, NAMED(SO_TIMESTAMP_OLD),
    {"RDS_INFO_FLOWS", 10002},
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

/* Those that are written out are in no header that the kernel ships. */
static CONSTANTS(ipx_options, "IPX_???", NAMED(IPX_TYPE));
static CONSTANTS(infrared_options, "IRLMP_???",
    {"IRLMP_ENUMDEVICES", 1}, {"IRLMP_IAS_SET", 2}, {"IRLMP_IAS_QUERY", 3}, {"IRLMP_HINTS_SET", 4},
    {"IRLMP_QOS_SET", 5}, {"IRLMP_QOS_GET", 6}, {"IRLMP_MAX_SDU_SIZE", 7}, {"IRLMP_IAS_GET", 8},
    {"IRLMP_IAS_DEL", 9}, {"IRLMP_HINT_MASK_SET", 10}, {"IRLMP_WAITDEVICE", 11});
static CONSTANTS(bluetooth_options, "BT_???",
    NAMES(BT_SECURITY, BT_DEFER_SETUP, BT_FLUSHABLE, BT_POWER, BT_CHANNEL_POLICY, BT_VOICE,
    BT_SNDMTU, BT_RCVMTU));
static CONSTANTS(iucv_options, "SO_???",
    NAMES(SO_IPRMDATA_MSG, SO_MSGSIZE, SO_MSGLIMIT));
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

#define LEVEL(level, options) CASE(level, ENUM(options))
#define SYMMETRIC_LEVELS \
    LEVEL(SOL_TCP, tcp_options), LEVEL(SOL_UDP, udp_options), LEVEL(AF_VSOCK, vsock_options), \
    LEVEL(SOL_CAN_RAW, can_options), LEVEL(SOL_SCTP, sctp_options), LEVEL(SOL_RAW, raw_options), \
    LEVEL(SOL_IPX, ipx_options), LEVEL(SOL_AX25, ax25_options), \
    LEVEL(SOL_PACKET, packet_options), LEVEL(SOL_IRDA, infrared_options), \
    LEVEL(SOL_LLC, link_control_options), LEVEL(SOL_DCCP, dccp_options), \
    LEVEL(SOL_NETLINK, netlink_options), LEVEL(SOL_TIPC, tipc_options), \
    LEVEL(SOL_RXRPC, rxrpc_options), LEVEL(SOL_PPPOL2TP, tunnel_options), \
    LEVEL(SOL_BLUETOOTH, bluetooth_options), LEVEL(SOL_PNPIPE, phonet_options), \
    LEVEL(SOL_RDS, rds_options), LEVEL(SOL_IUCV, iucv_options), LEVEL(SOL_CAIF, modem_options), \
    LEVEL(SOL_ALG, crypto_options), LEVEL(SOL_NFC, near_field_options), \
    LEVEL(SOL_KCM, multiplexor_options), LEVEL(SOL_TLS, tls_options), \
    LEVEL(SOL_XDP, xdp_options)

CONSTANTS(setting_levels, NULL,
    NAMED(SOL_SOCKET, .type = NAMED_OR(socket_options, NAMED(SO_DEVMEM_DONTNEED))),
    NAMED(SOL_IP, .type = NAMED_OR(ip_options, ALL(IPT_SO_SET_), ALL(ARPT_SO_SET_),
        ALL(IP_VS_SO_SET_))),
    NAMED(SOL_IPV6, .type = NAMED_OR(ipv6_options, ALL(IP6T_SO_SET_))),
    SYMMETRIC_LEVELS);

CONSTANTS(getting_levels, NULL,
    NAMED(SOL_SOCKET, .type = NAMED_OR(socket_options, NAMED(SO_GET_FILTER))),
    NAMED(SOL_IP, .type = NAMED_OR(ip_options, ALL(IPT_SO_GET_), ALL(ARPT_SO_GET_),
        ALL(IP_VS_SO_GET_))),
    NAMED(SOL_IPV6, .type = NAMED_OR(ipv6_options, ALL(IP6T_SO_GET_))),
    SYMMETRIC_LEVELS);

CONSTANTS(socket_levels, "SOL_???",
    NAMES(SOL_IP, SOL_SOCKET, SOL_TCP, SOL_UDP, AF_VSOCK, SOL_IPV6, SOL_ICMPV6, SOL_CAN_BASE,
    SOL_CAN_RAW, SOL_SCTP, SOL_UDPLITE, SOL_RAW, SOL_IPX, SOL_AX25, SOL_ATALK, SOL_NETROM,
    SOL_ROSE, SOL_DECNET, SOL_X25, SOL_PACKET, SOL_ATM, SOL_AAL, SOL_IRDA, SOL_NETBEUI, SOL_LLC,
    SOL_DCCP, SOL_NETLINK, SOL_TIPC, SOL_RXRPC, SOL_PPPOL2TP, SOL_BLUETOOTH, SOL_PNPIPE, SOL_RDS,
    SOL_IUCV, SOL_CAIF, SOL_ALG, SOL_NFC, SOL_KCM, SOL_TLS, SOL_XDP, SOL_MPTCP, SOL_MCTP, SOL_SMC,
    SOL_VSOCK));

/* clang-format on */
