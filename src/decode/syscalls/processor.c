/* The calls that reach x86 itself: arch_prctl, segments and ports. */
#include "decode/names.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/prctl.h"
#include "decode/uapi/prctl.h"

#include <inttypes.h>

static struct value *show_padded_hex(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t number)
{
    return show_text(decoder, arena_printf(decoder->arena, "%#08" PRIx64, number));
}

static struct value *show_segment_bits(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t bits)
{
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    value_add(members, "seg_32bit", show_unsigned(decoder, bits & 1));
    value_add(members, "contents", show_unsigned(decoder, bits >> 1 & 3));
    value_add(members, "read_exec_only", show_unsigned(decoder, bits >> 3 & 1));
    value_add(members, "limit_in_pages", show_unsigned(decoder, bits >> 4 & 1));
    value_add(members, "seg_not_present", show_unsigned(decoder, bits >> 5 & 1));
    value_add(members, "useable", show_unsigned(decoder, bits >> 6 & 1));
    if (decoder->abi->word_size == 8)
        value_add(members, "lm", show_unsigned(decoder, bits >> 7 & 1));
    return members;
}

/* clang-format off */

const struct type user_desc_type = {STRUCT_OF(
    {"entry_number", SHOWN_BY(4, show_id)}, {"base_addr", SHOWN_BY(4, show_padded_hex)},
    {"limit", SHOWN_BY(4, show_padded_hex)}, {NULL, SHOWN_BY(4, show_segment_bits)})};

static const struct type segment_number = {STRUCT_OF({"entry_number", SHOWN_BY(4, show_id)})};

/* clang-format on */

static struct value *show_requested_segment(struct decoder *decoder, const struct type *type,
                                            uint64_t address)
{
    struct value *segment = succeeded(decoder) ? show_pointer(decoder, type, address) : NULL;
    if (segment && segment->kind == VALUE_STRUCT)
        return segment;
    segment = show_at(decoder, &segment_number, address);
    if (segment->kind == VALUE_STRUCT)
        value_add(segment, NULL, show_empty(decoder, VALUE_MORE));
    return segment;
}

static void note_chosen_segment(struct decoder *decoder)
{
    uint64_t number;
    if (succeeded(decoder) && decoder->decoded->arguments.first->kind == VALUE_STRUCT &&
        fetch_number(decoder, argument(decoder, 0), 4, &number))
        add_note(decoder, "entry_number",
                 marked(show_joined(decoder, show_text(decoder, "entry_number"), "=",
                                    show_unsigned(decoder, number)),
                        MARK_UNLABELLED));
}

/* modify_ldt returns an int, so that in a 64-bit register its errors look like large results. */
static struct value *show_ldt_result(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t result)
{
    int error = (int)-(uint32_t)result;
    const char *name = error > 0 ? errno_name(error) : NULL;
    struct value *cause = NULL;
    if (name)
        cause =
            show_text(decoder, arena_printf(decoder->arena, "%s (%s)", name, errno_text(error)));
    return show_joined(decoder, show_unsigned(decoder, result), " ", cause);
}

/* clang-format off */

static CONSTANTS(state_components, "XFEATURE_???",
    NAMES(XFEATURE_FP, XFEATURE_SSE, XFEATURE_YMM, XFEATURE_BNDREGS, XFEATURE_BNDCSR,
    XFEATURE_OPMASK, XFEATURE_ZMM_Hi256, XFEATURE_Hi16_ZMM, XFEATURE_PT_UNIMPLEMENTED_SO_FAR,
    XFEATURE_PKRU, XFEATURE_PASID, XFEATURE_LBR, XFEATURE_XTILE_CFG, XFEATURE_XTILE_DATA));

static CONSTANTS(state_masks, "XFEATURE_MASK_???",
    NAMES(XFEATURE_MASK_FPSSE, XFEATURE_MASK_FP, XFEATURE_MASK_SSE, XFEATURE_MASK_YMM,
    XFEATURE_MASK_BNDREGS, XFEATURE_MASK_BNDCSR, XFEATURE_MASK_AVX512, XFEATURE_MASK_OPMASK,
    XFEATURE_MASK_ZMM_Hi256, XFEATURE_MASK_Hi16_ZMM, XFEATURE_MASK_PT, XFEATURE_MASK_PKRU,
    XFEATURE_MASK_PASID, XFEATURE_MASK_LBR), {"XFEATURE_MASK_XTILE", 0x60000},
    NAMES(XFEATURE_MASK_XTILE_CFG, XFEATURE_MASK_XTILE_DATA));

#define COMPONENT  EXPLAINED(WORD, VALUE_SYMBOL, state_components)
#define COMPONENTS OUT(EXPLAINED(8, VALUE_FLAGS, state_masks))

static const struct type asking = {CALL_OF(DESCRIBED(FLAGS_OF(WORD, state_masks)),
    {"addr", COMPONENT})};

static CONSTANTS(operations, "ARCH_???",
    NAMES(ARCH_SET_GS, ARCH_SET_FS),
    NAMED(ARCH_GET_FS, .type = OUT(ADDR)),
    NAMED(ARCH_GET_GS, .type = OUT(ADDR)),
    NAMED(ARCH_GET_CPUID, .type = REST(NO_ARGS)),
    NAMED(ARCH_SET_CPUID),
    NAMED(ARCH_GET_XCOMP_SUPP, .type = COMPONENTS),
    NAMED(ARCH_GET_XCOMP_PERM, .type = COMPONENTS),
    NAMED(ARCH_REQ_XCOMP_PERM, .type = &asking),
    NAMED(ARCH_GET_XCOMP_GUEST_PERM, .type = COMPONENTS),
    NAMED(ARCH_REQ_XCOMP_GUEST_PERM, .type = &asking),
    NAMES(ARCH_MAP_VDSO_X32, ARCH_MAP_VDSO_32, ARCH_MAP_VDSO_64, ARCH_GET_UNTAG_MASK,
          ARCH_ENABLE_TAGGED_ADDR, ARCH_GET_MAX_TAG_BITS, ARCH_FORCE_TAGGED_SVA,
          ARCH_SHSTK_ENABLE, ARCH_SHSTK_DISABLE, ARCH_SHSTK_LOCK, ARCH_SHSTK_UNLOCK,
          ARCH_SHSTK_STATUS));

const struct syscall_row processor_syscalls[] = {
    SYSCALL("arch_prctl", 0, ULONG,
        {"op", ENUM(operations)}, {"addr", CHOICE(&operations, HEX_LONG, ARG(0))}),
    SYSCALL("modify_ldt", 0, SHOWN_BY(WORD, show_ldt_result),
        {"func", INT},
        {"ptr", CHOICE(CASES({NULL, 16, .type = IN(&user_desc_type)}), ADDR, ARG(2))},
        {"bytecount", ULONG}),
    {"set_thread_area", 0, TYPE(.finish = note_chosen_segment, CALL_OF(ULONG,
        {"u_info", IN(&user_desc_type)}, {NULL, OUT(UINT), FIELD_HIDDEN, ARG(0)}))},
    SYSCALL("get_thread_area", 0, ULONG,
        {"u_info", POINTER(LATE, ONE, .target = &user_desc_type, .show = show_requested_segment)}),
    SYSCALL("iopl", 0, ULONG, {"level", INT}),
    SYSCALL("ioperm", 0, ULONG, {"from", HEX_LONG}, {"num", HEX_LONG}, {"turn_on", INT}),
    {0},
};

/* clang-format on */
