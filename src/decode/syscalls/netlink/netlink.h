/*
 * Netlink as data. A protocol gives the type of each message's body, and a table of attributes
 * gives the type of each one's value. Each is decoded from a span of the target's memory:
 *
 *   - A number or a struct needs its own size, or `least` bytes if it says so, and may have no more
 *     than `most`. A struct's `constants` are the attributes that follow it.
 *   - A choice may go by a member of the body, or by one of the message's header and its "family".
 *   - A pointer stands for a value as long as its span. Its hook returns NULL to decline.
 *
 * Whatever has no type or does not fit it is shown as bytes.
 */
#pragma once

#include "decode/syscalls/sockets.h"

#include <netinet/in.h>

/* Bytes in the target. */
struct span {
    target_addr address;
    uint64_t size;
};

static inline struct span part_of(struct span span, uint64_t from, uint64_t to)
{
    return (struct span){span.address + from, excess(min_u64(to, span.size), from)};
}

static inline struct span rest_of(struct span span, uint64_t from)
{
    return part_of(span, from, span.size);
}

/* What the hook of a SPAN has been given. */
static inline struct span span_of(const struct type *pointer, target_addr address)
{
    return (struct span){address, pointer->count.index};
}

struct netlink_protocol {
    const struct type *message_type; /* shows nlmsg_type */
    const struct type *body;         /* one whose `least` is 1 starts with an address family */
    /* A message's name, or else its number, tells which of its flags mean what. */
    enum netlink_verb {
        VERB_OTHER,
        VERB_NEW,
        VERB_DELETE,
        VERB_GET
    } (*verb)(const struct netlink_protocol *protocol, unsigned type);
};

extern const struct netlink_protocol route_protocol, diagnostic_protocol, generic_protocol,
    netfilter_protocol, audit_protocol, crypto_protocol, selinux_protocol, xfrm_protocol;

/* Never NULL. */
const struct netlink_protocol *netlink_protocol(int number);
enum netlink_verb verb_in_name(const char *name);
enum netlink_verb verb_by_name(const struct netlink_protocol *protocol, unsigned type);
enum netlink_verb always_get(const struct netlink_protocol *protocol, unsigned type);

struct value *show_undecoded(struct decoder *decoder, struct span span);
/* A list of one is shown as that one. */
struct value *unboxed(struct value *list);
/* Adds one value to `list`, or several if a struct has something after it. */
void add_span(struct decoder *decoder, struct value *list, const struct type *type,
              struct span span);
/* The attributes that `holder` describes. NULL if the span is empty. */
struct value *show_attributes(struct decoder *decoder, const struct type *holder, struct span span);

/* Items that each start with their length, and are aligned to 4. */
struct item_form {
    size_t length_size, header_size;
    struct value *(*show)(struct decoder *decoder, struct span item, const uint8_t *header,
                          void *context);
};
struct value *show_items(struct decoder *decoder, struct span span, const struct item_form *form,
                         void *context);

/* The messages that are sent or received on a socket of that protocol. */
struct value *show_netlink(struct decoder *decoder, int protocol, struct span span);
struct value *show_uevent(struct decoder *decoder, struct span span);

/* clang-format off */

#define HOLDS(name, ...) {#name, UAPI_##name, .type = __VA_ARGS__}

#define SPAN(hook, ...)    IN_BYTES(FIXED(0), .show = (hook), __VA_ARGS__)
#define TEXT               (&attribute_text)
#define HARDWARE_ADDRESS   SPAN(show_link_address)
/* Attributes and nothing else; `each` is the value of those that the table gives no type. */
#define NEST(table, ...)   TYPE(.kind = TYPE_STRUCT, .constants = &(table), __VA_ARGS__)
#define LIST_OF(each)      NEST(unnamed_attributes, .target = (each))
/* As many as there is room for; INDEXED names each by its place. */
#define ITEMS(item)        SPAN(show_item_array, .target = (item))
#define INDEXED(item, names) SPAN(show_indexed_items, .target = (item), .constants = &(names))
/* The entry of `table` whose name is the text of an earlier attribute of the same nest. */
#define BY_KIND(attribute, table) CHOICE(&(table), VOID, FIXED(UAPI_##attribute))
/* A struct, and then any bytes that are left. */
#define WITH_REST(...)     TYPE(.target = VOID, STRUCT_OF(__VA_ARGS__))
/* A message's body, which starts with an address family. */
#define BODY_OF(family, ...) .least = 1, STRUCT_OF({family, FAMILY}, __VA_ARGS__)
#define OF_BRIDGE(type_, otherwise) CHOICE(CASES({NULL, AF_BRIDGE, .type = (type_)}), otherwise, FIELD("family"))
#define FAMILY             ENUM_OF(1, address_families)

/* Numbers that may come with up to 8 bytes, and those that may have any size from 1 to 8. */
#define ROOMY_ENUM(size, names)  ENUM_OF(size, names, .most = 8)
#define ROOMY_FLAGS(size, names) FLAGS_OF(size, names, .most = 8)
#define ANY_SIZE                 .least = 1, .most = 8
#define IP_PROTOCOL_NUMBER       ENUM_OF(8, internet_protocols, ANY_SIZE)
#define CLOCK_TICKS              SHOWN_BY(8, show_fractions, ANY_SIZE, .count = FIXED(2))
#define MILLISECONDS             SHOWN_BY(8, show_fractions, ANY_SIZE, .count = FIXED(3))

#define IPV4 (&ipv4_address_type)
#define IPV6 BYTES(16, .show_record = show_ipv6_address)
/* An attribute that is an address, and a member of `size` bytes that is one. */
#define ADDRESS_OF(family) \
    CHOICE(CASES({NULL, AF_INET, .type = IPV4}, {NULL, AF_INET6, .type = IPV6}), VOID, FIELD(family))
#define ADDRESS_MEMBER(name, size, family) \
    {name, BYTES(size, .label = "&" name, .show_record = show_address_member, .selector = FIELD(family))}

/* clang-format on */

extern const struct type attribute_text;
extern const struct constants unnamed_attributes;
/* The body of a message that is known only to start with a family. */
extern const struct type family_and_data;

struct value *show_link_address(struct decoder *decoder, const struct type *pointer,
                                uint64_t address);
/* The struct `target`, which has grown by whole members. */
struct value *show_counters(struct decoder *decoder, const struct type *pointer, uint64_t address);
struct value *show_item_array(struct decoder *decoder, const struct type *pointer,
                              uint64_t address);
struct value *show_indexed_items(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address);
/* Gives the items of an array the names of their places. */
struct value *with_indices(struct decoder *decoder, struct value *array,
                           const struct constants *names);
/* A count of the fractions of a second that have `count` digits, with the seconds as a comment. */
struct value *show_fractions(struct decoder *decoder, const struct type *type, uint64_t number);
struct value *show_address_member(struct decoder *decoder, const struct record *record);
/* Each in a member that has room for either. */
struct value *show_ipv4_member(struct decoder *decoder, const struct record *record);
struct value *show_ipv6_member(struct decoder *decoder, const struct record *record);
/* The struct `target`, whose last member is an ADDRESS_MEMBER of whatever size is left. */
struct value *show_with_address(struct decoder *decoder, const struct type *pointer,
                                uint64_t address);

/* What the routing messages share. */
extern const struct type link_body, link_statistics_body, traffic_body, action_body, database_body;
extern const struct constants bridge_attributes, bridge_port_attributes, bridge_family_attributes,
    bridge_statistics;

/* And socket diagnostics. */
extern const struct type inet_request, old_inet_request, inet_socket, smc_request, smc_socket,
    socket_memory;
extern const struct constants tcp_states, tcp_state_bits;
