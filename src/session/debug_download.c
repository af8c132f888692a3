#include "session/debug_download.h"

#include "base/clock.h"
#include "report/paths/path_parts.h"
#include "symbols/address_space.h"
#include "symbols/dwarf/debuginfod.h"
#include "symbols/elf/needed.h"
#include "symbols/object_file.h"

#include <signal.h>

#define REPORT_PERIOD (2 * NS_PER_SECOND)

struct downloader {
    struct fetch_progress progress;
    struct session *session;
    uint64_t next_report;
    bool lacks_library;
};

/* The session blocks these, and takes them once it runs. */
static bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

static bool report(struct fetch_progress *progress, const char *name, uint64_t done, uint64_t total)
{
    struct downloader *downloader = CONTAINER_OF(progress, struct downloader, progress);
    struct session *session = downloader->session;
    if (clock_now() >= downloader->next_report) {
        downloader->next_report = clock_now() + REPORT_PERIOD;
        sink_notice(session->notices, "fetching the debug data of %s: %s%s%s", name,
                    amount_text(done, UNIT_BYTES).text, total ? " of " : "",
                    total ? amount_text(total, UNIT_BYTES).text : "");
        stream_flush(session->messages);
    }
    return !is_interrupted();
}

static void fetch_for(struct downloader *downloader, struct object_file *file)
{
    if (!downloader->lacks_library && !is_interrupted())
        downloader->lacks_library = !debuginfod_fetch(file, &downloader->progress);
}

static void fetch_for_process(struct downloader *downloader, pid_t pid)
{
    struct address_space *space = address_space_create(pid);
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count; i++)
        if (modules[i].is_patchable)
            fetch_for(downloader, modules[i].file);
    address_space_destroy(space);
}

static void fetch_for_program(struct downloader *downloader, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    struct object_file *program = real ? object_file_open(real) : NULL;
    if (!program || !object_file_abi(program))
        return;
    CLEANUP(load_order_deinit) struct load_order order;
    load_order_init(&order, program);
    vec_for_each (file, &order.files)
        fetch_for(downloader, *file);
}

void download_debug_data(struct session *session)
{
    const struct options *options = session->options;
    if (!debuginfod_is_configured())
        return;
    /* A quick answer is not worth a line. */
    struct downloader downloader = {{report}, session, clock_now() + REPORT_PERIOD / 4};
    vec_for_each (pid, &options->pids)
        fetch_for_process(&downloader, *pid);
    if (options->command)
        fetch_for_program(&downloader, options->program);
    if (downloader.lacks_library)
        sink_notice(session->notices, "DEBUGINFOD_URLS is ignored: libdebuginfod.so.1 is missing");
}
