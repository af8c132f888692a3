/* Receiving from a network card's queue without copying, and asking what io_uring supports. */
#include "decode/syscalls/io_uring/io_uring.h"
#include "decode/uapi/io_uring.h"

/* The struct has this member twice: as an address, and later as what is there. */
static struct value *show_data_address(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t address)
{
    return show_joined(decoder, show_text(decoder, "query_data"), "=",
                       show_address(decoder, address));
}

static struct value *show_answer(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    bool is_given = address && record_number(decoder, decoder->record, "size");
    return is_given ? show_pointer(decoder, pointer, address) : NULL;
}

/* A list, which -s cuts short. It may be a ring. */
struct value *show_queries(struct decoder *decoder, const struct type *pointer, uint64_t address)
{
    enum {
        MOST_QUERIES = 1000 /* that the kernel answers */
    };
    uint64_t count = 0;
    for (const struct record *outer = decoder->record; outer; outer = outer->outer)
        count++;
    uint64_t most = decoder->options->like_strace ? MOST_QUERIES : POINTER_DEPTH_LIMIT;
    if (address && count >= min_u64(item_limit(decoder), most))
        return commented(show_address(decoder, address), "...");
    return show_at(decoder, pointer->target, address);
}

/* clang-format off */

static CONSTANTS(queue_flags, "ZCRX_REG_???", NAMED(ZCRX_REG_IMPORT));
static CONSTANTS(area_flags, "IORING_ZCRX_AREA_???", NAMED(IORING_ZCRX_AREA_DMABUF));
static CONSTANTS(events, "ZCRX_EVENT_???", ENUMERATORS(ZCRX_EVENT_COPY));

const struct type receive_queue_registration = {STRUCT_OF(
    {"if_idx", UINT}, {"if_rxq", UINT}, {"rq_entries", UINT}, {"flags", FLAGS(queue_flags)},
    {"area_ptr", ADDR64}, {"region_ptr", ADDR64},
    {"offsets", STRUCT({"head", UINT}, {"tail", UINT}, {"rqes", UINT}, RESERVED("__resv2", HEX),
                       SPARE_ARRAY("__resv", HEX64, 2))},
    {"zcrx_id", UINT}, {"rx_buf_len", UINT}, {"event_desc", ADDR64},
    SPARE_ARRAY("__resv", HEX64, 2))};

static CONSTANTS(controls, "ZCRX_CTRL_???",
    NAMED(ZCRX_CTRL_FLUSH_RQ,
        .type = STRUCT({"zc_flush", STRUCT(SPARE_ARRAY("__resv", HEX64, 6))})),
    NAMED(ZCRX_CTRL_EXPORT, .type = STRUCT(
        {"zc_export", STRUCT({"zcrx_fd", FD}, SPARE_ARRAY("__resv1", HEX, 11)), FIELD_ON_SUCCESS})),
    NAMED(ZCRX_CTRL_ARM_EVENT, .type = STRUCT(
        {"zc_arm_event", STRUCT({"event_type", ENUM(events)}, SPARE_ARRAY("__resv", HEX, 11))})));

const struct type receive_queue_control = {STRUCT_OF(
    {"zcrx_id", UINT}, {"op", ENUM(controls)}, SPARE_ARRAY("__resv", HEX64, 2),
    {NULL, UNION(48, &controls, FIELD("op"))})};

#define ANSWER(...) IN(STRUCT(__VA_ARGS__), .width = 8, .show = show_answer)

static CONSTANTS(questions, "IO_URING_QUERY_???",
    NAMED(IO_URING_QUERY_OPCODES, .type = ANSWER(
        {"nr_request_opcodes", UINT}, {"nr_register_opcodes", UINT},
        {"feature_flags", FLAGS_OF(8, ring_features)},
        {"ring_setup_flags", FLAGS_OF(8, ring_setup_flags)},
        {"enter_flags", FLAGS_OF(8, ring_enter_flags)},
        {"sqe_flags", FLAGS_OF(8, ring_entry_flags)},
        {"nr_query_opcodes", UINT}, RESERVED("__pad", HEX))),
    NAMED(IO_URING_QUERY_ZCRX, .type = ANSWER(
        {"register_flags", FLAGS_OF(8, queue_flags)}, {"area_flags", FLAGS_OF(8, area_flags)},
        {"nr_ctrl_opcodes", UINT}, {"features", HEX}, {"rq_hdr_size", UINT},
        {"rq_hdr_alignment", UINT}, RESERVED("__resv2", HEX64))),
    NAMED(IO_URING_QUERY_SCQ, .type = ANSWER({"hdr_size", U64}, {"hdr_alignment", U64})),
    NAMED(IO_URING_QUERY_ZCRX_EVENT, .type = ANSWER(
        {"event_flags", HEX}, {"stats_size", UINT}, {"stats_off_alignment", UINT},
        RESERVED("__resv1", HEX), SPARE_ARRAY("__resv2", HEX64, 4))));

const struct type ring_query = {.flags = TYPE_RECURSIVE | TYPE_NEEDS_STOP, STRUCT_OF(
    {"query_address", SHOWN_BY(8, show_data_address), FIELD_UNLABELLED, FIXED(8)},
    {"query_op", ENUM(questions)}, {"size", UINT}, {"result", INT}, SPARE_ARRAY("__resv", HEX, 3),
    {"query_data", CHOICE(&questions, POINTER(IN, ONE, .width = 8, .show = show_answer),
                          FIELD("query_op")), .at = FIXED(8)},
    {"next_entry", IN(&ring_query, .width = 8, .show = show_queries), .at = FIXED(0)})};
