/* Classic BPF programs, which filter syscalls and packets. */
#include "decode/syscalls/security.h"

/* clang-format off */

enum instruction_class {
    LOAD, LOAD_X, STORE, STORE_X, ALU, JUMP, RETURN, MISC,
    /* Extended programs have other uses for the last two. */
    JUMP32 = RETURN, ALU64 = MISC
};

#define COMMON_CLASSES \
    {"BPF_LD", 0}, {"BPF_LDX", 1}, {"BPF_ST", 2}, {"BPF_STX", 3}, {"BPF_ALU", 4}, {"BPF_JMP", 5}
static CONSTANTS(classes, NULL, COMMON_CLASSES, {"BPF_RET", 6}, {"BPF_MISC", 7});
static CONSTANTS(extended_classes, NULL, COMMON_CLASSES, {"BPF_JMP32", 6}, {"BPF_ALU64", 7});

static CONSTANTS(sizes, "BPF_???", {"BPF_W", 0}, {"BPF_H", 0x8}, {"BPF_B", 0x10}, {"BPF_DW", 0x18});
static CONSTANTS(modes, "BPF_???",
    {"BPF_IMM", 0}, {"BPF_ABS", 0x20}, {"BPF_IND", 0x40}, {"BPF_MEM", 0x60}, {"BPF_LEN", 0x80},
    {"BPF_MSH", 0xa0});
static CONSTANTS(sources, NULL, {"BPF_K", 0}, {"BPF_X", 0x8});
static CONSTANTS(arithmetic, "BPF_???",
    {"BPF_ADD", 0}, {"BPF_SUB", 0x10}, {"BPF_MUL", 0x20}, {"BPF_DIV", 0x30}, {"BPF_OR", 0x40},
    {"BPF_AND", 0x50}, {"BPF_LSH", 0x60}, {"BPF_RSH", 0x70}, {"BPF_NEG", 0x80}, {"BPF_MOD", 0x90},
    {"BPF_XOR", 0xa0});
static CONSTANTS(jumps, "BPF_???",
    {"BPF_JA", 0}, {"BPF_JEQ", 0x10}, {"BPF_JGT", 0x20}, {"BPF_JGE", 0x30}, {"BPF_JSET", 0x40});
static CONSTANTS(returned, "BPF_???", {"BPF_K", 0}, {"BPF_X", 0x8}, {"BPF_A", 0x10});
static CONSTANTS(transfers, "BPF_???", {"BPF_TAX", 0}, {"BPF_TXA", 0x80});

static CONSTANTS(extended_modes, NULL, {"BPF_ATOMIC", 0xc0});
static CONSTANTS(extended_arithmetic, NULL, {"BPF_MOV", 0xb0}, {"BPF_ARSH", 0xc0},
    {"BPF_END", 0xd0});
static CONSTANTS(extended_jumps, NULL,
    {"BPF_JNE", 0x50}, {"BPF_JSGT", 0x60}, {"BPF_JSGE", 0x70}, {"BPF_CALL", 0x80},
    {"BPF_EXIT", 0x90}, {"BPF_JLT", 0xa0}, {"BPF_JLE", 0xb0}, {"BPF_JSLT", 0xc0},
    {"BPF_JSLE", 0xd0});

CONSTANTS(seccomp_actions, "SECCOMP_RET_???",
    {"SECCOMP_RET_KILL_THREAD", 0}, {"SECCOMP_RET_TRAP", 0x30000}, {"SECCOMP_RET_ERRNO", 0x50000},
    {"SECCOMP_RET_USER_NOTIF", 0x7fc00000}, {"SECCOMP_RET_TRACE", 0x7ff00000},
    {"SECCOMP_RET_LOG", 0x7ffc0000}, {"SECCOMP_RET_ALLOW", 0x7fff0000},
    {"SECCOMP_RET_KILL_PROCESS", 0x80000000});

static CONSTANTS(packet_areas, NULL,
    {"SKF_AD_OFF", 0xfffff000}, {"SKF_NET_OFF", 0xfff00000}, {"SKF_LL_OFF", 0xffe00000});
static CONSTANTS(ancillary_data, "SKF_AD_???",
    {"SKF_AD_PROTOCOL", 0}, {"SKF_AD_PKTTYPE", 4}, {"SKF_AD_IFINDEX", 8}, {"SKF_AD_NLATTR", 12},
    {"SKF_AD_NLATTR_NEST", 16}, {"SKF_AD_MARK", 20}, {"SKF_AD_QUEUE", 24}, {"SKF_AD_HATYPE", 28},
    {"SKF_AD_RXHASH", 32}, {"SKF_AD_CPU", 36}, {"SKF_AD_ALU_XOR_X", 40}, {"SKF_AD_VLAN_TAG", 44},
    {"SKF_AD_VLAN_TAG_PRESENT", 48}, {"SKF_AD_PAY_OFFSET", 52}, {"SKF_AD_RANDOM", 56},
    {"SKF_AD_VLAN_TPID", 60});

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
        add_field(decoder, parts, code & 0xe0, &modes, is_extended ? &extended_modes : NULL);
        return 0xffff;
    }
    if (class == ALU || (is_extended && class == ALU64)) {
        add_field(decoder, parts, code & 0x8, &sources, NULL);
        add_field(decoder, parts, code & 0xf0, &arithmetic,
                  is_extended ? &extended_arithmetic : NULL);
        return 0xffff;
    }
    if (class == JUMP || is_extended) {
        add_field(decoder, parts, code & 0x8, &sources, NULL);
        add_field(decoder, parts, code & 0xf0, &jumps, is_extended ? &extended_jumps : NULL);
        return 0xffff;
    }
    if (class == RETURN) {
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

static struct value *show_seccomp_constant(struct decoder *decoder, UNUSED const struct type *type,
                                           uint64_t constant)
{
    if ((record_number(decoder, decoder->record, "code") & 7) != RETURN)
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
    bool has_targets = record_number(decoder, record, "jt") || record_number(decoder, record, "jf");
    uint16_t code = (uint16_t)record_number(decoder, record, "code");
    struct value *instruction = show_macro(decoder, has_targets ? "BPF_JUMP" : "BPF_STMT",
                                           show_filter_code(decoder, code, false));
    add_member(decoder, instruction, record, "k");
    if (has_targets) {
        add_member(decoder, instruction, record, "jt");
        add_member(decoder, instruction, record, "jf");
    }
    return instruction;
}

/* clang-format off */

#define INSTRUCTION(show_constant) .show_record = show_instruction, STRUCT_OF( \
    {"code", U16}, {"jt", HEX8}, {"jf", HEX8}, {"k", SHOWN_BY(4, show_constant)})
#define PROGRAM(show_constant) {STRUCT_OF( \
    {"len", U16}, {"filter", IF_VERBOSE(IN_ARRAY(TYPE(INSTRUCTION(show_constant)), FIELD("len")), ADDR)})}

const struct type socket_filter_instruction = {INSTRUCTION(show_socket_constant)};
const struct type seccomp_filter_program = PROGRAM(show_seccomp_constant);
const struct type socket_filter_program = PROGRAM(show_socket_constant);

/* clang-format on */
