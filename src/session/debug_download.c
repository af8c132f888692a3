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
};

static bool has_told_of_library;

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

static struct downloader downloader_for(struct session *session)
{
    /* A quick answer is not worth a line. */
    return (struct downloader){{report}, session, clock_now() + REPORT_PERIOD / 4};
}

static void fetch_for(struct downloader *downloader, struct object_file *file)
{
    if (is_interrupted() || debuginfod_fetch(file, &downloader->progress) || has_told_of_library)
        return;
    has_told_of_library = true;
    sink_notice(downloader->session->notices,
                "DEBUGINFOD_URLS is ignored: libdebuginfod.so.1 is missing");
}

static void fetch_for_space(struct downloader *downloader, struct address_space *space)
{
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count; i++)
        if (*modules[i].path == '/')
            fetch_for(downloader, modules[i].file);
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
    struct downloader downloader = downloader_for(session);
    vec_for_each (pid, &options->pids) {
        struct address_space *space = address_space_create(*pid);
        fetch_for_space(&downloader, space);
        address_space_destroy(space);
    }
    if (options->command)
        fetch_for_program(&downloader, options->program);
}

void download_missed_debug_data(struct session *session)
{
    struct downloader downloader = downloader_for(session);
    for (struct object_file *file; (file = debuginfod_take_miss());) {
        size_t before = debuginfod_fetched_count();
        fetch_for(&downloader, file);
        if (debuginfod_fetched_count() > before)
            sink_notice(session->notices,
                        "%s was loaded during the trace, so its debug data has only now been "
                        "fetched: another run will use it",
                        object_file_name(file));
    }
}

void download_debug_data_of_core(struct session *session, struct address_space *space)
{
    struct downloader downloader = downloader_for(session);
    if (debuginfod_is_configured())
        fetch_for_space(&downloader, space);
}
