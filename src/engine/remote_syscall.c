#include "engine/remote_syscall.h"

#include "base/procfs.h"
#include "engine/agent_link.h"
#include "engine/dispatch.h"
#include "engine/remote_memory.h"
#include "engine/task.h"
#include "probe/sites.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static target_addr vdso_address(struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer auxv = {0};
    if (!procfs_read(task->thread.tid, "auxv", &auxv))
        return 0;
    size_t word = task->thread.abi->word_size;
    for (size_t at = 0; at + 2 * word <= auxv.length; at += 2 * word) {
        uint64_t type = 0;
        uint64_t value = 0;
        memcpy(&type, auxv.data + at, word);
        memcpy(&value, auxv.data + at + word, word);
        if (type == AT_SYSINFO_EHDR)
            return value;
    }
    return 0;
}

/* The vDSO has one in every kind of program. It need not even be meant as an instruction. */
static target_addr find_syscall_instruction(struct task *task)
{
    struct space *space = task->space;
    if (space->agent)
        return agent_syscall_instruction(space->agent);
    if (!space->syscall_instruction) {
        const struct abi_cpu *cpu = task_cpu(task);
        uint8_t code[8192];
        target_addr vdso = vdso_address(task);
        size_t size = task->memory.read(&task->memory, vdso, code, sizeof code);
        for (size_t at = 0; at + cpu->syscall_size <= size && !space->syscall_instruction;
             at += cpu->breakpoint_size)
            if (memcmp(code + at, cpu->syscall, cpu->syscall_size) == 0)
                space->syscall_instruction = vdso + at;
    }
    return space->syscall_instruction;
}

/* Runs the task to the end of the syscall at its pc. */
static int64_t run_to_exit(struct task *task)
{
    pid_t tid = task->thread.tid;
    /*
     * With every signal blocked, the kernel queues a signal that was about to be delivered again.
     */
    int signal = task->signal_to_send;
    task->signal_to_send = 0;
    for (bool entered = false;;) {
        struct stop stop;
        ptrace(PTRACE_SYSCALL, tid, NULL, (void *)(uintptr_t)signal);
        if (!stops_wait_for(task->engine, tid, &stop)) {
            task->state = TASK_EXITING;
            return -ESRCH;
        }
        signal = 0;
        struct __ptrace_syscall_info info;
        if (stop_is_syscall(&stop) && syscall_info(tid, &info)) {
            if (entered && info.op == PTRACE_SYSCALL_INFO_EXIT)
                return info.exit.is_error ? info.exit.rval
                                          : (int64_t)abi_word(task->thread.abi, info.exit.rval);
            entered = info.op == PTRACE_SYSCALL_INFO_ENTRY;
        } else if (stop_event(&stop) == PTRACE_EVENT_STOP) {
            task->restop = true;
        } else if (!stop_event(&stop)) {
            siginfo_t sent;
            signal = WSTOPSIG(stop.status);
            if (signal != SIGSTOP &&
                (ptrace(PTRACE_GETSIGINFO, tid, NULL, &sent) != 0 || sent.si_code > 0))
                return -EFAULT; /* of this call's own making */
            signal_mask_set(tid, UINT64_MAX);
        }
    }
}

static int64_t run(struct task *task, target_addr instruction, int number, const uint64_t *args)
{
    const struct abi_cpu *cpu = task_cpu(task);
    pid_t tid = task->thread.tid;
    struct registers registers = *task_edit_registers(task);
    /* The kernel restarts a syscall, and honours a group stop, only in its signal loop. */
    if (task->group_stopped || (int64_t)registers.word[cpu->syscall_active] >= 0)
        task->restop = true;
    task->group_stopped = false;

    registers.word[cpu->pc] = instruction;
    registers.word[cpu->syscall_active] = (uint64_t)-1;
    registers.word[cpu->syscall_number] = (uint64_t)number;
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        registers.word[cpu->syscall_args[i]] = args[i];
    uint64_t blocked = signal_mask_get(tid);
    if (!cpu->store(tid, &registers))
        return -ESRCH;
    /* Where dispatch cannot be suspended, a blocked SIGSYS would cost the program its handler. */
    signal_mask_set(tid, task->signal_to_send ? UINT64_MAX : blocked | ~SIGNAL_BIT(SIGSYS));
    struct dispatch_config dispatch = dispatch_suspend_programs(task);
    void *saved = cpu->save_volatile ? cpu->save_volatile(tid) : NULL;
    int64_t result = run_to_exit(task);
    if (saved)
        cpu->restore_volatile(tid, saved);
    dispatch_restore_programs(task, dispatch);
    signal_mask_set(tid, blocked);
    return result;
}

int64_t remote_syscall(struct task *task, const struct remote_syscall *call)
{
    if (task->state == TASK_EXITING)
        return -ESRCH;
    int number = abi_syscall_number(task->thread.abi, call->name);
    target_addr instruction = find_syscall_instruction(task);
    if (number < 0 || !instruction)
        return -ENOSYS;

    uint64_t args[SYSCALL_ARG_COUNT];
    memcpy(args, call->args, sizeof args);
    target_addr scratch =
        align_down(task_sp(task) - task_cpu(task)->red_zone - call->data_size, 16);
    if (call->data)
        args[call->data_arg] = scratch;
    if (!seccomp_allows(task, number, args, instruction))
        return -EACCES;
    if (!call->data)
        return run(task, instruction, number, args);

    /* What lies below the stack is put back, in case it is someone's after all. */
    uint8_t before[REMOTE_DATA_LIMIT];
    if (!memory_read(&task->memory, scratch, before, call->data_size) ||
        !remote_write(task, scratch, call->data, call->data_size))
        return -EFAULT;
    int64_t result = run(task, instruction, number, args);
    remote_read(task, scratch, call->data, call->data_size);
    remote_write(task, scratch, before, call->data_size);
    return result;
}

int64_t remote_mmap(struct task *task, target_addr address, size_t size, int protection,
                    const int *fd)
{
    const char *name = abi_syscall_number(task->thread.abi, "mmap2") >= 0 ? "mmap2" : "mmap";
    int flags = MAP_NORESERVE | (fd ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS) |
                (address ? MAP_FIXED_NOREPLACE : 0);
    return REMOTE_SYSCALL(task, name, address, size, (uint64_t)protection, (uint64_t)flags,
                          (uint64_t)(fd ? *fd : -1));
}

const char *remote_failure(int64_t result)
{
    return result == -EACCES ? "its seccomp filter or security policy may forbid what that takes"
                             : strerror((int)-result);
}
