/* The addresses of wired families that few programs use. */
#include "decode/syscalls/socket/addresses.h"
#include "decode/uapi/socket.h"

/* clang-format off */

#define TRANSPORT(size, family, ...) \
    TYPE(.least = (size), STRUCT_OF({family, ENUM_OF(2, address_families)}, __VA_ARGS__))

static const struct type *const transports = CHOICE(
    CASES({"sin", 2, .type = TRANSPORT(16, "sin_family", IPV4_MEMBERS)},
          {"sin6", 10, .type = TRANSPORT(24, "sin6_family", IPV6_MEMBERS)}),
    TRANSPORT(UINT32_MAX, "family", NO_ARGS), FIXED(0));

/* clang-format on */

/* A negative one withdraws a binding. */
static struct value *show_scope(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t scope)
{
    if ((int64_t)scope >= 0)
        return show_enum(decoder, &tipc_scopes, scope);
    return show_joined(decoder, show_text(decoder, "-"), "",
                       show_enum(decoder, &tipc_scopes, -scope));
}

static struct value *show_transport(struct decoder *decoder, const struct record *record)
{
    uint64_t family = load_number(record->bytes, FAMILY_SIZE);
    size_t size = min_u64(record->size, record_number(decoder, decoder->record, "transport_len"));
    const struct type *type = choice_pick(transports, family);
    bool is_whole = size >= type->least;
    struct value *address =
        show_copied(decoder, type, record->bytes, is_whole ? size : FAMILY_SIZE);
    if (!is_whole && size > FAMILY_SIZE)
        value_add(address, "data",
                  marked(show_string(decoder, record->bytes + FAMILY_SIZE, size - FAMILY_SIZE),
                         MARK_UNLABELLED));
    const char *member = constant_name(transports->constants, family);
    if (!member)
        return address;
    struct value *either = show_empty(decoder, VALUE_STRUCT);
    value_add(either, member, address);
    return either;
}

/* clang-format off */

/* The kernel keeps these to itself, in fs/afs. */
static CONSTANTS(services, "???_SERVICE",
    {"CM_SERVICE", 1}, {"YFS_FS_SERVICE", 2500}, {"YFS_CM_SERVICE", 2501}, {"YFS_VL_SERVICE", 2503});
const struct type rxrpc_address = {ADDRESS_OF_SIZE(36,
    {"srx_service", REMARKED(2, services)}, {"transport_type", SOCKET_KIND(2)}, {"transport_len", U16},
    {"transport", BYTES(STORAGE_SIZE, .show_record = show_transport)})};

CONSTANTS(tipc_scopes, "TIPC_???_SCOPE", NAMES(TIPC_CLUSTER_SCOPE, TIPC_NODE_SCOPE));
static CONSTANTS(tipc_forms, "TIPC_???",
    NAMED(TIPC_SERVICE_RANGE, .type = STRUCT(
        {"nameseq", STRUCT({"type", UINT}, {"lower", UINT}, {"upper", UINT})})),
    NAMED(TIPC_SERVICE_ADDR, .type = STRUCT(
        {"name", STRUCT({"name", STRUCT({"type", UINT}, {"instance", UINT})}, {"domain", HEX})})),
    NAMED(TIPC_SOCKET_ADDR, .type = STRUCT({"id", STRUCT({"ref", UINT}, {"node", HEX})})));
const struct type tipc_address = {ADDRESS_OF_SIZE(16,
    {"addrtype", ENUM_OF(1, tipc_forms)}, {"scope", SHOWN_BY(1, show_scope, .flags = TYPE_SIGNED)},
    {"addr", CHOICE(&tipc_forms, BYTES(12), FIELD("addrtype"))})};

const struct type ipx_address = {ADDRESS_OF_SIZE(16,
    {"sipx_port", NETWORK_BYTES(2, U16)},
    {"sipx_network", NETWORK_ORDER(4, HEX)},
    {"sipx_node", WHOLE_ARRAY(PADDED_BYTE, 6)}, {"sipx_type", PADDED_BYTE},
    {"sipx_zero", PADDED_BYTE, FIELD_IF_NONZERO})};

const struct type x25_address = {ADDRESS_OF_SIZE(18, {"sx25_addr", STRUCT({"x25_addr", CHARS(16)})})};

static CONSTANTS(router_nodes, NULL, ALL(QRTR_NODE_));
static CONSTANTS(router_ports, NULL, ALL(QRTR_PORT_));
const struct type router_address = {ADDRESS_OF_SIZE(12,
    {"sq_node", ENUM(router_nodes)}, {"sq_port", ENUM(router_ports)})};

static CONSTANTS(mctp_networks, NULL, ALL(MCTP_NET_));
static CONSTANTS(mctp_endpoints, NULL, ALL(MCTP_ADDR_));
const struct type mctp_address = {ADDRESS_OF_SIZE(12,
    {"__smctp_pad0", HEX16, FIELD_IF_NONZERO}, {"smctp_network", ENUM(mctp_networks)},
    {"smctp_addr", STRUCT({"s_addr", ENUM_OF(1, mctp_endpoints)})}, {"smctp_type", HEX8},
    {"smctp_tag", HEX8}, {"__smctp_pad1", HEX8, FIELD_IF_NONZERO})};
