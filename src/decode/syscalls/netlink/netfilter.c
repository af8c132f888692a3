/* NETLINK_NETFILTER. A message's type is a subsystem in its high byte and a request in its low. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

/* clang-format off */

#define REQUESTS(unknown, ...) ENUM_OF(1, (const struct constants)CONSTANTS_OF(unknown, __VA_ARGS__))

static CONSTANTS(subsystems, "NFNL_SUBSYS_???",
    HOLDS(NFNL_SUBSYS_CTNETLINK, REQUESTS("IPCTNL_MSG_CT_???", ENUMERATORS(IPCTNL_MSG_CT_NEW))),
    HOLDS(NFNL_SUBSYS_CTNETLINK_EXP, REQUESTS("IPCTNL_MSG_EXP_???", ENUMERATORS(IPCTNL_MSG_EXP_NEW))),
    HOLDS(NFNL_SUBSYS_QUEUE, REQUESTS("NFQNL_MSG_???", ENUMERATORS(NFQNL_MSG_PACKET))),
    HOLDS(NFNL_SUBSYS_ULOG, REQUESTS("NFULNL_MSG_???", ENUMERATORS(NFULNL_MSG_PACKET))),
    HOLDS(NFNL_SUBSYS_OSF, REQUESTS("OSF_MSG_???", ENUMERATORS(OSF_MSG_ADD))),
    HOLDS(NFNL_SUBSYS_IPSET, REQUESTS("IPSET_CMD_???", ENUMERATORS(IPSET_CMD_NONE, "!*_MAX"))),
    HOLDS(NFNL_SUBSYS_ACCT, REQUESTS("NFNL_MSG_ACCT_???", ENUMERATORS(NFNL_MSG_ACCT_NEW))),
    HOLDS(NFNL_SUBSYS_CTNETLINK_TIMEOUT,
        REQUESTS("IPCTNL_MSG_TIMEOUT_???", ENUMERATORS(IPCTNL_MSG_TIMEOUT_NEW))),
    HOLDS(NFNL_SUBSYS_CTHELPER, REQUESTS("NFNL_MSG_CTHELPER_???", ENUMERATORS(NFNL_MSG_CTHELPER_NEW))),
    HOLDS(NFNL_SUBSYS_NFTABLES, REQUESTS("NFT_MSG_???", ENUMERATORS(NFT_MSG_NEWTABLE))),
    HOLDS(NFNL_SUBSYS_NFT_COMPAT, REQUESTS("NFNL_MSG_COMPAT_???", ENUMERATORS(NFNL_MSG_COMPAT_GET))),
    HOLDS(NFNL_SUBSYS_HOOK, REQUESTS("NFT_MSG_HOOK_???", ENUMERATORS(NFNL_MSG_HOOK_GET))),
    ALL(NFNL_SUBSYS_, "!*_COUNT"));

static CONSTANTS(batch_messages, NULL, NAMES(NFNL_MSG_BATCH_BEGIN, NFNL_MSG_BATCH_END));
static CONSTANTS(versions, "NFNETLINK_???", NAMED(NFNETLINK_V0));

static const struct type *const request_type = CHOICE(&subsystems, HEX8, FIXED(0));
static const struct type *const resource = NETWORK_ORDER(2, U16);

/* clang-format on */

static struct value *show_type(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t number)
{
    if (constant_name(&batch_messages, number))
        return show_enum(decoder, &batch_messages, number);
    struct value *subsystem = show_joined(decoder, show_enum(decoder, &subsystems, number >> 8),
                                          "<<", show_unsigned(decoder, 8));
    return show_joined(decoder, subsystem, "|",
                       show_as(decoder, choice_pick(request_type, number >> 8), number));
}

static enum netlink_verb verb(UNUSED const struct netlink_protocol *protocol, unsigned type)
{
    const struct constants *requests = choice_pick(request_type, type >> 8)->constants;
    return verb_in_name(requests ? constant_name(requests, type & 0xff) : NULL);
}

/* Old versions of nft gave their subsystem in the machine's own byte order. */
static struct value *show_resource(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t id)
{
    bool is_tables =
        source_number(decoder, (struct source)FIELD("nlmsg_type")) >> 8 == K(NFNL_SUBSYS_NFTABLES);
    if (is_tables && id == K(NFNL_SUBSYS_NFTABLES))
        return show_enum(decoder, &subsystems, id);
    if (is_tables && id == K(NFNL_SUBSYS_NFTABLES) << 8)
        return show_macro(decoder, "htons", show_enum(decoder, &subsystems, id >> 8));
    return show_as(decoder, resource, id);
}

/* clang-format off */

#define HEADER STRUCT_OF( \
    {"nfgen_family", FAMILY}, {"version", ENUM_OF(1, versions)}, {"res_id", SHOWN_BY(2, show_resource)})

static const struct type batch_body = {HEADER, .target = VOID};

const struct netlink_protocol netfilter_protocol = {
    SHOWN_BY(2, show_type, .constants = &subsystems),
    CHOICE(CASES(CASE(NFNL_MSG_BATCH_BEGIN, &batch_body), CASE(NFNL_MSG_BATCH_END, &batch_body)),
        TYPE(HEADER, .constants = &unnamed_attributes), FIELD("nlmsg_type")),
    verb};
