#include "sources/ptrace/syscalls/dispatch.h"

#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <sys/prctl.h>

/* From Linux 6.4, which is newer than some build machines' headers. */
enum {
    REQUEST_SET_DISPATCH = 0x4210,
    REQUEST_GET_DISPATCH = 0x4211
};

enum {
    DISPATCH_INCLUSIVE = 2
};

static bool request(struct task *task, int which, struct dispatch_config *config)
{
    errno = ESRCH;
    return task_owns_its_id(task) && ptrace((enum __ptrace_request)which, task->thread.tid,
                                            (void *)sizeof *config, config) == 0;
}

bool dispatch_is_on(const struct task *task)
{
    return task->standby.has_tripwire || (task->slot && task->slot->dispatching);
}

bool dispatch_is_bypassed(const struct task *task)
{
    return !dispatch_is_on(task) ||
           (task->slot ? task->slot->bypassing : task->standby.bypasses_tripwire);
}

static struct dispatch_config programs_config(struct task *task)
{
    struct dispatch_config config = {0};
    if (!dispatch_is_on(task))
        request(task, REQUEST_GET_DISPATCH, &config);
    return config;
}

static bool port_has_dispatch(const struct task *task)
{
    return standby_image_header(task_cpu(task)->standby)->syscall;
}

bool dispatch_may_be_unseen(struct task *task)
{
    /* No thread inherits it. */
    return port_has_dispatch(task) && (task->has_run_unwatched || task->standby.owns_dispatch) &&
           !dispatch_is_on(task) &&
           !request(task, REQUEST_GET_DISPATCH, &(struct dispatch_config){0}) && errno != ESRCH;
}

struct dispatch_config dispatch_suspend_programs(struct task *task)
{
    struct dispatch_config config = programs_config(task);
    if (config.mode != PR_SYS_DISPATCH_OFF)
        request(task, REQUEST_SET_DISPATCH, &(struct dispatch_config){0});
    return config;
}

void dispatch_restore_programs(struct task *task, struct dispatch_config config)
{
    if (config.mode == PR_SYS_DISPATCH_OFF)
        return;
    /* The kernel reports a range that is to be caught as one to be spared that wraps round. */
    if (config.offset + config.length < config.offset)
        config = (struct dispatch_config){DISPATCH_INCLUSIVE, config.selector,
                                          config.offset + config.length, -config.length};
    request(task, REQUEST_SET_DISPATCH, &config);
}

static int64_t configure(struct task *task, struct dispatch_config config)
{
    if (request(task, REQUEST_SET_DISPATCH, &config))
        return 0;
    if (errno != EIO)
        return -errno;
    if (!task->at_safe_point)
        return -EBUSY;
    /* From Linux 5.11 a thread can do it for itself. */
    return REMOTE_SYSCALL(task, "prctl", PR_SET_SYSCALL_USER_DISPATCH, config.mode, config.offset,
                          config.length, config.selector);
}

static void tell_standby(struct task *task)
{
    struct standby_link *link = standby_of(task);
    if (link && !link->dispatches)
        link->dispatches = STANDBY_WRITE(task, link, tables.dispatches, &(uint64_t){true});
}

static bool wants_tripwire(const struct task *task)
{
    const struct space *space = task->space;
    const struct engine_config *config = &task->engine->config;
    return !space->agent && (space->reach == REACH_TRAPS || !task->thread.abi->agent) &&
           task->process->forced.is_fronted && task->standby.record < STANDBY_THREAD_LIMIT &&
           !task->standby.owns_dispatch && !config->kill_on_exit && !config->seccomp_filtered;
}

/* As against a catch-all for crashes, or one that only keeps signals from killing, as Ruby's. */
static bool has_handler_for_sigsys_alone(struct task *task)
{
    uint64_t handler = forced_handler(task, SIGSYS);
    if (handler <= (uintptr_t)SIG_IGN || handler == forced_handler(task, SIGSEGV) ||
        handler == forced_handler(task, SIGTRAP))
        return false;
    struct kernel_sigaction other = {0};
    if (signal_read_action(task, SIGPIPE, &other) && standby_of(task))
        standby_take_thunk_out(task, standby_of(task), &other);
    return handler != action_word(task, &other, ACTION_HANDLER);
}

/* Returns NULL, or why xtrace's dispatch could take the place of the program's own. */
static const char *find_own_dispatch(struct task *task)
{
    if (task->dispatch_lingers)
        return NULL;
    if (dispatch_may_be_unseen(task) && has_handler_for_sigsys_alone(task))
        return "it may use syscall dispatch itself, which Linux before 6.4 cannot show";
    return programs_config(task).mode != PR_SYS_DISPATCH_OFF ? "it uses syscall dispatch itself"
                                                             : NULL;
}

static const char *explain(int64_t result)
{
    if (result == -EINVAL || result == -EPERM)
        return "this kernel lacks or forbids syscall user dispatch (Linux 5.11)";
    return result ? remote_failure(result) : NULL;
}

bool dispatch_go_without(struct task *task, const char *obstacle)
{
    /* A port that never has dispatch leads its threads to the standby in other ways. */
    return !port_has_dispatch(task) || standby_go_without(task, obstacle);
}

void dispatch_update_tripwire(struct task *task)
{
    struct task_standby *own = &task->standby;
    const struct standby_link *link = standby_of(task);
    if (!wants_tripwire(task)) {
        if (own->has_tripwire)
            dispatch_disable(task);
        return;
    }
    if (own->has_tripwire || own->refuses_tripwire)
        return;
    const char *obstacle = find_own_dispatch(task);
    own->refuses_tripwire = obstacle;
    if (obstacle) {
        dispatch_go_without(task, obstacle);
        return;
    }
    tell_standby(task);
    own->has_tripwire = true;
    own->bypasses_tripwire = false;
    standby_threads_sync(task);
    struct dispatch_config config = {
        .mode = PR_SYS_DISPATCH_ON,
        .selector = STANDBY_ADDRESS(link, state.threads) +
                    (own->record - 1) * sizeof(struct standby_thread) +
                    offsetof(struct standby_thread, selector),
        .offset = link->image,
        .length = STANDBY_CODE_SIZE,
    };
    int64_t result = configure(task, config);
    own->has_tripwire = result == 0;
    own->refuses_tripwire = !own->has_tripwire;
    if (result < 0 && result != -ESRCH && !task->space->is_frozen)
        dispatch_go_without(task, explain(result));
}

static void cover_returns_in(struct task *task, struct address_range vdso)
{
    const struct abi_standby *port = task_cpu(task)->standby;
    AUTO_FREE uint8_t *code = xcalloc(range_size(vdso), 1);
    size_t size =
        code_pages_read(&task->space->sites->pages, task, vdso.start, code, range_size(vdso));
    for (size_t i = 0; i < port->undispatched_return_count; i++) {
        const uint8_t *found =
            memmem(code, size, port->undispatched_returns[i], sizeof *port->undispatched_returns);
        if (found)
            sites_add(task, vdso.start + (size_t)(found - code) +
                                sizeof *port->undispatched_returns - task_cpu(task)->syscall_size);
    }
}

void dispatch_cover_returns(struct task *task)
{
    if (!task->standby.has_tripwire || !task_cpu(task)->standby->undispatched_return_count ||
        !standby_of(task) || task->space->retreating)
        return;
    vec_for_each (module, &task->space->sites->modules) {
        if (module->takes_syscall_sites && !module->is_file && !module->has_syscall_sites) {
            module->has_syscall_sites = true;
            cover_returns_in(task, module->code);
        }
    }
}

void dispatch_give_way(struct task *task)
{
    struct task_standby *own = &task->standby;
    own->owns_dispatch = true;
    /* An older kernel cannot switch it off from here. The program's request replaces it. */
    own->tripwire_lingers = own->has_tripwire && !dispatch_disable(task);
    own->has_tripwire = false;
    task->dispatch_lingers &= !own->tripwire_lingers;
    standby_threads_sync(task);
}

void dispatch_after_giving_way(struct task *task, int64_t result)
{
    if (task->standby.tripwire_lingers && result != 0) {
        task->dispatch_lingers = true;
        dispatch_disable(task);
    }
    task->standby.tripwire_lingers = false;
}

const char *dispatch_enable(struct task *task)
{
    const struct agent_link *link = task->space->agent;
    const char *obstacle = find_own_dispatch(task);
    if (obstacle)
        return obstacle;
    /* The record comes first, so that dispatch is never on without the standby knowing. */
    tell_standby(task);
    task->slot->dispatching = true;
    standby_threads_sync(task);
    int64_t result = configure(
        task, (struct dispatch_config){
                  .mode = PR_SYS_DISPATCH_ON,
                  .selector = task->slot->block + offsetof(struct agent_block, dispatch_selector),
                  .offset = link->image,
                  .length = link->tables - link->image,
              });
    task->slot->dispatching = result == 0;
    task->dispatch_lingers &= result != 0;
    dispatch_bypass(task, false);
    return explain(result);
}

bool dispatch_disable(struct task *task)
{
    if (!task->dispatch_lingers && !dispatch_is_on(task))
        return true;
    if (configure(task, (struct dispatch_config){0}) != 0)
        return false;
    task->dispatch_lingers = task->standby.has_tripwire = false;
    if (task->slot)
        task->slot->dispatching = false;
    return true;
}

void dispatch_bypass(struct task *task, bool bypass)
{
    struct agent_slot *slot = task->slot;
    if (task->standby.has_tripwire) {
        task->standby.bypasses_tripwire = bypass;
        standby_threads_sync(task);
    }
    if (!slot || !slot->dispatching || slot->bypassing == bypass)
        return;
    slot->bypassing = bypass;
    uint8_t selector = bypass ? SYSCALL_DISPATCH_FILTER_ALLOW : SYSCALL_DISPATCH_FILTER_BLOCK;
    AGENT_BLOCK_WRITE(task, dispatch_selector, &selector);
}
