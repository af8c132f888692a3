/* The code that reaches the agent on aarch64. agent_entry.S is the other half. */
#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/aarch64_cpu.h"
#include "arch/aarch64/agent_machine.h"
#include "arch/agent.h"

extern const uint8_t agent_image[], agent_image_end[];

/* What agent_entry.S puts in agent_header.port. */
enum {
    LABEL_LOCKING,
    LABEL_FRAME_COMPLETE,
    LABEL_FRAME_LEFT,
    LABEL_UNLOCKED
};

#define OPCODE_RET UINT32_C(0xd65f03c0)
#define BRANCH_LINKS (UINT32_C(1) << 31)
#define CONDITION_FLAGS UINT64_C(0xf0000000)

static void open_hook(struct code_writer *code)
{
    code->state.is_hook = true;
    if (code->state.stack != STACK_SPILLED)
        aarch64_add_spill(code);
}

/*
 * The gate is in the detour, so that the syscall runs with all of the program's registers. Then a
 * signal's frame needs only its pc corrected: see sources/ptrace/syscalls/rewinds.h.
 */
static void add_gate(struct code_writer *code)
{
    aarch64_add_reload(code);
    aarch64_add(code, OPCODE_SVC);
    code->state.stage = STAGE_RAN;
    code->state.original += A64_SIZE;
    code->state.probes_done = 0;
    aarch64_add_spill(code);
}

static void call_hook(struct code_writer *code, target_addr image, uint32_t descriptor,
                      bool through_gate)
{
    if (through_gate)
        add_gate(code);
    aarch64_add_constant(code, X15, descriptor, sizeof descriptor);
    aarch64_add_constant(code, X17, image + agent_image_header(&aarch64_agent)->hook, sizeof image);
    aarch64_add(code, OPCODE_BLR | X17 << 5);
}

static void close_hook(struct code_writer *code)
{
    aarch64_add_reload(code);
    code->state.is_hook = false;
}

static bool is_in_frame(uint32_t offset)
{
    const uint32_t *labels = agent_image_header(&aarch64_agent)->port;
    return (offset >= labels[LABEL_FRAME_COMPLETE] && offset < labels[LABEL_FRAME_LEFT]) ||
           offset > agent_image_header(&aarch64_agent)->stop;
}

static target_addr locked_block(uint32_t offset, const struct registers *registers)
{
    const uint32_t *labels = agent_image_header(&aarch64_agent)->port;
    if (is_in_frame(offset))
        return registers->word[SP];
    bool has_lock = offset == labels[LABEL_LOCKING]
                        ? registers->word[X17] == 0
                        : offset > labels[LABEL_LOCKING] && offset < labels[LABEL_UNLOCKED];
    return has_lock ? registers->word[X16] : 0;
}

static enum agent_progress recover(uint32_t offset, struct agent_frame *frame,
                                   struct registers *registers)
{
    const struct agent_header *header = agent_image_header(&aarch64_agent);
    uint64_t *word = registers->word;
    if (is_in_frame(offset)) {
        memcpy(word, frame->value, sizeof frame->value);
        word[PSTATE] = (word[PSTATE] & ~CONDITION_FLAGS) | (frame->flags & CONDITION_FLAGS);
        return AGENT_MAYBE_RECORDED;
    }
    frame->resume = word[LINK];
    bool has_result = offset >= header->port[LABEL_FRAME_LEFT] && offset < header->stop;
    return has_result && word[X15] ? AGENT_FINISHED : AGENT_IN_HOOK;
}

/* A jump is one instruction, so nothing can land inside it, and one store replaces it. */
static bool place_jump(target_addr from, unsigned form UNUSED, uint32_t boundaries UNUSED,
                       struct placement *placement)
{
    *placement = (struct placement){.origin = from, .reach = aarch64_cpu.detour_reach};
    return true;
}

static void encode_jump(target_addr from, unsigned form UNUSED, target_addr to, uint8_t *bytes)
{
    uint32_t jump = aarch64_branch(from, to);
    memcpy(bytes, &jump, sizeof jump);
}

static void add_hook(struct code_writer *code, target_addr image, uint32_t descriptor)
{
    open_hook(code);
    call_hook(code, image, descriptor, false);
    close_hook(code);
}

static target_addr write_rehearsal(struct code_writer *code, target_addr image, uint32_t entry_hook,
                                   uint32_t return_hook, bool is_quick UNUSED)
{
    aarch64_add(code, 0xf81f0ffe); /* str x30, [sp, #-16]! */
    size_t call = code->size;
    aarch64_add(code, 0); /* aimed below */
    target_addr return_site = code_here(code);
    aarch64_write_jump(code, return_site + A64_SIZE); /* as a site would */
    add_hook(code, image, return_hook);
    aarch64_add(code, 0xf84107fe); /* ldr x30, [sp], #16 */
    aarch64_add(code, OPCODE_RET);

    uint32_t aimed = aarch64_branch(call, code->size) | BRANCH_LINKS;
    memcpy(code->bytes + call, &aimed, sizeof aimed);
    add_hook(code, image, entry_hook);
    aarch64_add(code, OPCODE_RET);
    return return_site;
}

static bool use_block(struct agent_block *block)
{
    if (!block)
        return true;
    struct agent_tables *tables = (struct agent_tables *)(uintptr_t)block->tables;
    block->thread_pointer = (uintptr_t)__builtin_thread_pointer();
    tables->threads[thread_table_home(block->thread_pointer)] = block->self;
    return true;
}

const struct abi_agent aarch64_agent = {
    .image = agent_image,
    .image_end = agent_image_end,
    .locked_block = locked_block,
    .ticks = machine_ticks,
    .open_hook = open_hook,
    .call_hook = call_hook,
    .close_hook = close_hook,
    .hook_call_size = A64_SIZE,
    .syscall_sites = &aarch64_syscall_sites,
    .recover = recover,
    .jump_size = A64_SIZE,
    .jump_forms = 1,
    .place_jump = place_jump,
    .encode_jump = encode_jump,
    .write_rehearsal = write_rehearsal,
    .use_block = use_block,
};
