#include "sources/ptrace/task.h"

#include "base/intern.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/sites/staging.h"
#include "symbols/address_space.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum reach reach_wanted(const struct engine_config *config)
{
    bool may_patch_syscalls = abis[0]->agent && !config->seccomp_filtered;
    bool wants_agent = config->mode != ENGINE_PTRACE &&
                       (config->probes || (config->syscalls && may_patch_syscalls));
    return wants_agent ? REACH_AGENT : config->probes ? REACH_TRAPS : REACH_NOTHING;
}

static struct space *space_create(struct engine *engine, struct address_space *symbols)
{
    struct space *space = NEW(struct space);
    *space = (struct space){
        .symbols = symbols,
        .memory_fd = -1,
        .reach = reach_wanted(&engine->config),
        .needs_scan = true,
    };
    vec_push(&engine->spaces, space);
    return space;
}

static void space_destroy(struct engine *engine, struct space *space)
{
    INVARIANT(!space->tasks.count, "a space is destroyed while it has threads");
    vec_remove_value(&engine->spaces, space);
    agent_link_destroy(space->agent);
    sites_destroy(space->sites);
    free(space->parting);
    address_space_destroy(space->symbols);
    if (space->memory_fd >= 0)
        close(space->memory_fd);
    code_copies_deinit(&space->copies);
    vec_deinit(&space->repeats);
    goroutines_deinit(space);
    vec_deinit(&space->tasks);
    free(space);
}

static void join_space(struct task *task, struct space *space)
{
    task->space = space;
    task->thread.space = space->symbols;
    if (!space->tasks.count)
        space->named_by = task;
    vec_push(&space->tasks, task);
}

void space_invalidate_modules(struct space *space, const struct task *through)
{
    space->named_by = through;
    address_space_invalidate(space->symbols, through->thread.tid);
}

void task_stop_naming_space(struct task *task)
{
    struct space *space = task->space;
    if (space->named_by != task)
        return;
    space->named_by = NULL;
    vec_for_each (other, &space->tasks) {
        if (*other != task && (*other)->state != TASK_EXITING) {
            space_invalidate_modules(space, *other);
            return;
        }
    }
}

static void leave_space(struct task *task)
{
    struct space *space = task->space;
    standby_threads_forget(task);
    agent_release_slot(task);
    task_stop_naming_space(task);
    vec_remove_value(&space->tasks, task);
    if (!space->tasks.count)
        space_destroy(task->engine, space);
}

struct task *task_create(struct engine *engine, pid_t pid, pid_t tid, struct process *process,
                         struct space *space)
{
    struct task *task = NEW(struct task);
    task->engine = engine;
    task->thread = (struct thread){.pid = pid, .tid = tid, .abi = abis[0]};
    task->thread.index = engine->free_indices.count
                             ? engine->free_indices.items[--engine->free_indices.count]
                             : engine->next_index++;
    task->memory.read = remote_read_for_event;
    task->process = process ? process : NEW(struct process);
    task->process->task_count++;
    join_space(task, space ? space : space_create(engine, address_space_create(tid)));
    map_put(&engine->tasks, (uint64_t)tid, task);
    return task;
}

void task_destroy(struct task *task)
{
    struct engine *engine = task->engine;
    map_remove(&engine->tasks, (uint64_t)task->thread.tid);
    task_set_state(task, TASK_EXITING);
    vec_push(&engine->free_indices, task->thread.index);
    leave_space(task);
    if (--task->process->task_count == 0)
        free(task->process);
    calls_deinit(&task->calls);
    seccomp_deinit(&task->seccomp);
    stop_delay_deinit(&task->delay);
    free(task);
}

void task_enter_new_space(struct task *task, struct address_space *symbols)
{
    leave_space(task);
    join_space(task, space_create(task->engine, symbols));
}

const struct registers *task_registers(struct task *task)
{
    if (!task->registers_fetched) {
        if (!task_cpu(task)->fetch(task->thread.tid, &task->registers))
            task->registers = (struct registers){0};
        task->registers_fetched = true;
        rewind_undo(task);
    }
    return &task->registers;
}

struct registers *task_edit_registers(struct task *task)
{
    task_registers(task);
    task->registers_changed = true;
    return &task->registers;
}

bool task_store_registers(const struct task *task, const struct registers *registers)
{
    TASK_INVARIANT(task, !task_is_resumed(task), "can be given registers");
    return task_owns_its_id(task) && task_cpu(task)->store(task->thread.tid, registers);
}

void task_flush_registers(struct task *task)
{
    if (!task->registers_changed)
        return;
    staging_prepare_pc(task);
    struct registers registers = task->registers;
    rewind_redo(task, &registers);
    task_store_registers(task, &registers);
    task->registers_changed = false;
}

bool task_is_restarting(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const uint64_t *word = task_registers(task)->word;
    return syscall_signed(task->thread.abi, word[cpu->syscall_active]) >= 0 &&
           syscall_is_restarting(syscall_signed(task->thread.abi, word[cpu->syscall_result]));
}

void task_learn_abi(struct task *task)
{
    const struct abi *abi = task_cpu(task)->running_abi(task_registers(task));
    if (abi) {
        task->thread.abi = abi;
        return;
    }
    task_notice(task, "it is not traced: xtrace has no port to its instruction set");
    task->space->reach = REACH_NOTHING;
    task->leave_now = true;
}

void task_notice(struct task *task, const char *format, ...)
{
    char text[768];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    task_log(task, DEBUG_DECISIONS, "%s", text);
    struct engine *engine = task->engine;
    uint64_t key = hash_bytes(text, strlen(text)) ^ (uintptr_t)task->thread.comm;
    if (map_get(&engine->notices_given, key))
        return;
    map_put(&engine->notices_given, key, engine);
    engine->unflushed = true;
    sink_notice(engine->config.sink, "%d (%s): %s", task->thread.pid, task->thread.comm, text);
}

void task_notice_stops(struct task *task, const char *calls, const char *reason)
{
    /* A script written for strace expects stops, and no remarks on them among its messages. */
    const struct engine_config *config = &task->engine->config;
    if (config->like_strace && config->mode == ENGINE_AUTO)
        task_log(task, DEBUG_DECISIONS, "%s take stops: %s", calls, reason);
    else
        task_notice(task, "%s are traced with stops, which is slower: %s", calls, reason);
}

int task_compare_tids(const void *a, const void *b)
{
    return (*(struct task *const *)a)->thread.tid - (*(struct task *const *)b)->thread.tid;
}
