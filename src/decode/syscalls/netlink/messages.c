/* Netlink's messages: their headers, acknowledgements, and the way to each protocol's bodies. */
#include "agent/capture.h"
#include "decode/socket_details.h"
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

#include <linux/netlink.h>
#include <string.h>

/* clang-format off */

#define COMMON_FLAGS \
    NAMED(NLM_F_REQUEST), NAMED(NLM_F_MULTI), NAMED(NLM_F_ACK), NAMED(NLM_F_ECHO), \
    NAMED(NLM_F_DUMP_INTR), NAMED(NLM_F_DUMP_FILTERED)

static CONSTANTS(common_flags, "NLM_F_???", COMMON_FLAGS);
static CONSTANTS(reply_flags, "NLM_F_???", COMMON_FLAGS, NAMED(NLM_F_CAPPED), NAMED(NLM_F_ACK_TLVS));
static CONSTANTS(new_flags, "NLM_F_???",
    COMMON_FLAGS, NAMED(NLM_F_REPLACE), NAMED(NLM_F_EXCL), NAMED(NLM_F_CREATE), NAMED(NLM_F_APPEND));
static CONSTANTS(delete_flags, "NLM_F_???", COMMON_FLAGS, NAMED(NLM_F_NONREC), NAMED(NLM_F_BULK));
static CONSTANTS(get_flags, "NLM_F_???",
    COMMON_FLAGS, NAMED(NLM_F_DUMP), NAMED(NLM_F_ROOT), NAMED(NLM_F_MATCH), NAMED(NLM_F_ATOMIC));

static CONSTANTS(control_messages, "NLMSG_???",
    NAMED(NLMSG_NOOP), NAMED(NLMSG_ERROR), NAMED(NLMSG_DONE), NAMED(NLMSG_OVERRUN));

static CONSTANTS(explanations, "NLMSGERR_ATTR_???",
    HOLDS(NLMSGERR_ATTR_MSG, TEXT), HOLDS(NLMSGERR_ATTR_OFFS, UINT),
    HOLDS(NLMSGERR_ATTR_COOKIE, ITEMS(U8)), ENUMERATORS(NLMSGERR_ATTR_UNUSED));
static const struct type *const acknowledgement = NEST(explanations);

/* What the choice of a body may go by. */
static const struct type message_start = {STRUCT_OF(
    {"nlmsg_len", UINT}, {"nlmsg_type", U16}, {"nlmsg_flags", U16}, PAD(8), {"family", U8})};

const struct type family_and_data = {BODY_OF("family", NO_ARGS)};

static const struct netlink_protocol unknown_protocol = {ENUM(control_messages), VOID};

/* clang-format on */

const struct netlink_protocol *netlink_protocol(int number)
{
    static const struct netlink_protocol *const protocols[] = {
        [NETLINK_ROUTE] = &route_protocol,     [NETLINK_SOCK_DIAG] = &diagnostic_protocol,
        [NETLINK_XFRM] = &xfrm_protocol,       [NETLINK_SELINUX] = &selinux_protocol,
        [NETLINK_AUDIT] = &audit_protocol,     [NETLINK_NETFILTER] = &netfilter_protocol,
        [NETLINK_GENERIC] = &generic_protocol, [NETLINK_CRYPTO] = &crypto_protocol};
    bool is_known = (size_t)number < COUNT_OF(protocols) && protocols[number];
    return is_known ? protocols[number] : &unknown_protocol;
}

enum netlink_verb verb_in_name(const char *name)
{
    if (!name || !strstr(name, "MSG_") || strstr(name, "DEFAULT"))
        return VERB_OTHER;
    if (strstr(name, "_NEW"))
        return VERB_NEW;
    if (strstr(name, "_DEL") || strstr(name, "_DESTROY"))
        return VERB_DELETE;
    return strstr(name, "_GET") ? VERB_GET : VERB_OTHER;
}

enum netlink_verb verb_by_name(const struct netlink_protocol *protocol, unsigned type)
{
    return verb_in_name(constant_name(protocol->message_type->constants, type));
}

enum netlink_verb always_get(UNUSED const struct netlink_protocol *protocol, UNUSED unsigned type)
{
    return VERB_GET;
}

static const struct constants *flag_names(const struct netlink_protocol *protocol, unsigned type)
{
    static const struct constants *const by_verb[] = {[VERB_OTHER] = &common_flags,
                                                      [VERB_NEW] = &new_flags,
                                                      [VERB_DELETE] = &delete_flags,
                                                      [VERB_GET] = &get_flags};
    if (type == NLMSG_ERROR)
        return &reply_flags;
    return by_verb[type >= NLMSG_MIN_TYPE && protocol->verb ? protocol->verb(protocol, type)
                                                            : VERB_OTHER];
}

static struct value *show_header(struct decoder *decoder, const struct nlmsghdr *header,
                                 const struct netlink_protocol *protocol)
{
    unsigned type = header->nlmsg_type;
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "nlmsg_len", show_unsigned(decoder, header->nlmsg_len));
    value_add(shown, "nlmsg_type",
              type < NLMSG_MIN_TYPE ? show_enum(decoder, &control_messages, type)
                                    : show_as(decoder, protocol->message_type, type));
    value_add(shown, "nlmsg_flags",
              show_flags(decoder, flag_names(protocol, type), header->nlmsg_flags));
    value_add(shown, "nlmsg_seq", show_unsigned(decoder, header->nlmsg_seq));
    value_add(shown, "nlmsg_pid", show_pid(decoder, (int)header->nlmsg_pid));
    return shown;
}

/* All that can be shown of a body that is too short, unreadable or of no known kind. */
static struct value *show_family_alone(struct decoder *decoder, const struct type *type,
                                       struct span span, uint8_t family)
{
    struct value *start = show_empty(decoder, VALUE_STRUCT);
    value_add(start, type->fields->name, show_enum(decoder, &address_families, family));
    if (type == &family_and_data)
        value_add(start, "data", span.size > 1 ? show_undecoded(decoder, rest_of(span, 1)) : NULL);
    else if (span.size < type_size(type, decoder->abi))
        value_add(start, NULL, show_empty(decoder, VALUE_MORE));
    else
        value_add(start, "unreadable",
                  marked(show_address(decoder, span.address + 1), MARK_UNLABELLED));
    return start;
}

static void add_body(struct decoder *decoder, struct value *list, struct span span,
                     const struct nlmsghdr *header, const struct netlink_protocol *protocol)
{
    uint8_t start[sizeof *header + 1] = {0};
    uint8_t *family = start + sizeof *header;
    memcpy(start, header, sizeof *header);
    if (!fetch(decoder, span.address, family, 1)) {
        value_add(list, NULL, show_address(decoder, span.address));
        return;
    }
    const struct record *outer = decoder->record;
    struct record record = {&message_start, start, sizeof start};
    decoder->record = &record;
    const struct type *type = resolve_type(decoder, protocol->body);
    if (protocol == &diagnostic_protocol && span.size == 1)
        type = &family_and_data;
    struct record whole;
    if (type->least == 1 &&
        (type == &family_and_data || span.size < type_size(type, decoder->abi) ||
         !fetch_record(decoder, type, span.address, &whole)))
        value_add(list, NULL, show_family_alone(decoder, type, span, *family));
    else
        add_span(decoder, list, type, span);
    decoder->record = outer;
}

static struct value *show_message(struct decoder *decoder, struct span span, const uint8_t *bytes,
                                  void *context);

static struct value *show_acknowledgement(struct decoder *decoder, struct span span, unsigned flags,
                                          void *context)
{
    struct nlmsgerr reply;
    if (span.size < sizeof reply || decoder->depth >= POINTER_DEPTH_LIMIT)
        return show_undecoded(decoder, span);
    if (!fetch(decoder, span.address, &reply, sizeof reply))
        return show_address(decoder, span.address);
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "error", show_negated_errno(decoder, reply.error));
    uint64_t quoted = flags & NLM_F_CAPPED ? 0 : reply.msg.nlmsg_len;
    uint64_t end = sizeof reply.error + max_u64(quoted, sizeof reply.msg);
    decoder->depth++;
    value_add(shown, "msg",
              show_message(decoder, part_of(span, sizeof reply.error, end),
                           (const uint8_t *)&reply.msg, context));
    decoder->depth--;
    struct value *list = show_boxed(decoder, shown);
    value_add(list, NULL, show_attributes(decoder, acknowledgement, rest_of(span, end)));
    return unboxed(list);
}

static struct value *show_message(struct decoder *decoder, struct span span, const uint8_t *bytes,
                                  void *context)
{
    const struct netlink_protocol *protocol = netlink_protocol(*(const int *)context);
    struct nlmsghdr header;
    memcpy(&header, bytes, sizeof header);
    struct value *shown = show_header(decoder, &header, protocol);
    struct span body = rest_of(span, sizeof header);
    if (!body.size)
        return shown;
    struct value *list = show_boxed(decoder, shown);
    if (header.nlmsg_type == NLMSG_ERROR)
        value_add(list, NULL, show_acknowledgement(decoder, body, header.nlmsg_flags, context));
    else if (header.nlmsg_type >= NLMSG_MIN_TYPE)
        add_body(decoder, list, body, &header, protocol);
    else
        add_span(decoder, list,
                 header.nlmsg_type == NLMSG_DONE && body.size == sizeof(int) ? INT : VOID, body);
    return list;
}

struct value *show_netlink(struct decoder *decoder, int protocol, struct span span)
{
    static const struct item_form form = {sizeof(uint32_t), sizeof(struct nlmsghdr), show_message};
    if (protocol == NETLINK_KOBJECT_UEVENT)
        return show_uevent(decoder, span);
    return show_items(decoder, span, &form, &protocol);
}

/* The agent takes a stop for every payload that starts as netlink's do, if not at its entry. */
static bool is_stopped(const struct decoder *decoder, target_addr address, uint64_t size)
{
    uint32_t length;
    return decoder->event->call->entered_at_stop ||
           (size >= CAPTURE_SMALLEST_FRAME && fetch(decoder, address, &length, sizeof length) &&
            capture_is_framed(length, size));
}

/* Only /proc can say whether a descriptor is a netlink socket, and only during a stop. */
static struct value *show_sent(struct decoder *decoder, struct span span, bool is_netlink)
{
    int protocol = -1;
    if (!span.size || decoder->options->terse || !is_stopped(decoder, span.address, span.size) ||
        !(is_netlink_socket(decoder, (int)argument(decoder, 0), &protocol) || is_netlink))
        return show_bytes_at(decoder, span.address, span.size);
    return show_netlink(decoder, protocol, part_of(span, 0, UINT32_MAX));
}

struct value *show_payload_at(struct decoder *decoder, target_addr address, uint64_t size)
{
    return show_sent(decoder, (struct span){address, size}, false);
}

struct value *show_netlink_at(struct decoder *decoder, target_addr address, uint64_t size)
{
    return show_sent(decoder, (struct span){address, size}, true);
}
