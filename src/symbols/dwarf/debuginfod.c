#include "symbols/dwarf/debuginfod.h"

#include "symbols/dwarf/debug_file.h"
#include "symbols/object_parts.h"

#include <dlfcn.h>
#include <unistd.h>

/* As in debuginfod.h, which the build then does not need. */
struct debuginfod_client;
typedef int progress_function(struct debuginfod_client *client, long done, long total);

static struct {
    bool is_sought;
    struct debuginfod_client *client; /* NULL if there is no library */
    int (*find)(struct debuginfod_client *client, const unsigned char *id, int size, char **path);
} library;

static struct {
    const char *name;
    struct fetch_progress *progress;
} download;

static struct map fetched_paths; /* by build id */

bool debuginfod_is_configured(void)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    return urls && urls[strspn(urls, " ")];
}

static int report_progress(struct debuginfod_client *client UNUSED, long done, long total)
{
    return !download.progress->report(download.progress, download.name,
                                      done > 0 ? (uint64_t)done : 0,
                                      total > 0 ? (uint64_t)total : 0);
}

static bool load_library(void)
{
    if (library.is_sought)
        return library.client != NULL;
    library.is_sought = true;
    void *handle = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!handle)
        return false;
    struct debuginfod_client *(*begin)(void) = dlsym(handle, "debuginfod_begin");
    void (*set_progress)(struct debuginfod_client *, progress_function *) =
        dlsym(handle, "debuginfod_set_progressfn");
    library.find = dlsym(handle, "debuginfod_find_debuginfo");
    if (begin && set_progress && library.find && (library.client = begin()))
        set_progress(library.client, report_progress);
    return library.client != NULL;
}

static bool fetch(const char *build_id)
{
    if (!build_id || debuginfod_fetched_path(build_id))
        return true;
    if (!load_library())
        return false;
    char *path;
    /* A size of 0 says that the id is in hex. */
    int fd = library.find(library.client, (const unsigned char *)build_id, 0, &path);
    if (fd >= 0) {
        close(fd);
        map_put(&fetched_paths, (uintptr_t)build_id, path);
    }
    return true;
}

bool debuginfod_fetch(struct object_file *file, struct fetch_progress *progress)
{
    download.name = file->name;
    download.progress = progress;
    return fetch(missing_debug_file(file)) && fetch(missing_shared_debug_file(file));
}

const char *debuginfod_fetched_path(const char *build_id)
{
    return map_get(&fetched_paths, (uintptr_t)build_id);
}
