#include "sources/core/core_events.h"

#include "decode/names.h"
#include "sources/facts/portrait.h"
#include "symbols/runtimes/runtimes.h"

#include <sys/wait.h>

static struct thread thread_of(const struct core_file *core, pid_t tid, struct address_space *space)
{
    return (struct thread){0, core->pid, tid, core->comm, core->abi, space};
}

void core_send_death(struct core_process *process, struct address_space *space, struct sink *sink,
                     uint64_t time)
{
    const struct core_file *core = &process->core;
    if (!signal_dumps_core(core->signal.si_signo))
        return;
    struct thread thread = thread_of(core, core->threads.items[0].tid, space);
    struct frame_registers registers;
    frame_registers_from(core->abi->cpu, &core->threads.items[0].registers, &registers);
    sink_send(sink, &(struct event){EVENT_SIGNAL, time, &thread, &process->saved.memory, &registers,
                                    .signal = &core->signal, .signal_is_fatal = true});
    thread.tid = core->pid;
    sink_send(sink, &(struct event){EVENT_THREAD_END, time, &thread,
                                    .end = {THREAD_EXITED, W_EXITCODE(0, core->signal.si_signo)}});
}

static bool is_in_syscall(const struct core_process *process, const struct core_thread *thread)
{
    const struct abi_cpu *cpu = process->core.abi->cpu;
    uint8_t code[INSTRUCTION_MAX_SIZE];
    if (!cpu->rewinds_before_stops)
        return thread->in_syscall;
    return memory_read(&process->saved.memory, thread->registers.word[cpu->pc], code,
                       cpu->syscall_size) &&
           memcmp(code, cpu->syscall, cpu->syscall_size) == 0;
}

void core_send_portraits(struct core_process *process, struct address_space *space,
                         struct sink *sink, uint64_t time)
{
    const struct core_file *core = &process->core;
    const struct abi_cpu *cpu = core->abi->cpu;
    vec_for_each (dumped, &core->threads) {
        struct thread thread = thread_of(core, dumped->tid, space);
        struct frame_registers registers;
        frame_registers_from(cpu, &dumped->registers, &registers);
        struct event event = {EVENT_SNAPSHOT,
                              time,
                              &thread,
                              &process->saved.memory,
                              &registers,
                              .snapshot = {.state = 'R',
                                           .in_syscall = is_in_syscall(process, dumped),
                                           .syscall_number = dumped->syscall_number}};
        for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
            event.snapshot.syscall_args[i] = dumped->registers.word[cpu->syscall_args[i]];
        struct stack_origin origin = stack_origin_of(&thread, NULL, event.memory);
        runtimes_prepare(&origin);
        CLEANUP(portrait_deinit) struct thread_portrait portrait;
        portrait_init(&portrait, &event);
        if (dumped == core->threads.items)
            portrait_add_tasks(&portrait, &thread, event.memory);
        event.snapshot.portrait = &portrait;
        sink_send(sink, &event);
    }
}
