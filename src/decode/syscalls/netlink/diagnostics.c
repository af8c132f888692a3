/* NETLINK_SOCK_DIAG, and its requests and answers about unix, netlink and packet sockets. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/syscalls/security.h"
#include "decode/uapi/netlink.h"

static struct value *show_filter(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    if (span_of(pointer, address).size < type_size(pointer->target, decoder->abi))
        return NULL;
    if (!decoder->options->unabbreviated)
        return show_address(decoder, address);
    return show_item_array(decoder, pointer, address);
}

static struct value *show_group_word(struct decoder *decoder, const struct type *type,
                                     uint64_t word)
{
    struct type padded = *type;
    padded.count.index = 2 * decoder->abi->word_size;
    return show_padded(decoder, &padded, word);
}

static struct value *show_asked_protocol(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t protocol)
{
    return protocol == K(NDIAG_PROTO_ALL) ? show_symbol(decoder, protocol, "NDIAG_PROTO_ALL")
                                          : show_enum(decoder, &netlink_protocols, protocol);
}

/* clang-format off */

/* The kernel keeps these to itself, in include/net/tcp_states.h. */
#define TCP_STATES(X) \
    X(ESTABLISHED, 1) X(SYN_SENT, 2) X(SYN_RECV, 3) X(FIN_WAIT1, 4) X(FIN_WAIT2, 5) X(TIME_WAIT, 6) \
    X(CLOSE, 7) X(CLOSE_WAIT, 8) X(LAST_ACK, 9) X(LISTEN, 10) X(CLOSING, 11) X(NEW_SYN_RECV, 12) \
    X(BOUND_INACTIVE, 13)
#define BY_NUMBER(name, number) {"TCP_" #name, number},
#define BY_BIT(name, number)    {"1<<TCP_" #name, 1 << (number)},
CONSTANTS(tcp_states, "TCP_???", TCP_STATES(BY_NUMBER));
CONSTANTS(tcp_state_bits, "1<<TCP_???", TCP_STATES(BY_BIT));

static CONSTANTS(memory_counters, "SK_MEMINFO_???", ENUMERATORS(SK_MEMINFO_RMEM_ALLOC, "!*_VARS"));
const struct type socket_memory = {TYPE_POINTER, .shape = SHAPE_BYTES, .show = show_indexed_items,
    .target = UINT, .constants = &memory_counters};

#define COOKIE(name) {name, ARRAY(UINT, 2)}

static CONSTANTS(unix_details, "UDIAG_SHOW_???", ALL(UDIAG_SHOW_));
static const struct type unix_request = {BODY_OF("sdiag_family",
    {"sdiag_protocol", U8}, {"udiag_states", FLAGS(tcp_state_bits)}, {"udiag_ino", UINT},
    {"udiag_show", FLAGS(unix_details)}, COOKIE("udiag_cookie"))};
static CONSTANTS(unix_attributes, "UNIX_DIAG_???",
    HOLDS(UNIX_DIAG_NAME, TEXT),
    HOLDS(UNIX_DIAG_VFS, STRUCT(
        {"udiag_vfs_dev", DEVICE, .at = FIXED(4)}, {"udiag_vfs_ino", UINT, .at = FIXED(0)})),
    HOLDS(UNIX_DIAG_PEER, UINT), HOLDS(UNIX_DIAG_ICONS, ITEMS(UINT)),
    HOLDS(UNIX_DIAG_RQLEN, STRUCT({"udiag_rqueue", UINT}, {"udiag_wqueue", UINT})),
    HOLDS(UNIX_DIAG_MEMINFO, &socket_memory), HOLDS(UNIX_DIAG_SHUTDOWN, U8), HOLDS(UNIX_DIAG_UID, UID));
static const struct type unix_socket = {.constants = &unix_attributes, BODY_OF("udiag_family",
    {"udiag_type", SOCKET_KIND(1)}, {"udiag_state", ENUM_OF(1, tcp_states)}, {"udiag_ino", UINT},
    COOKIE("udiag_cookie"))};

static CONSTANTS(netlink_details, "NDIAG_SHOW_???", ALL(NDIAG_SHOW_));
static CONSTANTS(netlink_flags, "NDIAG_FLAG_???", ALL(NDIAG_FLAG_));
static CONSTANTS(netlink_states, "NETLINK_???", ENUMERATORS(NETLINK_UNCONNECTED), NAMED(TCP_CLOSE));
static const struct type netlink_request = {BODY_OF("sdiag_family",
    {"sdiag_protocol", SHOWN_BY(1, show_asked_protocol)}, {"ndiag_ino", UINT},
    {"ndiag_show", FLAGS(netlink_details)}, COOKIE("ndiag_cookie"))};
#define NETLINK_RING STRUCT( \
    {"ndr_block_size", UINT}, {"ndr_block_nr", UINT}, {"ndr_frame_size", UINT}, {"ndr_frame_nr", UINT})
static CONSTANTS(netlink_attributes, "NETLINK_DIAG_???",
    HOLDS(NETLINK_DIAG_MEMINFO, &socket_memory),
    HOLDS(NETLINK_DIAG_GROUPS, ITEMS(SHOWN_BY(WORD, show_group_word))),
    HOLDS(NETLINK_DIAG_RX_RING, NETLINK_RING), HOLDS(NETLINK_DIAG_TX_RING, NETLINK_RING),
    HOLDS(NETLINK_DIAG_FLAGS, FLAGS(netlink_flags)));
static const struct type netlink_socket = {.constants = &netlink_attributes, BODY_OF("ndiag_family",
    {"ndiag_type", SOCKET_KIND(1)}, {"ndiag_protocol", ENUM_OF(1, netlink_protocols)},
    {"ndiag_state", ENUM_OF(1, netlink_states)}, {"ndiag_portid", UINT}, {"ndiag_dst_portid", UINT},
    {"ndiag_dst_group", UINT}, {"ndiag_ino", UINT}, COOKIE("ndiag_cookie"))};

static CONSTANTS(packet_details, "PACKET_SHOW_???", ALL(PACKET_SHOW_));
static CONSTANTS(packet_versions, "TPACKET_???", ENUMERATORS(TPACKET_V1));
static CONSTANTS(packet_flags, "PDI_???", ALL(PDI_));
static const struct type packet_request = {BODY_OF("sdiag_family",
    {"sdiag_protocol", HEX8}, {"pdiag_ino", UINT}, {"pdiag_show", FLAGS(packet_details)},
    COOKIE("pdiag_cookie"))};
#define PACKET_RING STRUCT( \
    {"pdr_block_size", UINT}, {"pdr_block_nr", UINT}, {"pdr_frame_size", UINT}, {"pdr_frame_nr", UINT}, \
    {"pdr_retire_tmo", UINT}, {"pdr_sizeof_priv", UINT}, {"pdr_features", UINT})
static CONSTANTS(packet_attributes, "PACKET_DIAG_???",
    HOLDS(PACKET_DIAG_INFO, STRUCT(
        {"pdi_index", INTERFACE}, {"pdi_version", ENUM(packet_versions)}, {"pdi_reserve", UINT},
        {"pdi_copy_thresh", UINT}, {"pdi_tstamp", UINT}, {"pdi_flags", FLAGS(packet_flags)})),
    HOLDS(PACKET_DIAG_MCLIST, ITEMS(STRUCT(
        {"pdmc_index", INTERFACE}, {"pdmc_count", UINT}, {"pdmc_type", U16}, {"pdmc_alen", U16},
        {"pdmc_addr", COUNTED_BYTES(32, "pdmc_alen")}))),
    HOLDS(PACKET_DIAG_RX_RING, PACKET_RING), HOLDS(PACKET_DIAG_TX_RING, PACKET_RING),
    HOLDS(PACKET_DIAG_FANOUT, UINT), HOLDS(PACKET_DIAG_UID, UID),
    HOLDS(PACKET_DIAG_MEMINFO, &socket_memory),
    HOLDS(PACKET_DIAG_FILTER, SPAN(show_filter, .target = &socket_filter_instruction)));
static const struct type packet_socket = {.constants = &packet_attributes, BODY_OF("pdiag_family",
    {"pdiag_type", SOCKET_KIND(1)}, {"pdiag_num", ENUM_OF(2, ethernet_protocols)}, {"pdiag_ino", UINT},
    COOKIE("pdiag_cookie"))};

static CONSTANTS(messages, "SOCK_DIAG_???",
    HOLDS(TCPDIAG_GETSOCK, &old_inet_request), HOLDS(DCCPDIAG_GETSOCK, &old_inet_request),
    NAMES(SOCK_DIAG_BY_FAMILY, SOCK_DESTROY));

#define OF(family, request, answer) \
    {NULL, family, .type = IF_ANY(K(NLM_F_REQUEST), request, answer, FIELD("nlmsg_flags"))}
#define INET_REQUEST CHOICE(&messages, &inet_request, FIELD("nlmsg_type"))

const struct netlink_protocol diagnostic_protocol = {
    ENUM(messages),
    CHOICE(CASES(
        OF(AF_UNIX, &unix_request, &unix_socket), OF(AF_INET, INET_REQUEST, &inet_socket),
        OF(AF_INET6, INET_REQUEST, &inet_socket), OF(AF_NETLINK, &netlink_request, &netlink_socket),
        OF(AF_PACKET, &packet_request, &packet_socket), OF(AF_SMC, &smc_request, &smc_socket)),
        &family_and_data, FIELD("family")),
    always_get};
