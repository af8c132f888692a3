/* The ioctls of the kernel's own descriptors: for events, faults, filters, namespaces and
 * processes. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/ioctl.h"

/* clang-format off */

static CONSTANTS(group_flags, "PERF_IOC_FLAG_???", ALL(PERF_IOC_FLAG_));

/* clang-format on */

static struct value *show_programs(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    uint64_t count;
    if (!succeeded(decoder))
        return show_empty(decoder, VALUE_MORE);
    if (!fetch_number(decoder, address, sizeof(uint32_t), &count))
        return show_empty(decoder, VALUE_MORE);
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    value_add(members, "prog_cnt", show_unsigned(decoder, count));
    value_add(members, "ids",
              show_array_at(decoder, type->target, address + sizeof(uint32_t), count));
    return members;
}

/* clang-format off */

CONSTANTS(perf_ioctls, NULL,
    CASE(PERF_EVENT_IOC_ENABLE, FLAGS(group_flags)),
    CASE(PERF_EVENT_IOC_DISABLE, FLAGS(group_flags)),
    CASE(PERF_EVENT_IOC_RESET, FLAGS(group_flags)), CASE(PERF_EVENT_IOC_REFRESH, INT),
    CASE(PERF_EVENT_IOC_PERIOD, IN(U64)), CASE(PERF_EVENT_IOC_ID, OUT(U64)),
    CASE(PERF_EVENT_IOC_SET_OUTPUT, FD), CASE(PERF_EVENT_IOC_SET_BPF, FD),
    CASE(PERF_EVENT_IOC_SET_FILTER, BOUNDED_NAME(IN, 4096)),
    CASE(PERF_EVENT_IOC_PAUSE_OUTPUT, ULONG),
    CASE(PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &perf_attributes_type),
    CASE(PERF_EVENT_IOC_QUERY_BPF, COMPLETED(STRUCT(
        {"ids_len", UINT}, {NULL, TRAILING(IN(UINT, .show = show_programs)), FIELD_AT_EXIT}))));

static CONSTANTS(fault_features, "UFFD_FEATURE_???", ALL(UFFD_FEATURE_));
static CONSTANTS(api_requests, "_UFFDIO_???",
    BIT_NAMED(_UFFDIO_REGISTER), BIT_NAMED(_UFFDIO_UNREGISTER), BIT_NAMED(_UFFDIO_API));
static CONSTANTS(range_requests, "1<<_UFFDIO_???",
    BIT_NAMED(_UFFDIO_WAKE), BIT_NAMED(_UFFDIO_COPY), BIT_NAMED(_UFFDIO_ZEROPAGE),
    BIT_NAMED(_UFFDIO_MOVE), BIT_NAMED(_UFFDIO_WRITEPROTECT), BIT_NAMED(_UFFDIO_CONTINUE),
    BIT_NAMED(_UFFDIO_POISON));
static CONSTANTS(register_modes, "UFFDIO_REGISTER_MODE_???", ALL(UFFDIO_REGISTER_MODE_));
static CONSTANTS(copy_modes, "UFFDIO_COPY_MODE_???", ALL(UFFDIO_COPY_MODE_));
static CONSTANTS(zero_modes, "UFFDIO_ZEROPAGE_MODE_???", ALL(UFFDIO_ZEROPAGE_MODE_));
static CONSTANTS(protect_modes, "UFFDIO_WRITEPROTECT_MODE_???", ALL(UFFDIO_WRITEPROTECT_MODE_));
static CONSTANTS(continue_modes, "UFFDIO_CONTINUE_MODE_???", NAMED(UFFDIO_CONTINUE_MODE_DONTWAKE));
static CONSTANTS(poison_modes, "UFFDIO_POISON_MODE_???", ALL(UFFDIO_POISON_MODE_));

static const struct type range = {STRUCT_OF({"start", HEX64}, {"len", HEX64})};
#define ON_RANGE(modes, name, type) COMPLETED(STRUCT( \
    {"range", &range}, {"mode", FLAGS_OF(8, modes)}, {name, type, FIELD_ON_SUCCESS}))

CONSTANTS(userfault_ioctls, NULL,
    CASE(UFFDIO_COPY, COMPLETED(STRUCT(
        {"dst", HEX64}, {"src", HEX64}, {"len", HEX64}, {"mode", FLAGS_OF(8, copy_modes)},
        {"copy", HEX64, FIELD_ON_SUCCESS}))),
    CASE(UFFDIO_ZEROPAGE, ON_RANGE(zero_modes, "zeropage", HEX64)),
    CASE(UFFDIO_CONTINUE, ON_RANGE(continue_modes, "mapped", U64)),
    CASE(UFFDIO_POISON, ON_RANGE(poison_modes, "updated", U64)),
    CASE(UFFDIO_WRITEPROTECT, IN(STRUCT({"range", &range}, {"mode", FLAGS_OF(8, protect_modes)}))),
    CASE(UFFDIO_WAKE, IN(&range)), CASE(UFFDIO_UNREGISTER, IN(&range)),
    CASE(UFFDIO_REGISTER, ON_RANGE(register_modes, "ioctls", FLAGS_OF(8, range_requests))),
    CASE(UFFDIO_API, COMPLETED(STRUCT(
        {"api", HEX64}, {"features", FLAGS_OF(8, fault_features, .marks = MARK_LABELLED),
            FIELD_CHANGES},
        {"ioctls", FLAGS_OF(8, api_requests), FIELD_ON_SUCCESS}))));

static CONSTANTS(response_flags, "SECCOMP_USER_NOTIF_FLAG_???", ALL(SECCOMP_USER_NOTIF_FLAG_));
static CONSTANTS(listener_flags, "SECCOMP_USER_NOTIF_???", ALL(SECCOMP_USER_NOTIF_FD_));
static CONSTANTS(adding_flags, "SECCOMP_ADDFD_FLAG_???", ALL(SECCOMP_ADDFD_FLAG_));

static const struct type notification = {STRUCT_OF(
    {"id", HEX64}, {"pid", PID}, {"flags", HEX},
    {"data", STRUCT({"nr", SYSCALL_OF(4, "arch")}, {"arch", ENUM(audit_arches)},
                    {"instruction_pointer", ADDR64}, {"args", ARRAY(HEX64, 6)})})};

/* clang-format on */

static struct value *show_error(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t number)
{
    return show_negated_errno(decoder, (int)number);
}

/* The caller fills in only the mask, which comes first. */
static struct value *show_facts(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    struct record asked;
    if (decoder->exiting || pointer_count(decoder, pointer) < pointer->least ||
        !fetch_zero_filled(decoder, pointer->target, address, sizeof(uint64_t), &asked))
        return show_pointer(decoder, pointer, address);
    return show_members(decoder, &asked);
}

static struct value *show_namespace_type(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t number)
{
    const char *name = constant_name(&namespace_flags, number);
    if (name)
        add_note(decoder, "type", marked(show_text(decoder, name), MARK_UNLABELLED));
    return show_unsigned(decoder, number);
}

/* clang-format off */

CONSTANTS(seccomp_ioctls, NULL,
    CASE(SECCOMP_IOCTL_NOTIF_RECV, REST(
        {"argp", IN(&notification, .show = show_zeroed)},
        {"argp", POINTER(LATE, ONE, .target = &notification, .show = show_zeroed,
                         .flags = TYPE_HERALDS),
         .at = ARG(2)})),
    CASE(SECCOMP_IOCTL_NOTIF_SEND, IN(STRUCT(
        {"id", HEX64}, {"val", S64}, {"error", SHOWN_BY(4, show_error)},
        {"flags", FLAGS(response_flags)}))),
    CASE(SECCOMP_IOCTL_NOTIF_ID_VALID, IN(HEX64)),
    /* The first kernels had the wrong direction in its number. */
    {NULL, K(SECCOMP_IOCTL_NOTIF_ID_VALID) ^ REQUEST_DIRECTION_BITS, .type = IN(HEX64)},
    CASE(SECCOMP_IOCTL_NOTIF_ADDFD, IN(STRUCT(
        {"id", HEX64}, {"flags", FLAGS(adding_flags)}, {"srcfd", FD}, {"newfd", INT},
        {"newfd_flags", FLAGS(open_modifiers)}))),
    CASE(SECCOMP_IOCTL_NOTIF_SET_FLAGS, FLAGS_OF(WORD, listener_flags)));

#define MOUNTS OUT_SIZED(STRUCT({"size", UINT}, {"nr_mounts", UINT}, {"mnt_ns_id", HEX64}), \
                         REQUEST_SIZE, .least = K(MNT_NS_INFO_SIZE_VER0), .flags = TYPE_TRIMMED)
#define STEPS IF_ANY(REQUEST_SIZE_BITS, CALL(FD, {"argp", MOUNTS}), HEX_LONG, ARG(1))
/* Only the id that is in the caller's own namespace can be looked up. */
#define FROM_THERE CALL(PID, {"argp", INT})
#define FROM_HERE  CALL(INT, {"argp", PID})

CONSTANTS(namespace_ioctls, NULL,
    CASE(NS_GET_USERNS, CALL(FD, NO_ARGS)), CASE(NS_GET_PARENT, CALL(FD, NO_ARGS)),
    CASE(NS_GET_NSTYPE, CALL(SHOWN_BY(WORD, show_namespace_type), NO_ARGS)),
    CASE(NS_GET_OWNER_UID, CALLED("uid", OUT(UID))), CASE(NS_GET_MNTNS_ID, OUT(HEX64)),
    CASE(NS_GET_PID_FROM_PIDNS, FROM_THERE), CASE(NS_GET_TGID_FROM_PIDNS, FROM_THERE),
    CASE(NS_GET_PID_IN_PIDNS, FROM_HERE), CASE(NS_GET_TGID_IN_PIDNS, FROM_HERE),
    ANY_SIZE(NS_MNT_GET_INFO, IF_ANY(REQUEST_SIZE_BITS, MOUNTS, HEX_LONG, ARG(1))),
    ANY_SIZE(NS_MNT_GET_NEXT, STEPS),
    ANY_SIZE(NS_MNT_GET_PREV, STEPS));

static CONSTANTS(process_facts, "PIDFD_INFO_???", ALL(PIDFD_INFO_, "!*_SIZE_*"));
static CONSTANTS(dump_flags, "PIDFD_COREDUMP_???", ALL(PIDFD_COREDUMP));

#define FACT(bit, ...) \
    {NULL, IF_ANY(UAPI_##bit, STRUCT(__VA_ARGS__), VOID, FIELD("mask")), FIELD_ON_SUCCESS}
static const struct type process_information = {STRUCT_OF(
    {"mask", FLAGS_OF(8, process_facts), FIELD_CHANGES},
    FACT(PIDFD_INFO_CGROUPID, {"cgroupid", U64}),
    FACT(PIDFD_INFO_PID, {"pid", PID}, {"tgid", PID}, {"ppid", PID}),
    FACT(PIDFD_INFO_CREDS, {"ruid", UID}, {"rgid", UID}, {"euid", UID}, {"egid", UID},
         {"suid", UID}, {"sgid", UID}, {"fsuid", UID}, {"fsgid", UID}),
    FACT(PIDFD_INFO_EXIT, {"exit_code", ARRAY(&wait_status_type, 1, .flags = TYPE_WHOLE)}),
    FACT(PIDFD_INFO_COREDUMP, {"coredump_mask", FLAGS(dump_flags)}),
    FACT(PIDFD_INFO_COREDUMP_SIGNAL, {"coredump_signal", SIGNAL}),
    FACT(PIDFD_INFO_COREDUMP_CODE, {"coredump_code", UINT}), PAD(4),
    FACT(PIDFD_INFO_SUPPORTED_MASK, {"supported_mask", FLAGS_OF(8, process_facts)}))};

static const struct type opens_namespace = {CALL_OF(FD, {"argp", HEX_LONG})};

CONSTANTS(pidfd_ioctls, NULL,
    ANY_SIZE(PIDFD_GET_INFO, POINTER(COMPLETED, SIZED, .target = &process_information,
             .count = REQUEST_SIZE, .least = K(PIDFD_INFO_SIZE_VER0), .flags = TYPE_TRIMMED,
             .show = show_facts)),
    CASE(PIDFD_GET_CGROUP_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_IPC_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_MNT_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_NET_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_PID_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_TIME_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_USER_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_UTS_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_PID_FOR_CHILDREN_NAMESPACE, &opens_namespace),
    CASE(PIDFD_GET_TIME_FOR_CHILDREN_NAMESPACE, &opens_namespace));

static const struct type busy_polling = {STRUCT_OF(
    {"busy_poll_usecs", SECONDS(4, 6)}, {"busy_poll_budget", U16}, {"prefer_busy_poll", HEX8},
    {"__pad", HEX8, FIELD_IF_NONZERO})};

CONSTANTS(epoll_ioctls, NULL,
    CASE(EPIOCSPARAMS, IN(&busy_polling)), CASE(EPIOCGPARAMS, OUT(&busy_polling)));

CONSTANTS(inotify_ioctls, NULL, CASE(INOTIFY_IOC_SETNEXTWD, INT));

/* clang-format on */
