/* Making processes and threads, and their namespaces. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "host/namespaces.h"

#include "arch/layouts.h"
#include "decode/uapi/processes.h"

#include <string.h>

enum {
    EXIT_SIGNAL = K(CSIGNAL),
    USES_CHILD_TID = K(CLONE_CHILD_SETTID) | K(CLONE_CHILD_CLEARTID),
    CLONE_ARGS_LEAST = K(CLONE_ARGS_SIZE_VER0),
    CLONE_ARGS_SIZE = K(CLONE_ARGS_SIZE_VER2),
    SET_TID_LIMIT = 32
};
/* clang-format off */

#define SHARING NAMES(CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND)
#define NAMESPACES \
    NAMES(CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWPID, \
          CLONE_NEWNET)
#define CLONE_FLAGS \
    SHARING, NAMES(CLONE_PIDFD, CLONE_PTRACE, CLONE_VFORK, CLONE_PARENT, CLONE_THREAD, \
          CLONE_NEWNS, CLONE_SYSVSEM, CLONE_SETTLS, CLONE_PARENT_SETTID, CLONE_CHILD_CLEARTID, \
          CLONE_UNTRACED, CLONE_CHILD_SETTID), NAMESPACES, NAMED(CLONE_IO)

static CONSTANTS(clone_flags, "CLONE_???", CLONE_FLAGS);
static CONSTANTS(clone3_flags, "CLONE_???",
    CLONE_FLAGS, NAMES(CLONE_NEWTIME, CLONE_CLEAR_SIGHAND),
    NAMED(CLONE_INTO_CGROUP), NAMES(CLONE_AUTOREAP, CLONE_NNP, CLONE_PIDFD_AUTOKILL,
    CLONE_EMPTY_MNTNS));
static CONSTANTS(unshare_flags, "CLONE_???",
    NAMED(CLONE_NEWTIME), SHARING, NAMES(CLONE_THREAD, CLONE_NEWNS, CLONE_SYSVSEM), NAMESPACES);
CONSTANTS(namespace_flags, "CLONE_NEW???", NAMES(CLONE_NEWTIME, CLONE_NEWNS), NAMESPACES);
static CONSTANTS(namespace_types, "???_NS", ENUMERATORS(TIME_NS));
static CONSTANTS(namespace_files, NULL,
    {"cgroup", K(CLONE_NEWCGROUP)}, {"ipc", K(CLONE_NEWIPC)}, {"mnt", K(CLONE_NEWNS)},
    {"net", K(CLONE_NEWNET)}, {"pid", K(CLONE_NEWPID)}, {"time", K(CLONE_NEWTIME)},
    {"user", K(CLONE_NEWUSER)}, {"uts", K(CLONE_NEWUTS)});
static CONSTANTS(special_namespaces, NULL, NAMED(LISTNS_CURRENT_USER));

/* clang-format on */

static struct value *show_clone_flags(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t word)
{
    uint64_t flags = word & ~(uint64_t)EXIT_SIGNAL;
    int signal = (int)(word & EXIT_SIGNAL);
    return show_joined(decoder, flags || !signal ? show_flags(decoder, &clone_flags, flags) : NULL,
                       "|", signal ? show_signal(decoder, signal) : NULL);
}

static struct value *show_tls(struct decoder *decoder, target_addr address)
{
    return decoder->abi->layouts->tls_is_descriptor ? show_at(decoder, &user_desc_type, address)
                                                    : show_address(decoder, address);
}

static struct value *show_written(struct decoder *decoder, const struct type *type,
                                  target_addr address)
{
    return succeeded(decoder) ? show_at(decoder, type, address) : show_address(decoder, address);
}

/* Names the namespaces of `tid` that are of those kinds. */
static void note_namespaces(struct decoder *decoder, pid_t tid, uint64_t kinds)
{
    struct flag_walk walk = {&namespace_files, kinds};
    for (const char *name; (name = flag_walk_next(&walk));) {
        ino_t inode = namespace_inode(tid, name);
        if (inode)
            add_note(decoder, name,
                     marked(show_text(decoder, arena_printf(decoder->arena, "%s:[%ju]", name,
                                                            (uintmax_t)inode)),
                            MARK_UNLABELLED));
    }
}

static bool notes_namespaces(const struct decoder *decoder)
{
    return decoder->options->new_namespaces && succeeded(decoder);
}

static void note_namespaces_of_child(struct decoder *decoder, uint64_t kinds)
{
    pid_t child = (pid_t)call_result(decoder);
    if (notes_namespaces(decoder) && child)
        note_namespaces(decoder, translate_id(decoder->event->thread->tid, ID_OF_THREAD, child),
                        kinds);
}

static void finish_unshare(struct decoder *decoder)
{
    if (notes_namespaces(decoder))
        note_namespaces(decoder, decoder->event->thread->tid, argument(decoder, 0));
}

static void finish_setns(struct decoder *decoder)
{
    if (!notes_namespaces(decoder))
        return;
    pid_t tid = decoder->event->thread->tid;
    uint32_t kinds = (uint32_t)argument(decoder, 1);
    note_namespaces(decoder, tid, kinds ? kinds : namespace_kind(tid, (int)argument(decoder, 0)));
}

static void finish_clone3(struct decoder *decoder)
{
    uint64_t flags;
    if (notes_namespaces(decoder) && fetch_number(decoder, argument(decoder, 0), 8, &flags))
        note_namespaces_of_child(decoder, flags);
}

static void finish_clone(struct decoder *decoder)
{
    const struct abi_layouts *layouts = decoder->abi->layouts;
    uint64_t flags = argument(decoder, 0);
    if (!decoder->exiting)
        return;
    note_namespaces_of_child(decoder, flags & ~(uint64_t)EXIT_SIGNAL);
    if (flags & (K(CLONE_PARENT_SETTID) | K(CLONE_PIDFD)))
        add_argument(decoder, "parent_tid",
                     marked(show_written(decoder, flags & K(CLONE_PARENT_SETTID) ? PID : FD,
                                         argument(decoder, 2)),
                            MARK_LABELLED));
    if (flags & K(CLONE_SETTLS))
        add_argument(
            decoder, "tls",
            marked(show_tls(decoder, argument(decoder, layouts->clone_tls_arg)), MARK_LABELLED));
    if (flags & USES_CHILD_TID)
        add_argument(decoder, "child_tidptr",
                     marked(show_address(decoder, argument(decoder, layouts->clone_child_tid_arg)),
                            MARK_LABELLED));
}

static const struct type *const chosen_id = EXTRA_ID(PID);

static void add_chosen_ids(struct decoder *decoder, struct value *args, const struct record *record)
{
    target_addr ids = record_number(decoder, record, "set_tid");
    uint64_t count = record_number(decoder, record, "set_tid_size");
    if (!ids && !count)
        return;
    value_add(args, "set_tid",
              count && count <= SET_TID_LIMIT ? show_array_at(decoder, chosen_id, ids, count)
                                              : show_address(decoder, ids));
    add_member(decoder, args, record, "set_tid_size");
}

static struct value *show_clone_args(struct decoder *decoder, const struct record *given)
{
    /* The kernel takes the missing bytes of a member as zeroes. */
    uint8_t bytes[CLONE_ARGS_SIZE] = {0};
    memcpy(bytes, given->bytes, min_u64(given->size, sizeof bytes));
    const struct record *record = &(struct record){given->type, bytes, sizeof bytes};
    struct value *args = show_empty(decoder, VALUE_STRUCT);
    uint64_t flags = add_member(decoder, args, record, "flags")->number;
    if (flags & K(CLONE_PIDFD))
        add_member(decoder, args, record, "pidfd");
    if (flags & USES_CHILD_TID)
        add_member(decoder, args, record, "child_tid");
    if (flags & K(CLONE_PARENT_SETTID))
        add_member(decoder, args, record, "parent_tid");
    uint64_t signal = record_number(decoder, record, "exit_signal");
    value_add(args, "exit_signal",
              signal < INT32_MAX ? show_signal(decoder, (int)signal)
                                 : show_unsigned(decoder, signal));
    add_member(decoder, args, record, "stack");
    add_member(decoder, args, record, "stack_size");
    if (flags & K(CLONE_SETTLS))
        value_add(args, "tls", show_tls(decoder, record_number(decoder, record, "tls")));
    add_chosen_ids(decoder, args, record);
    if (given->size > CLONE_ARGS_SIZE - sizeof(uint64_t) &&
        (flags & K(CLONE_INTO_CGROUP) || record_number(decoder, record, "cgroup")))
        add_member(decoder, args, record, "cgroup");
    return args;
}

/* clang-format off */

static const struct type clone_args = {.flags = TYPE_NEEDS_STOP, .show_record = show_clone_args, STRUCT_OF(
    {"flags", FLAGS_OF(8, clone3_flags)}, {"pidfd", ADDR64}, {"child_tid", ADDR64},
    {"parent_tid", ADDR64}, {"exit_signal", U64}, {"stack", ADDR64}, {"stack_size", HEX64},
    {"tls", ADDR64}, {"set_tid", ADDR64}, {"set_tid_size", U64}, {"cgroup", U64})};

/* clang-format on */

/* After the call, only what the kernel wrote. */
static struct value *show_clone3(struct decoder *decoder, const struct type *type, uint64_t address)
{
    if (!decoder->exiting)
        return show_pointer(decoder, type, address);
    uint8_t bytes[CLONE_ARGS_LEAST];
    struct record record = {&clone_args, bytes, sizeof bytes};
    if (!fetch(decoder, address, bytes, sizeof bytes))
        return NULL;
    uint64_t flags = record_number(decoder, &record, "flags");
    struct value *written = show_empty(decoder, VALUE_STRUCT);
    if (flags & K(CLONE_PIDFD))
        value_add(written, "pidfd", show_at(decoder, FD, record_number(decoder, &record, "pidfd")));
    if (flags & K(CLONE_PARENT_SETTID))
        value_add(written, "parent_tid",
                  show_at(decoder, PID, record_number(decoder, &record, "parent_tid")));
    if (decoder->decoded->arguments.last->kind == VALUE_STRUCT)
        add_unknown_tail(decoder, written, address, CLONE_ARGS_SIZE, pointer_count(decoder, type));
    return written->first ? written : NULL;
}

/* A request starts with its own size, which is shown whatever follows it. */
static struct value *show_namespace_request(struct decoder *decoder, const struct type *type,
                                            uint64_t address)
{
    uint64_t size;
    struct value *request = show_pointer(decoder, type, address);
    if (request->kind != VALUE_ADDRESS || !fetch_number(decoder, address, sizeof(int), &size))
        return request;
    request = show_empty(decoder, VALUE_STRUCT);
    value_add(request, "size", show_unsigned(decoder, size));
    if (size >= type->least)
        value_add(request, NULL, show_text(decoder, "???"));
    return request;
}

/* clang-format off */

static const struct type namespace_request = {STRUCT_OF(
    {"size", UINT}, {"spare", HEX, FIELD_IF_NONZERO}, {"ns_id", HEX64},
    {"ns_type", FLAGS(namespace_types)}, {"spare2", HEX, FIELD_IF_NONZERO},
    {"user_ns_id", ENUM_OF(8, special_namespaces)})};

const struct syscall_row clone_syscalls[] = {
    SYSCALL("fork vfork", CLASS_PROCESS, PID, NO_ARGS),
    {"clone", CLASS_PROCESS, TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_clone, CALL_OF(PID,
        {"child_stack", ADDR, FIELD_LABELLED, ARG(1)},
        {"flags", SHOWN_BY(WORD, show_clone_flags), FIELD_LABELLED, ARG(0)},
        {NULL, VOID, FIELD_HIDDEN, ARG(4)}))},
    {"clone3", CLASS_PROCESS, TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_clone3, CALL_OF(PID,
        {"cl_args", POINTER(AMENDED, SIZED, .target = &clone_args, .count = ARG(1),
            .least = CLONE_ARGS_LEAST, .show = show_clone3)},
        {"size", ULONG}))},

    {"unshare", 0, TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_unshare, CALL_OF(ULONG,
        {"flags", FLAGS_OF(WORD, unshare_flags)}))},
    {"setns", CLASS_DESC, TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_setns, CALL_OF(ULONG,
        {"fd", FD}, {"nstype", FLAGS(namespace_flags)}))},
    SYSCALL("listns", 0, ULONG,
        {"req", IN_SIZED(&namespace_request, POINTED(0), .least = 32,
                         .flags = TYPE_NEEDS_STOP, .show = show_namespace_request)},
        {"ns_ids", OUT_ARRAY(HEX64, ARG(2), .bound = RESULT)}, {"nr_ns_ids", ULONG}, {"flags", HEX}),
    {0},
};
