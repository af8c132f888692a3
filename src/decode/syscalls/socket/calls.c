/* Making, naming and connecting sockets, and moving plain buffers through them. */
#include "decode/syscalls/sockets.h"

#include "decode/syscalls/families.h"
#include "decode/uapi/socket.h"

/* clang-format off */

CONSTANTS(socket_kinds, NULL,
    NAMES(SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, SOCK_RDM, SOCK_SEQPACKET, SOCK_DCCP, SOCK_PACKET));
static CONSTANTS(socket_flags, "SOCK_???", 
    {"SOCK_CLOEXEC", K(O_CLOEXEC)}, {"SOCK_NONBLOCK", K(O_NONBLOCK)});
static CONSTANTS(shutdown_modes, "SHUT_???", NAMES(SHUT_RD, SHUT_WR, SHUT_RDWR));
static CONSTANTS(can_protocols, "CAN_???",
    NAMES(CAN_RAW, CAN_BCM, CAN_TP16, CAN_TP20, CAN_MCNET, CAN_ISOTP, CAN_J1939));
static CONSTANTS(phonet_protocols, "PN_PROTO_???", ALL(PN_PROTO_));
static CONSTANTS(near_field_protocols, "NFC_SOCKPROTO_???", ALL(NFC_SOCKPROTO_, "!*_MAX"));
static CONSTANTS(multiplexor_protocols, "KCMPROTO_???", ALL(KCMPROTO_));

/* Those that are written out are in no header that the kernel ships. */
static CONSTANTS(bluetooth_protocols, "BTPROTO_???",
    NAMES(BTPROTO_L2CAP, BTPROTO_HCI, BTPROTO_SCO, BTPROTO_RFCOMM, BTPROTO_BNEP, BTPROTO_CMTP,
    BTPROTO_HIDP, BTPROTO_AVDTP));
static CONSTANTS(ax25_protocols, "AX25_P_???",
    {"AX25_P_ROSE", 1}, {"AX25_P_VJCOMP", 6}, {"AX25_P_VJUNCOMP", 7}, {"AX25_P_SEGMENT", 8},
    {"AX25_P_TEXNET", 0xc3}, {"AX25_P_LQ", 0xc4}, {"AX25_P_ATALK", 0xca}, {"AX25_P_ATALK_ARP", 0xcb},
    {"AX25_P_IP", 0xcc}, {"AX25_P_ARP", 0xcd}, {"AX25_P_FLEXNET", 0xce}, {"AX25_P_NETROM", 0xcf},
    {"AX25_P_TEXT", 0xf0});
static CONSTANTS(isdn_protocols, "ISDN_P_???",
    {"ISDN_P_BASE", 0}, {"ISDN_P_TE_S0", 1}, {"ISDN_P_NT_S0", 2}, {"ISDN_P_TE_E1", 3},
    {"ISDN_P_NT_E1", 4}, {"ISDN_P_LAPD_TE", 0x10}, {"ISDN_P_LAPD_NT", 0x11}, {"ISDN_P_B_RAW", 0x21},
    {"ISDN_P_B_HDLC", 0x22}, {"ISDN_P_B_X75SLP", 0x23}, {"ISDN_P_B_L2DTMF", 0x24},
    {"ISDN_P_B_L2DSP", 0x25}, {"ISDN_P_B_L2DSPHDLC", 0x26});
static CONSTANTS(modem_protocols, "CAIFPROTO_???",
    {"CAIFPROTO_AT", 0}, {"CAIFPROTO_DATAGRAM", 1}, {"CAIFPROTO_DATAGRAM_LOOP", 2},
    {"CAIFPROTO_UTIL", 3}, {"CAIFPROTO_RFM", 4}, {"CAIFPROTO_DEBUG", 5});
static CONSTANTS(smc_protocols, "SMCPROTO_???", {"SMCPROTO_SMC", 0}, {"SMCPROTO_SMC6", 1});

static CONSTANTS(subcalls, NULL, ALL(SYS_, "linux/net.h"));

static const struct type *const protocol_by_family = CHOICE(
    CASES(
        NAMED(AF_INET, .type = ENUM(internet_protocols)),
        NAMED(AF_INET6, .type = ENUM(internet_protocols)),
        NAMED(AF_NETLINK, .type = ENUM(netlink_protocols)),
        NAMED(AF_PACKET, .type = NETWORK_ORDER(2, ENUM(ethernet_protocols))),
        NAMED(AF_AX25, .type = EXPLAINED(WORD, VALUE_SYMBOL, ax25_protocols)),
        NAMED(AF_RXRPC, .type = ENUM(address_families)),
        NAMED(AF_ISDN, .type = ENUM(isdn_protocols)),
        NAMED(AF_PHONET, .type = ENUM(phonet_protocols)),
        NAMED(AF_CAIF, .type = ENUM(modem_protocols)),
        NAMED(AF_NFC, .type = ENUM(near_field_protocols)),
        NAMED(AF_KCM, .type = ENUM(multiplexor_protocols)),
        NAMED(AF_SMC, .type = ENUM(smc_protocols)),
        NAMED(AF_CAN, .type = ENUM(can_protocols)),
        NAMED(AF_BLUETOOTH, .type = ENUM(bluetooth_protocols))),
    ULONG, ARG(0));

/* clang-format on */

static struct value *show_protocol(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t protocol)
{
    return show_as(decoder, argument(decoder, 0) > UINT32_MAX ? ULONG : protocol_by_family,
                   protocol);
}

static struct value *show_kind(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t word)
{
    uint64_t kind = word & 0xf;
    if (!constant_name(&socket_kinds, kind))
        return show_flags(decoder, &socket_flags, word);
    return show_joined(decoder, show_enum(decoder, &socket_kinds, kind), "|",
                       word == kind ? NULL : show_flags(decoder, &socket_flags, word - kind));
}

static struct value *show_buffer(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    return show_payload_at(decoder, address, pointer_count(decoder, pointer));
}

/* clang-format off */

#define KIND {"domain", ENUM(address_families)}, {"type", SHOWN_BY(4, show_kind)}
#define BUFFER(way, ...) \
    POINTER(way, BYTES, .flags = TYPE_DATA | TYPE_MAY_BE_FRAMED, .show = show_buffer, \
            .count = __VA_ARGS__)
#define SENT \
    {"sockfd", WRITE_FD}, {"buf", BUFFER(IN, ARG(2))}, {"len", ULONG}, \
    {"flags", FLAGS(message_flags)}
#define RECEIVED \
    {"sockfd", READ_FD}, {"buf", BUFFER(OUT, RESULT, .bound = ARG(2))}, {"len", ULONG}, \
    {"flags", FLAGS(message_flags)}

/* The rest of a call, which starts at argument `n` with room for an address and its length. */
#define RETURNED_ADDRESS(name, n, ...) \
    {NULL, IF_ANY(UINT32_MAX, \
        REST({name, SOCKET_ADDRESS(OUT, POINTED((n) + 1))}, {"addrlen", INOUT(INT)}, __VA_ARGS__), \
        REST({name, ADDR}, {"addrlen", ADDR}, __VA_ARGS__), ARG(n))}

const struct syscall_row socket_syscalls[] = {
    SYSCALL("socket", CLASS_NET, FD, KIND, {"protocol", SHOWN_BY(WORD, show_protocol)}),
    SYSCALL("socketpair", CLASS_NET, ULONG,
        KIND, {"protocol", ULONG}, {"sv", OUT_ARRAY(FD, FIXED(2))}),
    SYSCALL("bind connect", CLASS_NET, ULONG,
        {"sockfd", FD}, {"addr", SOCKET_ADDRESS(IN, INT_ARG(2))}, {"addrlen", INT}),
    SYSCALL("listen", CLASS_NET, ULONG, {"sockfd", FD}, {"backlog", INT}),
    SYSCALL("accept", CLASS_NET, FD, {"sockfd", FD}, RETURNED_ADDRESS("addr", 1, NO_ARGS)),
    SYSCALL("accept4", CLASS_NET, FD,
        {"sockfd", FD}, RETURNED_ADDRESS("addr", 1, {"flags", FLAGS(socket_flags)})),
    SYSCALL("getsockname getpeername", CLASS_NET, ULONG,
        {"sockfd", FD}, RETURNED_ADDRESS("addr", 1, NO_ARGS)),
    SYSCALL("shutdown", CLASS_NET, ULONG, {"sockfd", FD}, {"how", ENUM(shutdown_modes)}),

    SYSCALL("send", CLASS_NET, ULONG, SENT),
    SYSCALL("sendto", CLASS_NET, ULONG,
        SENT, {"dest_addr", SOCKET_ADDRESS(IN, INT_ARG(5))}, {"addrlen", INT}),
    SYSCALL("recv", CLASS_NET, ULONG, RECEIVED),
    SYSCALL("recvfrom", CLASS_NET, ULONG, RECEIVED, RETURNED_ADDRESS("src_addr", 4, NO_ARGS)),
    /* Seen only when it stands for no other call (arch/subcalls.h). */
    SYSCALL("socketcall", CLASS_DESC, ULONG, {"call", INT_ENUM(subcalls)}, {"args", ADDR}),
    {0},
};
