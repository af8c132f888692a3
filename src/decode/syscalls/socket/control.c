/* Control messages: what travels beside a message's data. */
#include "decode/syscalls/shared.h"
#include "decode/syscalls/sockets.h"
#include "decode/uapi/socket.h"
#include "host/socket_table.h"

#include <string.h>

/* As many of `target` as there are bytes for. */
static struct value *show_all(struct decoder *decoder, const struct record *record)
{
    struct type array = *record->type;
    array.count.index = (uint32_t)record->size;
    array.show_record = NULL;
    return show_copied(decoder, &array, record->bytes, record->size);
}

static struct value *show_label(struct decoder *decoder, const struct record *record)
{
    return show_string(decoder, record->bytes, record->size);
}

/* clang-format off */

#define MANY(item) ARRAY(item, 1, .show_record = show_all)
#define LABEL     BYTES(1, .show_record = show_label)

const struct type credentials_type = {STRUCT_OF({"pid", PID}, {"uid", UID}, {"gid", UID})};

static CONSTANTS(socket_messages, "SCM_???",
    NAMED(SCM_RIGHTS, .type = MANY(FD)),
    NAMED(SCM_CREDENTIALS, .type = &credentials_type),
    NAMED(SCM_SECURITY, .type = LABEL),
    NAMED(SCM_PIDFD, .type = FD),
    NAMED(SO_TIMESTAMP_OLD, .type = TIMEVAL),
    NAMED(SO_TIMESTAMPNS_OLD, .type = TIMESPEC),
    NAMED(SO_TIMESTAMPING_OLD, .type = WHOLE_ARRAY(TIMESPEC, 3)),
    NAMED(SO_WIFI_STATUS), NAMED(SCM_TIMESTAMPING_OPT_STATS), NAMED(SCM_TIMESTAMPING_PKTINFO),
    NAMED(SO_TXTIME),
    NAMED(SO_TIMESTAMP_NEW, .type = STRUCT({"tv_sec", S64}, {"tv_usec", U64})),
    NAMED(SO_TIMESTAMPNS_NEW, .type = TIMESPEC64),
    NAMED(SO_TIMESTAMPING_NEW, .type = WHOLE_ARRAY(TIMESPEC64, 3)),
    NAMES(SCM_DEVMEM_LINEAR, SCM_DEVMEM_DMABUF, SCM_TS_OPT_ID, SCM_INQ));

static CONSTANTS(ip_messages, "IP_???",
    NAMED(IP_TOS, .type = MANY(HEX8)),
    NAMED(IP_TTL, .type = MANY(UINT)),
    NAMED(IP_RECVOPTS, .type = MANY(HEX8)),
    NAMED(IP_RETOPTS, .type = MANY(HEX8)),
    NAMED(IP_PKTINFO, .type = STRUCT(
        {"ipi_ifindex", INTERFACE}, {"ipi_spec_dst", &ipv4_address_type},
        {"ipi_addr", &ipv4_address_type})),
    NAMED(IP_RECVERR, .type = STRUCT(
        {"ee_errno", UINT}, {"ee_origin", U8}, {"ee_type", U8}, {"ee_code", U8}, {"ee_info", UINT},
        {"ee_data", UINT}, {"offender", &short_socket_address_type})),
    NAMED(IP_ORIGDSTADDR, .type = &short_socket_address_type),
    NAMED(IP_CHECKSUM, .type = MANY(UINT)),
    NAMED(IP_PROTOCOL, .type = WHOLE_ARRAY(SHOWN_BY(4, show_enum_or,
        .constants = &internet_protocols, .label = "IP_???"), 1)),
    NAMED(SCM_SECURITY, .type = LABEL));

static const struct type *const header_type = STRUCT(
    {"cmsg_len", ULONG}, {"cmsg_level", ENUM(socket_levels)},
    {"cmsg_type", CHOICE(
        CASES(NAMED(SOL_IP, .type = ENUM(ip_messages)),
              NAMED(SOL_SOCKET, .type = ENUM(socket_messages))),
        HEX, FIELD("cmsg_level"))});

const struct type *const control_message_data = CHOICE(
    CASES(NAMED(SOL_IP, .type = CHOICE(&ip_messages, VOID, FIELD("cmsg_type"))),
          NAMED(SOL_SOCKET, .type = CHOICE(&socket_messages, VOID, FIELD("cmsg_type")))),
    VOID, FIELD("cmsg_level"));

/* clang-format on */

static struct value *show_data(struct decoder *decoder, const struct record *header, size_t size)
{
    const uint8_t *bytes = header->bytes + header->size;
    const struct record *outer = decoder->record;
    decoder->record = header;
    const struct type *type = resolve_type(decoder, control_message_data);
    decoder->record = outer;
    const char *name = constant_name(&socket_messages, record_number(decoder, header, "cmsg_type"));
    if (type != VOID && size < type_size(type, decoder->abi) && name && strstr(name, "TIMESTAMP"))
        return show_text(decoder, "???");
    if (type == VOID || size < type_size(type, decoder->abi))
        return show_hex_bytes(decoder, bytes, size);
    return show_copied(decoder, type, bytes, size);
}

/* Returns how many of the `size` bytes the message takes, or 0 if no other can follow it. */
static size_t add_message(struct decoder *decoder, struct value *messages,
                          const struct record *header, size_t size)
{
    struct value *message = value_add(messages, NULL, show_members(decoder, header));
    uint64_t length = min_u64(record_number(decoder, header, "cmsg_len"), size);
    if (length > header->size)
        value_add(message, "cmsg_data", show_data(decoder, header, length - header->size));
    return length < header->size ? 0 : min_u64(align_up(length, decoder->abi->word_size), size);
}

/* As much as the kernel would take. */
static uint64_t readable_size(void)
{
    static uint64_t kernel_limit;
    if (!kernel_limit)
        kernel_limit = max_u64(largest_control_size(), PATH_LIMIT);
    return kernel_limit;
}

struct value *show_control_at(struct decoder *decoder, target_addr address, uint64_t size)
{
    size_t known = min_u64(size, readable_size());
    uint8_t *bytes = arena_alloc(decoder->arena, known);
    size_t header_size = type_size(header_type, decoder->abi);
    if (known < header_size || !fetch(decoder, address, bytes, known))
        return show_address(decoder, address);

    struct value *messages = show_empty(decoder, VALUE_ARRAY);
    size_t done = 0;
    for (size_t taken = 1; taken && known - done >= header_size;) {
        struct record header = {header_type, bytes + done, header_size};
        taken = add_message(decoder, messages, &header, known - done);
        done += taken ? taken : header_size;
    }
    if (done < known)
        add_fault(decoder, messages, address + done);
    else if (known < size)
        value_add(messages, NULL, show_empty(decoder, VALUE_MORE));
    return messages;
}
