/* BPF_OBJ_GET_INFO_BY_FD, whose answer depends on whether it is asked of a map or of a program. */
#include "decode/syscalls/bpf/bpf.h"

#include <string.h>
#include <time.h>

/* What the caller gave. Its counts say how much room the kernel has to write in. */
struct question {
    uint32_t size;
    struct record information; /* with no type if it is not to be shown */
};

static struct question *question_of(const struct decoder *decoder)
{
    return decoder->decoded->progress.hook_data;
}

static struct value *show_if_changed(struct decoder *decoder, const struct type *type,
                                     uint64_t before, uint64_t after)
{
    struct value *now = show_as(decoder, type, after);
    return before == after ? now : show_change(decoder, show_as(decoder, type, before), now);
}

/* A member that the caller gives, and the kernel may replace. */
static struct value *show_rewritten(struct decoder *decoder, const struct record *member)
{
    const struct record *given = &question_of(decoder)->information;
    const uint8_t *before = given->bytes + (member->bytes - member->outer->bytes);
    return show_if_changed(decoder, member->type->target, load_number(before, member->size),
                           load_number(member->bytes, member->size));
}

/* The kernel reports how much there is, and writes as much as there was room for. */
static struct value *show_filled(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    const struct record *given = &question_of(decoder)->information;
    uint64_t count = min_u64(pointer_count(decoder, pointer),
                             record_number(decoder, given, pointer->count.field));
    if (!pointer->target)
        return marked(show_bytes_at(decoder, address, count), MARK_HEX_BYTES);
    if (decoder->error && count)
        return show_address(decoder, address);
    if (pointer->target == &bpf_instruction)
        count /= type_size(&bpf_instruction, decoder->abi);
    return show_array_at(decoder, pointer->target, address, count);
}

static struct value *show_time_since_boot(struct decoder *decoder, UNUSED const struct type *type,
                                          uint64_t nanoseconds)
{
    enum {
        SECOND = 1000000000
    };
    struct timespec now;
    struct timespec up;
    clock_gettime(CLOCK_REALTIME, &now);
    clock_gettime(CLOCK_BOOTTIME, &up);
    int64_t fraction = now.tv_nsec - up.tv_nsec + (int64_t)(nanoseconds % SECOND) + SECOND;
    int64_t date = now.tv_sec - up.tv_sec + (int64_t)(nanoseconds / SECOND) + fraction / SECOND - 1;
    return commented(marked(show_symbol(decoder, nanoseconds, NULL), MARK_RAW_UNSIGNED),
                     date_comment(decoder, date, 0, 0));
}

/* An earlier struct ended with these bytes unused. */
static struct value *show_former_padding(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t number)
{
    enum {
        EARLIER_SIZE = 80
    };
    return decoder->record->size > EARLIER_SIZE ? show_unsigned(decoder, number) : NULL;
}

static struct value *show_low_bit(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t bits)
{
    return show_unsigned(decoder, bits & 1);
}

/* clang-format off */

#define COUNT               TYPE(.width = 4, .target = UINT, .show_record = show_rewritten)
#define BUFFER              TYPE(.width = 8, .target = ADDR64, .show_record = show_rewritten)
#define FILLED(item, name)  IN_ARRAY(item, FIELD(name), .width = 8, .show = show_filled)

static const struct type map_information = {.width = 100, STRUCT_OF(
    {"type", ENUM(bpf_map_types)}, {"id", UINT, JOINED}, {"key_size", UINT, JOINED},
    {"value_size", UINT, JOINED}, {"max_entries", UINT, JOINED},
    {"map_flags", FLAGS(bpf_map_flags), JOINED},
    {"name", CHARS(16)},
    {"ifindex", INTERFACE}, {"btf_vmlinux_value_type_id", UINT, JOINED},
    {"netns_dev", DEVICE_OF(8), JOINED}, {"netns_ino", U64, JOINED},
    {"btf_id", UINT}, {"btf_key_type_id", UINT, JOINED}, {"btf_value_type_id", UINT, JOINED},
    {"btf_vmlinux_id", SHOWN_BY(4, show_former_padding)}, {"map_extra", HEX64},
    {"hash", HEX64}, {"hash_size", UINT, JOINED})};

static const struct type program_information = {.width = 228, STRUCT_OF(
    {"type", ENUM(bpf_program_types)}, {"id", UINT, JOINED}, {"tag", HEX_BYTES(8), JOINED},
    {"jited_prog_len", COUNT, JOINED},
    {"jited_prog_insns", FILLED(NULL, "jited_prog_len"), JOINED, FIXED(24)},
    {"xlated_prog_len", COUNT, JOINED, FIXED(20)},
    {"xlated_prog_insns", FILLED(&bpf_instruction, "xlated_prog_len"), JOINED, FIXED(32)},
    {"load_time", SHOWN_BY(8, show_time_since_boot)}, {"created_by_uid", UID, JOINED},
    {"nr_map_ids", COUNT, JOINED}, {"map_ids", FILLED(UINT, "nr_map_ids"), JOINED},
    {"name", CHARS(16), JOINED},
    {"ifindex", INTERFACE}, {"gpl_compatible", SHOWN_BY(4, show_low_bit), JOINED},
    {"netns_dev", DEVICE_OF(8), JOINED}, {"netns_ino", U64, JOINED},
    {"nr_jited_ksyms", COUNT}, {"nr_jited_func_lens", COUNT, JOINED},
    {"jited_ksyms", BUFFER, JOINED}, {"jited_func_lens", BUFFER, JOINED},
    {"btf_id", UINT}, {"func_info_rec_size", COUNT, JOINED}, {"func_info", ADDR64, JOINED},
    {"nr_func_info", COUNT, JOINED}, {"nr_line_info", COUNT, JOINED},
    {"line_info", ADDR64, JOINED}, {"jited_line_info", BUFFER, JOINED},
    {"nr_jited_line_info", COUNT, JOINED}, {"line_info_rec_size", COUNT, JOINED},
    {"jited_line_info_rec_size", COUNT, JOINED}, {"nr_prog_tags", COUNT, JOINED},
    {"prog_tags", ADDR64, JOINED},
    {"run_time_ns", U64}, {"run_cnt", U64, JOINED},
    {"recursion_misses", U64},
    {"verified_insns", UINT},
    {"attach_btf_obj_id", UINT}, {"attach_btf_id", UINT, JOINED})};

static const struct type request = {STRUCT_OF(
    {"bpf_fd", FD}, {"info_len", UINT}, {"info", ADDR64})};

/* clang-format on */

static const struct type *information_type(const struct decoder *decoder, int fd)
{
    char path[32];
    if (!descriptor_path_in_call(decoder->event, fd, path, sizeof path))
        return NULL;
    if (!strcmp(path, "anon_inode:bpf-map"))
        return &map_information;
    return strcmp(path, "anon_inode:bpf-prog") ? NULL : &program_information;
}

static void save_question(struct decoder *decoder)
{
    struct record given;
    if (decoder->exiting || !fetch_zero_filled(decoder, &request, argument(decoder, 1),
                                               (uint32_t)argument(decoder, 2), &given))
        return;
    struct question *question = arena_alloc(decoder->arena, sizeof *question);
    *question = (struct question){(uint32_t)record_number(decoder, &given, "info_len")};
    decoder->decoded->progress.hook_data = question;
    const struct type *type =
        decoder->options->unabbreviated
            ? information_type(decoder, (int)record_number(decoder, &given, "bpf_fd"))
            : NULL;
    if (type &&
        !fetch_zero_filled(decoder, type, record_number(decoder, &given, "info"), question->size,
                           &question->information) &&
        question->size)
        question->information.type = NULL;
}

static struct value *show_size(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t size)
{
    const struct question *question = question_of(decoder);
    return show_if_changed(decoder, UINT, question ? question->size : size, size);
}

static struct value *show_answer(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t address)
{
    const struct question *question = question_of(decoder);
    uint64_t size = record_number(decoder, decoder->record, "info_len");
    struct record answer;
    if (!question || !question->information.type ||
        !fetch_zero_filled(decoder, question->information.type, address, size, &answer))
        return show_address(decoder, address);
    struct value *members = show_members(decoder, &answer);
    char bytes[SIZED_STRUCT_LIMIT];
    size = min_u64(size, sizeof bytes);
    if (size > answer.size && fetch(decoder, address, bytes, size))
        add_extra_data(decoder, members, bytes, answer.size, size);
    return members;
}

/* clang-format off */

const struct type bpf_object_query = {.flags = TYPE_NEEDS_STOP, .finish = save_question,
    CALL_OF(NULL,
    {"attr", TYPE(ATTRIBUTES_OF(LATE, "info", 16, 16,
        {"bpf_fd", FD}, {"info_len", SHOWN_BY(4, show_size)}, {"info", SHOWN_BY(8, show_answer)}))},
    {"size", UINT})};
