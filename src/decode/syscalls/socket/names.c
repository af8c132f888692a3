/* The names of address families, protocols and kinds of interface. */
#include "decode/syscalls/sockets.h"
#include "decode/uapi/socket.h"

/* clang-format off */

CONSTANTS(address_families, "AF_???",
    {"AF_UNSPEC", 0}, {"AF_UNIX", 1}, {"AF_INET", 2}, {"AF_AX25", 3}, {"AF_IPX", 4},
    {"AF_APPLETALK", 5}, {"AF_NETROM", 6}, {"AF_BRIDGE", 7}, {"AF_ATMPVC", 8}, {"AF_X25", 9},
    {"AF_INET6", 10}, {"AF_ROSE", 11}, {"AF_DECnet", 12}, {"AF_NETBEUI", 13}, {"AF_SECURITY", 14},
    {"AF_KEY", 15}, {"AF_NETLINK", 16}, {"AF_PACKET", 17}, {"AF_ASH", 18}, {"AF_ECONET", 19},
    {"AF_ATMSVC", 20}, {"AF_RDS", 21}, {"AF_SNA", 22}, {"AF_IRDA", 23}, {"AF_PPPOX", 24},
    {"AF_WANPIPE", 25}, {"AF_LLC", 26}, {"AF_IB", 27}, {"AF_MPLS", 28}, {"AF_CAN", 29},
    {"AF_TIPC", 30}, {"AF_BLUETOOTH", 31}, {"AF_IUCV", 32}, {"AF_RXRPC", 33}, {"AF_ISDN", 34},
    {"AF_PHONET", 35}, {"AF_IEEE802154", 36}, {"AF_CAIF", 37}, {"AF_ALG", 38}, {"AF_NFC", 39},
    {"AF_VSOCK", 40}, {"AF_KCM", 41}, {"AF_QIPCRTR", 42}, {"AF_SMC", 43}, {"AF_XDP", 44},
    {"AF_MCTP", 45});

CONSTANTS(internet_protocols, "IPPROTO_???", ALL(IPPROTO_, "linux/in.h", "linux/in6.h", "!*_MAX", "!*_HOPOPTS"));
CONSTANTS(netlink_protocols, "NETLINK_???",
    NAMES(NETLINK_ROUTE, NETLINK_UNUSED, NETLINK_USERSOCK, NETLINK_FIREWALL, NETLINK_SOCK_DIAG,
        NETLINK_NFLOG, NETLINK_XFRM, NETLINK_SELINUX, NETLINK_ISCSI, NETLINK_AUDIT,
        NETLINK_FIB_LOOKUP, NETLINK_CONNECTOR, NETLINK_NETFILTER, NETLINK_IP6_FW, NETLINK_DNRTMSG,
        NETLINK_KOBJECT_UEVENT, NETLINK_GENERIC, NETLINK_SCSITRANSPORT, NETLINK_ECRYPTFS,
        NETLINK_RDMA, NETLINK_CRYPTO, NETLINK_SMC));
CONSTANTS(ethernet_protocols, "ETH_P_???", ALL(ETH_P_, "linux/if_ether.h"));
CONSTANTS(hardware_types, "ARPHRD_???", ALL(ARPHRD_));
CONSTANTS(interface_flags, "IFF_???", ENUMERATORS(IFF_UP));

/* These, and the families, are the C library's to define. */
CONSTANTS(message_flags, "MSG_???",
    {"MSG_OOB", 0x1}, {"MSG_PEEK", 0x2}, {"MSG_DONTROUTE", 0x4}, {"MSG_CTRUNC", 0x8},
    {"MSG_PROBE", 0x10}, {"MSG_TRUNC", 0x20}, {"MSG_DONTWAIT", 0x40}, {"MSG_EOR", 0x80},
    {"MSG_WAITALL", 0x100}, {"MSG_FIN", 0x200}, {"MSG_SYN", 0x400}, {"MSG_CONFIRM", 0x800},
    {"MSG_RST", 0x1000}, {"MSG_ERRQUEUE", 0x2000}, {"MSG_NOSIGNAL", 0x4000}, {"MSG_MORE", 0x8000},
    {"MSG_WAITFORONE", 0x10000}, {"MSG_SENDPAGE_NOTLAST", 0x20000}, {"MSG_BATCH", 0x40000},
    {"MSG_NO_SHARED_FRAGS", 0x80000}, {"MSG_SOCK_DEVMEM", 0x2000000}, {"MSG_ZEROCOPY", 0x4000000},
    {"MSG_FASTOPEN", 0x20000000}, {"MSG_CMSG_CLOEXEC", 0x40000000},
    {"MSG_CMSG_COMPAT", 0x80000000});

/* clang-format on */
