#include "engine/stop_delay.h"

#include "base/clock.h"
#include "engine/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define LONG_GAP (100 * NS_PER_US)

/* Reading the figures adds a tenth to a stop, so it is left off while stops come promptly. */
enum {
    PROMPT_STOP_LIMIT = 500
};

void stop_delay_deinit(struct stop_delay *delay)
{
    if (delay->fd > 0)
        close(delay->fd - 1);
    *delay = (struct stop_delay){0};
}

static struct run_figures read_figures(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    char text[96];
    if (!delay->fd) {
        snprintf(text, sizeof text, "/proc/%d/schedstat", task->thread.tid);
        int fd = open(text, O_RDONLY | O_CLOEXEC);
        delay->fd = fd < 0 ? -1 : fd + 1;
    }
    ssize_t size = delay->fd > 0 ? pread(delay->fd - 1, text, sizeof text - 1, 0) : 0;
    text[size > 0 ? size : 0] = '\0';
    char *rest;
    struct run_figures figures = {.time_running = strtoull(text, &rest, 10)};
    figures.times_scheduled = strtoull(strchrnul(rest + (*rest == ' '), ' '), NULL, 10);
    return figures;
}

void stop_delay_note_resume(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    bool is_wanted =
        task->engine->stop_cost && delay->prompt_stops < PROMPT_STOP_LIMIT && task->reported;
    delay->at_resume = is_wanted ? read_figures(task) : (struct run_figures){0};
}

uint64_t stop_delay_measure(struct task *task)
{
    struct stop_delay *delay = &task->delay;
    uint64_t gap = excess(task->stop.time, task->resumed_at);
    delay->prompt_stops = gap < LONG_GAP ? delay->prompt_stops + 1 : 0;
    /* With records in between, there is no telling which of them the delay lies beside. */
    if (gap < LONG_GAP || !delay->at_resume.times_scheduled || task->state != TASK_STOPPED ||
        task->calls.now != task->resumed_at)
        return 0;
    /* Any ptrace request waits until the thread is off its processor, and its figures are final. */
    task_registers(task);
    struct run_figures now = read_figures(task);
    if (now.times_scheduled != delay->at_resume.times_scheduled + 1)
        return 0;
    return excess(gap, now.time_running - delay->at_resume.time_running);
}
