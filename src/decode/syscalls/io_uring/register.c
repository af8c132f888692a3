/* io_uring_register: giving a ring files, buffers and settings. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/io_uring/io_uring.h"
#include "decode/uapi/io_uring.h"

#define USE_REGISTERED_RING K(IORING_REGISTER_USE_REGISTERED_RING)

static CONSTANTS(worker_kinds, "IO_WQ_???", ALL(IO_WQ_));

static struct value *show_registered_file(struct decoder *decoder, UNUSED const struct type *type,
                                          uint64_t fd)
{
    if ((int)fd == K(IORING_REGISTER_FILES_SKIP))
        return marked(show_symbol(decoder, fd, "IORING_REGISTER_FILES_SKIP"), MARK_RAW_SIGNED);
    return show_fd(decoder, (int)fd);
}

static struct value *show_worker_limits(struct decoder *decoder, const struct type *type,
                                        uint64_t address)
{
    const struct value *given = decoder->decoded->last_at_entry;
    if (decoder->exiting && (!given->first || given->last->comment))
        return NULL;
    if (decoder->error)
        return show_amended_or_address(decoder, type, address);
    struct value *limits = show_pointer(decoder, type, address);
    struct value *limit = limits->first;
    limits->first = limits->last = NULL;
    for (uint64_t kind = 0; limit; kind++) {
        struct value *next = limit->next;
        struct value *index = marked(show_enum(decoder, &worker_kinds, kind), MARK_RAW_UNSIGNED);
        limit->next = NULL;
        value_add(limits, NULL,
                  limit->kind == VALUE_MORE ? limit : show_indexed(decoder, index, limit));
        limit = next;
    }
    return limits;
}

static struct value *show_supported(struct decoder *decoder, const struct type *type,
                                    uint64_t address)
{
    struct value *list = show_pointer(decoder, type, address);
    bool is_cut = list->last && list->last->kind == VALUE_MORE;
    if (list->kind == VALUE_ARRAY && !is_cut &&
        source_number(decoder, type->count) > pointer_count(decoder, type))
        value_add(list, NULL, show_empty(decoder, VALUE_MORE));
    return list;
}

static struct value *show_restriction(struct decoder *decoder, const struct record *record)
{
    struct value *members = show_members(decoder, record);
    struct value *opcode = members->first;
    if (opcode->text)
        return members;
    const char *operand = arena_printf(decoder->arena, "op: %#x", record->bytes[sizeof(uint16_t)]);
    struct value *rest = opcode->next;
    opcode->next = NULL;
    *opcode = *show_with_comment(decoder, opcode, show_text(decoder, operand));
    opcode->name = "opcode";
    opcode->next = rest;
    return members;
}

static struct value *show_probe(struct decoder *decoder, const struct type *type, uint64_t address);
static struct value *show_opcode(struct decoder *decoder, const struct type *type, uint64_t opcode);

/* clang-format off */

#define FILE_SLOT SHOWN_BY(4, show_registered_file, .flags = TYPE_DESCRIPTOR | TYPE_SIGNED)
#define COUNTED(item) IN_ARRAY(item, INT_ARG(3))
/* The kernel refuses any other nr_args. */
#define ONLY_WITH(n, pointer) CHOICE(CASES({NULL, n, .type = (pointer)}), ADDR, ARG(3))
#define ONE(pointer) ONLY_WITH(1, pointer)

static CONSTANTS(operation_flags, "IO_URING_OP_???", NAMED(IO_URING_OP_SUPPORTED));
static const struct type probed_operation = {STRUCT_OF(
    {"op", OPERATION}, RESERVED("resv", HEX8), {"flags", FLAGS_OF(2, operation_flags)},
    RESERVED("resv2", HEX))};

static const struct type probe = {STRUCT_OF(
    {"last_op", OPERATION}, {"ops_len", U8}, RESERVED("resv", HEX16), SPARE_ARRAY("resv2", HEX, 3),
    {"ops", TRAILING(COUNTED(&probed_operation)), FIELD_AT_ENTRY},
    {"ops", TRAILING(IN_ARRAY(&probed_operation, FIELD("ops_len"), .bound = INT_ARG(3),
                              .show = show_supported)), FIELD_AT_EXIT})};
#define PROBE(way) POINTER(way, ONE, .target = &probe, .show = show_probe, .flags = TYPE_NEEDS_STOP)

static const struct type files_update = {STRUCT_OF(
    {"offset", UINT}, RESERVED("resv", HEX), {"fds", IN_ARRAY(FILE_SLOT, INT_ARG(3), .width = 8)})};

static CONSTANTS(resource_flags, "IORING_RSRC_REGISTER_???", NAMED(IORING_RSRC_REGISTER_SPARSE));

#define DATA_AND_TAGS(item)                                \
    {"data", IN_ARRAY(item, FIELD("nr"), .width = 8)},     \
    {"tags", IN_ARRAY(HEX64, FIELD("nr"), .width = 8)}
#define RESOURCES(item) IN_SIZED(STRUCT(                                           \
    {"nr", UINT}, {"flags", FLAGS(resource_flags)}, RESERVED("resv2", HEX64),      \
    DATA_AND_TAGS(item)), INT_ARG(3), .least = 32)
#define RESOURCES_UPDATE(item) IN_SIZED(STRUCT(                                    \
    {"offset", UINT}, RESERVED("resv", HEX), DATA_AND_TAGS(item), {"nr", UINT},    \
    RESERVED("resv2", HEX)), INT_ARG(3), .least = 32)

static const struct type ring_to_register = {STRUCT_OF(
    {"offset", SHOWN_BY(4, show_id)}, RESERVED("resv", HEX), {"data", FD}, PAD(4))};
static const struct type ring_to_unregister = {STRUCT_OF(
    {"offset", UINT}, RESERVED("resv", HEX), RESERVED("data", HEX64))};

static CONSTANTS(buffer_ring_flags, "IOU_PBUF_RING_???", ALL(IOU_PBUF_RING_));
static const struct type buffer_ring = {STRUCT_OF(
    {"ring_addr", ADDR64}, {"ring_entries", UINT}, {"bgid", U16},
    {"flags", IF_STRACE(HEX16, FLAGS_OF(2, buffer_ring_flags))},
    {"min_left", UINT}, SPARE_ARRAY("resv", HEX, 5))};

static CONSTANTS(cancel_flags, "IORING_ASYNC_CANCEL_???", ALL(IORING_ASYNC_CANCEL_));
static const struct type cancellation = {STRUCT_OF(
    {"addr", ADDR64}, {"fd", FD}, {"flags", FLAGS(cancel_flags)},
    {"timeout", STRUCT({"tv_sec", S64}, {"tv_nsec", S64})},
    {"opcode", ENUM_OF(1, ring_operations)}, SPARE_ARRAY("pad", HEX8, 7),
    SPARE_ARRAY("pad2", HEX64, 3))};

static const struct type file_range = {STRUCT_OF(
    {"off", UINT}, {"len", UINT}, RESERVED("resv", HEX64))};

static CONSTANTS(clone_flags, "IORING_REGISTER_???",
    NAMES(IORING_REGISTER_SRC_REGISTERED, IORING_REGISTER_DST_REPLACE));
static const struct type buffers_clone = {STRUCT_OF(
    {"src_fd", FD}, {"flags", FLAGS(clone_flags)}, {"src_off", UINT}, {"dst_off", UINT},
    {"nr", UINT}, SPARE_ARRAY("pad", HEX, 3))};

static const struct type buffer_status = {STRUCT_OF(
    {"buf_group", HEX}, {"head", HEX}, SPARE_ARRAY("resv", HEX, 8))};

static CONSTANTS(tracking_ways, "IO_URING_NAPI_TRACKING_???", ALL(IO_URING_NAPI_TRACKING_));
static CONSTANTS(polling_operations, "IO_URING_NAPI_???",
    NAMED(IO_URING_NAPI_REGISTER_OP, .type = ENUM(tracking_ways)),
    NAMES(IO_URING_NAPI_STATIC_ADD_ID, IO_URING_NAPI_STATIC_DEL_ID));
static const struct type busy_polling = {STRUCT_OF(
    {"busy_poll_to", HEX}, {"prefer_busy_poll", HEX8}, {"opcode", ENUM_OF(1, polling_operations)},
    SPARE_ARRAY("pad", HEX8, 2), {"op_param", CHOICE(&polling_operations, HEX, FIELD("opcode"))},
    RESERVED("resv", HEX))};

static const struct type ring_clock = {STRUCT_OF(
    {"clockid", CLOCK_ID}, SPARE_ARRAY("__resv", HEX, 3))};

#define OWN_MEMORY(name, offset) \
    {name, STRUCT({"user_addr", HEX64}), FIELD_IF_NONZERO, FIXED(offset)}
static const struct type new_sizes = {STRUCT_OF(
    {"sq_entries", UINT}, {"cq_entries", UINT}, {"flags", FLAGS(ring_setup_flags)},
    OWN_MEMORY("sq_off", 72), OWN_MEMORY("cq_off", 112),
    {"resv", ARRAY(HEX, 3), FIELD_IF_NONZERO, FIXED(28)})};

static CONSTANTS(region_flags, "IORING_MEM_REGION_REG_???", ALL(IORING_MEM_REGION_REG_));
static const struct type region = {STRUCT_OF(
    {"region_uptr", ADDR64}, {"flags", FLAGS_OF(8, region_flags)},
    SPARE_ARRAY("__resv", HEX64, 2))};

static const struct constants opcodes;

static CONSTANTS(restrictions, "IORING_RESTRICTION_???",
    NAMED(IORING_RESTRICTION_REGISTER_OP, .type = STRUCT({"register_op", ENUM_OF(1, opcodes)})),
    NAMED(IORING_RESTRICTION_SQE_OP, .type = STRUCT({"sqe_op", ENUM_OF(1, ring_operations)})),
    NAMED(IORING_RESTRICTION_SQE_FLAGS_ALLOWED,
     .type = STRUCT({"sqe_flags", FLAGS_OF(1, ring_entry_flags)})),
    NAMED(IORING_RESTRICTION_SQE_FLAGS_REQUIRED,
     .type = STRUCT({"sqe_flags", FLAGS_OF(1, ring_entry_flags)})));
static const struct type restriction = {.show_record = show_restriction, STRUCT_OF(
    {"opcode", ENUM_OF(2, restrictions)},
    {NULL, UNION(1, &restrictions, FIELD("opcode"))}, RESERVED("resv", HEX8),
    SPARE_ARRAY("resv2", HEX, 3))};

static CONSTANTS(opcodes, "IORING_REGISTER_???",
    NAMED(IORING_REGISTER_BUFFERS, .type = COUNTED(&iovec_addresses)),
    NAMED(IORING_REGISTER_FILES, .type = COUNTED(FD)),
    NAMED(IORING_REGISTER_EVENTFD, .type = COUNTED(FD)),
    NAMED(IORING_REGISTER_FILES_UPDATE, .type = IN(&files_update)),
    NAMED(IORING_REGISTER_EVENTFD_ASYNC, .type = COUNTED(FD)),
    NAMED(IORING_REGISTER_PROBE, .type = REST(
        {"arg", PROBE(IN)}, {"arg", PROBE(LATE), .at = ARG(2)}, {"nr_args", UINT})),
    NAMED(IORING_REGISTER_RESTRICTIONS, .type = COUNTED(&restriction)),
    NAMED(IORING_REGISTER_FILES2, .type = RESOURCES(FD)),
    NAMED(IORING_REGISTER_FILES_UPDATE2, .type = RESOURCES_UPDATE(FILE_SLOT)),
    NAMED(IORING_REGISTER_BUFFERS2, .type = RESOURCES(&iovec_addresses)),
    NAMED(IORING_REGISTER_BUFFERS_UPDATE, .type = RESOURCES_UPDATE(&iovec_addresses)),
    NAMED(IORING_REGISTER_IOWQ_AFF, .type = CPU_MASK(IN, INT_ARG(3))),
    NAMED(IORING_REGISTER_IOWQ_MAX_WORKERS, .type = POINTER(AMENDED, ARRAY, .target = UINT,
        .count = INT_ARG(3), .show = show_worker_limits, .flags = TYPE_AMENDED_ANYWAY)),
    NAMED(IORING_REGISTER_RING_FDS, .type = COUNTED(&ring_to_register)),
    NAMED(IORING_UNREGISTER_RING_FDS, .type = COUNTED(&ring_to_unregister)),
    NAMED(IORING_REGISTER_PBUF_RING, .type = ONE(IN(&buffer_ring))),
    NAMED(IORING_UNREGISTER_PBUF_RING, .type = ONE(IN(&buffer_ring))),
    NAMED(IORING_REGISTER_SYNC_CANCEL, .type = ONE(IN(&cancellation))),
    NAMED(IORING_REGISTER_FILE_ALLOC_RANGE, .type = ONE(IN(&file_range))),
    NAMED(IORING_REGISTER_PBUF_STATUS, .type = ONE(OUT(&buffer_status, .flags = TYPE_HERALDS))),
    NAMED(IORING_REGISTER_NAPI, .type = ONE(AMENDED(&busy_polling))),
    NAMED(IORING_UNREGISTER_NAPI, .type = ONE(OUT(&busy_polling, .flags = TYPE_HERALDS))),
    NAMED(IORING_REGISTER_CLOCK, .type = ONLY_WITH(0, IN(&ring_clock))),
    NAMED(IORING_REGISTER_CLONE_BUFFERS, .type = ONE(IN(&buffers_clone))),
    NAMED(IORING_REGISTER_SEND_MSG_RING, .type = ONE(IN(&submission_entry))),
    NAMED(IORING_REGISTER_ZCRX_IFQ, .type = ONE(IN(&receive_queue_registration))),
    NAMED(IORING_REGISTER_RESIZE_RINGS, .type = ONE(IN(&new_sizes))),
    NAMED(IORING_REGISTER_MEM_REGION, .type = ONE(IN(&region))),
    NAMED(IORING_REGISTER_QUERY,
        .type = ONLY_WITH(0, POINTER(LATE, ONE, .target = &ring_query, .show = show_queries))),
    NAMED(IORING_REGISTER_ZCRX_CTRL,
        .type = ONE(POINTER(LATE, ONE, .target = &receive_queue_control))),

    NAMES(IORING_UNREGISTER_BUFFERS, IORING_UNREGISTER_FILES, IORING_UNREGISTER_EVENTFD,
          IORING_REGISTER_PERSONALITY, IORING_UNREGISTER_PERSONALITY, IORING_REGISTER_ENABLE_RINGS,
          IORING_UNREGISTER_IOWQ_AFF, IORING_REGISTER_BPF_FILTER));

const struct syscall_row io_uring_register_syscalls[] = {
    SYSCALL("io_uring_register", CLASS_DESC | CLASS_MEMORY, ULONG,
        {"fd", IF_ANY(USE_REGISTERED_RING, UINT, FD, ARG(1))}, {"opcode", SHOWN_BY(4, show_opcode)},
        {"arg", CHOICE(&opcodes, ADDR, ARG(1), .mask = ~USE_REGISTERED_RING)}, {"nr_args", UINT}),
    {0},
};

/* clang-format on */

static struct value *show_probe(struct decoder *decoder, const struct type *type, uint64_t address)
{
    enum {
        MOST_OPERATIONS = UINT8_MAX + 1
    };
    uint32_t count = (uint32_t)argument(decoder, 3);
    if (count > MOST_OPERATIONS)
        return decoder->exiting ? NULL : show_address(decoder, address);
    /* After a failure, what was shown at entry is not followed by its address. */
    if (decoder->error && decoder->decoded->progress.hook_data)
        return NULL;
    return show_zeroed_bytes(decoder, type, address,
                             type_size(&probe, decoder->abi) +
                                 count * type_size(&probed_operation, decoder->abi));
}

static struct value *show_opcode(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t opcode)
{
    struct value *flag = NULL;
    if (opcode & USE_REGISTERED_RING)
        flag = show_symbol(decoder, USE_REGISTERED_RING, "IORING_REGISTER_USE_REGISTERED_RING");
    return show_joined(decoder, show_enum(decoder, &opcodes, opcode & ~USE_REGISTERED_RING), "|",
                       flag);
}
