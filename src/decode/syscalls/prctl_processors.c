/* The settings that prctl has for the vector units and pointer tags of arm64 and RISC-V. */
#include "decode/syscalls/prctl.h"
#include "decode/uapi/prctl.h"

/* clang-format off */

CONSTANTS(sve_flags, NULL, NAMES(PR_SVE_SET_VL_ONEXEC, PR_SVE_VL_INHERIT));
CONSTANTS(sme_flags, NULL, NAMES(PR_SME_SET_VL_ONEXEC, PR_SME_VL_INHERIT));

static CONSTANTS(tag_checks, NULL,
    NAMES(PR_MTE_TCF_NONE, PR_MTE_TCF_SYNC, PR_MTE_TCF_ASYNC, PR_MTE_TCF_MASK));
static CONSTANTS(vector_states, NULL,
    NAMES(PR_RISCV_V_VSTATE_CTRL_DEFAULT, PR_RISCV_V_VSTATE_CTRL_OFF, PR_RISCV_V_VSTATE_CTRL_ON));

/* clang-format on */

static struct value *show_word_of(struct decoder *decoder, uint64_t word, struct value *first,
                                  struct value *second)
{
    struct value *parts = marked(show_joined(decoder, first, "|", second), MARK_ONE_WORD);
    parts->number = word;
    return parts;
}

/* NAME or !NAME */
static struct value *show_switch(struct decoder *decoder, bool is_on, const char *negated)
{
    return show_text(decoder, negated + is_on);
}

static void add_rest(struct decoder *decoder, struct value *parts, uint64_t rest)
{
    if (rest)
        value_add(parts, NULL, show_hex(decoder, rest));
}

struct value *show_vector_length(struct decoder *decoder, const struct type *type, uint64_t word)
{
    uint64_t length = word & K(PR_SVE_VL_LEN_MASK);
    if (word == length)
        return show_hex(decoder, length);
    return show_word_of(decoder, word, show_flags(decoder, type->constants, word - length),
                        show_hex(decoder, length));
}

struct value *show_tagging(struct decoder *decoder, UNUSED const struct type *type, uint64_t word)
{
    struct value *parts = show_word_of(
        decoder, word,
        show_switch(decoder, word & K(PR_TAGGED_ADDR_ENABLE), "!PR_TAGGED_ADDR_ENABLE"),
        show_enum(decoder, &tag_checks, word & K(PR_MTE_TCF_MASK)));
    uint64_t tags = (word & K(PR_MTE_TAG_MASK)) >> K(PR_MTE_TAG_SHIFT);
    if (tags)
        value_add(parts, NULL,
                  show_joined(decoder, show_hex(decoder, tags), "<<",
                              show_text(decoder, "PR_MTE_TAG_SHIFT")));
    add_rest(decoder, parts,
             word &
                 ~(uint64_t)(K(PR_TAGGED_ADDR_ENABLE) | K(PR_MTE_TCF_MASK) | K(PR_MTE_TAG_MASK)));
    return parts;
}

struct value *show_vector_control(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t word)
{
    enum {
        NEXT_SHIFT = 2
    };
    uint64_t next = (word & K(PR_RISCV_V_VSTATE_CTRL_NEXT_MASK)) >> NEXT_SHIFT;
    struct value *parts =
        show_word_of(decoder, word,
                     show_enum(decoder, &vector_states, word & K(PR_RISCV_V_VSTATE_CTRL_CUR_MASK)),
                     show_shifted(decoder, show_enum(decoder, &vector_states, next), NEXT_SHIFT));
    value_add(parts, NULL,
              show_switch(decoder, word & K(PR_RISCV_V_VSTATE_CTRL_INHERIT),
                          "!PR_RISCV_V_VSTATE_CTRL_INHERIT"));
    add_rest(decoder, parts, word & ~(uint64_t)K(PR_RISCV_V_VSTATE_CTRL_MASK));
    return parts;
}
