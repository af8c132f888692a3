#include "sources/ptrace/calls/hook_cost.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    ROUNDS = 8,
    CALLS_PER_ROUND = 100,
    SYSCALLS_PER_ROUND = 8,
    /* In nanoseconds. If they take longer, xtrace is being traced or emulated. */
    SLOWEST_UNTRACED_SYSCALL = 2000,
};
enum {
    ENTRY_HOOK = 256,
    RETURN_HOOK = 512,
    CALLEE_SLOT = 128,
    RETURN_TABLE = 768,
    POOL_SIZE = 1024
};

struct stage {
    uint8_t *code; /* the rehearsal, then the agent's image a page later */
    struct agent_tables *tables;
    struct agent_block *block;
    struct agent_ring *ring;
};

static void do_nothing(void)
{
}

/* As it times a call of a function that is being tallied. */
static void write_wrapper(const struct abi_agent *port, const struct stage *stage,
                          struct code_writer *code)
{
    uint8_t *slot = stage->tables->pool + CALLEE_SLOT;
    memcpy(slot, &(uintptr_t){(uintptr_t)do_nothing}, sizeof(uintptr_t));
    port->write_wrapper(code, &(struct wrapper){.slot = (uintptr_t)slot,
                                                .entry_hook = ENTRY_HOOK,
                                                .return_hook = RETURN_HOOK,
                                                .is_tallied = true});
}

static void set_stage(const struct abi_agent *port, const struct stage *stage, enum rehearsal kind)
{
    uint8_t *image = stage->code + PAGE;
    memcpy(image, port->image, (size_t)(port->image_end - port->image));
    struct code_writer code;
    code_start(&code, (uintptr_t)stage->code);
    bool is_wrapper = kind == REHEARSE_WRAPPER;
    target_addr site = 0;
    if (is_wrapper)
        write_wrapper(port, stage, &code);
    else
        site = port->write_rehearsal(&code, (uintptr_t)image, ENTRY_HOOK, RETURN_HOOK,
                                     kind == REHEARSE_QUICK_HOOKS);
    memcpy(stage->code, code.bytes, code.size);
    __builtin___clear_cache((char *)stage->code, (char *)stage->tables);

    struct agent_hook entry = {.kind = is_wrapper ? HOOK_WRAPPED_ENTRY : HOOK_PROBE,
                               .form = PROBE_AT_ENTRY};
    struct agent_hook back = {.kind = is_wrapper ? HOOK_WRAPPED_RETURN : HOOK_RETURN, .pc = site};
    agent_hook_make_quick(&entry);
    agent_hook_make_quick(&back);
    memcpy(stage->tables->pool + ENTRY_HOOK, &entry, sizeof entry);
    memcpy(stage->tables->pool + RETURN_HOOK, &back, sizeof back);
    memcpy(stage->tables->pool + RETURN_TABLE, &site, sizeof site);
    stage->tables->returns.entries = (uintptr_t)stage->tables->pool + RETURN_TABLE;
    *stage->block = agent_block_at(port, (uintptr_t)stage->block, (uintptr_t)image,
                                   (uintptr_t)stage->tables, (uintptr_t)stage->ring);
}

/* Sanitizers would look for a type signature before the generated function. */
__attribute__((no_sanitize("undefined"))) static uint64_t play_round(const struct stage *stage)
{
    stage->ring->head = 0;
    void (*rehearsal)(void) = (void (*)(void))(uintptr_t)stage->code;
    for (int i = 0; i < CALLS_PER_ROUND; i++)
        rehearsal();

    uint64_t inside = 0;
    for (size_t at = 0; at < stage->ring->head;) {
        const struct record *record = (const void *)&stage->ring->data[at];
        inside += record->type == RECORD_ENTRY ? -record->ticks : record->ticks;
        at += record->words * sizeof(uint64_t);
    }
    return inside;
}

uint64_t hook_cost_measure(const struct abi_agent *port, struct tick_clock *clock,
                           enum rehearsal kind)
{
    size_t code_size = PAGE + align_up((size_t)(port->image_end - port->image), PAGE);
    size_t fixed_size =
        align_up(code_size + sizeof(struct agent_tables) + POOL_SIZE, (size_t)getpagesize());
    size_t size = fixed_size + AGENT_BLOCK_SIZE + sizeof(struct agent_ring);
    void *low_enough = (void *)(uintptr_t)align_down(port->highest_block / 2, PAGE);
    uint8_t *memory =
        mmap(low_enough, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 0;
    const struct stage stage = {
        .code = memory,
        .tables = (void *)(memory + code_size),
        .block = (void *)(memory + fixed_size),
        .ring = (void *)(memory + fixed_size + AGENT_BLOCK_SIZE),
    };
    set_stage(port, &stage, kind);

    /* The fastest round is the one that nothing disturbed. */
    uint64_t best = 0;
    if (port->use_block(stage.block) && mprotect(memory, fixed_size, PROT_READ | PROT_EXEC) == 0) {
        best = UINT64_MAX;
        for (int round = 0; round < ROUNDS; round++)
            best = min_u64(best, play_round(&stage));
    }
    port->use_block(NULL);
    munmap(memory, size);
    /* Divided last, as a tick may be longer than a hook. */
    tick_clock_update(clock);
    return tick_clock_duration(clock, best) / CALLS_PER_ROUND;
}

static uint64_t quickest_syscalls(const struct tick_clock *clock)
{
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = clock->read();
        for (int i = 0; i < SYSCALLS_PER_ROUND; i++)
            syscall(SYS_getppid);
        best = min_u64(best, clock->read() - start);
    }
    return tick_clock_duration(clock, best);
}

uint64_t hook_cost_of_dispatch(const struct tick_clock *clock)
{
    uint64_t plain = quickest_syscalls(clock);
    /* With all addresses spared, no syscall is caught, but each takes the kernel's slow path. */
    if (plain > (uint64_t)SYSCALLS_PER_ROUND * SLOWEST_UNTRACED_SYSCALL ||
        prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0UL, ~0UL, NULL) != 0)
        return 0;
    uint64_t dispatched = quickest_syscalls(clock);
    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0UL, 0UL, NULL);
    return excess(dispatched, plain) / SYSCALLS_PER_ROUND;
}
