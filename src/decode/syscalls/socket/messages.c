/* The calls that take a struct msghdr, or an array of them. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/syscalls/sockets.h"

#include <sys/socket.h>

enum {
    BATCH_LIMIT = 1024 /* the kernel looks at no more messages than this */
};

/* clang-format off */

/* The members' types say what to capture; show_message shows them. */
#define HEADER(way) STRUCT( \
    {"msg_name", SOCKET_ADDRESS(way, FIELD("msg_namelen"))}, {"msg_namelen", INT}, \
    {"msg_iov", POINTER(way, IOVEC, .flags = TYPE_MAY_BE_FRAMED, .count = FIELD("msg_iovlen"))}, \
    {"msg_iovlen", ULONG}, \
    {"msg_control", POINTER(way, BYTES, .flags = TYPE_UNLIMITED | TYPE_CONTROL, \
                            .count = FIELD("msg_controllen"))}, \
    {"msg_controllen", ULONG}, {"msg_flags", FLAGS(message_flags)})

static const struct type *const batch_entry = STRUCT({"msg_hdr", HEADER(IN)}, {"msg_len", UINT});

/* clang-format on */

/* The room for each sender's address, and the timeout, as they were before a call that receives. */
struct offered {
    struct value *timeout;
    size_t count;
    int name_sizes[];
};

static const struct type *header_type(void)
{
    return batch_entry->fields[0].type;
}

/* A message's address tells what kind of data it has. Without one, its socket does. */
static data_shower *shower_for(const struct decoder *decoder, target_addr name, int name_size)
{
    sa_family_t family;
    if (name_size < (int)sizeof family || !fetch(decoder, name, &family, sizeof family))
        return show_payload_at;
    return family == AF_NETLINK ? show_netlink_at : show_bytes_at;
}

static struct value *show_message(struct decoder *decoder, const struct record *header,
                                  const int *offered_size, uint64_t data_size)
{
    struct value *message = show_empty(decoder, VALUE_STRUCT);
    int name_size = (int)record_number(decoder, header, "msg_namelen");
    int room = offered_size ? *offered_size : name_size;
    target_addr name = record_number(decoder, header, "msg_name");
    int known = room < name_size ? room : name_size;
    value_add(message, "msg_name", show_sized_socket_address(decoder, name, known));
    struct value *size = show_signed(decoder, name_size);
    value_add(message, "msg_namelen",
              room == name_size ? size : show_change(decoder, show_signed(decoder, room), size));

    uint64_t count = record_number(decoder, header, "msg_iovlen");
    value_add(message, "msg_iov",
              show_iovecs_at(decoder, record_number(decoder, header, "msg_iov"), count, data_size,
                             shower_for(decoder, name, known)));
    value_add(message, "msg_iovlen", show_unsigned(decoder, count));

    uint64_t control_size = record_number(decoder, header, "msg_controllen");
    if (control_size)
        value_add(
            message, "msg_control",
            show_control_at(decoder, record_number(decoder, header, "msg_control"), control_size));
    value_add(message, "msg_controllen", show_unsigned(decoder, control_size));
    add_member(decoder, message, header, "msg_flags");
    return message;
}

static struct offered *note_name_sizes(struct decoder *decoder, size_t count)
{
    struct offered *offered = arena_alloc(decoder->arena, sizeof *offered + count * sizeof(int));
    *offered = (struct offered){0};
    size_t stride = type_size(batch_entry, decoder->abi);
    struct record header;
    for (target_addr next = argument(decoder, 1);
         offered->count < count && fetch_record(decoder, header_type(), next, &header);
         next += stride)
        offered->name_sizes[offered->count++] = (int)record_number(decoder, &header, "msg_namelen");
    return decoder->decoded->progress.hook_data = offered;
}

static const int *offered_name_size(const struct decoder *decoder, size_t index)
{
    const struct offered *offered = decoder->decoded->progress.hook_data;
    return offered && index < offered->count ? &offered->name_sizes[index] : NULL;
}

static struct value *show_single(struct decoder *decoder, UNUSED const struct type *pointer,
                                 uint64_t address)
{
    const int *offered_size = offered_name_size(decoder, 0);
    if (decoder->error && offered_size) {
        struct value *message = show_empty(decoder, VALUE_STRUCT);
        value_add(message, "msg_namelen", show_signed(decoder, *offered_size));
        return message;
    }
    struct record header;
    if (decoder->error || !fetch_record(decoder, header_type(), address, &header))
        return show_address(decoder, address);
    return show_message(decoder, &header, offered_size,
                        decoder->exiting ? call_result(decoder) : UINT64_MAX);
}

static void finish_recvmsg(struct decoder *decoder)
{
    if (!decoder->exiting)
        note_name_sizes(decoder, 1);
}

static struct value *show_batch_entry(struct decoder *decoder, const struct record *entry,
                                      size_t index, bool is_received)
{
    struct record header = {header_type(), entry->bytes, entry->size};
    uint64_t data_size = is_received ? record_number(decoder, entry, "msg_len") : UINT64_MAX;
    struct value *shown = show_empty(decoder, VALUE_STRUCT);
    value_add(shown, "msg_hdr",
              show_message(decoder, &header, offered_name_size(decoder, index), data_size));
    if (index < call_result(decoder))
        add_member(decoder, shown, entry, "msg_len");
    return shown;
}

static struct value *show_batch(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    if (!address || decoder->options->terse)
        return show_address(decoder, address);
    uint64_t count = pointer_count(decoder, pointer);
    uint64_t limit = min_u64(item_limit(decoder), BATCH_LIMIT);
    struct value *batch = limited(decoder, show_empty(decoder, VALUE_ARRAY));
    struct record entry;
    for (size_t i = 0; i < count; i++, address += entry.size) {
        if (!fetch_record(decoder, batch_entry, address, &entry)) {
            if (!i)
                return show_address(decoder, address);
            add_fault(decoder, batch, address);
            break;
        }
        if (i == limit) {
            value_add(batch, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        value_add(batch, NULL,
                  show_batch_entry(decoder, &entry, i, pointer->direction == DIRECTION_OUT));
    }
    return batch;
}

static void finish_recvmmsg(struct decoder *decoder, const struct type *timeout_type)
{
    target_addr timeout = argument(decoder, 4);
    if (!decoder->exiting) {
        size_t count = min_u64((uint32_t)argument(decoder, 2), BATCH_LIMIT);
        note_name_sizes(decoder, count)->timeout = show_at(decoder, timeout_type, timeout);
        return;
    }
    const struct offered *offered = decoder->decoded->progress.hook_data;
    add_argument(decoder, "timeout", offered->timeout);
    if (succeeded(decoder) && !call_result(decoder))
        add_note(decoder, NULL, show_text(decoder, "Timeout"));
    else if (succeeded(decoder) && timeout && !decoder->options->terse)
        add_note(decoder, "left", show_at(decoder, timeout_type, timeout));
}

static void finish_with_timespec(struct decoder *decoder)
{
    finish_recvmmsg(decoder, TIMESPEC);
}

static void finish_with_timespec64(struct decoder *decoder)
{
    finish_recvmmsg(decoder, TIMESPEC64);
}

static void visit_header(const struct decoder *decoder, const struct buffer_visit *visit,
                         const struct record *header, uint64_t size)
{
    visit_iovecs(decoder, visit, record_number(decoder, header, "msg_iov"),
                 record_number(decoder, header, "msg_iovlen"), size);
}

static void visit_single(const struct decoder *decoder, const struct buffer_visit *visit,
                         target_addr address)
{
    uint64_t bytes[8];
    struct record header = {header_type(), (uint8_t *)bytes,
                            type_size(header_type(), decoder->abi)};
    if (memory_read(decoder->memory, address, bytes, header.size))
        visit_header(decoder, visit, &header, visit->written ? UINT64_MAX : call_result(decoder));
}

static void visit_batch(const struct decoder *decoder, const struct buffer_visit *visit,
                        target_addr address)
{
    uint64_t bytes[8];
    struct record entry = {batch_entry, (uint8_t *)bytes, type_size(batch_entry, decoder->abi)};
    struct record header = {header_type(), entry.bytes, entry.size};
    struct buffer_visit each = *visit;
    for (each.message = 1; each.message <= call_result(decoder) &&
                           memory_read(decoder->memory, address, bytes, entry.size);
         each.message++, address += entry.size)
        visit_header(decoder, &each, &header, record_number(decoder, &entry, "msg_len"));
}

/* clang-format off */

#define SINGLE(way, members_way) \
    POINTER(way, ONE, .target = HEADER(members_way), .flags = TYPE_DATA, .show = show_single, \
            .visit_data = visit_single)
#define BATCH(way, ...) \
    {"msgvec", POINTER(way, ONE, .flags = TYPE_DATA | TYPE_NEEDS_STOP, .show = show_batch, \
                       .visit_data = visit_batch, .count = __VA_ARGS__)}, \
    {"vlen", UINT}, {"flags", FLAGS(message_flags)}
#define RECEIVE_BATCH(hook) TYPE(.finish = (hook), .flags = TYPE_NEEDS_STOP, CALL_OF(ULONG, \
    {"sockfd", READ_FD}, BATCH(OUT, RESULT), {"timeout", ADDR, FIELD_HIDDEN}))

const struct syscall_row socket_message_syscalls[] = {
    SYSCALL("sendmsg", CLASS_NET, ULONG,
        {"sockfd", WRITE_FD}, {"msg", SINGLE(IN, IN)}, {"flags", FLAGS(message_flags)}),
    {"recvmsg", CLASS_NET, TYPE(.finish = finish_recvmsg, CALL_OF(ULONG,
        {"sockfd", READ_FD}, {"offered", IN(STRUCT({"words", ARRAY(ULONG, 7)})), FIELD_HIDDEN},
        {"msg", SINGLE(LATE, OUT), .at = ARG(1)}, {"flags", FLAGS(message_flags)}))},
    SYSCALL("sendmmsg", CLASS_NET, ULONG, {"sockfd", WRITE_FD}, BATCH(LATE, INT_ARG(2))),
    {"recvmmsg", CLASS_NET, RECEIVE_BATCH(finish_with_timespec)},
    {"recvmmsg_time64", CLASS_NET, RECEIVE_BATCH(finish_with_timespec64)},
    {0},
};
