#include "sources/ptrace/syscalls/listed_memory.h"

#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

#include <sys/mman.h>

enum {
    LENGTH_ARG = 1
};

/* The kernel lists neighbours as one if they are alike, and the standby as two. */
static bool is_edge(const struct sites *sites, target_addr address)
{
    vec_for_each (own, &sites->mappings)
        if (own->start == address || own->end == address)
            return true;
    return sites->standby.image && address == STANDBY_ADDRESS(&sites->standby, state);
}

static bool is_whole_mappings(const struct sites *sites, struct address_range range)
{
    uint64_t covered = 0;
    vec_for_each (own, &sites->mappings)
        if (own->start < range.end && own->end > range.start)
            covered += range_size(range_overlap(*own, range));
    return covered && covered == range_size(range) && is_edge(sites, range.start) &&
           is_edge(sites, range.end);
}

bool listed_memory_is_named(const struct task *task, const struct syscall_rule *rule,
                            const uint64_t *args)
{
    /* One that makes code writable means to write there, and is better off with an error. */
    bool can_be_spared =
        rule->role == ROLE_MPROTECT
            ? !((args[2] & PROT_WRITE) && (args[2] & PROT_EXEC))
            : rule->role == ROLE_MADVISE || (rule->role == ROLE_EXAMINES_RANGE &&
                                             !syscall_is_named(rule, "map_shadow_stack"));
    return can_be_spared &&
           is_whole_mappings(task->space->sites,
                             (struct address_range){args[0], args[0] + args[LENGTH_ARG]});
}

static void set_length(struct task *task, uint64_t length)
{
    task_edit_registers(task)->word[task->syscall.rule->abi->cpu->syscall_args[LENGTH_ARG]] =
        length;
}

void listed_memory_before(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    /* mincore changes nothing, and has an answer to give. */
    state->has_no_length = task->space->sites &&
                           listed_memory_is_named(task, state->rule, state->args) &&
                           !syscall_is_named(state->rule, "mincore");
    if (state->has_no_length)
        set_length(task, 0);
}

void listed_memory_after(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->has_no_length)
        set_length(task, state->args[LENGTH_ARG]);
    state->has_no_length = false;
}
