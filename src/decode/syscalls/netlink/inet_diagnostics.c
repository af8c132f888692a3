/* The diagnostics of internet sockets, and of SMC's, which stand in for them. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

#include <string.h>

/* Only the options that are on are shown, except under -v. */
static struct value *show_options(struct decoder *decoder, const struct type *pointer,
                                  uint64_t address)
{
    static const char *const names[] = {"recverr",         "is_icsk",      "freebind",
                                        "hdrincl",         "mc_loop",      "transparent",
                                        "mc_all",          "nodefrag",     "bind_address_no_port",
                                        "recverr_rfc4884", "defer_connect"};
    uint16_t bits;
    struct span span = span_of(pointer, address);
    if (span.size < sizeof bits)
        return NULL;
    if (!fetch(decoder, address, &bits, sizeof bits))
        return show_address(decoder, address);
    struct value *options = show_empty(decoder, VALUE_STRUCT);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bits >> i & 1 || decoder->options->unabbreviated)
            value_add(options, names[i], show_unsigned(decoder, bits >> i & 1));
    if (bits >> COUNT_OF(names) || decoder->options->unabbreviated)
        value_add(options, "unused",
                  commented(show_hex(decoder, bits >> COUNT_OF(names)), "bits 3..8"));
    struct value *rest = show_empty(decoder, VALUE_STRUCT);
    add_unknown_tail(decoder, rest, address, sizeof bits, span.size);
    return show_joined(decoder, options, ", ", rest->first);
}

static struct value *show_stored_value(struct decoder *decoder, const struct type *pointer,
                                       uint64_t address)
{
    uint64_t size = span_of(pointer, address).size;
    uint64_t number;
    if (size > sizeof number || size & (size - 1))
        return NULL;
    return fetch_number(decoder, address, size, &number) ? show_hex(decoder, number)
                                                         : show_address(decoder, address);
}

/* strace shows the last member as 0 if only the one before it is there. */
static struct value *show_buffer_link(struct decoder *decoder, const struct record *record)
{
    uint8_t bytes[56] = {0};
    memcpy(bytes, record->bytes, min_u64(record->size, sizeof bytes));
    size_t size = record->size > record->type->least ? sizeof bytes : record->size;
    return show_members(decoder, &(struct record){record->type, bytes, size});
}

/* clang-format off */

/* SMC's sockets have the addresses of IPv4 ones. */
#define SOCKET_ID(source, destination) {"id", STRUCT( \
    {"idiag_sport", NETWORK_BYTES(2, U16)}, {"idiag_dport", NETWORK_BYTES(2, U16)}, source, \
    destination, {"idiag_if", INTERFACE, .at = FIXED(36)}, {"idiag_cookie", ARRAY(UINT, 2)})}
#define INET_ID SOCKET_ID(ADDRESS_MEMBER("idiag_src", 16, "family"), ADDRESS_MEMBER("idiag_dst", 16, "family"))
#define WIDE_IPV4(name) {name, BYTES(16, .show_record = show_ipv4_member)}
#define SMC_ID SOCKET_ID(WIDE_IPV4("idiag_src"), WIDE_IPV4("idiag_dst"))

#define WANTS(name) {"1<<(" #name "-1)", 1 << (UAPI_##name - 1)}
static CONSTANTS(extensions, "1<<INET_DIAG_??\?-1",
    WANTS(INET_DIAG_MEMINFO), WANTS(INET_DIAG_INFO), WANTS(INET_DIAG_VEGASINFO), WANTS(INET_DIAG_CONG),
    WANTS(INET_DIAG_TOS), WANTS(INET_DIAG_TCLASS), WANTS(INET_DIAG_SKMEMINFO), WANTS(INET_DIAG_SHUTDOWN));

static const struct constants instructions;
#define INSTRUCTION \
    STRUCT_OF({"code", ENUM_OF(1, instructions)}, {"yes", U8}, {"no", U16})
static const struct type comparand = {INSTRUCTION};
#define HOST_CONDITION SPAN(show_with_address, .target = STRUCT( \
    {"family", FAMILY}, {"prefix_len", U8}, {"port", UINT}, ADDRESS_MEMBER("addr", 0, "family")))
static CONSTANTS(instructions, "INET_DIAG_BC_???",
    HOLDS(INET_DIAG_BC_S_GE, &comparand), HOLDS(INET_DIAG_BC_S_LE, &comparand),
    HOLDS(INET_DIAG_BC_D_GE, &comparand), HOLDS(INET_DIAG_BC_D_LE, &comparand),
    HOLDS(INET_DIAG_BC_S_COND, HOST_CONDITION), HOLDS(INET_DIAG_BC_D_COND, HOST_CONDITION),
    HOLDS(INET_DIAG_BC_DEV_COND, INTERFACE),
    HOLDS(INET_DIAG_BC_MARK_COND, STRUCT({"mark", UINT}, {"mask", UINT})), ENUMERATORS(INET_DIAG_BC_NOP));

static CONSTANTS(request_attributes, "INET_DIAG_REQ_???",
    HOLDS(INET_DIAG_REQ_BYTECODE, TYPE(INSTRUCTION, .target = CHOICE(&instructions, VOID, FIELD("code")))),
    HOLDS(INET_DIAG_REQ_PROTOCOL, IP_PROTOCOL_NUMBER), ENUMERATORS(INET_DIAG_REQ_NONE));

const struct type inet_request = {.constants = &request_attributes, BODY_OF("sdiag_family",
    {"sdiag_protocol", ENUM_OF(1, internet_protocols)}, {"idiag_ext", FLAGS_OF(1, extensions)},
    {"idiag_states", FLAGS(tcp_state_bits)}, INET_ID)};
const struct type old_inet_request = {.constants = &request_attributes, BODY_OF("idiag_family",
    {"idiag_src_len", U8}, {"idiag_dst_len", U8}, {"idiag_ext", FLAGS_OF(1, extensions)}, INET_ID,
    {"idiag_states", FLAGS(tcp_state_bits)}, {"idiag_dbs", UINT})};

static CONSTANTS(tls_versions, "TLS_???_VERSION", NAMES(TLS_1_2_VERSION, TLS_1_3_VERSION));
static CONSTANTS(tls_ciphers, "TLS_CIPHER_???", ALL(TLS_CIPHER_, "!*_SIZE"));
static CONSTANTS(tls_places, "TLS_CONF_???", ALL(TLS_CONF_));
static CONSTANTS(tls_attributes, "TLS_INFO_???",
    HOLDS(TLS_INFO_VERSION, ROOMY_ENUM(2, tls_versions)), HOLDS(TLS_INFO_CIPHER, ROOMY_ENUM(2, tls_ciphers)),
    HOLDS(TLS_INFO_TXCONF, ROOMY_ENUM(2, tls_places)), HOLDS(TLS_INFO_RXCONF, ROOMY_ENUM(2, tls_places)),
    ENUMERATORS(TLS_INFO_UNSPEC));
static CONSTANTS(subflow_flags, "MPTCP_SUBFLOW_FLAG_???", ALL(MPTCP_SUBFLOW_FLAG_));
static CONSTANTS(subflow_attributes, "MPTCP_SUBFLOW_ATTR_???",
    HOLDS(MPTCP_SUBFLOW_ATTR_TOKEN_REM, HEX), HOLDS(MPTCP_SUBFLOW_ATTR_TOKEN_LOC, HEX),
    HOLDS(MPTCP_SUBFLOW_ATTR_RELWRITE_SEQ, UINT), HOLDS(MPTCP_SUBFLOW_ATTR_MAP_SEQ, U64),
    HOLDS(MPTCP_SUBFLOW_ATTR_MAP_SFSEQ, UINT), HOLDS(MPTCP_SUBFLOW_ATTR_SSN_OFFSET, UINT),
    HOLDS(MPTCP_SUBFLOW_ATTR_MAP_DATALEN, U16),
    HOLDS(MPTCP_SUBFLOW_ATTR_FLAGS, ROOMY_FLAGS(4, subflow_flags)), HOLDS(MPTCP_SUBFLOW_ATTR_ID_REM, U8),
    HOLDS(MPTCP_SUBFLOW_ATTR_ID_LOC, U8), ENUMERATORS(MPTCP_SUBFLOW_ATTR_UNSPEC));
static CONSTANTS(upper_layer, "INET_ULP_INFO_???",
    HOLDS(INET_ULP_INFO_NAME, TEXT), HOLDS(INET_ULP_INFO_TLS, NEST(tls_attributes)),
    HOLDS(INET_ULP_INFO_MPTCP, NEST(subflow_attributes)), ENUMERATORS(INET_ULP_INFO_UNSPEC));

static CONSTANTS(storage, "SK_DIAG_BPF_STORAGE_???",
    HOLDS(SK_DIAG_BPF_STORAGE_MAP_ID, UINT), HOLDS(SK_DIAG_BPF_STORAGE_MAP_VALUE, SPAN(show_stored_value)),
    ENUMERATORS(SK_DIAG_BPF_STORAGE_NONE));
static CONSTANTS(storages, "SK_DIAG_BPF_STORAGE_???",
    HOLDS(SK_DIAG_BPF_STORAGE, NEST(storage)), ENUMERATORS(SK_DIAG_BPF_STORAGE_REP_NONE));

/* The kernel keeps these to itself, in include/net/sock.h. */
static CONSTANTS(shutdowns, "???_SHUTDOWN", NAMED(RCV_SHUTDOWN), NAMED(SEND_SHUTDOWN));

static CONSTANTS(socket_attributes, "INET_DIAG_???",
    HOLDS(INET_DIAG_MEMINFO, STRUCT(
        {"idiag_rmem", UINT}, {"idiag_wmem", UINT}, {"idiag_fmem", UINT}, {"idiag_tmem", UINT})),
    HOLDS(INET_DIAG_VEGASINFO, STRUCT(
        {"tcpv_enabled", UINT}, {"tcpv_rttcnt", UINT}, {"tcpv_rtt", UINT}, {"tcpv_minrtt", UINT})),
    HOLDS(INET_DIAG_CONG, TEXT), HOLDS(INET_DIAG_TOS, U8), HOLDS(INET_DIAG_TCLASS, U8),
    HOLDS(INET_DIAG_SKMEMINFO, &socket_memory),
    HOLDS(INET_DIAG_SHUTDOWN, SCALAR(1, VALUE_FLAGS, .constants = &shutdowns, .show = show_explained, .most = 8)),
    HOLDS(INET_DIAG_DCTCPINFO, STRUCT(
        {"dctcp_enabled", U16}, {"dctcp_ce_state", U16}, {"dctcp_alpha", UINT}, {"dctcp_ab_ecn", UINT},
        {"dctcp_ab_tot", UINT})),
    HOLDS(INET_DIAG_PROTOCOL, IP_PROTOCOL_NUMBER), HOLDS(INET_DIAG_SKV6ONLY, U8),
    HOLDS(INET_DIAG_LOCALS, ITEMS(&socket_address_type)), HOLDS(INET_DIAG_PEERS, ITEMS(&socket_address_type)),
    HOLDS(INET_DIAG_MARK, UINT),
    HOLDS(INET_DIAG_BBRINFO, STRUCT(
        {"bbr_bw_lo", HEX}, {"bbr_bw_hi", HEX}, {"bbr_min_rtt", UINT}, {"bbr_pacing_gain", UINT},
        {"bbr_cwnd_gain", UINT})),
    HOLDS(INET_DIAG_CLASS_ID, UINT),
    HOLDS(INET_DIAG_MD5SIG, ITEMS(STRUCT(
        {"tcpm_family", FAMILY}, {"tcpm_prefixlen", U8}, {"tcpm_keylen", U16},
        ADDRESS_MEMBER("tcpm_addr", 16, "tcpm_family"), {"tcpm_key", COUNTED_BYTES(80, "tcpm_keylen")}))),
    HOLDS(INET_DIAG_ULP_INFO, NEST(upper_layer)), HOLDS(INET_DIAG_SK_BPF_STORAGES, NEST(storages)),
    HOLDS(INET_DIAG_CGROUP_ID, U64), HOLDS(INET_DIAG_SOCKOPT, SPAN(show_options, .target = HEX16)),
    ENUMERATORS(INET_DIAG_NONE));

const struct type inet_socket = {.constants = &socket_attributes, BODY_OF("idiag_family",
    {"idiag_state", ENUM_OF(1, tcp_states)}, {"idiag_timer", U8}, {"idiag_retrans", U8}, INET_ID,
    {"idiag_expires", UINT}, {"idiag_rqueue", UINT}, {"idiag_wqueue", UINT}, {"idiag_uid", UINT},
    {"idiag_inode", UINT})};

/* The kernel keeps these three to itself, in net/smc. */
static CONSTANTS(smc_states, "SMC_???",
    {"SMC_ACTIVE", 1}, {"SMC_INIT", 2}, {"SMC_CLOSED", 7}, {"SMC_LISTEN", 10},
    {"SMC_PEERCLOSEWAIT1", 20}, {"SMC_PEERCLOSEWAIT2", 21}, {"SMC_APPCLOSEWAIT1", 22},
    {"SMC_APPCLOSEWAIT2", 23}, {"SMC_APPFINCLOSEWAIT", 24}, {"SMC_PEERFINCLOSEWAIT", 25},
    {"SMC_PEERABORTWAIT", 26}, {"SMC_PROCESSABORT", 27});
static CONSTANTS(smc_roles, "SMC_???", {"SMC_CLNT", 0}, {"SMC_SERV", 1});
#define DECLINED(name, number) {"SMC_CLC_DECL_" #name, number}
static CONSTANTS(smc_refusals, "SMC_CLC_DECL_???",
    DECLINED(MEM, 0x1010000), DECLINED(TIMEOUT_CL, 0x2010000), DECLINED(TIMEOUT_AL, 0x2020000),
    DECLINED(CNFERR, 0x3000000), DECLINED(PEERNOSMC, 0x3010000), DECLINED(IPSEC, 0x3020000),
    DECLINED(NOSMCDEV, 0x3030000), DECLINED(MODEUNSUPP, 0x3040000), DECLINED(RMBE_EC, 0x3050000),
    DECLINED(OPTUNSUPP, 0x3060000), DECLINED(SYNCERR, 0x4000000), DECLINED(PEERDECL, 0x5000000),
    DECLINED(INTERR, 0x99990000), DECLINED(ERR_RTOK, 0x99990001), DECLINED(ERR_RDYLNK, 0x99990002),
    DECLINED(ERR_REGRMB, 0x99990003));

static CONSTANTS(smc_extensions, "1<<SMC_DIAG_??\?-1", WANTS(SMC_DIAG_CONNINFO), WANTS(SMC_DIAG_LGRINFO));
static CONSTANTS(smc_modes, "SMC_DIAG_MODE_???", ENUMERATORS(SMC_DIAG_MODE_SMCR));

#define CURSOR(name) {name, STRUCT({"reserved", U16}, {"wrap", U16}, {"count", UINT})}
#define REFUSAL      EXPLAINED(4, VALUE_SYMBOL, smc_refusals)
static CONSTANTS(smc_attributes, "SMC_DIAG_???",
    HOLDS(SMC_DIAG_CONNINFO, STRUCT(
        {"token", UINT}, {"sndbuf_size", UINT}, {"rmbe_size", UINT}, {"peer_rmbe_size", UINT},
        CURSOR("rx_prod"), CURSOR("rx_cons"), CURSOR("tx_prod"), CURSOR("tx_cons"),
        {"rx_prod_flags", PADDED_BYTE}, {"rx_conn_state_flags", PADDED_BYTE},
        {"tx_prod_flags", PADDED_BYTE}, {"tx_conn_state_flags", PADDED_BYTE},
        CURSOR("tx_prep"), CURSOR("tx_sent"), CURSOR("tx_fin"))),
    HOLDS(SMC_DIAG_LGRINFO, STRUCT(
        {"lnk", ARRAY(STRUCT(
            {"link_id", U8}, {"ibname", CHARS(64)}, {"ibport", U8}, {"gid", CHARS(40)},
            {"peer_gid", CHARS(40)}), 1)},
        {"role", ENUM_OF(1, smc_roles)})),
    HOLDS(SMC_DIAG_SHUTDOWN, ROOMY_FLAGS(1, shutdowns)),
    HOLDS(SMC_DIAG_DMBINFO, TYPE(.least = 40, .show_record = show_buffer_link, STRUCT_OF(
        {"linkid", UINT}, {"peer_gid", HEX64, .at = FIXED(8)}, {"my_gid", HEX64}, {"token", HEX64},
        {"peer_token", HEX64}, {"peer_gid_ext", HEX64}, {"my_gid_ext", HEX64}))),
    HOLDS(SMC_DIAG_FALLBACK, STRUCT({"reason", REFUSAL}, {"peer_diagnosis", REFUSAL})),
    ENUMERATORS(SMC_DIAG_NONE));

const struct type smc_request = {BODY_OF("diag_family",
    PAD(2), {"diag_ext", FLAGS_OF(1, smc_extensions)}, SMC_ID)};
const struct type smc_socket = {.constants = &smc_attributes, BODY_OF("diag_family",
    {"diag_state", ENUM_OF(1, smc_states)}, {"diag_fallback", ENUM_OF(1, smc_modes)},
    {"diag_shutdown", U8}, SMC_ID, {"diag_uid", UINT}, {"diag_inode", U64, .at = FIXED(56)})};
