/* -e kvm=: why a virtual processor stopped. The kernel says so in a page that the program maps. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/kvm.h"
#include "symbols/mappings.h"

#include <string.h>

static const char processor_name[] = "anon_inode:kvm-vcpu:";

/* The data is in the same mapping as the struct, `data_offset` bytes in. */
static struct value *show_port_data(struct decoder *decoder, const struct record *record)
{
    const struct record *io = record->outer;
    const struct record *state = io;
    while (state->outer)
        state = state->outer;
    return show_array_at(decoder, HEX8, state->address + record_number(decoder, io, "data_offset"),
                         record_number(decoder, io, "size") * record_number(decoder, io, "count"));
}

static struct value *show_reason(struct decoder *decoder, const struct type *type, uint64_t reason)
{
    const char *name = constant_name(type->constants, reason);
    return commented(show_unsigned(decoder, reason), name ? name : type->constants->unknown);
}

/* clang-format off */

static CONSTANTS(reasons, "KVM_EXIT_???",
    ALL(KVM_EXIT_, "linux/kvm.h", "!KVM_EXIT_IO_*", "!KVM_EXIT_HYPERV_*", "!KVM_EXIT_XEN_*"));
static CONSTANTS(directions, "KVM_EXIT_IO_???", ALL(KVM_EXIT_IO_));

#define PADDED SHOWN_BY(8, show_padded, .count = FIXED(16))
#define DETAILS(name, ...) \
    STRUCT({"details", STRUCT({name, STRUCT(__VA_ARGS__)}), FIELD_UNLABELLED})

static const struct type processor_state = {STRUCT_OF(
    {"request_interrupt_window", U8}, PAD(7),
    {"exit_reason", SHOWN_BY(4, show_reason, .constants = &reasons)},
    {"ready_for_interrupt_injection", U8}, {"if_flag", U8}, {"flags", U16}, {"cr8", PADDED},
    {"apic_base", PADDED},
    {NULL, UNION(24, CASES(
        CASE(KVM_EXIT_IO, DETAILS("io",
            {"direction", ENUM_OF(1, directions)}, {"size", U8}, {"port", HEX16}, {"count", UINT},
            {"data_offset", PADDED}, {"data", BYTES(0, .show_record = show_port_data)})),
        CASE(KVM_EXIT_MMIO, DETAILS("mmio",
            {"phys_addr", PADDED}, {"data", WHOLE_ARRAY(HEX8, 8)}, {"len", UINT},
            {"is_write", U8}))),
        FIELD("exit_reason"))})};

/* clang-format on */

/*
 * Processors of different machines look the same. strace takes the lowest mapping, which is usually
 * the latest machine's; otherwise it is 0 unless just one has the name.
 */
static target_addr find_state(pid_t tid, const char *name, bool takes_lowest)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    target_addr found = 0;
    if (!mapping_list_init_whole(&list, tid))
        return 0;
    vec_for_each (mapping, &list.mappings) {
        if (mapping->offset || strcmp(mapping->path, name) != 0)
            continue;
        if (found)
            return takes_lowest ? found : 0;
        found = mapping->start;
    }
    return found;
}

/* What is found at entry. */
struct run {
    char name[sizeof processor_name + 12];
    target_addr state;
    struct value *before;
};

static struct value *show_state(struct decoder *decoder, const struct run *run,
                                const struct record *state)
{
    if (decoder->options->guest_exits != GUEST_STATE)
        return NULL;
    const char *label =
        arena_printf(decoder->arena, "VCPU:%s%c", run->name + strlen(processor_name),
                     decoder->exiting ? '>' : '<');
    return marked(commented(show_members(decoder, state), label), MARK_OWN_LINE);
}

static struct run *find_run(struct decoder *decoder)
{
    struct run run = {0};
    size_t prefix = strlen(processor_name);
    if (!descriptor_path_in_call(decoder->event, (int)argument(decoder, 0), run.name,
                                 sizeof run.name) ||
        strncmp(run.name, processor_name, prefix) != 0)
        return NULL;
    run.state = find_state(decoder->event->thread->tid, run.name, decoder->options->like_strace);
    return arena_copy(decoder->arena, &run, sizeof run);
}

static void note_exit(struct decoder *decoder)
{
    void **saved = &decoder->decoded->progress.hook_data;
    if (!decoder->exiting && decoder->options->guest_exits)
        *saved = find_run(decoder);
    struct run *run = *saved;
    struct record state;
    if (!run || decoder->error || !fetch_record(decoder, &processor_state, run->state, &state))
        return;
    if (!decoder->exiting) {
        run->before = show_state(decoder, run, &state);
        return;
    }
    struct value *reason =
        show_enum(decoder, &reasons, record_number(decoder, &state, "exit_reason"));
    add_note(decoder, "exit_reason", marked(reason, MARK_UNLABELLED | MARK_NAMED));
    add_note(decoder, "before", run->before);
    add_note(decoder, "after", show_state(decoder, run, &state));
}

const struct type running_guest = {
    .flags = TYPE_RUNS_GUEST, .finish = note_exit, CALL_OF(NULL, {"argp", LATE_HEX})};
