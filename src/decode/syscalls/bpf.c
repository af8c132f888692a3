/* The bpf syscall. Each command has its own member of one large union. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/syscalls/sockets.h"

#include <string.h>

/* clang-format off */

static CONSTANTS(map_types, "BPF_MAP_TYPE_???",
    {"BPF_MAP_TYPE_UNSPEC", 0}, {"BPF_MAP_TYPE_HASH", 1}, {"BPF_MAP_TYPE_ARRAY", 2},
    {"BPF_MAP_TYPE_PROG_ARRAY", 3}, {"BPF_MAP_TYPE_PERF_EVENT_ARRAY", 4},
    {"BPF_MAP_TYPE_PERCPU_HASH", 5}, {"BPF_MAP_TYPE_PERCPU_ARRAY", 6},
    {"BPF_MAP_TYPE_STACK_TRACE", 7}, {"BPF_MAP_TYPE_CGROUP_ARRAY", 8}, {"BPF_MAP_TYPE_LRU_HASH", 9},
    {"BPF_MAP_TYPE_LRU_PERCPU_HASH", 10}, {"BPF_MAP_TYPE_LPM_TRIE", 11},
    {"BPF_MAP_TYPE_ARRAY_OF_MAPS", 12}, {"BPF_MAP_TYPE_HASH_OF_MAPS", 13},
    {"BPF_MAP_TYPE_DEVMAP", 14}, {"BPF_MAP_TYPE_SOCKMAP", 15}, {"BPF_MAP_TYPE_CPUMAP", 16},
    {"BPF_MAP_TYPE_XSKMAP", 17}, {"BPF_MAP_TYPE_SOCKHASH", 18}, {"BPF_MAP_TYPE_CGROUP_STORAGE", 19},
    {"BPF_MAP_TYPE_REUSEPORT_SOCKARRAY", 20}, {"BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE", 21},
    {"BPF_MAP_TYPE_QUEUE", 22}, {"BPF_MAP_TYPE_STACK", 23}, {"BPF_MAP_TYPE_SK_STORAGE", 24},
    {"BPF_MAP_TYPE_DEVMAP_HASH", 25}, {"BPF_MAP_TYPE_STRUCT_OPS", 26}, {"BPF_MAP_TYPE_RINGBUF", 27},
    {"BPF_MAP_TYPE_INODE_STORAGE", 28}, {"BPF_MAP_TYPE_TASK_STORAGE", 29},
    {"BPF_MAP_TYPE_BLOOM_FILTER", 30}, {"BPF_MAP_TYPE_USER_RINGBUF", 31},
    {"BPF_MAP_TYPE_CGRP_STORAGE", 32}, {"BPF_MAP_TYPE_ARENA", 33}, {"BPF_MAP_TYPE_INSN_ARRAY", 34},
    {"BPF_MAP_TYPE_RHASH", 35});

static CONSTANTS(program_types, "BPF_PROG_TYPE_???",
    {"BPF_PROG_TYPE_UNSPEC", 0}, {"BPF_PROG_TYPE_SOCKET_FILTER", 1}, {"BPF_PROG_TYPE_KPROBE", 2},
    {"BPF_PROG_TYPE_SCHED_CLS", 3}, {"BPF_PROG_TYPE_SCHED_ACT", 4}, {"BPF_PROG_TYPE_TRACEPOINT", 5},
    {"BPF_PROG_TYPE_XDP", 6}, {"BPF_PROG_TYPE_PERF_EVENT", 7}, {"BPF_PROG_TYPE_CGROUP_SKB", 8},
    {"BPF_PROG_TYPE_CGROUP_SOCK", 9}, {"BPF_PROG_TYPE_LWT_IN", 10}, {"BPF_PROG_TYPE_LWT_OUT", 11},
    {"BPF_PROG_TYPE_LWT_XMIT", 12}, {"BPF_PROG_TYPE_SOCK_OPS", 13}, {"BPF_PROG_TYPE_SK_SKB", 14},
    {"BPF_PROG_TYPE_CGROUP_DEVICE", 15}, {"BPF_PROG_TYPE_SK_MSG", 16},
    {"BPF_PROG_TYPE_RAW_TRACEPOINT", 17}, {"BPF_PROG_TYPE_CGROUP_SOCK_ADDR", 18},
    {"BPF_PROG_TYPE_LWT_SEG6LOCAL", 19}, {"BPF_PROG_TYPE_LIRC_MODE2", 20},
    {"BPF_PROG_TYPE_SK_REUSEPORT", 21}, {"BPF_PROG_TYPE_FLOW_DISSECTOR", 22},
    {"BPF_PROG_TYPE_CGROUP_SYSCTL", 23}, {"BPF_PROG_TYPE_RAW_TRACEPOINT_WRITABLE", 24},
    {"BPF_PROG_TYPE_CGROUP_SOCKOPT", 25}, {"BPF_PROG_TYPE_TRACING", 26},
    {"BPF_PROG_TYPE_STRUCT_OPS", 27}, {"BPF_PROG_TYPE_EXT", 28}, {"BPF_PROG_TYPE_LSM", 29},
    {"BPF_PROG_TYPE_SK_LOOKUP", 30}, {"BPF_PROG_TYPE_SYSCALL", 31},
    {"BPF_PROG_TYPE_NETFILTER", 32});

static CONSTANTS(attach_types, "BPF_???",
    {"BPF_CGROUP_INET_INGRESS", 0}, {"BPF_CGROUP_INET_EGRESS", 1},
    {"BPF_CGROUP_INET_SOCK_CREATE", 2}, {"BPF_CGROUP_SOCK_OPS", 3}, {"BPF_SK_SKB_STREAM_PARSER", 4},
    {"BPF_SK_SKB_STREAM_VERDICT", 5}, {"BPF_CGROUP_DEVICE", 6}, {"BPF_SK_MSG_VERDICT", 7},
    {"BPF_CGROUP_INET4_BIND", 8}, {"BPF_CGROUP_INET6_BIND", 9}, {"BPF_CGROUP_INET4_CONNECT", 10},
    {"BPF_CGROUP_INET6_CONNECT", 11}, {"BPF_CGROUP_INET4_POST_BIND", 12},
    {"BPF_CGROUP_INET6_POST_BIND", 13}, {"BPF_CGROUP_UDP4_SENDMSG", 14},
    {"BPF_CGROUP_UDP6_SENDMSG", 15}, {"BPF_LIRC_MODE2", 16}, {"BPF_FLOW_DISSECTOR", 17},
    {"BPF_CGROUP_SYSCTL", 18}, {"BPF_CGROUP_UDP4_RECVMSG", 19}, {"BPF_CGROUP_UDP6_RECVMSG", 20},
    {"BPF_CGROUP_GETSOCKOPT", 21}, {"BPF_CGROUP_SETSOCKOPT", 22}, {"BPF_TRACE_RAW_TP", 23},
    {"BPF_TRACE_FENTRY", 24}, {"BPF_TRACE_FEXIT", 25}, {"BPF_MODIFY_RETURN", 26},
    {"BPF_LSM_MAC", 27}, {"BPF_TRACE_ITER", 28}, {"BPF_CGROUP_INET4_GETPEERNAME", 29},
    {"BPF_CGROUP_INET6_GETPEERNAME", 30}, {"BPF_CGROUP_INET4_GETSOCKNAME", 31},
    {"BPF_CGROUP_INET6_GETSOCKNAME", 32}, {"BPF_XDP_DEVMAP", 33},
    {"BPF_CGROUP_INET_SOCK_RELEASE", 34}, {"BPF_XDP_CPUMAP", 35}, {"BPF_SK_LOOKUP", 36},
    {"BPF_XDP", 37}, {"BPF_SK_SKB_VERDICT", 38}, {"BPF_SK_REUSEPORT_SELECT", 39},
    {"BPF_SK_REUSEPORT_SELECT_OR_MIGRATE", 40}, {"BPF_PERF_EVENT", 41},
    {"BPF_TRACE_KPROBE_MULTI", 42}, {"BPF_LSM_CGROUP", 43}, {"BPF_STRUCT_OPS", 44},
    {"BPF_NETFILTER", 45}, {"BPF_TCX_INGRESS", 46}, {"BPF_TCX_EGRESS", 47},
    {"BPF_TRACE_UPROBE_MULTI", 48}, {"BPF_CGROUP_UNIX_CONNECT", 49},
    {"BPF_CGROUP_UNIX_SENDMSG", 50}, {"BPF_CGROUP_UNIX_RECVMSG", 51},
    {"BPF_CGROUP_UNIX_GETPEERNAME", 52}, {"BPF_CGROUP_UNIX_GETSOCKNAME", 53},
    {"BPF_NETKIT_PRIMARY", 54}, {"BPF_NETKIT_PEER", 55}, {"BPF_TRACE_KPROBE_SESSION", 56},
    {"BPF_TRACE_UPROBE_SESSION", 57}, {"BPF_TRACE_FSESSION", 58}, {"BPF_TRACE_FENTRY_MULTI", 59},
    {"BPF_TRACE_FEXIT_MULTI", 60}, {"BPF_TRACE_FSESSION_MULTI", 61});

static CONSTANTS(map_flags, "BPF_F_???",
    {"BPF_F_NO_PREALLOC", 0x1}, {"BPF_F_NO_COMMON_LRU", 0x2}, {"BPF_F_NUMA_NODE", 0x4},
    {"BPF_F_RDONLY", 0x8}, {"BPF_F_WRONLY", 0x10}, {"BPF_F_STACK_BUILD_ID", 0x20},
    {"BPF_F_ZERO_SEED", 0x40}, {"BPF_F_RDONLY_PROG", 0x80}, {"BPF_F_WRONLY_PROG", 0x100},
    {"BPF_F_CLONE", 0x200}, {"BPF_F_MMAPABLE", 0x400}, {"BPF_F_PRESERVE_ELEMS", 0x800},
    {"BPF_F_INNER_MAP", 0x1000}, {"BPF_F_LINK", 0x2000});

static CONSTANTS(program_flags, "BPF_F_???",
    {"BPF_F_STRICT_ALIGNMENT", 0x1}, {"BPF_F_ANY_ALIGNMENT", 0x2}, {"BPF_F_TEST_RND_HI32", 0x4},
    {"BPF_F_TEST_STATE_FREQ", 0x8}, {"BPF_F_SLEEPABLE", 0x10}, {"BPF_F_XDP_HAS_FRAGS", 0x20},
    {"BPF_F_XDP_DEV_BOUND_ONLY", 0x40}, {"BPF_F_TEST_REG_INVARIANTS", 0x80});

static CONSTANTS(file_flags, "BPF_F_???",
    {"BPF_F_RDONLY", 0x8}, {"BPF_F_WRONLY", 0x10}, {"BPF_F_PATH_FD", 0x4000},
    {"BPF_F_VTYPE_BTF_OBJ_FD", 0x8000}, {"BPF_F_TOKEN_FD", 0x10000},
    {"BPF_F_SEGV_ON_FAULT", 0x20000}, {"BPF_F_NO_USER_CONV", 0x40000},
    {"BPF_F_RB_OVERWRITE", 0x80000});

#define ELEMENT_FLAGS \
    {"BPF_ANY", 0}, {"BPF_F_ALL_CPUS", 0x10}, {"BPF_F_CPU", 0x8}, {"BPF_F_LOCK", 0x4}
static CONSTANTS(lookup_flags, "BPF_???", ELEMENT_FLAGS);
static CONSTANTS(update_flags, "BPF_???", ELEMENT_FLAGS, {"BPF_EXIST", 0x2}, {"BPF_NOEXIST", 0x1});

static CONSTANTS(attach_flags, "BPF_F_???",
    {"BPF_F_ALLOW_OVERRIDE", 0x1}, {"BPF_F_ALLOW_MULTI", 0x2}, {"BPF_F_REPLACE", 0x4},
    {"BPF_F_BEFORE", 0x8}, {"BPF_F_AFTER", 0x10}, {"BPF_F_ID", 0x20});
static CONSTANTS(query_flags, "BPF_F_QUERY_???", {"BPF_F_QUERY_EFFECTIVE", 0x1});
static CONSTANTS(test_flags, "BPF_F_???",
    {"BPF_F_TEST_RUN_ON_CPU", 0x1}, {"BPF_F_TEST_XDP_LIVE_FRAMES", 0x2});
static CONSTANTS(statistics, "BPF_STATS_???", {"BPF_STATS_RUN_TIME", 0});

static CONSTANTS(probe_types, "BPF_FD_TYPE_???",
    {"BPF_FD_TYPE_RAW_TRACEPOINT", 0}, {"BPF_FD_TYPE_TRACEPOINT", 1}, {"BPF_FD_TYPE_KPROBE", 2},
    {"BPF_FD_TYPE_KRETPROBE", 3}, {"BPF_FD_TYPE_UPROBE", 4}, {"BPF_FD_TYPE_URETPROBE", 5});

static CONSTANTS(registers, "BPF_REG_???",
    {"BPF_REG_0", 0}, {"BPF_REG_1", 1}, {"BPF_REG_2", 2}, {"BPF_REG_3", 3}, {"BPF_REG_4", 4},
    {"BPF_REG_5", 5}, {"BPF_REG_6", 6}, {"BPF_REG_7", 7}, {"BPF_REG_8", 8}, {"BPF_REG_9", 9},
    {"BPF_REG_10", 10});

/* clang-format on */

static struct value *show_kernel_version(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t number)
{
    unsigned version = (unsigned)number;
    return show_symbol(decoder, version,
                       arena_printf(decoder->arena, "KERNEL_VERSION(%u, %u, %u)", version >> 16,
                                    version >> 8 & 0xff, version & 0xff));
}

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

/* Adds the rest of the union, unless it is all zero as the kernel requires. */
static void add_extra_data(struct decoder *decoder, struct value *parent, const char *bytes,
                           size_t known, size_t size)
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

/*
 * The kernel takes missing bytes as zero, so a command's first `least` are always shown. The
 * pointer's label, if it has one, is the command's name in the union.
 */
static struct value *show_attributes(struct decoder *decoder, const struct type *pointer,
                                     uint64_t address)
{
    char bytes[SIZED_STRUCT_LIMIT];
    size_t size = pointer_count(decoder, pointer);
    memset(bytes, 0, pointer->least);
    if (!size || size > sizeof bytes || !fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    size_t known = pointer->target->width;
    struct value *value =
        show_copied(decoder, pointer->target, bytes, min_u64(max_u64(size, pointer->least), known));
    if (pointer->label) {
        struct value *member = value;
        value = show_empty(decoder, VALUE_STRUCT);
        value_add(value, pointer->label, member);
    }
    add_extra_data(decoder, value, bytes, known, size);
    return value;
}

/* clang-format off */

/* A command's name in the union, its first and its present size, and its members. */
#define ATTRIBUTES_OF(way, name, first_size, size, ...)                            \
    .kind = TYPE_POINTER, .direction = DIRECTION_##way, .shape = SHAPE_SIZED,      \
    .count = INT_ARG(2), .show = show_attributes, .label = (name),                 \
    .least = (first_size), .target = TYPE(.width = (size), STRUCT_OF(__VA_ARGS__))
#define GIVING_FD(attributes) CALL(FD, {"attr", attributes}, {"size", UINT})

#define NAME_AT          POINTER(IN, STRING, .width = 8)
#define PATH_AT          POINTER(IN, STRING, .width = 8, .flags = TYPE_PATH | TYPE_WHOLE)
#define ATTACH_TYPE      ENUM(attach_types)
/* The union's 64-bit members are aligned in every ABI. */
#define MAP_AND_KEY      {"map_fd", FD}, PAD(4), {"key", ADDR64}

static const struct type instruction = {STRUCT_OF(
    {"code", SHOWN_BY(1, show_code)}, {NULL, SHOWN_BY(1, show_registers)}, {"off", S16},
    {"imm", HEX})};

static const struct type map_creation = {ATTRIBUTES_OF(IN, NULL, 16, 92,
    {"map_type", ENUM(map_types)}, {"key_size", UINT}, {"value_size", UINT},
    {"max_entries", UINT}, {"map_flags", FLAGS(map_flags)}, {"inner_map_fd", FD},
    {"numa_node", IF_ANY(0x4, UINT, VOID, FIELD("map_flags"))}, {"map_name", CHARS(16)},
    {"map_ifindex", INTERFACE}, {"btf_fd", FD}, {"btf_key_type_id", UINT},
    {"btf_value_type_id", UINT}, {"btf_vmlinux_value_type_id", UINT}, {"map_extra", U64},
    {"value_type_btf_obj_fd", FD}, {"map_token_fd", FD}, {"excl_prog_hash", ADDR64},
    {"excl_prog_hash_size", UINT})};

static const struct type program_loading = {ATTRIBUTES_OF(IN, NULL, 24, 168,
    {"prog_type", ENUM(program_types)}, {"insn_cnt", UINT},
    {"insns", IF_VERBOSE(IN_ARRAY(&instruction, FIELD("insn_cnt"), .width = 8), ADDR64)},
    {"license", NAME_AT}, {"log_level", UINT}, {"log_size", UINT},
    {"log_buf", POINTER(IN, STRING, .width = 8, .count = FIELD("log_size"))},
    {"kern_version", SHOWN_BY(4, show_kernel_version)}, {"prog_flags", FLAGS(program_flags)},
    {"prog_name", CHARS(16)}, {"prog_ifindex", INTERFACE},
    {"expected_attach_type", ATTACH_TYPE},
    {"prog_btf_fd", FD}, {"func_info_rec_size", UINT}, {"func_info", ADDR64},
    {"func_info_cnt", UINT}, {"line_info_rec_size", UINT}, {"line_info", ADDR64},
    {"line_info_cnt", UINT}, {"attach_btf_id", UINT}, {"attach_prog_fd", FD},
    {"core_relo_cnt", UINT}, {"fd_array", ADDR64}, {"core_relos", ADDR64},
    {"core_relo_rec_size", UINT}, {"log_true_size", UINT}, {"prog_token_fd", FD},
    {"fd_array_cnt", UINT}, {"signature", ADDR64}, {"signature_size", UINT},
    {"keyring_id", INT})};

static const struct type lookup = {ATTRIBUTES_OF(IN, NULL, 24, 32,
    MAP_AND_KEY, {"value", ADDR64}, {"flags", FLAGS_OF(8, lookup_flags)})};

static const struct type pinned_object = {ATTRIBUTES_OF(IN, NULL, 12, 20,
    {"pathname", PATH_AT}, {"bpf_fd", FD}, {"file_flags", FLAGS(file_flags)}, {"path_fd", DIRFD})};

static const struct type attachment = {ATTRIBUTES_OF(IN, NULL, 16, 32,
    {"target_fd", FD}, {"attach_bpf_fd", FD}, {"attach_type", ATTACH_TYPE},
    {"attach_flags", FLAGS(attach_flags)}, {"replace_bpf_fd", FD}, {"relative_fd", FD},
    {"expected_revision", U64})};

static const struct type next_id = {ATTRIBUTES_OF(LATE, NULL, 8, 8,
    {"start_id", UINT}, {"next_id", UINT})};

#define BATCH(flags, ...) ATTRIBUTES_OF(IN, "batch", 56, 56, __VA_ARGS__,                      \
    {"count", UINT}, {"map_fd", FD}, {"elem_flags", FLAGS_OF(8, flags)}, {"flags", HEX64})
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
    {"ctx_size_in", UINT}, {"ctx_size_out", UINT}, {"ctx_in", ADDR64}, {"ctx_out", ADDR64},
    {"flags", FLAGS(test_flags)}, {"cpu", UINT}, {"batch_size", UINT})};
static const struct type prog_query = {ATTRIBUTES_OF(LATE, "query", 28, 64,
    {"target_fd", FD}, {"attach_type", ATTACH_TYPE}, {"query_flags", FLAGS(query_flags)},
    {"attach_flags", FLAGS(attach_flags)},
    {"prog_ids", OUT_ARRAY(UINT, FIELD("prog_cnt"), .width = 8)}, {"prog_cnt", UINT}, PAD(4),
    {"prog_attach_flags", ADDR64}, {"link_ids", ADDR64}, {"link_attach_flags", ADDR64},
    {"revision", HEX64})};
static const struct type prog_bind_map = {ATTRIBUTES_OF(IN, "prog_bind_map", 12, 12,
    {"prog_fd", FD}, {"map_fd", FD}, {"flags", HEX})};
static const struct type prog_stream_read_by_fd = {ATTRIBUTES_OF(LATE, "prog_stream_read", 20, 20,
    {"stream_buf", POINTER(LATE, BYTES, .width = 8, .count = FIELD("stream_buf_len"))},
    {"stream_buf_len", UINT}, {"stream_id", UINT}, {"prog_fd", FD})};
static const struct type prog_assoc_struct_ops = {ATTRIBUTES_OF(IN, "prog_assoc_struct_ops", 12, 12,
    {"map_fd", FD}, {"prog_fd", FD}, {"flags", HEX})};
static const struct type obj_get_info_by_fd = {ATTRIBUTES_OF(IN, "info", 16, 16,
    {"bpf_fd", FD}, {"info_len", UINT}, {"info", ADDR64})};
static const struct type prog_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 4, {"prog_id", UINT})};
static const struct type link_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 4, {"link_id", UINT})};
static const struct type map_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 12,
    {"map_id", UINT}, PAD(4), {"open_flags", FLAGS(file_flags)})};
static const struct type btf_get_fd_by_id = {ATTRIBUTES_OF(IN, NULL, 4, 16,
    {"btf_id", UINT}, PAD(4), {"open_flags", FLAGS(file_flags)}, {"fd_by_id_token_fd", FD})};
static const struct type btf_load = {ATTRIBUTES_OF(IN, NULL, 28, 40,
    {"btf", IN_BYTES(FIELD("btf_size"), .width = 8)}, {"btf_log_buf", ADDR64},
    {"btf_size", UINT}, {"btf_log_size", UINT}, {"btf_log_level", UINT},
    {"btf_log_true_size", UINT}, {"btf_flags", FLAGS(file_flags)}, {"btf_token_fd", FD})};
static const struct type raw_tracepoint_open = {ATTRIBUTES_OF(IN, "raw_tracepoint", 12, 24,
    {"name", NAME_AT}, {"prog_fd", FD}, PAD(4), {"cookie", HEX64})};
static const struct type task_fd_query = {ATTRIBUTES_OF(LATE, "task_fd_query", 48, 48,
    {"pid", PID}, {"fd", FD}, {"flags", UINT}, {"buf_len", UINT},
    {"buf", POINTER(OUT, STRING, .width = 8, .count = FIELD("buf_len"))}, {"prog_id", UINT},
    {"fd_type", ENUM(probe_types)}, {"probe_offset", HEX64}, {"probe_addr", HEX64})};
static const struct type link_create = {ATTRIBUTES_OF(IN, "link_create", 16, 20,
    {"prog_fd", FD}, {"target_fd", FD}, {"attach_type", ATTACH_TYPE},
    {"flags", FLAGS(attach_flags)}, {"target_btf_id", UINT, FIELD_IF_NONZERO})};
static const struct type link_update = {ATTRIBUTES_OF(IN, "link_update", 12, 16,
    {"link_fd", FD}, {"new_prog_fd", FD}, {"flags", FLAGS(attach_flags)},
    {"old_prog_fd", IF_ANY(0x4, FD, VOID, FIELD("flags"))})};
static const struct type link_detach = {ATTRIBUTES_OF(IN, "link_detach", 4, 4, {"link_fd", FD})};
static const struct type iter_create = {
    ATTRIBUTES_OF(IN, "iter_create", 8, 8, {"link_fd", FD}, {"flags", HEX})};
static const struct type enable_stats = {
    ATTRIBUTES_OF(IN, "enable_stats", 4, 4, {"type", ENUM(statistics)})};
static const struct type token_create = {
    ATTRIBUTES_OF(IN, "token_create", 8, 8, {"flags", HEX}, {"bpffs_fd", FD})};

static CONSTANTS(commands, "BPF_???",
    {"BPF_MAP_LOOKUP_ELEM", 1, .type = &lookup},
    {"BPF_MAP_UPDATE_ELEM", 2, .type = &map_update_elem},
    {"BPF_MAP_DELETE_ELEM", 3, .type = &map_delete_elem},
    {"BPF_MAP_GET_NEXT_KEY", 4, .type = &map_get_next_key},
    {"BPF_MAP_LOOKUP_AND_DELETE_ELEM", 21, .type = &lookup},
    {"BPF_MAP_LOOKUP_BATCH", 24, .type = &batch_lookup},
    {"BPF_MAP_LOOKUP_AND_DELETE_BATCH", 25, .type = &batch_lookup},
    {"BPF_MAP_UPDATE_BATCH", 26, .type = &map_update_batch},
    {"BPF_MAP_DELETE_BATCH", 27, .type = &map_delete_batch},
    {"BPF_MAP_CREATE", 0, .type = GIVING_FD(&map_creation)},
    {"BPF_MAP_FREEZE", 22, .type = &map_freeze},

    {"BPF_PROG_LOAD", 5, .type = GIVING_FD(&program_loading)},
    {"BPF_PROG_ATTACH", 8, .type = &attachment},
    {"BPF_PROG_DETACH", 9, .type = &attachment},
    {"BPF_PROG_TEST_RUN", 10, .type = &prog_test_run},
    {"BPF_PROG_QUERY", 16, .type = &prog_query},
    {"BPF_PROG_BIND_MAP", 35, .type = &prog_bind_map},
    {"BPF_PROG_STREAM_READ_BY_FD", 37, .type = &prog_stream_read_by_fd},
    {"BPF_PROG_ASSOC_STRUCT_OPS", 38, .type = &prog_assoc_struct_ops},

    {"BPF_OBJ_PIN", 6, .type = &pinned_object},
    {"BPF_OBJ_GET", 7, .type = GIVING_FD(&pinned_object)},
    {"BPF_OBJ_GET_INFO_BY_FD", 15, .type = &obj_get_info_by_fd},
    {"BPF_PROG_GET_NEXT_ID", 11, .type = &next_id},
    {"BPF_MAP_GET_NEXT_ID", 12, .type = &next_id},
    {"BPF_BTF_GET_NEXT_ID", 23, .type = &next_id},
    {"BPF_LINK_GET_NEXT_ID", 31, .type = &next_id},
    {"BPF_PROG_GET_FD_BY_ID", 13, .type = GIVING_FD(&prog_get_fd_by_id)},
    {"BPF_LINK_GET_FD_BY_ID", 30, .type = GIVING_FD(&link_get_fd_by_id)},
    {"BPF_MAP_GET_FD_BY_ID", 14, .type = GIVING_FD(&map_get_fd_by_id)},
    {"BPF_BTF_GET_FD_BY_ID", 19, .type = GIVING_FD(&btf_get_fd_by_id)},
    {"BPF_BTF_LOAD", 18, .type = GIVING_FD(&btf_load)},

    {"BPF_RAW_TRACEPOINT_OPEN", 17, .type = GIVING_FD(&raw_tracepoint_open)},
    {"BPF_TASK_FD_QUERY", 20, .type = &task_fd_query},
    {"BPF_LINK_CREATE", 28, .type = GIVING_FD(&link_create)},
    {"BPF_LINK_UPDATE", 29, .type = &link_update},
    {"BPF_LINK_DETACH", 34, .type = &link_detach},
    {"BPF_ITER_CREATE", 33, .type = GIVING_FD(&iter_create)},
    {"BPF_ENABLE_STATS", 32, .type = GIVING_FD(&enable_stats)},
    {"BPF_TOKEN_CREATE", 36, .type = GIVING_FD(&token_create)});

const struct syscall_row bpf_syscalls[] = {
    SYSCALL("bpf", CLASS_DESC, ULONG,
        {"cmd", ENUM(commands)}, {"attr", CHOICE(&commands, ADDR, ARG(0))}, {"size", UINT}),
    {0},
};

/* clang-format on */
