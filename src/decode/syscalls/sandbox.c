/* How a process confines itself: seccomp, Landlock and the other security modules. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/security.h"

/* clang-format off */

CONSTANTS(seccomp_filter_flags, "SECCOMP_FILTER_FLAG_???", ALL(SECCOMP_FILTER_FLAG_));

static const struct type notification_sizes = {STRUCT_OF(
    {"seccomp_notif", U16}, {"seccomp_notif_resp", U16}, {"seccomp_data", U16})};

static CONSTANTS(seccomp_operations, "SECCOMP_???",
    NAMED(SECCOMP_SET_MODE_STRICT),
    NAMED(SECCOMP_SET_MODE_FILTER,
     .type = REST({"flags", FLAGS(seccomp_filter_flags)}, {"args", IN(&seccomp_filter_program)})),
    NAMED(SECCOMP_GET_ACTION_AVAIL,
     .type = REST({"flags", HEX}, {"args", IN(ENUM(seccomp_actions))})),
    NAMED(SECCOMP_GET_NOTIF_SIZES,
     .type = REST({"flags", HEX}, {"args", OUT(&notification_sizes)})));

static CONSTANTS(file_rights, "LANDLOCK_ACCESS_FS_???", ALL(LANDLOCK_ACCESS_FS_));

static CONSTANTS(network_rights, "LANDLOCK_ACCESS_NET_???", ALL(LANDLOCK_ACCESS_NET_));

static CONSTANTS(scopes, "LANDLOCK_SCOPE_???",
    NAMES(LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET, LANDLOCK_SCOPE_SIGNAL));

static CONSTANTS(ruleset_flags, "LANDLOCK_CREATE_RULESET_???",
    NAMES(LANDLOCK_CREATE_RULESET_VERSION, LANDLOCK_CREATE_RULESET_ERRATA));

static CONSTANTS(rule_flags, "LANDLOCK_ADD_RULE_???", NAMED(LANDLOCK_ADD_RULE_QUIET));

static const struct type ruleset = {STRUCT_OF(
    {"handled_access_fs", FLAGS_OF(8, file_rights)},
    {"handled_access_net", FLAGS_OF(8, network_rights)}, {"scoped", FLAGS_OF(8, scopes)},
    {"quiet_access_fs", FLAGS_OF(8, file_rights)},
    {"quiet_access_net", FLAGS_OF(8, network_rights)}, {"quiet_scoped", FLAGS_OF(8, scopes)})};

static CONSTANTS(rule_types, "LANDLOCK_RULE_???",
    NAMED(LANDLOCK_RULE_PATH_BENEATH, .type = IN(TYPE(.flags = TYPE_PACKED, STRUCT_OF(
        {"allowed_access", FLAGS_OF(8, file_rights)}, {"parent_fd", FD})))),
    NAMED(LANDLOCK_RULE_NET_PORT, .type = IN(STRUCT(
        {"allowed_access", FLAGS_OF(8, network_rights)}, {"port", U64}))));

static CONSTANTS(module_ids, "LSM_ID_???", ALL(LSM_ID_));

static CONSTANTS(module_attributes, "LSM_ATTR_???", ALL(LSM_ATTR_));

static CONSTANTS(module_flags, "LSM_FLAG_???", NAMED(LSM_FLAG_SINGLE));

/* clang-format on */

/* In a context, an id that has no name gets no comment. */
static struct value *show_module(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t id)
{
    return show_symbol(decoder, id, constant_name(&module_ids, id));
}

/* clang-format off */

#define MODULE_ID SHOWN_BY(8, show_module)

/* Its `ctx_len` bytes follow, and the next one is `len` bytes on. */
static const struct type context_header = {STRUCT_OF(
    {"id", MODULE_ID}, {"flags", HEX64}, {"len", U64}, {"ctx_len", U64})};

/* clang-format on */

/* Shows one context that has at most `room` bytes. Its length is 0 if it cannot be read. */
static struct value *show_context(struct decoder *decoder, target_addr address, uint64_t room,
                                  uint64_t *length)
{
    struct record header;
    *length = 0;
    if (!fetch_record(decoder, &context_header, address, &header) || room < header.size)
        return show_address(decoder, address);
    *length = record_number(decoder, &header, "len");
    struct value *context = show_members(decoder, &header);
    uint64_t size = min_u64(record_number(decoder, &header, "ctx_len"),
                            excess(min_u64(room, *length), header.size));
    if (size)
        value_add(context, "ctx",
                  marked(show_bytes_at(decoder, address + header.size, size), MARK_HEX_BYTES));
    return context;
}

static struct value *show_new_context(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t address)
{
    uint64_t length;
    return show_context(decoder, address, (uint32_t)argument(decoder, 2), &length);
}

static struct value *show_contexts(struct decoder *decoder, UNUSED const struct type *type,
                                   uint64_t address)
{
    uint64_t room = source_number(decoder, (struct source)POINTED(2));
    if (decoder->options->like_strace) /* which trusts the size that comes back */
        fetch_number(decoder, argument(decoder, 2), sizeof(uint32_t), &room);
    if (decoder->decoded->arguments.last->kind == VALUE_ADDRESS)
        return NULL; /* the request in it could not be read */
    if (!room || decoder->error)
        return show_address(decoder, address);
    struct value *contexts = show_empty(decoder, VALUE_ARRAY);
    for (uint64_t i = 0, length; room; i++) {
        struct value *context = show_context(decoder, address, room, &length);
        if (context->kind == VALUE_ADDRESS && !i)
            return context;
        if (context->kind != VALUE_ADDRESS && i == item_limit(decoder)) {
            value_add(contexts, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        if (context->kind == VALUE_ADDRESS)
            add_fault(decoder, contexts, address);
        else
            value_add(contexts, NULL, context);
        address += length;
        room =
            length >= type_size(&context_header, decoder->abi) && length < room ? room - length : 0;
    }
    return contexts;
}

/* A buffer whose size, at argument `size_at`, cannot be read is only an address. */
static struct value *show_sized_by(struct decoder *decoder, const struct type *type,
                                   uint64_t address, unsigned size_at)
{
    uint32_t size;
    return fetch(decoder, argument(decoder, size_at), &size, sizeof size)
               ? show_pointer(decoder, type, address)
               : show_address(decoder, address);
}

static struct value *show_if_sized(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    return show_sized_by(decoder, type, address, 2);
}

static struct value *show_ids(struct decoder *decoder, const struct type *type, uint64_t address)
{
    return show_sized_by(decoder, type, address, 1);
}

/* clang-format off */

#define SIZE_AND_FLAGS {"size", INOUT(UINT)}, {"flags", FLAGS(module_flags)}

static const struct type all_contexts = {CALL_OF(NULL,
    {"ctx", HOOK(OUT, show_contexts)}, SIZE_AND_FLAGS)};

/* With LSM_FLAG_SINGLE, the buffer first says which module to ask. */
static const struct type chosen_contexts = {CALL_OF(NULL,
    {"ctx", IN(STRUCT({"id", MODULE_ID}, PAD(24)), .show = show_if_sized)},
    {"ctx", POINTER(LATE, ONE, .show = show_contexts, .marks = MARK_AMENDS), .at = ARG(1)},
    SIZE_AND_FLAGS)};

const struct syscall_row sandbox_syscalls[] = {
    SYSCALL("seccomp", 0, ULONG, {"operation", ENUM(seccomp_operations)},
        {NULL, CHOICE(&seccomp_operations, REST({"flags", HEX}, {"args", ADDR}), ARG(0))}),

    SYSCALL("landlock_create_ruleset", CLASS_DESC, IF_ANY(0x3, ULONG, FD, ARG(2)),
        {"attr", IN_SIZED(&ruleset, ARG(1), .least = 8, .flags = TYPE_TRIMMED | TYPE_ZERO_FILLED,
                          .show = show_with_more)},
        {"size", ULONG}, {"flags", FLAGS(ruleset_flags)}),
    SYSCALL("landlock_add_rule", CLASS_DESC, ULONG,
        {"ruleset_fd", FD}, {"rule_type", ENUM(rule_types)},
        {"rule_attr", CHOICE(&rule_types, ADDR, ARG(1))}, {"flags", FLAGS(rule_flags)}),
    SYSCALL("landlock_restrict_self", CLASS_DESC, ULONG, {"ruleset_fd", FD}, {"flags", HEX}),

    SYSCALL("lsm_get_self_attr", 0, ULONG, {"attr", ENUM(module_attributes)},
        {NULL, IF_ANY(K(LSM_FLAG_SINGLE), &chosen_contexts, &all_contexts, ARG(3))}),
    SYSCALL("lsm_set_self_attr", 0, ULONG, {"attr", ENUM(module_attributes)},
        {"ctx", HOOK(IN, show_new_context)}, {"size", UINT}, {"flags", HEX}),
    SYSCALL("lsm_list_modules", 0, ULONG,
        {"ids", OUT_ARRAY(ENUM_OF(8, module_ids), RESULT, .show = show_ids)}, {"size", INOUT(UINT)},
        {"flags", HEX}),
    {0},
};

/* clang-format on */
