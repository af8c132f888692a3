/* Instruction sequences from this machine's libc do the same after they are moved. */
#include "random.h"
#include "x86_sandbox.h"

#include "arch/cpu.h"
#include "base/vec.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <link.h>

enum {
    PAGE = 4096,
    LONGEST_SEQUENCE = 5,
    TRIALS_PER_FORM = 400,
    LEAST_COMPLETED = 20,
};

/* What a sequence ends with. */
enum form {
    FORM_PLAIN,
    FORM_RIP_OPERAND,
    FORM_RIP_OPERAND_AND_IMMEDIATE,
    FORM_SHORT_BRANCH,
    FORM_NEAR_BRANCH,
    FORM_LOOP,
    FORM_JRCXZ,
    FORM_DIRECT_JUMP,
    FORM_INDIRECT_JUMP,
    FORM_RETURN,
    FORM_DIRECT_CALL,
    FORM_REGISTER_CALL,
    FORM_MEMORY_CALL,
    FORM_RIP_CALL,
    FORM_RSP_CALL,
    FORM_COUNT,
    FORM_UNSAFE = FORM_COUNT, /* it could reach outside the sandbox, or gives varying results */
};

/* Compilers seldom or never write these, so they are added to what libc has. */
extern const uint8_t rare_code[], rare_code_end[];
__asm__(".pushsection .rodata\n"
        "rare_code:\n"
        "1: add %rdx, %rax; loop 1b; loope 2f; loopne 1b; addr32 loop 2f; jrcxz 1b; jecxz 2f\n"
        "call *(%rsp); call *0x78(%rsp); call *0x200(%rsp); call *8(%rsp,%rcx,8); call *8(%r12)\n"
        "2: notrack call *%r12; call *rare_code+0x100000(%rip)\n"
        ".byte 0xf2; call 1b; .byte 0xf2; jmp *rare_code+0x100000(%rip)\n" /* with the bnd prefix */
        "rare_code_end:\n"
        ".popsection");

struct sequence {
    target_addr start;
    size_t length;
};

static VEC(struct sequence) sequences[FORM_COUNT];

static bool is_safe(const ZydisDecodedInstruction *raw)
{
    const ZydisISAExt set = raw->meta.isa_ext;
    const ZydisInstructionCategory category = raw->meta.category;
    return (set == ZYDIS_ISA_EXT_BASE || set == ZYDIS_ISA_EXT_LONGMODE ||
            set == ZYDIS_ISA_EXT_SSE || set == ZYDIS_ISA_EXT_SSE2) &&
           category != ZYDIS_CATEGORY_SYSCALL && category != ZYDIS_CATEGORY_SYSTEM &&
           category != ZYDIS_CATEGORY_INTERRUPT && category != ZYDIS_CATEGORY_STRINGOP &&
           raw->mnemonic != ZYDIS_MNEMONIC_CPUID && raw->mnemonic != ZYDIS_MNEMONIC_LDMXCSR &&
           raw->mnemonic != ZYDIS_MNEMONIC_FXRSTOR && raw->mnemonic != ZYDIS_MNEMONIC_POPFQ &&
           !(raw->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS));
}

static enum form call_form(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return FORM_DIRECT_CALL;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return FORM_REGISTER_CALL;
    return operand->mem.base == ZYDIS_REGISTER_RIP   ? FORM_RIP_CALL
           : operand->mem.base == ZYDIS_REGISTER_RSP ? FORM_RSP_CALL
                                                     : FORM_MEMORY_CALL;
}

static enum form form_of(const ZydisDecodedInstruction *raw, const ZydisDecodedOperand *operands)
{
    if (!is_safe(raw))
        return FORM_UNSAFE;
    switch (raw->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return call_form(operands);
    case ZYDIS_CATEGORY_RET:
        return FORM_RETURN;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return raw->raw.imm[0].is_relative ? FORM_DIRECT_JUMP : FORM_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_COND_BR:
        if (raw->opcode >= 0xe0)
            return raw->opcode == 0xe3 ? FORM_JRCXZ : FORM_LOOP;
        return raw->raw.imm[0].size == 8 ? FORM_SHORT_BRANCH : FORM_NEAR_BRANCH;
    default:
        if (!(raw->attributes & ZYDIS_ATTRIB_IS_RELATIVE))
            return FORM_PLAIN;
        return raw->raw.imm[0].size ? FORM_RIP_OPERAND_AND_IMMEDIATE : FORM_RIP_OPERAND;
    }
}

/* Each instruction ends one sequence, which starts a little before it in the same basic block. */
static void collect_sequences(target_addr start, target_addr end)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    target_addr recent[LONGEST_SEQUENCE];
    size_t count = 0;
    for (target_addr at = start; at < end;) {
        ZydisDecodedInstruction raw;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        bool is_valid =
            ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, (void *)at, end - at, &raw, operands));
        enum form form = is_valid ? form_of(&raw, operands) : FORM_UNSAFE;
        recent[count++ % LONGEST_SEQUENCE] = at;
        size_t length = 1 + random_below(min_u64(count, LONGEST_SEQUENCE));
        if (form != FORM_UNSAFE)
            vec_push(&sequences[form],
                     (struct sequence){recent[(count - length) % LONGEST_SEQUENCE], length});
        if (form >= FORM_SHORT_BRANCH)
            count = 0;
        at += is_valid ? raw.length : 1;
    }
}

static void load_code(target_addr address, const void *code, size_t size)
{
    memcpy(sandbox_map(address, size, -1), code, size);
    collect_sequences(address, address + size);
    assert_int_equal(mprotect((void *)address, size, PROT_READ | PROT_EXEC), 0);
}

static int load_if_libc(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *context)
{
    for (size_t i = 0; strstr(object->dlpi_name, "/libc.so") && i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            load_code(SANDBOX + SANDBOX_DATA_SIZE + align_down(segment->p_vaddr, PAGE),
                      (void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz);
            return 1;
        }
    }
    return 0;
}

/* Mostly pointers to data; the small numbers serve as indices, and make branches go both ways. */
static uint64_t random_value(void)
{
    return random_below(3) ? SANDBOX + SANDBOX_SIZE / 2 + 16 * random_below(1 << 16)
                           : random_below(3);
}

static void randomize(struct machine *machine)
{
    for (size_t i = 0; i < COUNT_OF(machine->registers); i++)
        machine->registers[i] = (greg_t)random_value();
    machine->registers[REG_RSP] = SANDBOX_STACK + SANDBOX_STACK_SIZE / 4;
    machine->registers[REG_EFL] = (greg_t)(random_word() & STATUS_FLAGS);
    for (size_t i = 0; i < COUNT_OF(machine->vectors); i++)
        machine->vectors[i].element[random_below(4)] = (uint32_t)random_word();
}

/* Returns the sequence's last instruction. */
static struct instruction move(struct sequence sequence, struct code_writer *code)
{
    const struct abi_cpu *cpu = abis[0]->cpu;
    struct instruction instruction = {0};
    target_addr at = sequence.start;
    for (size_t i = 0; i < sequence.length; i++, at += instruction.size) {
        assert_true(cpu->decode((void *)at, INSTRUCTION_MAX_SIZE, at, &instruction));
        code->state = (struct code_point){.original = at};
        assert_true(cpu->relocate(code, &instruction, instruction.target));
    }
    code->state = (struct code_point){.original = at};
    assert_true(cpu->write_jump(code, at));
    memcpy((void *)code->base, code->bytes, code->size);
    return instruction;
}

/* Puts a fault in the copy in the program's terms, as the engine does. */
static void put_back(struct machine *moved, const struct machine *original,
                     const struct code_writer *code)
{
    for (const struct code_point *point = code->points; point < code->points + code->point_count;
         point++) {
        if (point->address != (target_addr)moved->registers[REG_RIP])
            continue;
        moved->registers[REG_RIP] = (greg_t)point->original;
        if (point->stack == STACK_PUSHED) {
            size_t slot = ((target_addr)moved->registers[REG_RSP] - SANDBOX_STACK) / 8;
            assert_in_range(slot, 0, COUNT_OF(moved->stack) - 1);
            moved->stack[slot] = original->stack[slot];
            moved->registers[REG_RSP] += 8;
        }
    }
}

struct tally {
    size_t completed, fell_through;
};

static void try_sequence(struct sequence sequence, const struct machine *before, target_addr place,
                         struct tally *tally)
{
    static struct code_writer code;
    static struct machine original, moved;
    code_start(&code, place);
    struct instruction last = move(sequence, &code);
    target_addr end = last.address + last.size;

    original = moved = *before;
    sandbox_run(&original, sequence.start, end, sequence.length);
    sandbox_run(&moved, code.base, code_here(&code), code.point_count);
    if (moved.faulted)
        put_back(&moved, &original, &code);
    if (memcmp(&original, &moved, offsetof(struct machine, faulted) + sizeof(bool)) != 0)
        fail_msg("the %zu instructions at %#" PRIx64 " differ when moved to %#" PRIx64,
                 sequence.length, sequence.start, place);
    if (moved.faulted)
        return;
    if (last.flow == FLOW_CALL)
        assert_int_equal(*(const uint64_t *)moved.registers[REG_RSP], end);
    tally->completed++;
    tally->fell_through += (target_addr)moved.registers[REG_RIP] == end;
}

TEST(moved_code_does_the_same)
{
    sandbox_init();
    assert_true(dl_iterate_phdr(load_if_libc, NULL));
    assert_true(sequences[FORM_RIP_OPERAND].count > 1000);
    load_code(SANDBOX + SANDBOX_SIZE / 8 * 6, rare_code, (size_t)(rare_code_end - rare_code));
    const target_addr places[] = {SANDBOX - (3U << 29), SANDBOX + SANDBOX_SIZE + PAGE,
                                  SANDBOX + (3U << 29)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        sandbox_map(places[i], 2 * PAGE, -1);

    static struct machine before;
    for (enum form form = 0; form < FORM_COUNT; form++) {
        for (size_t i = 0; i < COUNT_OF(before.data); i++)
            before.data[i] = random_value();
        for (size_t i = 0; i < COUNT_OF(before.stack); i++)
            before.stack[i] = random_value();
        struct tally tally = {0};
        for (size_t i = 0; i < TRIALS_PER_FORM && sequences[form].count; i++) {
            randomize(&before);
            struct sequence sequence = sequences[form].items[random_below(sequences[form].count)];
            target_addr place = RANDOM_ITEM(places);
            try_sequence(sequence, &before, place + random_below(PAGE), &tally);
        }
        print_message("form %d: %zu sequences; %zu runs completed, %zu fell through\n", form,
                      sequences[form].count, tally.completed, tally.fell_through);
        assert_true(tally.completed >= LEAST_COMPLETED);
        if (form >= FORM_SHORT_BRANCH && form <= FORM_JRCXZ)
            assert_in_range(tally.fell_through, 1, tally.completed - 1);
        vec_deinit(&sequences[form]);
    }
}

static bool can_move(const char *bytes, size_t size, uint64_t distance)
{
    static struct code_writer code;
    struct instruction instruction;
    assert_true(abis[0]->cpu->decode((const uint8_t *)bytes, size, SANDBOX, &instruction));
    code_start(&code, SANDBOX + distance);
    return abis[0]->cpu->relocate(&code, &instruction, instruction.target);
}

#define CAN_MOVE(bytes, distance) can_move(bytes, sizeof(bytes) - 1, distance)

TEST(what_cannot_be_moved_is_refused)
{
    const uint64_t far = UINT64_C(1) << 32;
    assert_true(CAN_MOVE("\x48\x89\xc3", far));          /* mov %rax, %rbx */
    assert_false(CAN_MOVE("\x48\x8b\x05\0\0\0\0", far)); /* mov 0(%rip), %rax */
    assert_false(CAN_MOVE("\x74\x10", far));             /* je */
    assert_false(CAN_MOVE("\xe2\x10", far));             /* loop */
    assert_false(CAN_MOVE("\xe8\0\0\0\0", far));         /* call */
    assert_false(CAN_MOVE("\xff\xd4", PAGE));            /* call *%rsp */
    assert_false(CAN_MOVE("\xff\x54\x24\xf8", PAGE));    /* call *-8(%rsp) */
    assert_false(CAN_MOVE("\xff\x18", PAGE));            /* lcall *(%rax) */
}

RUN_TESTS(cmocka_unit_test(moved_code_does_the_same),
          cmocka_unit_test(what_cannot_be_moved_is_refused))
