/* BPF_LINK_CREATE, whose last members depend on what the program is attached to. */
#include "decode/syscalls/bpf/bpf.h"
#include "decode/uapi/bpf.h"

#include <string.h>

/* clang-format off */

static CONSTANTS(kernel_probe_flags, "BPF_F_KPROBE_MULTI_???", ALL(BPF_F_KPROBE_MULTI_));
static CONSTANTS(user_probe_flags, "BPF_F_???", ALL(BPF_F_UPROBE_MULTI_));
static CONSTANTS(netfilter_flags, "BPF_F_NETFILTER_???", ALL(BPF_F_NETFILTER_));

#define FORM(name, ...) STRUCT({name, STRUCT(__VA_ARGS__)})
#define EACH(item)      IN_ARRAY(item, FIELD("cnt"), .width = 8)
#define ORDERED(name)   FORM(name, {NULL, NEIGHBOUR("flags")}, PAD(4), {"expected_revision", HEX64})

static const struct type tracing = {STRUCT_OF({"tracing", STRUCT(
    {"target_btf_id", UINT}, PAD(4), {"cookie", HEX64})})};
static const struct type many_functions = {STRUCT_OF({"tracing_multi", STRUCT(
    {"ids", EACH(UINT)}, {"cookies", EACH(HEX64)}, {"cnt", UINT})})};
static const struct type *const ordered_in_group = ORDERED("cgroup");
static const struct type *const in_group = STRUCT({"target_btf_id", UINT, FIELD_IF_NONZERO});

static CONSTANTS(forms, NULL,
    CASE(BPF_TRACE_FENTRY, &tracing), CASE(BPF_TRACE_FEXIT, &tracing),
    CASE(BPF_TRACE_FSESSION, &tracing), CASE(BPF_MODIFY_RETURN, &tracing),
    CASE(BPF_LSM_MAC, &tracing),
    CASE(BPF_TRACE_FENTRY_MULTI, &many_functions), CASE(BPF_TRACE_FEXIT_MULTI, &many_functions),
    CASE(BPF_TRACE_FSESSION_MULTI, &many_functions),
    CASE(BPF_TCX_INGRESS, ORDERED("tcx")), CASE(BPF_TCX_EGRESS, ORDERED("tcx")),
    CASE(BPF_NETKIT_PRIMARY, ORDERED("netkit")), CASE(BPF_NETKIT_PEER, ORDERED("netkit")),
    CASE(BPF_PERF_EVENT, FORM("perf_event", {"bpf_cookie", HEX64})),
    CASE(BPF_TRACE_ITER, STRUCT(
        {"iter_info", IN_ARRAY(FORM("map", {"map_fd", FD}), FIELD("iter_info_len"), .width = 8)},
        {"iter_info_len", UINT})),
    CASE(BPF_NETFILTER, FORM("netfilter",
        {"pf", UINT}, {"hooknum", UINT}, {"priority", INT}, {"flags", FLAGS(netfilter_flags)})),
    CASE(BPF_TRACE_KPROBE_MULTI, FORM("kprobe_multi",
        {"flags", FLAGS(kernel_probe_flags)}, {"cnt", UINT}, {"syms", EACH(STRING)},
        {"addrs", EACH(HEX_LONG)}, {"cookies", EACH(HEX64)})),
    CASE(BPF_TRACE_UPROBE_MULTI, FORM("uprobe_multi",
        {"path", PATH_AT}, {"offsets", EACH(HEX64)}, {"ref_ctr_offsets", EACH(HEX64)},
        {"cookies", EACH(HEX64)}, {"cnt", UINT}, {"flags", FLAGS(user_probe_flags)}, {"pid", PID},
        {"path_fd", FROM_SIZE(61, 4, FD)})));

#define FIRST_MEMBERS                                                              \
    {"prog_fd", FD}, {NULL, &bpf_attach_target}, {"attach_type", ATTACH_TYPE},     \
    {"flags", FLAGS(bpf_attach_flags)}

static const struct type head = {STRUCT_OF(FIRST_MEMBERS)};

/* clang-format on */

static const struct type *form_of(const struct decoder *decoder, const struct record *link)
{
    uint64_t attach_type = record_number(decoder, link, "attach_type");
    const char *name = constant_name(&bpf_attach_types, attach_type);
    if (!name || !strstr(name, "BPF_CGROUP_"))
        return choice_pick(&(struct type){.constants = &forms, .target = VOID}, attach_type);
    uint64_t ordering = K(BPF_F_BEFORE) | K(BPF_F_AFTER);
    return record_number(decoder, link, "flags") & ordering ? ordered_in_group : in_group;
}

/* Where a struct's last member ends, as what pads it is not part of the union's member. */
static size_t unpadded_size(const struct type *type, const struct abi *abi)
{
    if (type->kind != TYPE_STRUCT)
        return type_size(type, abi);
    size_t end = 0;
    field_for_each (field, type)
        end = field_offset(type, field, end, abi) + unpadded_size(field->type, abi);
    return end;
}

static struct value *show_link(struct decoder *decoder, const struct type *pointer,
                               uint64_t address)
{
    struct record link;
    bool has_form = pointer_count(decoder, pointer) > pointer->least &&
                    fetch_record(decoder, &head, address, &link);
    struct type whole = {
        STRUCT_OF(FIRST_MEMBERS, {NULL, has_form ? form_of(decoder, &link) : VOID})};
    whole.width = (unsigned)unpadded_size(&whole, decoder->abi);
    struct type exact = *pointer;
    exact.target = &whole;
    exact.least = whole.width;
    return show_bpf_attributes(decoder, &exact, address);
}

/* clang-format off */

const struct type bpf_link_creation = {
    .kind = TYPE_POINTER, .shape = SHAPE_SIZED, .count = INT_ARG(2), .least = 16,
    .flags = TYPE_NEEDS_STOP, .label = "link_create", .show = show_link,
    .target = STRUCT(FIRST_MEMBERS, {NULL, UNION(48, &forms, FIELD("attach_type"))})};
