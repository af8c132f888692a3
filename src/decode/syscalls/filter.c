/* Classic BPF programs, which filter syscalls and packets. */
#include "decode/syscalls/security.h"
#include "decode/uapi/security.h"

/* clang-format off */

enum instruction_class {
    LOAD, LOAD_X, STORE, STORE_X, ALU, JUMP, RETURN, MISC,
    /* Extended programs have other uses for the last two. */
    JUMP32 = RETURN, ALU64 = MISC
};

#define COMMON_CLASSES \
    NAMES(BPF_LD, BPF_LDX, BPF_ST, BPF_STX, BPF_ALU, BPF_JMP)
static CONSTANTS(classes, NULL, COMMON_CLASSES, NAMES(BPF_RET, BPF_MISC));
static CONSTANTS(extended_classes, NULL, COMMON_CLASSES, NAMES(BPF_JMP32, BPF_ALU64));

static CONSTANTS(sizes, "BPF_???", NAMES(BPF_W, BPF_H, BPF_B, BPF_DW));
static CONSTANTS(modes, "BPF_???", NAMES(BPF_IMM, BPF_ABS, BPF_IND, BPF_MEM, BPF_LEN, BPF_MSH, BPF_XADD));
static CONSTANTS(sources, NULL, NAMES(BPF_K, BPF_X));
static CONSTANTS(arithmetic, "BPF_???",
    NAMES(BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_OR, BPF_AND, BPF_LSH, BPF_RSH, BPF_NEG,
          BPF_MOD, BPF_XOR));
static CONSTANTS(jumps, "BPF_???", NAMES(BPF_JA, BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET));
static CONSTANTS(returned, "BPF_???", NAMES(BPF_K, BPF_X, BPF_A));
static CONSTANTS(transfers, "BPF_???", NAMES(BPF_TAX, BPF_TXA));

static CONSTANTS(extended_modes, "BPF_???",
     NAMES(BPF_IMM, BPF_ABS, BPF_IND, BPF_MEM, BPF_MEMSX, BPF_ATOMIC));
static CONSTANTS(extended_arithmetic, NULL, NAMES(BPF_MOV, BPF_ARSH, BPF_END));
static CONSTANTS(extended_jumps, NULL,
    NAMES(BPF_JNE, BPF_JSGT, BPF_JSGE, BPF_CALL, BPF_EXIT, BPF_JLT, BPF_JLE, BPF_JSLT,
          BPF_JSLE, BPF_JCOND));

CONSTANTS(seccomp_actions, "SECCOMP_RET_???",
    NAMES(SECCOMP_RET_KILL_THREAD, SECCOMP_RET_TRAP, SECCOMP_RET_ERRNO,
          SECCOMP_RET_USER_NOTIF, SECCOMP_RET_TRACE, SECCOMP_RET_LOG, SECCOMP_RET_ALLOW,
          SECCOMP_RET_KILL_PROCESS));

static CONSTANTS(packet_areas, NULL,
    {"SKF_AD_OFF", (uint32_t)K(SKF_AD_OFF)}, {"SKF_NET_OFF", (uint32_t)K(SKF_NET_OFF)},
    {"SKF_LL_OFF", (uint32_t)K(SKF_LL_OFF)});
static CONSTANTS(ancillary_data, "SKF_AD_???",
    NAMES(SKF_AD_PROTOCOL, SKF_AD_PKTTYPE, SKF_AD_IFINDEX, SKF_AD_NLATTR, SKF_AD_NLATTR_NEST,
          SKF_AD_MARK, SKF_AD_QUEUE, SKF_AD_HATYPE, SKF_AD_RXHASH, SKF_AD_CPU,
          SKF_AD_ALU_XOR_X, SKF_AD_VLAN_TAG, SKF_AD_VLAN_TAG_PRESENT, SKF_AD_PAY_OFFSET,
          SKF_AD_RANDOM, SKF_AD_VLAN_TPID));

/* clang-format on */

/* `more` has further names, or is NULL. */
static void add_field(struct decoder *decoder, struct value *parts, unsigned field,
                      const struct constants *names, const struct constants *more)
{
    value_add(parts, NULL,
              show_enum(decoder, more && constant_name(more, field) ? more : names, field));
}

/* Adds the fields that follow the class, and returns the bits that they account for. */
static unsigned add_fields(struct decoder *decoder, struct value *parts, unsigned code,
                           bool is_extended)
{
    enum instruction_class class = code & 7;
    if (class <= (is_extended ? STORE_X : LOAD_X)) {
        add_field(decoder, parts, code & 0x18, &sizes, NULL);
        add_field(decoder, parts, code & 0xe0, is_extended ? &extended_modes : &modes, NULL);
        return 0xffff;
    }
    if (class == ALU || (is_extended && class == ALU64)) {
        add_field(decoder, parts, code & 0x8, &sources, NULL);
        add_field(decoder, parts, code & 0xf0, &arithmetic, &extended_arithmetic);
        return 0xffff;
    }
    if (class == JUMP || (is_extended && !decoder->options->like_strace)) {
        add_field(decoder, parts, code & 0x8, &sources, NULL);
        add_field(decoder, parts, code & 0xf0, &jumps, &extended_jumps);
        return 0xffff;
    }
    if (class == RETURN && !is_extended) {
        add_field(decoder, parts, code & 0x18, &returned, NULL);
        return 0x1f;
    }
    if (class == MISC) {
        add_field(decoder, parts, code & 0xf8, &transfers, NULL);
        return 0xff;
    }
    return 7;
}

struct value *show_filter_code(struct decoder *decoder, uint16_t code, bool is_extended)
{
    struct value *parts = show_empty(decoder, VALUE_JOIN);
    parts->text = "|";
    add_field(decoder, parts, code & 7U, is_extended ? &extended_classes : &classes, NULL);
    unsigned rest = code & ~add_fields(decoder, parts, code, is_extended);
    if (rest)
        value_add(parts, NULL, commented(show_hex(decoder, rest), "BPF_???"));
    return parts;
}

static bool has_targets(const struct decoder *decoder, const struct record *instruction)
{
    return record_number(decoder, instruction, "jt") || record_number(decoder, instruction, "jf");
}

static struct value *show_seccomp_constant(struct decoder *decoder, UNUSED const struct type *type,
                                           uint64_t constant)
{
    if ((record_number(decoder, decoder->record, "code") & 7) != RETURN ||
        has_targets(decoder, decoder->record))
        return show_hex(decoder, constant);
    uint16_t data = (uint16_t)constant;
    return show_joined(decoder, show_enum(decoder, &seccomp_actions, constant - data), "|",
                       data ? show_hex(decoder, data) : NULL);
}

static struct value *show_socket_constant(struct decoder *decoder, UNUSED const struct type *type,
                                          uint64_t constant)
{
    enum {
        CLASS_AND_MODE = 0xe7,
        LOAD_ABSOLUTE = 0x20
    };
    bool is_offset =
        (record_number(decoder, decoder->record, "code") & CLASS_AND_MODE) == LOAD_ABSOLUTE;
    for (size_t i = 0; is_offset && i < packet_areas.count; i++) {
        const struct constant *area = &packet_areas.items[i];
        if (constant < area->value)
            continue;
        uint64_t offset = constant - area->value;
        return show_joined(decoder, show_symbol(decoder, area->value, area->name), "+",
                           i ? show_unsigned(decoder, offset)
                             : show_enum(decoder, &ancillary_data, offset));
    }
    return show_hex(decoder, constant);
}

static struct value *show_instruction(struct decoder *decoder, const struct record *record)
{
    bool jumps_away = has_targets(decoder, record);
    uint16_t code = (uint16_t)record_number(decoder, record, "code");
    struct value *instruction = show_macro(decoder, jumps_away ? "BPF_JUMP" : "BPF_STMT",
                                           show_filter_code(decoder, code, false));
    add_member(decoder, instruction, record, "k");
    if (jumps_away) {
        add_member(decoder, instruction, record, "jt");
        add_member(decoder, instruction, record, "jf");
    }
    return instruction;
}

/* clang-format off */

#define INSTRUCTION(show_constant) .show_record = show_instruction, STRUCT_OF( \
    {"code", U16}, {"jt", HEX8}, {"jf", HEX8}, {"k", SHOWN_BY(4, show_constant)})
#define PROGRAM(instruction) {STRUCT_OF( \
    {"len", U16}, {"filter", IF_VERBOSE(IN_ARRAY(&(instruction), FIELD("len")), ADDR)})}

const struct type socket_filter_instruction = {INSTRUCTION(show_socket_constant)};
const struct type seccomp_instruction = {INSTRUCTION(show_seccomp_constant)};
const struct type seccomp_filter_program = PROGRAM(seccomp_instruction);
const struct type socket_filter_program = PROGRAM(socket_filter_instruction);

/* clang-format on */
