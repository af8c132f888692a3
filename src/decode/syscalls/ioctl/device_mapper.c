/* The ioctls of the device mapper: a header, and then records that depend on the request. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/storage.h"

#include <string.h>

/* What a request uses of the header, and what follows it. */
struct mapper_request {
    uint32_t number;
    enum {
        HAS_DATA = 1 << 0,
        NAMES_DEVICE = 1 << 1,
        GIVES_TARGETS = 1 << 2,
        GIVES_EVENT = 1 << 3,
        GETS_STATUS = 1 << 4,
    } uses;
    void (*add_given)(struct decoder *decoder, struct value *list, const struct record *header);
    void (*add_returned)(struct decoder *decoder, struct value *list, const struct record *header);
};

enum {
    VERSION_SIZE = 12,
    HEADER_SIZE = 305,      /* without the padding at its end */
    NAMES_WITH_EVENTS = 37, /* the minor version from which a listed name has an event number */
    ALIGNMENT = 8
};

/* clang-format off */

static CONSTANTS(mapper_flags, "DM_???",
    NAMES(DM_READONLY_FLAG, DM_SUSPEND_FLAG),
    {"DM_EXISTS_FLAG", 0x4}, /* which the kernel has dropped */
    ALL(DM_, "linux/dm-ioctl.h", "*_FLAG", "DM_DEFERRED_REMOVE", "8..4294967295"));

static const struct type header_type = {.flags = TYPE_ALWAYS_READ, .width = HEADER_SIZE, STRUCT_OF(
    {"version", WHOLE_ARRAY(UINT, 3)}, {"data_size", UINT}, {"data_start", UINT},
    {"target_count", UINT}, {"open_count", UINT}, {"flags", FLAGS(mapper_flags)},
    {"event_nr", UINT},
    PAD(4), {"dev", DEVICE_OF(8), FIELD_IF_NONZERO}, {"name", CHARS(K(DM_NAME_LEN))},
    {"uuid", CHARS(K(DM_UUID_LEN))},
    {"major", UINT, FIELD_HIDDEN, FIXED(0)}, {"minor", UINT, FIELD_HIDDEN})};

static const struct type target = {.label = "struct dm_target_spec", STRUCT_OF(
    {"sector_start", U64}, {"length", U64}, {"status", INT, FIELD_AT_EXIT},
    {"next", UINT, FIELD_HIDDEN}, {"target_type", CHARS(K(DM_MAX_TYPE_NAME))})};
static const struct type dependencies = {.label = "struct dm_target_deps", STRUCT_OF(
    {"count", UINT}, PAD(4))};
static const struct type listed_name = {.label = "struct dm_name_list", .width = 12, STRUCT_OF(
    {"dev", DEVICE_OF(8)}, {"next", UINT, FIELD_HIDDEN})};
static const struct type listed_version = {.label = "struct dm_target_versions", STRUCT_OF(
    {"next", UINT, FIELD_HIDDEN}, {"version", WHOLE_ARRAY(UINT, 3), FIELD_HIDDEN})};
static const struct type message = {.label = "struct dm_target_msg", STRUCT_OF({"sector", U64})};
static const struct type bare_string = {.label = "string", .kind = TYPE_STRUCT};
static const struct type *const device = DEVICE_OF(8);

/* clang-format on */

/* A place among the records that follow the header. Offsets are from the header's start. */
struct walk {
    struct decoder *decoder;
    struct value *list;
    target_addr base;
    uint32_t size;
    uint32_t offset;
    uint32_t end; /* of the fixed part of the last record, which the next may not precede */
    struct record record;
    struct value *shown;
};

static struct walk start_walk(struct decoder *decoder, struct value *list,
                              const struct record *header)
{
    return (struct walk){decoder, list, header->address,
                         (uint32_t)record_number(decoder, header, "data_size"),
                         (uint32_t)record_number(decoder, header, "data_start")};
}

static bool add_misplaced(const struct walk *walk, const struct type *type)
{
    struct decoder *decoder = walk->decoder;
    value_add(walk->list, NULL,
              commented(show_text(decoder, "???"),
                        arena_printf(decoder->arena, "misplaced %s", type->label)));
    return false;
}

/* Adds the record at `offset`, or else why it cannot be shown. `index` counts those before it. */
static bool add_record(struct walk *walk, const struct type *type, uint64_t index)
{
    struct decoder *decoder = walk->decoder;
    size_t size = type_size(type, decoder->abi);
    uint64_t end = (uint64_t)walk->offset + size;
    if (walk->offset < walk->end || (walk->end && walk->offset == walk->end && type != &target) ||
        end > walk->size)
        return add_misplaced(walk, type);
    walk->end = (uint32_t)end;
    if (index >= item_limit(decoder)) {
        value_add(walk->list, NULL, show_empty(decoder, VALUE_MORE));
        return false;
    }
    if (size && !fetch_record(decoder, type, walk->base + walk->offset, &walk->record)) {
        value_add(walk->list, NULL, show_address(decoder, walk->base + walk->offset));
        return false;
    }
    walk->shown = size ? show_members(decoder, &walk->record) : show_empty(decoder, VALUE_STRUCT);
    value_add(walk->list, NULL, walk->shown);
    return true;
}

/* The string that follows the record's fixed part. */
static struct value *add_string(const struct walk *walk, const char *name)
{
    const struct type string = {.kind = TYPE_POINTER,
                                .shape = SHAPE_STRING,
                                .count = FIXED(walk->size - walk->end),
                                .show = show_bounded_name};
    return value_add(walk->shown, name, show_as(walk->decoder, &string, walk->base + walk->end));
}

static uint32_t next_of(const struct walk *walk)
{
    return (uint32_t)record_number(walk->decoder, &walk->record, "next");
}

static void add_targets(struct decoder *decoder, struct value *list, const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    uint32_t start = walk.offset;
    uint64_t count = record_number(decoder, header, "target_count");
    for (uint64_t i = 0; i < count && add_record(&walk, &target, i); i++) {
        add_string(&walk, "string");
        /* The caller counts from each record, and the kernel from the first. */
        walk.offset = (decoder->exiting ? start : walk.offset) + next_of(&walk);
        walk.end++;
    }
}

static void add_dependencies(struct decoder *decoder, struct value *list,
                             const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    struct value *last = list->last;
    if (!add_record(&walk, &dependencies, 0))
        return;
    uint64_t count = record_number(decoder, &walk.record, "count");
    if (count <= (walk.size - walk.end) / sizeof(uint64_t)) {
        value_add(walk.shown, "deps", show_array_at(decoder, device, walk.base + walk.end, count));
        return;
    }
    list->last = last;
    add_misplaced(&walk, &dependencies);
}

static void add_event_number(const struct walk *walk, const struct value *name)
{
    uint64_t offset = align_up(walk->end + name->number + 1, ALIGNMENT);
    uint32_t next = next_of(walk);
    bool is_last = !next && !walk->decoder->options->like_strace;
    uint64_t limit = is_last ? walk->size : (uint64_t)walk->offset + next;
    uint64_t event;
    if (name->kind == VALUE_STRING && !(name->marks & MARK_TRUNCATED) &&
        offset + sizeof(uint32_t) <= limit &&
        fetch_number(walk->decoder, walk->base + offset, sizeof(uint32_t), &event))
        value_add(walk->shown, "event_nr", show_unsigned(walk->decoder, event));
}

static void add_names(struct decoder *decoder, struct value *list, const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    for (uint64_t i = 0; add_record(&walk, &listed_name, i); i++) {
        const struct value *name = add_string(&walk, "name");
        if (record_number(decoder, header, "minor") >= NAMES_WITH_EVENTS)
            add_event_number(&walk, name);
        if (!next_of(&walk))
            break;
        walk.offset += next_of(&walk);
    }
}

static void add_versions(struct decoder *decoder, struct value *list, const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    for (uint64_t i = 0; add_record(&walk, &listed_version, i); i++) {
        add_string(&walk, "name");
        add_member(decoder, walk.shown, &walk.record, "version");
        if (!next_of(&walk))
            break;
        walk.offset += next_of(&walk);
    }
}

static void add_message(struct decoder *decoder, struct value *list, const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    if (add_record(&walk, &message, 0))
        add_string(&walk, "message");
}

static void add_text(struct decoder *decoder, struct value *list, const struct record *header)
{
    struct walk walk = start_walk(decoder, list, header);
    if (add_record(&walk, &bare_string, 0))
        add_string(&walk, "string");
}

/* clang-format off */

#define STATUS (NAMES_DEVICE | GETS_STATUS)
#define EACH_REQUEST(X)                                                   \
    X(DM_VERSION, NAMES_DEVICE),                                          \
    X(DM_REMOVE_ALL, 0),                                                  \
    X(DM_LIST_DEVICES, HAS_DATA, NULL, add_names),                        \
    X(DM_LIST_VERSIONS, HAS_DATA, NULL, add_versions),                    \
    X(DM_DEV_CREATE, STATUS),                                             \
    X(DM_DEV_REMOVE, NAMES_DEVICE | GIVES_EVENT),                         \
    X(DM_DEV_RENAME, HAS_DATA | STATUS | GIVES_EVENT, add_text),          \
    X(DM_DEV_SUSPEND, STATUS | GIVES_EVENT),                              \
    X(DM_DEV_STATUS, STATUS),                                             \
    X(DM_DEV_WAIT, HAS_DATA | STATUS | GIVES_EVENT, NULL, add_targets),   \
    X(DM_DEV_ARM_POLL, NAMES_DEVICE),                                     \
    X(DM_DEV_SET_GEOMETRY, HAS_DATA | NAMES_DEVICE, add_text),            \
    X(DM_TABLE_LOAD, HAS_DATA | STATUS | GIVES_TARGETS, add_targets),     \
    X(DM_TABLE_CLEAR, STATUS),                                            \
    X(DM_TABLE_DEPS, HAS_DATA | STATUS, NULL, add_dependencies),          \
    X(DM_TABLE_STATUS, HAS_DATA | STATUS, NULL, add_targets),             \
    X(DM_TARGET_MSG, HAS_DATA | STATUS, add_message, add_text)

#define DESCRIBED(name, ...) {UAPI_##name, __VA_ARGS__}
static const struct mapper_request requests[] = {EACH_REQUEST(DESCRIBED)};

/* clang-format on */

static const struct mapper_request *find_request(const struct decoder *decoder)
{
    const struct mapper_request *request = requests;
    while (request->number != native_request(decoder->abi, (uint32_t)argument(decoder, 1)))
        request++;
    return request;
}

static void add_header_members(struct decoder *decoder, struct value *members,
                               const struct record *header, unsigned uses)
{
    if (uses & HAS_DATA)
        add_member(decoder, members, header, "data_start");
    if (uses & NAMES_DEVICE) {
        add_member(decoder, members, header, "dev");
        if (record_number(decoder, header, "name") & UINT8_MAX)
            add_member(decoder, members, header, "name");
        if (record_number(decoder, header, "uuid") & UINT8_MAX)
            add_member(decoder, members, header, "uuid");
    }
    bool has_status = succeeded(decoder) && uses & GETS_STATUS;
    bool suspends = argument(decoder, 1) == K(DM_DEV_SUSPEND) &&
                    record_number(decoder, header, "flags") & K(DM_SUSPEND_FLAG);
    if (has_status || (!decoder->exiting && uses & GIVES_TARGETS))
        add_member(decoder, members, header, "target_count");
    if (has_status)
        add_member(decoder, members, header, "open_count");
    if (has_status || (!decoder->exiting && uses & GIVES_EVENT && !suspends))
        add_member(decoder, members, header, "event_nr");
    add_member(decoder, members, header, "flags");
}

static void add_data(struct decoder *decoder, struct value *list, const struct record *header,
                     const struct mapper_request *request)
{
    __auto_type add = decoder->exiting ? request->add_returned : request->add_given;
    if (!add || (decoder->exiting && decoder->error) ||
        (add == add_targets && !record_number(decoder, header, "target_count")))
        return;
    if (add != add_targets && add != add_text &&
        record_number(decoder, header, "data_start") == record_number(decoder, header, "data_size"))
        return;
    /* The answer to a message is optional. */
    if (decoder->exiting && add == add_text &&
        !(record_number(decoder, header, "flags") & K(DM_DATA_OUT_FLAG)))
        return;
    if (decoder->options->unabbreviated)
        add(decoder, list, header);
    else
        value_add(list, NULL, show_empty(decoder, VALUE_MORE));
}

/* After a failure, the header is worth showing again only if the kernel changed it. */
static bool is_news(struct decoder *decoder, const struct record *header)
{
    void **before = &decoder->decoded->progress.hook_data;
    if (!decoder->exiting)
        *before = (void *)header->bytes;
    return !decoder->error || !*before || memcmp(*before, header->bytes, header->size) != 0;
}

static struct value *show_mapper_request(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t address)
{
    struct record header;
    if (!fetch_record(decoder, &header_type, address, &header))
        return decoder->exiting ? NULL : show_hex(decoder, address);
    bool is_supported = record_number(decoder, &header, "major") == K(DM_VERSION_MAJOR);
    uint64_t size = record_number(decoder, &header, "data_size");
    if (size < VERSION_SIZE)
        return decoder->exiting ? NULL : show_hex(decoder, address);
    if (!is_news(decoder, &header))
        return NULL;

    struct value *members = show_empty(decoder, VALUE_STRUCT);
    struct value *list = show_boxed(decoder, members);
    struct value *version = add_member(decoder, members, &header, "version");
    if (!is_supported) {
        commented(version, "unsupported device mapper ABI version");
        return list;
    }
    const struct mapper_request *request = find_request(decoder);
    struct value *given_size = add_member(decoder, members, &header, "data_size");
    if (size < HEADER_SIZE) {
        commented(given_size, "data_size too small");
        return list;
    }
    add_header_members(decoder, members, &header, request->uses);
    add_data(decoder, list, &header, request);
    return list;
}

static const struct type mapper_argument = {.kind = TYPE_POINTER,
                                            .direction = DIRECTION_AMENDED,
                                            .flags = TYPE_AMENDED_ANYWAY,
                                            .target = &header_type,
                                            .show = show_mapper_request};

#define TYPED(name, ...) CASE(name, &mapper_argument)
CONSTANTS(mapper_ioctls, NULL, EACH_REQUEST(TYPED));
