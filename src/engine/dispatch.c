#include "engine/dispatch.h"

#include "engine/agent_link.h"
#include "engine/agent_slots.h"
#include "engine/remote_syscall.h"
#include "engine/task.h"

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
    return ptrace((enum __ptrace_request)which, task->thread.tid, (void *)sizeof *config, config) ==
           0;
}

static struct dispatch_config programs_config(struct task *task)
{
    struct dispatch_config config = {0};
    if (!task->slot || !task->slot->dispatching)
        request(task, REQUEST_GET_DISPATCH, &config);
    return config;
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

const char *dispatch_enable(struct task *task)
{
    const struct agent_link *link = task->space->agent;
    if (programs_config(task).mode != PR_SYS_DISPATCH_OFF)
        return "it uses syscall dispatch itself";
    int64_t result = configure(
        task, (struct dispatch_config){
                  .mode = PR_SYS_DISPATCH_ON,
                  .selector = task->slot->block + offsetof(struct agent_block, dispatch_selector),
                  .offset = link->image,
                  .length = link->tables - link->image,
              });
    task->slot->dispatching = result == 0;
    task->dispatch_lingers &= result != 0;
    if (result == -EINVAL || result == -EPERM)
        return "this kernel lacks or forbids syscall user dispatch (Linux 5.11)";
    return result ? remote_failure(result) : NULL;
}

bool dispatch_disable(struct task *task)
{
    if (!task->dispatch_lingers && !(task->slot && task->slot->dispatching))
        return true;
    if (configure(task, (struct dispatch_config){0}) != 0)
        return false;
    task->dispatch_lingers = false;
    if (task->slot)
        task->slot->dispatching = false;
    return true;
}

void dispatch_bypass(struct task *task, bool bypass)
{
    struct agent_slot *slot = task->slot;
    if (!slot || !slot->dispatching || slot->bypassing == bypass)
        return;
    slot->bypassing = bypass;
    uint8_t selector = bypass ? SYSCALL_DISPATCH_FILTER_ALLOW : SYSCALL_DISPATCH_FILTER_BLOCK;
    AGENT_BLOCK_WRITE(task, dispatch_selector, &selector);
}
