#include "sources/ptrace/crash.h"

#include "sources/ptrace/handle_stop.h"
#include "sources/ptrace/resume.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/task.h"
#include "symbols/elf/elf_image.h"

#include <sys/mman.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];
static struct engine *guarded;
static pid_t guarded_pid;

/* Address space that is given up when memory runs out, to have enough for a detach. */
enum {
    RESERVE_SIZE = 2 << 20
};
static void *reserve = MAP_FAILED;
static bool is_out_of_memory;

static void discard(struct sink *self UNUSED, const struct event *event UNUSED)
{
}

struct sink crash_silent_sink = {discard};

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
}

static void release_reserve(void)
{
    if (reserve != MAP_FAILED)
        munmap(reserve, RESERVE_SIZE);
    reserve = MAP_FAILED;
}

/* What is under way goes on, and the engine detaches once it is between stops. */
static void on_out_of_memory(void)
{
    release_reserve();
    if (!guarded)
        return;
    is_out_of_memory = true;
    guarded->config.sink = &crash_silent_sink;
    guarded->rings.discard = true;
    guarded->fatal_signal = SIGABRT;
}

static void rescue_and_die(struct engine *engine, int signal)
{
    const char *message = is_out_of_memory ? "xtrace: out of memory; detaching from the target\n"
                                           : "xtrace: internal error; detaching from the target\n";
    (void)!write(STDERR_FILENO, message, strlen(message));
    release_reserve();
    invariants_suspend();
    engine->config.sink = &crash_silent_sink;
    engine->on_park = NULL;
    engine->rings.discard = true;
    /* The kernel still has the stop as it was reported, so handle it again, without the sinks. */
    struct task *task = engine->stop_in_hand;
    if (task && task_find(engine, task->stop.tid) == task &&
        (task->state == TASK_STOPPED || task->state == TASK_BORROWED || task->stop.holds_exit)) {
        struct stop stop = task->stop;
        handle_stop(engine, &stop);
    }
    engine_detach(engine);
    if (is_out_of_memory)
        _exit(EXIT_FAILURE);
    restore_actions();
    raise(signal);
}

static bool targets_can_heal(const struct engine *engine)
{
    vec_for_each (space, &engine->spaces)
        if ((*space)->sites && !standby_mapped_in(*space))
            return false;
    return true;
}

/*
 * In the middle of a step the engine's state is not to be trusted, so it only dies, and each
 * target's standby takes over. Where a target has none, a detach from here is its one chance.
 */
static void die_in_mid_step(struct engine *engine, int signal)
{
    if (!targets_can_heal(engine))
        rescue_and_die(engine, signal);
    const char *message = is_out_of_memory
                              ? "xtrace: out of memory; the target goes on without xtrace\n"
                              : "xtrace: internal error; the target goes on without xtrace\n";
    (void)!write(STDERR_FILENO, message, strlen(message));
    if (is_out_of_memory)
        _exit(EXIT_FAILURE);
    raise(signal);
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context UNUSED)
{
    struct engine *engine = guarded;
    /* A signal from outside can wait for a moment when the state is sure to be sound. */
    if (info->si_code <= 0 && info->si_pid != getpid()) {
        engine->fatal_signal = signal;
        return;
    }
    if (signal == SIGBUS && elf_image_absorb_fault(info->si_addr))
        return;
    guarded = NULL;
    restore_actions();
    die_in_mid_step(engine, signal);
}

/* libdw calls exit when it is out of memory. */
static void on_exit_call(void)
{
    struct engine *engine = guarded;
    if (!engine || getpid() != guarded_pid)
        return;
    guarded = NULL;
    is_out_of_memory = true;
    die_in_mid_step(engine, SIGABRT);
}

void crash_if_signalled(struct engine *engine)
{
    if (engine->fatal_signal && guarded) {
        guarded = NULL;
        rescue_and_die(engine, engine->fatal_signal);
    }
}

void crash_guard(struct engine *engine)
{
    static uint8_t stack[512 << 10];
    if (is_out_of_memory && guarded)
        crash_if_signalled(guarded);
    if (guarded)
        restore_actions();
    guarded = engine;
    if (!engine)
        return;
    if (!guarded_pid)
        atexit(on_exit_call);
    guarded_pid = getpid();
    if (reserve == MAP_FAILED)
        reserve =
            mmap(NULL, RESERVE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    alloc_on_failure(on_out_of_memory);
    if (reserve == MAP_FAILED) {
        on_out_of_memory();
        crash_if_signalled(engine);
    }
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[i]);
}
