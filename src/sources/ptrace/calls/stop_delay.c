#include "sources/ptrace/calls/stop_delay.h"

#include "base/clock.h"
#include "sources/ptrace/task.h"

#include <unistd.h>

#define LONG_GAP (100 * NS_PER_US)

/* Reading the figures adds a tenth to a stop, so it is left off while stops come promptly. */
enum {
    PROMPT_STOP_LIMIT = 500,
    KEPT_OPEN = 8
};

void stop_delay_deinit(struct stop_delay *delay)
{
    if (delay->fd > 0)
        close(delay->fd - 1);
    delay->fd = 0;
}

struct schedule stop_delay_figures(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    if (!delay->fd) {
        int fd = schedule_open(task->thread.tid);
        delay->fd = fd < 0 ? -1 : fd + 1;
    }
    struct schedule figures = {0};
    if (delay->fd > 0)
        schedule_read(delay->fd - 1, &figures);
    /* Descriptors must be left for what keeps the target safe. */
    if (task->thread.index >= KEPT_OPEN)
        stop_delay_deinit(delay);
    return figures;
}

void stop_delay_note_resume(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    bool is_wanted =
        task->engine->stop_cost && delay->prompt_stops < PROMPT_STOP_LIMIT && task->reported;
    delay->at_resume = is_wanted ? stop_delay_figures(task) : (struct schedule){0};
}

void stop_delay_note_cpu_time(struct task *task)
{
    if (!task->engine->config.measure_system_time)
        return;
    uint64_t on_cpu = stop_delay_figures(task).on_cpu;
    task->thread.cpu_time = on_cpu ? on_cpu : thread_system_time(task->thread.tid);
}

/* Each turn on a processor follows one wait, and only their sum is known. */
static uint64_t mean_wait(struct schedule before, struct schedule now)
{
    return excess(now.queued, before.queued) / max_u64(excess(now.turns, before.turns), 1);
}

uint64_t stop_delay_after_resume(struct task *task)
{
    struct schedule at_resume = task->delay.at_resume;
    return at_resume.turns ? mean_wait(at_resume, stop_delay_figures(task)) : 0;
}

uint64_t stop_delay_measure(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    uint64_t gap = excess(task->stop.time, task->resumed_at);
    delay->prompt_stops = gap < LONG_GAP ? delay->prompt_stops + 1 : 0;
    /* With records in between, there is no telling which of them the delay lies beside. */
    if (gap < LONG_GAP || !delay->at_resume.turns || task->state != TASK_STOPPED ||
        task->calls.now != task->resumed_at)
        return 0;
    /* Any ptrace request waits until the thread is off its processor, and its figures are final. */
    task_registers(task);
    struct schedule now = stop_delay_figures(task);
    if (now.turns != delay->at_resume.turns + 1)
        return mean_wait(delay->at_resume, now);
    return excess(gap, now.on_cpu - delay->at_resume.on_cpu);
}
