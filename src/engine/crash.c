#include "engine/crash.h"

#include "engine/handle_stop.h"
#include "engine/resume.h"
#include "engine/task.h"
#include "symbols/elf_image.h"

#include <unistd.h>

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier_actions[COUNT_OF(fatal_signals)];
static struct engine *guarded;

static void discard(struct sink *self UNUSED, const struct event *event UNUSED)
{
}

struct sink crash_silent_sink = {discard};

static void restore_actions(void)
{
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &earlier_actions[i], NULL);
}

static void rescue_and_die(struct engine *engine, int signal)
{
    static const char message[] = "xtrace: internal error; detaching from the target\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    engine->config.sink = &crash_silent_sink;
    engine->on_park = NULL;
    engine->rings.discard = true;
    /* The kernel still has the stop as it was reported, so handle it again, without the sinks. */
    struct task *task = engine->stop_in_hand;
    if (task && task_find(engine, task->stop.tid) == task &&
        (task->state == TASK_STOPPED || task->stop.holds_exit)) {
        struct stop stop = task->stop;
        handle_stop(engine, &stop);
    }
    engine_detach(engine);
    restore_actions();
    raise(signal);
}

/*
 * None of this is safe in a signal handler, but the alternative is a target that dies at its next
 * breakpoint. Crashes are likeliest in decoders and outputs, which leave the engine's state sound.
 */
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
    rescue_and_die(engine, signal);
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
    if (guarded)
        restore_actions();
    guarded = engine;
    if (!engine)
        return;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier_actions[i]);
}
