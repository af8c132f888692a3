#include "sources/ptrace/sites/detours.h"

#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/calls/tallies.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/leaf_functions.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

/* A detour is written twice: once to learn its size, and once at the address found for it. */
struct builder {
    struct task *task;
    struct detour *detour;
    bool is_final;
    bool failed;
    target_addr plain_syscall[DETOUR_MAX_INSTRUCTIONS];
    struct code_writer code;
};

static struct site *site_at(const struct builder *builder, target_addr address)
{
    return sites_find(builder->task->space->sites, address);
}

static bool loops_back(const struct site *site, target_addr from)
{
    return site && from > site->address && from < site->loop_limit;
}

/* The quickest way to go on at the program's `target`, when coming from `from` by no return. */
static target_addr destination(const struct builder *builder, target_addr from, target_addr target)
{
    const struct detour *detour = builder->detour;
    const struct site *site = site_at(builder, target);
    for (size_t i = 0; i < detour->count; i++) {
        if (detour->instructions[i].address != target)
            continue;
        if (loops_back(site, from))
            return detour->body[i];
        if (detour->has_hooks)
            return detour->arrival[i];
    }
    if (loops_back(site, from) && site->body)
        return site->body;
    /* A wrapper may come to be banned, and then nothing must lead to it. */
    return site && site->arrival && !site->is_wrapped ? site->arrival : target;
}

/* A call goes to the function's own entry, unless that is a breakpoint under another's jump. */
static target_addr callee_destination(const struct builder *builder, target_addr target)
{
    const struct site *site = site_at(builder, target);
    bool is_covered = site && site->arrival && site->jump_start != target && !site->is_wrapped;
    return is_covered && builder->detour->has_hooks ? site->arrival : target;
}

static uint32_t describe_hook(struct builder *builder, struct site *site, struct agent_hook *hook,
                              const struct probe_point *point)
{
    bool is_kept = site && site->points.count <= 1;
    uint32_t descriptor = is_kept ? site->descriptors[hook->kind] : 0;
    if (builder->is_final && !descriptor) {
        builder->failed |= !agent_publish_hook(builder->task, hook, point, &descriptor);
        if (is_kept && !builder->failed)
            site->descriptors[hook->kind] = descriptor;
    }
    return descriptor;
}

static bool can_be_quick(struct task *task, const struct site *site,
                         const struct probe_point *point)
{
    if (!task->space->agent->has_quick_hooks)
        return false;
    if (!point)
        return !goroutines_run_at(task, site->address);
    return point->form == PROBE_AT_ENTRY && !point->guard_slot && !point->callee->is_entry_only &&
           !point->callee->is_go && callee_copies_nothing(point->callee);
}

static bool counts_inline(const struct builder *builder, const struct site *site)
{
    return site->is_hot && builder->task->space->agent->slots.have_path_boards;
}

static bool are_flags_live(struct task *task, target_addr address)
{
    uint8_t bytes[4 * INSTRUCTION_MAX_SIZE];
    size_t size = code_pages_read(&task->space->sites->pages, task, address, bytes, sizeof bytes);
    return !task->thread.abi->agent->flags_are_dead(bytes, size);
}

/* For one of the site's points, or for its return if `point` is NULL. Returns the descriptor. */
static uint32_t add_hook(struct builder *builder, struct site *site, struct agent_hook *hook,
                         const struct probe_point *point)
{
    struct task *task = builder->task;
    const struct abi_agent *agent = task->thread.abi->agent;
    struct code_writer *code = &builder->code;
    uint32_t descriptor = describe_hook(builder, site, hook, point);
    bool is_quick = can_be_quick(task, site, point);
    if (is_quick && counts_inline(builder, site) && site->points.count <= 1) {
        agent->write_inline_hook(code, hook->kind, descriptor, are_flags_live(task, site->address));
        return descriptor;
    }
    agent->open_hook(code);
    if (is_quick)
        agent->call_quick_hook(code, hook->kind, descriptor);
    else
        agent->call_hook(code, task->space->agent->image, descriptor, false);
    code->state.probes_done += point != NULL;
    agent->close_hook(code);
    return descriptor;
}

static void add_probe_hooks(struct builder *builder, struct site *site, target_addr after)
{
    uint32_t earlier_guarded = 0;
    vec_for_each (entry, &site->points) {
        const struct probe_point *point = *entry;
        struct agent_hook hook = {
            .kind = HOOK_PROBE,
            .pc = site->address,
            .after = after,
            .bias = site->bias,
            .earlier_guarded = earlier_guarded,
        };
        uint32_t descriptor = add_hook(builder, site, &hook, point);
        if (point->guard_slot)
            earlier_guarded = descriptor;
    }
}

/* Returns whether the site is one to wrap. */
static bool add_wrapper(struct builder *builder, struct site *site)
{
    struct task *task = builder->task;
    const struct abi_agent *agent = task->thread.abi->agent;
    struct detour *detour = builder->detour;
    const struct instruction *last = &detour->instructions[detour->count - 1];
    target_addr slot =
        agent->write_wrapper && site->address == last->address ? agent->slot_of_stub(last) : 0;
    const struct leaf_function *function = slot ? wrapping_allows(task, site) : NULL;
    detour->is_wrapper = function;
    if (!function)
        return false;
    /* To the hooks, the call is made once the wrapper has pushed its return address. */
    struct probe_point point = *site->points.items[0];
    point.form = PROBE_AT_ENTRY;
    bool is_tallied = task->engine->config.wrapping == WRAP_AND_TALLY;
    struct agent_hook at_entry = {.kind = HOOK_WRAPPED_ENTRY, .pc = site->address};
    struct agent_hook at_return = {
        .kind = HOOK_WRAPPED_RETURN, .callee = function->number, .is_tallied = is_tallied};
    struct wrapper wrapper = {.slot = slot, .function = function->number, .is_tallied = is_tallied};
    wrapper.stub_index = wrapping_stub_index(task, site->address);
    wrapper.is_instant = function->is_instant;
    wrapper.is_hot = counts_inline(builder, site);
    wrapper.entry_hook = describe_hook(builder, site, &at_entry, &point);
    wrapper.return_hook = describe_hook(builder, site, &at_return, NULL);
    tallies_expect(task->engine, function->number, point.callee);
    if (last->flow == FLOW_CALL)
        wrapper.return_address = detour_original_end(detour);
    struct code_point before = builder->code.state;
    agent->write_wrapper(&builder->code, &wrapper);
    builder->code.state = before;
    return true;
}

static void call_syscall_hook(struct builder *builder, enum hook_kind kind, target_addr after)
{
    const struct agent_link *link = builder->task->space->agent;
    struct agent_hook hook = {.kind = kind, .pc = after, .after = after};
    uint32_t descriptor = describe_hook(builder, NULL, &hook, NULL);
    link->port->open_hook(&builder->code);
    link->port->call_hook(&builder->code, link->image, descriptor, kind == HOOK_SYSCALL_EXIT);
}

/*
 * The agent makes the syscall; the plain copy after this is for when the engine takes it instead.
 */
static void add_syscall_hooks(struct builder *builder, size_t index, target_addr after)
{
    struct code_writer *code = &builder->code;
    const struct abi_cpu *cpu = task_cpu(builder->task);
    struct code_point before = code->state;
    code->state.stage = STAGE_BEFORE;
    code->marks_hooks = false; /* the syscall's time is the program's */
    const struct agent_link *link = builder->task->space->agent;
    target_addr resume = builder->plain_syscall[index] + cpu->syscall_size;
    if (link->port->write_bypass && builder->task->engine->rules.any_unselected)
        link->port->write_bypass(code, agent_bypass_table(link), after, resume);
    call_syscall_hook(builder, HOOK_SYSCALL_ENTRY, after);
    code->state.stage = STAGE_RECORDED;
    call_syscall_hook(builder, HOOK_SYSCALL_EXIT, 0);
    code->state.stage = STAGE_FINISHED;
    code->state.original = after;
    code->state.probes_done = 0;
    link->port->close_hook(code);
    cpu->write_jump(code, resume);
    code->state = before;
}

static void add_instruction(struct builder *builder, size_t index)
{
    struct detour *detour = builder->detour;
    struct code_writer *code = &builder->code;
    const struct instruction *instruction = &detour->instructions[index];
    struct site *site = site_at(builder, instruction->address);
    target_addr after = instruction->address + instruction->size;
    code->state = (struct code_point){.original = instruction->address};
    code->marks_hooks = detour->has_hooks && builder->task->space->agent->slots.have_path_boards;

    if (detour->has_hooks && site && site->is_return && index == 0)
        add_hook(builder, site, &(struct agent_hook){.kind = HOOK_RETURN, .pc = site->address},
                 NULL);
    detour->arrival[index] = code_here(code);
    if (detour->has_hooks && site && !add_wrapper(builder, site))
        add_probe_hooks(builder, site, after);
    code->state.probes_done = site ? (uint8_t)site->points.count : 0;
    detour->body[index] = code_here(code);

    if (instruction->flow == FLOW_SYSCALL) {
        code->state.stage = STAGE_PLAIN;
        code->state.plain_syscall = builder->plain_syscall[index];
        if (detour->has_hooks && agent_dispatches(builder->task->space->agent))
            add_syscall_hooks(builder, index, after);
        builder->plain_syscall[index] = code_here(code);
    }
    target_addr target = instruction->target;
    if (target)
        target = instruction->flow == FLOW_CALL
                     ? callee_destination(builder, target)
                     : destination(builder, instruction->address, target);
    bool moved = task_cpu(builder->task)->relocate(code, instruction, target);
    builder->failed |= builder->is_final && !moved;
}

static void build(struct builder *builder, target_addr base)
{
    struct detour *detour = builder->detour;
    /* Addresses from the round before are right, once they move with the base. */
    for (size_t i = 0; i < detour->count; i++) {
        detour->arrival[i] += base - detour->start;
        detour->body[i] += base - detour->start;
        builder->plain_syscall[i] += base - detour->start;
    }
    detour->start = base;
    code_start(&builder->code, base);
    for (size_t i = 0; i < detour->count; i++)
        add_instruction(builder, i);

    const struct instruction *last = &detour->instructions[detour->count - 1];
    target_addr end = detour_original_end(detour);
    builder->code.state = (struct code_point){.original = end};
    if (last->flow != FLOW_CALL)
        builder->failed |=
            !task_cpu(builder->task)
                 ->write_jump(&builder->code, destination(builder, last->address, end)) &&
            builder->is_final;
    builder->failed |= builder->code.overflowed;
}

bool detour_install(struct task *task, struct detour *detour)
{
    /* Not zeroed as a whole, which would take longer than the writing. */
    struct builder builder;
    builder.task = task;
    builder.detour = detour;
    builder.is_final = builder.failed = detour->is_wrapper = false;
    target_addr near = detour->start = detour->instructions[0].address;
    for (size_t i = 0; i < detour->count; i++)
        detour->arrival[i] = detour->body[i] = builder.plain_syscall[i] = near;
    build(&builder, near);
    target_addr room = builder.failed ? 0 : arenas_reserve(task, near, builder.code.size);
    if (!room && !builder.failed && !detour->has_hooks && task_cpu(task)->has_far_jumps)
        room = arenas_reserve_anywhere(task, builder.code.size);
    if (!room)
        return false;
    builder.is_final = true;
    build(&builder, room);
    return !builder.failed && arenas_install(task, &builder.code);
}

bool detour_is_bound_to_next(const struct detour *detour)
{
    if (detour->instructions[detour->count - 1].bond == BOND_TO_NEXT)
        return true;
    return detour->count < DETOUR_MAX_INSTRUCTIONS &&
           instructions_open_sequence(detour->instructions, detour->count);
}

static bool is_idle_breakpoint(const struct site *site)
{
    return site && !site->jump_start && !site->is_return && !site->points.count;
}

static bool install_trap_detour(struct task *task, struct site *site)
{
    struct sites *sites = task->space->sites;
    struct detour detour = {.count = 1};
    if (!sites_decode(task, site->address, &detour.instructions[0]))
        return false;
    /* Breakpoints left by a jump that gave way would otherwise cost a stop each. */
    while (detour.count < DETOUR_MAX_INSTRUCTIONS &&
           detour.instructions[detour.count - 1].flow != FLOW_CALL &&
           (is_idle_breakpoint(sites_find(sites, detour_original_end(&detour))) ||
            detour_is_bound_to_next(&detour)) &&
           sites_decode(task, detour_original_end(&detour), &detour.instructions[detour.count]))
        detour.count++;
    if (!detour_install(task, &detour))
        return false;
    site->body = detour.body[0];
    return true;
}

/* A loop back to a function's entry must go to its body, even if no thread has yet. */
static void prepare_loop_head(struct task *task, const struct site *site)
{
    struct instruction instruction;
    if (!sites_decode(task, site->address, &instruction))
        return;
    struct site *head = sites_find(task->space->sites, instruction.target);
    if (loops_back(head, site->address) && !head->body)
        install_trap_detour(task, head);
}

target_addr detours_resume_address(struct task *task, struct site *site)
{
    if (site->body)
        return site->body;
    prepare_loop_head(task, site);
    if (install_trap_detour(task, site))
        return site->body;

    target_addr address = site->address;
    int64_t failure = task->space->sites->mapping_failure;
    const char *reason = failure ? remote_failure(failure) : "an instruction there cannot be moved";
    if (site->points.count)
        task_notice(task,
                    "calls of %s are not counted from here on: there is no way past the probe (%s)",
                    site->points.items[0]->callee->name, reason);
    else
        task_notice(task, "some calls are not timed: there is no way past the probe (%s)", reason);
    sites_drop(task, site);
    return address;
}
