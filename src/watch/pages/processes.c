/* The machine's processes. A row's subject is this page again, with the process as its id. */
#include "watch/page.h"

#include <pwd.h>

enum {
    PROCESS_CPU,
    PROCESS_RSS,
    PROCESS_DISK,
    PROCESS_THREADS
};

static void name_owner(struct row *row, uid_t owner)
{
    const struct passwd *user = getpwuid(owner);
    if (user)
        row_remark(row, "%s", user->pw_name);
    else
        row_remark(row, "%u", owner);
}

static void fill(struct page *page, const struct readings *readings)
{
    vec_for_each (process, &readings->processes) {
        uint64_t pid = (uint64_t)process->pid;
        struct row *row = table_row(&page->table, key_of_pair(pid, process->start_time));
        row_name(row, "%d %s", process->pid, process->command);
        if (!row->remark)
            name_owner(row, process->owner);
        row->subject = (struct subject){&processes_page, .id = pid};
        row_set(row, PROCESS_CPU, process->cpu_time);
        row_set(row, PROCESS_RSS, process->rss);
        row_set(row, PROCESS_DISK, process->has_disk_bytes ? process->disk_bytes : NO_FIGURE);
        row_set(row, PROCESS_THREADS, process->threads);
    }
    page->headline.reading = readings->processes.count;
    buffer_add(&page->caption,
               "Nothing is traced until Enter opens a process. There, q returns here.");
}

const struct page_type processes_page = {
    .title = "Processes",
    .probes = PROBES_NONE,
    .headline = {"alive", FIGURE_AMOUNT},
    .columns = {"process",
                "user",
                {[PROCESS_CPU] = {"CPU", FIGURE_SHARE},
                 [PROCESS_RSS] = {"RSS", FIGURE_AMOUNT, UNIT_BYTES},
                 [PROCESS_DISK] = {"disk", FIGURE_RATE, UNIT_BYTES},
                 [PROCESS_THREADS] = {"threads", FIGURE_AMOUNT}}},
    .fill = fill,
};
