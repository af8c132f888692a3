/* Netlink framing: message headers, acknowledgements and attributes. */
#include "decode/syscalls/netlink.h"

#include "decode/socket_details.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>

enum {
    NESTING_LIMIT = 4 /* of acknowledgements that quote acknowledgements */
};

/* clang-format off */

#define COMMON_FLAGS \
    {"NLM_F_REQUEST", 0x1}, {"NLM_F_MULTI", 0x2}, {"NLM_F_ACK", 0x4}, {"NLM_F_ECHO", 0x8}, \
    {"NLM_F_DUMP_INTR", 0x10}, {"NLM_F_DUMP_FILTERED", 0x20}

static CONSTANTS(common_flags, "NLM_F_???", COMMON_FLAGS);
static CONSTANTS(reply_flags, "NLM_F_???",
    COMMON_FLAGS, {"NLM_F_CAPPED", 0x100}, {"NLM_F_ACK_TLVS", 0x200});
static CONSTANTS(new_flags, "NLM_F_???",
    COMMON_FLAGS, {"NLM_F_REPLACE", 0x100}, {"NLM_F_EXCL", 0x200}, {"NLM_F_CREATE", 0x400},
    {"NLM_F_APPEND", 0x800});
static CONSTANTS(delete_flags, "NLM_F_???",
    COMMON_FLAGS, {"NLM_F_NONREC", 0x100}, {"NLM_F_BULK", 0x200});
static CONSTANTS(get_flags, "NLM_F_???",
    COMMON_FLAGS, {"NLM_F_DUMP", 0x300}, {"NLM_F_ROOT", 0x100}, {"NLM_F_MATCH", 0x200},
    {"NLM_F_ATOMIC", 0x400});

static CONSTANTS(control_messages, "NLMSG_???",
    {"NLMSG_NOOP", 1}, {"NLMSG_ERROR", 2}, {"NLMSG_DONE", 3}, {"NLMSG_OVERRUN", 4});
static CONSTANTS(diagnostic_messages, "SOCK_DIAG_???",
    {"TCPDIAG_GETSOCK", 18}, {"DCCPDIAG_GETSOCK", 19}, {"SOCK_DIAG_BY_FAMILY", 20},
    {"SOCK_DESTROY", 21});
static CONSTANTS(generic_messages, "GENERIC_FAMILY_???", {"nlctrl", 16});
static CONSTANTS(attribute_flags, NULL, {"NLA_F_NESTED", 0x8000}, {"NLA_F_NET_BYTEORDER", 0x4000});

static CONSTANTS(explanations, "NLMSGERR_ATTR_???",
    {"NLMSGERR_ATTR_UNUSED", 0}, {"NLMSGERR_ATTR_MSG", 1, .type = ATTRIBUTE_TEXT},
    {"NLMSGERR_ATTR_OFFS", 2, .type = UINT}, {"NLMSGERR_ATTR_COOKIE", 3},
    {"NLMSGERR_ATTR_POLICY", 4}, {"NLMSGERR_ATTR_MISS_TYPE", 5}, {"NLMSGERR_ATTR_MISS_NEST", 6});
static const struct type acknowledgement = {TYPE_STRUCT, .constants = &explanations};

/* clang-format on */

/* Bytes in the target, and the protocol that they belong to: -1 if that is not known. */
struct span {
    target_addr address;
    uint64_t size;
    int protocol;
    unsigned depth;
};

static struct span part_of(struct span span, uint64_t from, uint64_t to)
{
    span.address += from;
    span.size = excess(min_u64(to, span.size), from);
    return span;
}

static struct value *show_undecoded(struct decoder *decoder, struct span span)
{
    return marked(show_bytes_at(decoder, span.address, span.size), MARK_HEX_BYTES);
}

/* A list of one is shown as that one. */
static struct value *unboxed(struct value *list)
{
    return list->first && list->first == list->last ? list->first : list;
}

typedef struct value *item_shower(struct decoder *decoder, struct span item, const void *context);

/* Items that each start with their length, in `length_size` bytes, and are aligned to 4. */
static struct value *show_items(struct decoder *decoder, struct span span, size_t length_size,
                                size_t header_size, item_shower *show, const void *context)
{
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    for (uint64_t count = 0, length; span.size; count++) {
        if (span.size < header_size || !fetch_number(decoder, span.address, length_size, &length)) {
            value_add(list, NULL, show_undecoded(decoder, span));
            break;
        }
        if (count == item_limit(decoder)) {
            value_add(list, NULL, show_empty(decoder, VALUE_MORE));
            return list;
        }
        value_add(list, NULL,
                  show(decoder, part_of(span, 0, max_u64(length, header_size)), context));
        if (length < header_size)
            break;
        span = part_of(span, align_up(length, 4), span.size);
    }
    return unboxed(list);
}

static struct value *show_attribute_value(struct decoder *decoder, struct span span,
                                          const struct type *type)
{
    if (type->kind == TYPE_POINTER) {
        struct type counted = *type;
        counted.count = (struct source){SOURCE_CONSTANT, (uint32_t)span.size};
        return show_as(decoder, &counted, span.address);
    }
    struct record value;
    if (type == VOID || span.size < type_size(type, decoder->abi) ||
        !fetch_record(decoder, type, span.address, &value))
        return show_undecoded(decoder, span);
    return show_copied(decoder, type, value.bytes, value.size);
}

static struct value *show_attribute(struct decoder *decoder, struct span span, const void *context)
{
    const struct record *body = context;
    struct nlattr header;
    if (!fetch(decoder, span.address, &header, sizeof header))
        return show_address(decoder, span.address);
    unsigned number = header.nla_type & NLA_TYPE_MASK;
    unsigned flags = header.nla_type - number;
    struct value *list = show_empty(decoder, VALUE_ARRAY);
    struct value *shown = value_add(list, NULL, show_empty(decoder, VALUE_STRUCT));
    value_add(shown, "nla_len", show_unsigned(decoder, header.nla_len));
    value_add(shown, "nla_type",
              show_joined(decoder, flags ? show_flags(decoder, &attribute_flags, flags) : NULL, "|",
                          show_enum(decoder, body->type->constants, number)));
    span = part_of(span, sizeof header, span.size);
    if (span.size) {
        struct type choice = {TYPE_CHOICE, .constants = body->type->constants, .target = VOID};
        const struct record *outer = decoder->record;
        decoder->record = body;
        const struct type *type = resolve_type(decoder, choice_pick(&choice, number));
        decoder->record = outer;
        value_add(list, NULL, show_attribute_value(decoder, span, type));
    }
    return unboxed(list);
}

static void add_attributes(struct decoder *decoder, struct value *list, struct span span,
                           const struct record *body)
{
    if (span.size)
        value_add(list, NULL,
                  show_items(decoder, span, sizeof(uint16_t), sizeof(struct nlattr), show_attribute,
                             body));
}

/* Every routing message starts with an address family, which is all that a short one shows. */
static void add_routing_body(struct decoder *decoder, struct value *list, struct span span,
                             unsigned message_type)
{
    struct type choice = {TYPE_CHOICE, .constants = &routing_messages};
    const struct type *type = choice_pick(&choice, message_type);
    struct record body;
    uint64_t family;
    if (type && span.size >= type_size(type, decoder->abi) &&
        fetch_record(decoder, type, span.address, &body)) {
        value_add(list, NULL, show_members(decoder, &body));
        add_attributes(decoder, list, part_of(span, align_up(body.size, 4), span.size), &body);
    } else if (fetch_number(decoder, span.address, 1, &family)) {
        struct value *start = value_add(list, NULL, show_empty(decoder, VALUE_STRUCT));
        value_add(start, type ? type->fields[0].name : "family",
                  show_enum(decoder, &address_families, family));
        if (type)
            value_add(start, NULL, show_empty(decoder, VALUE_MORE));
        else if (span.size > 1)
            value_add(start, "data", show_undecoded(decoder, part_of(span, 1, span.size)));
    } else {
        value_add(list, NULL, show_address(decoder, span.address));
    }
}

static struct value *show_message(struct decoder *decoder, struct span span, const void *context);

static struct value *show_acknowledgement(struct decoder *decoder, struct span span, unsigned flags)
{
    struct nlmsgerr reply;
    if (span.size < sizeof reply || span.depth++ == NESTING_LIMIT ||
        !fetch(decoder, span.address, &reply, sizeof reply))
        return show_undecoded(decoder, span);
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "error", show_negated_errno(decoder, reply.error));
    uint64_t quoted = flags & NLM_F_CAPPED ? 0 : reply.msg.nlmsg_len;
    uint64_t end = sizeof reply.error + max_u64(quoted, sizeof reply.msg);
    value_add(shown, "msg", show_message(decoder, part_of(span, sizeof reply.error, end), NULL));
    struct value *list = show_boxed(decoder, shown);
    add_attributes(decoder, list, part_of(span, align_up(end, 4), span.size),
                   &(struct record){&acknowledgement});
    return unboxed(list);
}

static const struct constants *message_types(int protocol, unsigned type)
{
    if (type < NLMSG_MIN_TYPE)
        return &control_messages;
    if (protocol == NETLINK_ROUTE)
        return &routing_messages;
    if (protocol == NETLINK_SOCK_DIAG)
        return &diagnostic_messages;
    return protocol == NETLINK_GENERIC ? &generic_messages : &control_messages;
}

static const struct constants *message_flag_names(int protocol, unsigned type)
{
    /* Routing messages are numbered in fours: new, delete, get and set. */
    static const struct constants *const by_verb[] = {&new_flags, &delete_flags, &get_flags,
                                                      &common_flags};
    if (type < NLMSG_MIN_TYPE)
        return type == NLMSG_ERROR ? &reply_flags : &common_flags;
    if (protocol == NETLINK_ROUTE)
        return by_verb[type % 4];
    return protocol == NETLINK_SOCK_DIAG ? &get_flags : &common_flags;
}

static struct value *show_header(struct decoder *decoder, const struct nlmsghdr *header,
                                 int protocol)
{
    unsigned type = header->nlmsg_type;
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "nlmsg_len", show_unsigned(decoder, header->nlmsg_len));
    value_add(shown, "nlmsg_type", show_enum(decoder, message_types(protocol, type), type));
    value_add(shown, "nlmsg_flags",
              show_flags(decoder, message_flag_names(protocol, type), header->nlmsg_flags));
    value_add(shown, "nlmsg_seq", show_unsigned(decoder, header->nlmsg_seq));
    value_add(shown, "nlmsg_pid", show_pid(decoder, (int)header->nlmsg_pid));
    return shown;
}

static struct value *show_message(struct decoder *decoder, struct span span,
                                  UNUSED const void *context)
{
    struct nlmsghdr header;
    if (!fetch(decoder, span.address, &header, sizeof header))
        return show_address(decoder, span.address);
    struct value *list = show_boxed(decoder, show_header(decoder, &header, span.protocol));
    struct span body = part_of(span, sizeof header, span.size);
    int status;
    if (!body.size)
        return unboxed(list);
    if (header.nlmsg_type == NLMSG_ERROR)
        value_add(list, NULL, show_acknowledgement(decoder, body, header.nlmsg_flags));
    else if (header.nlmsg_type == NLMSG_DONE && body.size == sizeof status &&
             fetch(decoder, body.address, &status, sizeof status))
        value_add(list, NULL, show_signed(decoder, status));
    else if (header.nlmsg_type >= NLMSG_MIN_TYPE && span.protocol == NETLINK_ROUTE)
        add_routing_body(decoder, list, body, header.nlmsg_type);
    else
        value_add(list, NULL, show_undecoded(decoder, body));
    return list;
}

/*
 * Only /proc can say whether a descriptor is a netlink socket, and only during a stop. The agent
 * takes one for every payload that starts as netlink's do, so /proc is asked about no others.
 */
struct value *show_payload_at(struct decoder *decoder, target_addr address, uint64_t size)
{
    uint32_t length;
    struct span span = {address, size};
    if (size < CAPTURE_SMALLEST_FRAME || decoder->options->string_limit < sizeof length ||
        !fetch(decoder, address, &length, sizeof length) || !capture_is_framed(length, size) ||
        !is_netlink_socket(decoder->event->thread->tid, (int)argument(decoder, 0), &span.protocol))
        return show_bytes_at(decoder, address, size);
    return show_items(decoder, span, sizeof length, sizeof(struct nlmsghdr), show_message, NULL);
}
