/* These serve i386 too. */
#include "arch/layouts.h"
#include "decode/rows.h"

#ifdef __x86_64__

/* clang-format off */

#define IN_USER(member) "offsetof(struct user, " #member ")"

/* In order. The last marks the end. */
static CONSTANTS(user_area, NULL,
    {"8*R15", 0}, {"8*R14", 8}, {"8*R13", 16}, {"8*R12", 24}, {"8*RBP", 32}, {"8*RBX", 40},
    {"8*R11", 48}, {"8*R10", 56}, {"8*R9", 64}, {"8*R8", 72}, {"8*RAX", 80}, {"8*RCX", 88},
    {"8*RDX", 96}, {"8*RSI", 104}, {"8*RDI", 112}, {"8*ORIG_RAX", 120}, {"8*RIP", 128},
    {"8*CS", 136}, {"8*EFL", 144}, {"8*RSP", 152}, {"8*SS", 160},
    {IN_USER(u_fpvalid), 216}, {IN_USER(i387), 224}, {IN_USER(u_tsize), 736},
    {IN_USER(u_dsize), 744}, {IN_USER(u_ssize), 752}, {IN_USER(start_code), 760},
    {IN_USER(start_stack), 768}, {IN_USER(signal), 776}, {IN_USER(reserved), 784},
    {IN_USER(u_ar0), 792}, {IN_USER(u_fpstate), 800}, {IN_USER(magic), 808}, {IN_USER(u_comm), 816},
    {IN_USER(u_debugreg), 848}, {"sizeof(struct user)", 912});

#define REGISTER(name) {#name, HEX_LONG}

static const struct type wide_registers = {STRUCT_OF(
    REGISTER(r15), REGISTER(r14), REGISTER(r13), REGISTER(r12), REGISTER(rbp), REGISTER(rbx),
    REGISTER(r11), REGISTER(r10), REGISTER(r9), REGISTER(r8), REGISTER(rax), REGISTER(rcx),
    REGISTER(rdx), REGISTER(rsi), REGISTER(rdi), REGISTER(orig_rax), REGISTER(rip), REGISTER(cs),
    REGISTER(eflags), REGISTER(rsp), REGISTER(ss), REGISTER(fs_base), REGISTER(gs_base),
    REGISTER(ds), REGISTER(es), REGISTER(fs), REGISTER(gs))};

static const struct type narrow_registers = {STRUCT_OF(
    REGISTER(ebx), REGISTER(ecx), REGISTER(edx), REGISTER(esi), REGISTER(edi), REGISTER(ebp),
    REGISTER(eax), REGISTER(xds), REGISTER(xes), REGISTER(xfs), REGISTER(xgs), REGISTER(orig_eax),
    REGISTER(eip), REGISTER(xcs), REGISTER(eflags), REGISTER(esp), REGISTER(xss))};

const struct type port_registers = {
    .kind = TYPE_CHOICE, .selector = {SOURCE_WORD_SIZE}, .target = &wide_registers,
    .constants = CASES({NULL, 4, .type = &narrow_registers})};

static const struct type wide_float_registers = {STRUCT_OF(
    {"cwd", HEX16}, {"swd", HEX16}, {"ftw", HEX16}, {"fop", HEX16}, REGISTER(rip), REGISTER(rdp),
    {"mxcsr", HEX}, {"mxcr_mask", HEX}, {"st_space", ARRAY(HEX, 32)}, {"xmm_space", ARRAY(HEX, 64)},
    {"padding", ARRAY(HEX, 24)})};

static const struct type narrow_float_registers = {STRUCT_OF(
    REGISTER(cwd), REGISTER(swd), REGISTER(twd), REGISTER(fip), REGISTER(fcs), REGISTER(foo),
    REGISTER(fos), {"st_space", ARRAY(HEX, 20)})};

const struct type port_float_registers = {
    .kind = TYPE_CHOICE, .selector = {SOURCE_WORD_SIZE}, .target = &wide_float_registers,
    .constants = CASES({NULL, 4, .type = &narrow_float_registers})};

/* clang-format on */

static struct value *show_user_offset(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t offset)
{
    const struct constant *member = &user_area.items[user_area.count - 1];
    if (offset > member->value || (decoder->abi->word_size != 8 && !decoder->options->like_strace))
        return show_address(decoder, offset);
    while (member->value > offset)
        member--;
    unsigned past = (unsigned)(offset - member->value);
    const char *name =
        past ? arena_printf(decoder->arena, "%s+%u", member->name, past) : member->name;
    return show_standing_for(decoder, show_symbol(decoder, offset, name),
                             show_address(decoder, offset));
}

const struct type port_user_offset = {.width = WORD, .show = show_user_offset};

#endif
