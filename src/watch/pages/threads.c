/* Each thread, and where one of them spends its time. */
#include "watch/pages/stack_rows.h"

enum {
    THREAD_CPU,
    THREAD_QUEUED,
    THREAD_LOCKED,
    THREAD_DISK
};

static void fill_stacks(struct page *page, const struct readings *readings)
{
    static const unsigned metrics[] = {0, 0};
    stack_rows_fill(page,
                    &(struct stack_query){&readings->thread.paths, metrics, .is_sampled = true});
    buffer_add(&page->caption, "Wall-clock time, running or blocked, from samples.");
}

static const struct page_type stacks_page = {
    .probes = PROBES_THREAD,
    .needs_cpu_stacks = true,
    .columns = {"stack", NULL, {{"now", FIGURE_SHARE}, {"total", FIGURE_TOTAL, UNIT_NANOSECONDS}}},
    .fill = fill_stacks,
};

static void describe(struct row *row, const struct thread_time *time)
{
    enum activity activity = thread_time_main_activity(time);
    const char *syscall = time->syscall[activity];
    row_name(row, "%d %s", time->thread->tid, time->comm);
    if (time->recent[activity])
        row_remark(row, "%s%s%s", syscall ? syscall : "", syscall ? ": " : "",
                   activity_is_on_cpu(activity) ? "running" : activity_name(activity));
}

static void fill_threads(struct page *page, const struct readings *readings)
{
    vec_for_each (time, &readings->threads.threads) {
        if (!time->thread)
            continue;
        uint64_t tid = (uint64_t)time->thread->tid;
        struct row *row = table_row(&page->table, tid);
        describe(row, time);
        row->subject = (struct subject){&stacks_page, .id = tid};
        for (enum activity activity = 0; activity_is_on_cpu(activity); activity++)
            row_add(row, THREAD_CPU, time->total[activity]);
        row_set(row, THREAD_QUEUED, time->total[ACTIVITY_RUN_QUEUE]);
        row_set(row, THREAD_LOCKED, time->total[ACTIVITY_LOCK]);
        row_set(row, THREAD_DISK, time->total[ACTIVITY_DISK]);
        page->headline.reading++;
    }
    buffer_add(&page->caption,
               "Time on a CPU, waiting for one, and blocked on locks and on disks.");
}

const struct page_type threads_page = {
    .title = "Threads",
    .headline = {"alive", FIGURE_AMOUNT},
    .columns = {"thread",
                "mostly",
                {[THREAD_CPU] = {"CPU", FIGURE_SHARE},
                 [THREAD_QUEUED] = {"queue", FIGURE_SHARE},
                 [THREAD_LOCKED] = {"locks", FIGURE_SHARE},
                 [THREAD_DISK] = {"disk", FIGURE_SHARE}}},
    .fill = fill_threads,
};
