/* The commands of the bpf syscall. */
#include "decode/syscalls/bpf/bpf.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/uapi/bpf.h"

#include <string.h>

/* clang-format off */

CONSTANTS(bpf_map_types, "BPF_MAP_TYPE_???", ALL(BPF_MAP_TYPE_, "!*_DEPRECATED"));
CONSTANTS(bpf_program_types, "BPF_PROG_TYPE_???", ALL(BPF_PROG_TYPE_));
CONSTANTS(bpf_attach_types, "BPF_???", ENUMERATORS(BPF_CGROUP_INET_INGRESS));

CONSTANTS(bpf_map_flags, "BPF_F_???",
    NAMES(BPF_F_NO_PREALLOC, BPF_F_NO_COMMON_LRU, BPF_F_NUMA_NODE, BPF_F_RDONLY, BPF_F_WRONLY,
          BPF_F_STACK_BUILD_ID, BPF_F_ZERO_SEED, BPF_F_RDONLY_PROG, BPF_F_WRONLY_PROG, BPF_F_CLONE,
          BPF_F_MMAPABLE, BPF_F_PRESERVE_ELEMS, BPF_F_INNER_MAP, BPF_F_LINK));

static CONSTANTS(program_flags, "BPF_F_???",
    NAMES(BPF_F_STRICT_ALIGNMENT, BPF_F_ANY_ALIGNMENT, BPF_F_TEST_RND_HI32,
          BPF_F_TEST_STATE_FREQ, BPF_F_SLEEPABLE, BPF_F_XDP_HAS_FRAGS,
          BPF_F_XDP_DEV_BOUND_ONLY, BPF_F_TEST_REG_INVARIANTS));

static CONSTANTS(file_flags, "BPF_F_???",
    NAMES(BPF_F_RDONLY, BPF_F_WRONLY, BPF_F_PATH_FD, BPF_F_VTYPE_BTF_OBJ_FD, BPF_F_TOKEN_FD,
          BPF_F_SEGV_ON_FAULT, BPF_F_NO_USER_CONV, BPF_F_RB_OVERWRITE));

#define ELEMENT_FLAGS \
    NAMES(BPF_ANY, BPF_F_ALL_CPUS, BPF_F_CPU, BPF_F_LOCK)
static CONSTANTS(lookup_flags, "BPF_???", ELEMENT_FLAGS);
static CONSTANTS(update_flags, "BPF_???", ELEMENT_FLAGS, NAMES(BPF_EXIST, BPF_NOEXIST));

static CONSTANTS(access_flags, "BPF_F_???", NAMES(BPF_F_RDONLY, BPF_F_WRONLY));
CONSTANTS(bpf_attach_flags, "BPF_F_???",
    NAMES(BPF_F_ALLOW_OVERRIDE, BPF_F_ALLOW_MULTI, BPF_F_REPLACE, BPF_F_BEFORE, BPF_F_AFTER,
          BPF_F_ID, BPF_F_PREORDER, BPF_F_LINK));
static CONSTANTS(query_flags, "BPF_F_QUERY_???", NAMED(BPF_F_QUERY_EFFECTIVE));
static CONSTANTS(test_flags, "BPF_F_TEST_???",
    NAMES(BPF_F_TEST_RUN_ON_CPU, BPF_F_TEST_XDP_LIVE_FRAMES));
static CONSTANTS(statistics, "BPF_STATS_???", NAMED(BPF_STATS_RUN_TIME));

static CONSTANTS(probe_types, "BPF_FD_TYPE_???", ALL(BPF_FD_TYPE_));

static CONSTANTS(all_ones, NULL, {"UINT64_MAX", UINT64_MAX});
static CONSTANTS(registers, "BPF_REG_???", ALL(BPF_REG_));

/* clang-format on */

static struct value *show_code(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t code)
{
    return show_filter_code(decoder, (uint16_t)code, true);
}

static struct value *show_registers(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t both)
{
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    value_add(members, "dst_reg", show_enum(decoder, &registers, both & 0xf));
    value_add(members, "src_reg", show_enum(decoder, &registers, both >> 4));
    return members;
}

static struct value *show_node(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t node)
{
    return commented(marked(show_symbol(decoder, node, NULL), MARK_RAW_UNSIGNED),
                     node == UINT32_MAX ? "NUMA_NO_NODE" : NULL);
}

/* The caller's union may end within it. */
static struct value *show_object_name(struct decoder *decoder, const struct record *name)
{
    size_t offset = (size_t)(name->bytes - name->outer->bytes);
    return show_terminated(decoder, name->bytes, min_u64(name->size, name->outer->size - offset));
}

struct value *show_from_size(struct decoder *decoder, const struct type *type, uint64_t number)
{
    return (uint32_t)argument(decoder, 2) < type->least ? NULL
                                                        : show_as(decoder, type->target, number);
}

void add_extra_data(struct decoder *decoder, struct value *parent, const char *bytes, size_t known,
                    size_t size)
{
    size_t zeroes = known;
    while (zeroes < size && !bytes[zeroes])
        zeroes++;
    if (zeroes >= size)
        return;
    if (!decoder->options->unabbreviated) {
        value_add(parent, NULL, show_empty(decoder, VALUE_MORE));
        return;
    }
    struct value *extra = marked(show_string(decoder, bytes + known, size - known), MARK_HEX_BYTES);
    value_add(parent, "extra_data",
              commented(extra, arena_printf(decoder->arena, "bytes %zu..%zu", known, size - 1)));
}

static struct value *show_union(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    char bytes[SIZED_STRUCT_LIMIT];
    size_t size = pointer_count(decoder, pointer);
    size_t known = pointer->target->width;
    memset(bytes, 0, align_up(known, sizeof(uint64_t)));
    if (!size || size > sizeof bytes || !fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    struct record record = {pointer->target, (const uint8_t *)bytes,
                            min_u64(max_u64(size, pointer->least), known), .is_zero_filled = true};
    struct value *value = show_members(decoder, &record);
    if (pointer->label) {
        struct value *member = value;
        value = show_empty(decoder, VALUE_STRUCT);
        value_add(value, pointer->label, member);
    }
    add_extra_data(decoder, value, bytes, known, size);
    return value;
}

/* A count that says how much room there is, and then how much the kernel has. */
static const struct type room = {.width = 4, .shown_as = VALUE_UNSIGNED};

static struct value *members_of(const struct type *pointer, struct value *attributes)
{
    return pointer->label ? attributes->first : attributes;
}

/* Puts the members that the kernel writes in the places of their earlier selves. */
static void take_written(struct decoder *decoder, const struct type *type, struct value *before,
                         struct value *after)
{
    for (struct value *old = before->first; old; old = old->next) {
        struct value *written = after->first;
        while (written && !(written->marks & MARK_AMENDS && old->name == written->name))
            written = written->next;
        if (!written)
            continue;
        size_t offset;
        struct value latest = *written;
        if (type_field(type, old->name, decoder->abi, &offset)->type == &room &&
            old->number != written->number)
            latest = *show_change(decoder, show_unsigned(decoder, old->number),
                                  show_unsigned(decoder, written->number));
        latest.name = old->name;
        latest.next = old->next;
        latest.marks &= ~MARK_AMENDS;
        *old = latest;
    }
}

struct value *show_bpf_attributes(struct decoder *decoder, const struct type *pointer,
                                  uint64_t address)
{
    decoder->completes = false; /* every member is wanted */
    struct value *attributes = show_union(decoder, pointer, address);
    if (pointer->direction != DIRECTION_COMPLETED || !decoder->exiting)
        return attributes;
    if (attributes->kind == VALUE_STRUCT)
        take_written(decoder, pointer->target,
                     members_of(pointer, decoder->decoded->progress.begun),
                     members_of(pointer, attributes));
    return NULL;
}

/* A batch's count comes back as how many elements were done, even after a failure. */
static struct value *show_batch(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    struct value *attributes = show_union(decoder, pointer, address);
    const struct value *members = members_of(pointer, attributes);
    struct value *count = members ? members->first : NULL;
    while (count && !(count->name && strcmp(count->name, "count") == 0))
        count = count->next;
    struct value **given = (struct value **)&decoder->decoded->progress.hook_data;
    if (!decoder->exiting) {
        *given = count;
        return attributes;
    }
    if (!count || !*given || count->number == (*given)->number)
        return NULL;
    struct value *batch = show_empty(decoder, VALUE_STRUCT);
    value_add(value_add(batch, pointer->label, show_empty(decoder, VALUE_STRUCT)), "count",
              show_unsigned(decoder, count->number));
    return batch;
}

/* Nothing is there before the call. After it, prog_cnt may be more than there was room for. */
static struct value *show_attached(struct decoder *decoder, const struct type *pointer,
                                   uint64_t address)
{
    void **given = &decoder->decoded->progress.hook_data;
    uint64_t count = pointer_count(decoder, pointer);
    if (succeeded(decoder))
        return show_array_at(decoder, pointer->target, address,
                             *given ? min_u64(count, *(uint64_t *)*given) : 0);
    if (decoder->exiting && !count)
        return show_array_at(decoder, pointer->target, address, 0);
    *given = arena_copy(decoder->arena, &count, sizeof count);
    return show_address(decoder, address);
}

/* The name's bound is the room that there was, as the length that comes back leaves out its NUL. */
static struct value *show_probe_name(struct decoder *decoder, const struct type *pointer,
                                     uint64_t address)
{
    void **bounded = &decoder->decoded->progress.hook_data;
    if (decoder->exiting)
        return *bounded ? show_as(decoder, *bounded, address) : NULL;
    struct type name = *pointer;
    name.count = (struct source)FIXED((uint32_t)pointer_count(decoder, pointer));
    name.show = show_bounded_name;
    *bounded = arena_copy(decoder->arena, &name, sizeof name);
    return show_address(decoder, address);
}

/* clang-format off */

#define GIVING(result, attributes) CALL(result, {"attr", attributes}, {"size", UINT})
#define GIVING_FD(attributes)      GIVING(NEW_FD, attributes)
/* strace takes the 0 of two commands for a descriptor, and the descriptor of one for a number. */
#define GIVING_NO_FD(attributes) \
    GIVING(IF_STRACE(NEW_FD, ULONG), attributes)
#define TRACEPOINT_FD              IF_STRACE(ULONG, NEW_FD)
#define OBJECT_NAME BYTES(K(BPF_OBJ_NAME_LEN), .show_record = show_object_name)

#define WRITTEN (FIELD_CHANGES | FIELD_REPLACED)
/* The union's 64-bit members are aligned in every ABI. */
#define MAP_AND_KEY      {"map_fd", FD}, PAD(4), {"key", ADDR64}

const struct type bpf_instruction = {STRUCT_OF(
    {"code", SHOWN_BY(1, show_code)}, {NULL, SHOWN_BY(1, show_registers)}, {"off", S16},
    {"imm", HEX})};

#define BY_INTERFACE STRUCT({"target_ifindex", INTERFACE})
const struct type bpf_attach_target = {
    .kind = TYPE_CHOICE, .selector = FIELD("attach_type"), .target = STRUCT({"target_fd", FD}),
    .constants = CASES(CASE(BPF_XDP, BY_INTERFACE),
        CASE(BPF_TCX_INGRESS, BY_INTERFACE), CASE(BPF_TCX_EGRESS, BY_INTERFACE),
        CASE(BPF_NETKIT_PRIMARY, BY_INTERFACE), CASE(BPF_NETKIT_PEER, BY_INTERFACE))};

static const struct type map_creation = {ATTRIBUTES_OF(IN, NULL, 16, 92,
    {"map_type", ENUM(bpf_map_types)}, {"key_size", UINT}, {"value_size", UINT},
    {"max_entries", UINT}, {"map_flags", FLAGS(bpf_map_flags)}, {"inner_map_fd", FD},
    {"numa_node", IF_ANY(K(BPF_F_NUMA_NODE), SHOWN_BY(4, show_node), VOID, FIELD("map_flags"))},
    {"map_name", OBJECT_NAME},
    {"map_ifindex", INTERFACE}, {"btf_fd", FD}, {"btf_key_type_id", UINT, JOINED},
    {"btf_value_type_id", UINT, JOINED}, {"btf_vmlinux_value_type_id", UINT},
    {"map_extra", ENUM_OF(8, all_ones, .marks = MARK_RAW_UNSIGNED)},
    {"value_type_btf_obj_fd", FD}, {"map_token_fd", FD}, {"excl_prog_hash", ADDR64},
    {"excl_prog_hash_size", UINT, JOINED})};

static const struct type program_loading = {ATTRIBUTES_OF(COMPLETED, NULL, 24, 168,
    {"prog_type", ENUM(bpf_program_types)}, {"insn_cnt", UINT},
    {"insns", IF_VERBOSE(IN_ARRAY(&bpf_instruction, FIELD("insn_cnt"), .width = 8), ADDR64)},
    {"license", NAME_AT}, {"log_level", UINT}, {"log_size", UINT, JOINED},
    {"log_buf", POINTER(IN, STRING, .width = 8, .count = FIELD("log_size"),
                        .show = show_bounded_name), JOINED},
    {"kern_version", KERNEL_RELEASE}, {"prog_flags", FLAGS(program_flags)},
    {"prog_name", OBJECT_NAME}, {"prog_ifindex", INTERFACE},
    {"expected_attach_type", ATTACH_TYPE},
    {"prog_btf_fd", FD}, {"func_info_rec_size", UINT, JOINED}, {"func_info", ADDR64, JOINED},
    {"func_info_cnt", UINT, JOINED}, {"line_info_rec_size", UINT, JOINED},
    {"line_info", ADDR64, JOINED},
    {"line_info_cnt", UINT, JOINED}, {"attach_btf_id", UINT}, {"attach_prog_fd", FD},
    {"core_relo_cnt", FROM_SIZE(129, 4, UINT)}, {"fd_array", ADDR64}, {"core_relos", ADDR64},
    {"core_relo_rec_size", UINT, JOINED}, {"log_true_size", UINT, WRITTEN}, {"prog_token_fd", FD},
    {"fd_array_cnt", UINT},
    {"signature", HEX_DATA(IN, FIELD("signature_size"), .width = 8)},
    {"signature_size", UINT, JOINED},
    {"keyring_id", INT, JOINED})};

static const struct type lookup = {ATTRIBUTES_OF(IN, NULL, 24, 32,
    MAP_AND_KEY, {"value", ADDR64}, {"flags", FLAGS_OF(8, lookup_flags)})};

static const struct type pinned_object = {ATTRIBUTES_OF(IN, NULL, 12, 20,
    {"pathname", PATH_AT}, {"bpf_fd", FD}, {"file_flags", FLAGS(file_flags)}, {"path_fd", DIRFD})};

static const struct type attachment = {ATTRIBUTES_OF(IN, NULL, 16, 32,
    {NULL, &bpf_attach_target}, {"attach_bpf_fd", FD}, {"attach_type", ATTACH_TYPE},
    {"attach_flags", FLAGS(bpf_attach_flags)}, {"replace_bpf_fd", FD},
    {NULL, NEIGHBOUR("attach_flags")},
    {"expected_revision", U64, JOINED})};

static const struct type next_id = {ATTRIBUTES_OF(COMPLETED, NULL, 8, 8,
    {"start_id", UINT}, {"next_id", UINT, WRITTEN})};

#define BATCH(names, ...) SHOWN_ATTRIBUTES_OF(show_batch, AMENDED, "batch", 56, 56, __VA_ARGS__, \
    {"count", UINT}, {"map_fd", FD}, {"elem_flags", FLAGS_OF(8, names)}, {"flags", HEX64}),     \
    .flags = TYPE_AMENDED_ANYWAY
static const struct type batch_lookup = {BATCH(lookup_flags,
    {"in_batch", ADDR64}, {"out_batch", ADDR64}, {"keys", ADDR64}, {"values", ADDR64})};

static const struct type map_update_elem = {ATTRIBUTES_OF(IN, NULL, 32, 32,
    MAP_AND_KEY, {"value", ADDR64}, {"flags", FLAGS_OF(8, update_flags)})};
static const struct type map_delete_elem = {ATTRIBUTES_OF(IN, NULL, 16, 16, MAP_AND_KEY)};
static const struct type map_get_next_key = {
    ATTRIBUTES_OF(IN, NULL, 24, 24, MAP_AND_KEY, {"next_key", ADDR64})};
static const struct type map_update_batch = {
    BATCH(update_flags, PAD(16), {"keys", ADDR64}, {"values", ADDR64})};
static const struct type map_delete_batch = {
    BATCH(lookup_flags, PAD(16), {"keys", ADDR64}, PAD(8))};
static const struct type map_freeze = {ATTRIBUTES_OF(IN, NULL, 4, 4, {"map_fd", FD})};
static const struct type prog_test_run = {ATTRIBUTES_OF(IN, "test", 40, 76,
    {"prog_fd", FD}, {"retval", UINT}, {"data_size_in", UINT}, {"data_size_out", UINT},
    {"data_in", ADDR64}, {"data_out", ADDR64}, {"repeat", UINT}, {"duration", UINT},
    {"ctx_size_in", UINT}, {"ctx_size_out", UINT, JOINED}, {"ctx_in", ADDR64, JOINED},
    {"ctx_out", ADDR64, JOINED},
    {"flags", FLAGS(test_flags)}, {"cpu", UINT, JOINED}, {"batch_size", UINT})};
#define EACH_ATTACHED(item) IN_ARRAY(item, FIELD("prog_cnt"), .width = 8, .show = show_attached)
static const struct type prog_query = {ATTRIBUTES_OF(COMPLETED, "query", 28, 64,
    {NULL, &bpf_attach_target}, {"attach_type", ATTACH_TYPE}, {"query_flags", FLAGS(query_flags)},
    {"attach_flags", FLAGS(bpf_attach_flags), WRITTEN}, {"prog_ids", EACH_ATTACHED(UINT), WRITTEN},
    {"prog_cnt", &room, WRITTEN}, PAD(4),
    {"prog_attach_flags", EACH_ATTACHED(FLAGS(bpf_attach_flags)), WRITTEN},
    {"link_ids", EACH_ATTACHED(UINT), WRITTEN},
    {"link_attach_flags", EACH_ATTACHED(FLAGS(bpf_attach_flags)), WRITTEN | JOINED},
    {"revision", HEX64, WRITTEN | JOINED})};
static const struct type prog_bind_map = {ATTRIBUTES_OF(IN, "prog_bind_map", 12, 12,
    {"prog_fd", FD}, {"map_fd", FD}, {"flags", HEX})};
static const struct type prog_stream_read_by_fd = {ATTRIBUTES_OF(LATE, "prog_stream_read", 20, 20,
    {"stream_buf", POINTER(LATE, BYTES, .width = 8, .count = FIELD("stream_buf_len"))},
    {"stream_buf_len", UINT}, {"stream_id", UINT}, {"prog_fd", FD})};
static const struct type prog_assoc_struct_ops = {ATTRIBUTES_OF(IN, "prog_assoc_struct_ops", 12, 12,
    {"map_fd", FD}, {"prog_fd", FD}, {"flags", HEX})};
static const struct type prog_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 4, {"prog_id", UINT})};
static const struct type link_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 4, {"link_id", UINT})};
static const struct type map_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 12,
    {"map_id", UINT}, PAD(4), {"open_flags", FLAGS(access_flags)})};
static const struct type btf_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 16,
    {"btf_id", UINT}, PAD(4), {"open_flags", FLAGS(access_flags)},
    {"fd_by_id_token_fd", FD, JOINED})};
static const struct type btf_load = {ATTRIBUTES_OF(COMPLETED, NULL, 28, 40,
    {"btf", IN_BYTES(FIELD("btf_size"), .width = 8)}, {"btf_log_buf", ADDR64},
    {"btf_size", UINT}, {"btf_log_size", UINT}, {"btf_log_level", UINT},
    {"btf_log_true_size", UINT, WRITTEN},
    {"btf_flags", FLAGS(file_flags)}, {"btf_token_fd", FD, JOINED})};
static const struct type raw_tracepoint_open = {ATTRIBUTES_OF(IN, "raw_tracepoint", 12, 24,
    {"name", POINTER(IN, STRING, .width = 8, .count = FIXED(128), .show = show_bounded_name)},
    {"prog_fd", FD}, PAD(4), {"cookie", FROM_SIZE(24, 8, HEX64)})};
static const struct type task_fd_query = {ATTRIBUTES_OF(COMPLETED, "task_fd_query", 48, 48,
    {"pid", PID}, {"fd", FD}, {"flags", UINT}, {"buf_len", &room, WRITTEN},
    {"buf", POINTER(IN, STRING, .width = 8, .count = FIELD("buf_len"), .show = show_probe_name,
                    .flags = TYPE_NEEDS_STOP), WRITTEN},
    {"prog_id", UINT, WRITTEN}, {"fd_type", ENUM(probe_types), WRITTEN},
    {"probe_offset", HEX64, WRITTEN}, {"probe_addr", HEX64, WRITTEN})};
static const struct type link_update = {ATTRIBUTES_OF(IN, "link_update", 16, 16,
    {"link_fd", FD}, {"new_prog_fd", FD}, {"flags", FLAGS(bpf_attach_flags)},
    {"old_prog_fd", IF_ANY(K(BPF_F_REPLACE), FD, VOID, FIELD("flags"))})};
static const struct type link_detach = {ATTRIBUTES_OF(IN, "link_detach", 4, 4, {"link_fd", FD})};
static const struct type iter_create = {
    ATTRIBUTES_OF(IN, "iter_create", 8, 8, {"link_fd", FD}, {"flags", HEX})};
static const struct type enable_stats = {
    ATTRIBUTES_OF(IN, "enable_stats", 4, 4, {"type", ENUM(statistics)})};
static const struct type token_create = {
    ATTRIBUTES_OF(IN, "token_create", 8, 8, {"flags", HEX}, {"bpffs_fd", FD})};

static CONSTANTS(commands, "BPF_???",
    NAMED(BPF_MAP_LOOKUP_ELEM, .type = &lookup),
    NAMED(BPF_MAP_UPDATE_ELEM, .type = &map_update_elem),
    NAMED(BPF_MAP_DELETE_ELEM, .type = &map_delete_elem),
    NAMED(BPF_MAP_GET_NEXT_KEY, .type = &map_get_next_key),
    NAMED(BPF_MAP_LOOKUP_AND_DELETE_ELEM, .type = &lookup),
    NAMED(BPF_MAP_LOOKUP_BATCH, .type = &batch_lookup),
    NAMED(BPF_MAP_LOOKUP_AND_DELETE_BATCH, .type = &batch_lookup),
    NAMED(BPF_MAP_UPDATE_BATCH, .type = &map_update_batch),
    NAMED(BPF_MAP_DELETE_BATCH, .type = &map_delete_batch),
    NAMED(BPF_MAP_CREATE, .type = GIVING_FD(&map_creation)),
    NAMED(BPF_MAP_FREEZE, .type = &map_freeze),

    NAMED(BPF_PROG_LOAD, .type = GIVING_FD(&program_loading)),
    NAMED(BPF_PROG_ATTACH, .type = &attachment),
    NAMED(BPF_PROG_DETACH, .type = &attachment),
    NAMED(BPF_PROG_TEST_RUN, .type = &prog_test_run),
    NAMED(BPF_PROG_QUERY, .type = &prog_query),
    NAMED(BPF_PROG_BIND_MAP, .type = GIVING_NO_FD(&prog_bind_map)),
    NAMED(BPF_PROG_STREAM_READ_BY_FD, .type = &prog_stream_read_by_fd),
    NAMED(BPF_PROG_ASSOC_STRUCT_OPS, .type = &prog_assoc_struct_ops),

    NAMED(BPF_OBJ_PIN, .type = GIVING_NO_FD(&pinned_object)),
    NAMED(BPF_OBJ_GET, .type = GIVING_FD(&pinned_object)),
    NAMED(BPF_OBJ_GET_INFO_BY_FD, .type = &bpf_object_query),
    NAMED(BPF_PROG_GET_NEXT_ID, .type = &next_id),
    NAMED(BPF_MAP_GET_NEXT_ID, .type = &next_id),
    NAMED(BPF_BTF_GET_NEXT_ID, .type = &next_id),
    NAMED(BPF_LINK_GET_NEXT_ID, .type = &next_id),
    NAMED(BPF_PROG_GET_FD_BY_ID, .type = GIVING_FD(&prog_get_fd_by_id)),
    NAMED(BPF_LINK_GET_FD_BY_ID, .type = GIVING_FD(&link_get_fd_by_id)),
    NAMED(BPF_MAP_GET_FD_BY_ID, .type = GIVING_FD(&map_get_fd_by_id)),
    NAMED(BPF_BTF_GET_FD_BY_ID, .type = GIVING_FD(&btf_get_fd_by_id)),
    NAMED(BPF_BTF_LOAD, .type = GIVING_FD(&btf_load)),

    NAMED(BPF_RAW_TRACEPOINT_OPEN, .type = GIVING(TRACEPOINT_FD, &raw_tracepoint_open)),
    NAMED(BPF_TASK_FD_QUERY, .type = &task_fd_query),
    NAMED(BPF_LINK_CREATE, .type = GIVING_FD(&bpf_link_creation)),
    NAMED(BPF_LINK_UPDATE, .type = &link_update),
    NAMED(BPF_LINK_DETACH, .type = &link_detach),
    NAMED(BPF_ITER_CREATE, .type = GIVING_FD(&iter_create)),
    NAMED(BPF_ENABLE_STATS, .type = GIVING_FD(&enable_stats)),
    NAMED(BPF_TOKEN_CREATE, .type = GIVING_FD(&token_create)));

const struct syscall_row bpf_syscalls[] = {
    SYSCALL("bpf", CLASS_DESC, ULONG,
        {"cmd", ENUM(commands)}, {"attr", CHOICE(&commands, ADDR, ARG(0))}, {"size", UINT}),
    {0},
};

/* clang-format on */
