#include "symbols/dwarf/debuginfod.h"

#include "base/intern.h"
#include "symbols/dwarf/debug_file.h"
#include "symbols/object_parts.h"

#include <dlfcn.h>
#include <sys/stat.h>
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

/* Both are by build id. */
static struct map fetched_paths;
static struct map asked;

static VEC(struct object_file *) misses;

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
    if (!build_id || map_get(&asked, (uintptr_t)build_id))
        return true;
    map_put(&asked, (uintptr_t)build_id, &asked);
    if (!load_library())
        return false;
    char *path;
    /* A size of 0 says that the id is in hex. */
    int fd = library.find(library.client, (const unsigned char *)build_id, 0, &path);
    if (fd >= 0) {
        close(fd);
        map_put(&fetched_paths, (uintptr_t)build_id, (void *)intern(path));
        free(path);
    }
    return true;
}

bool debuginfod_fetch(struct object_file *file, struct fetch_progress *progress)
{
    download.name = file->name;
    download.progress = progress;
    return fetch(missing_debug_file(file)) && fetch(missing_shared_debug_file(file));
}

/* The folders are those of debuginfod-client-config(7), in its order. An empty file is a miss. */
static const char *cached_path(const char *build_id)
{
    static const char *const folders[][2] = {
        {"DEBUGINFOD_CACHE_PATH", ""},
        {"HOME", "/.debuginfod_client_cache"},
        {"XDG_CACHE_HOME", "/debuginfod_client"},
        {"HOME", "/.cache/debuginfod_client"},
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *base = getenv(folders[i][0]);
        AUTO_FREE char *path =
            base ? xasprintf("%s%s/%s/debuginfo", base, folders[i][1], build_id) : NULL;
        struct stat file;
        if (path && stat(path, &file) == 0 && file.st_size)
            return intern(path);
    }
    return NULL;
}

const char *debuginfod_fetched_path(const char *build_id)
{
    const char *path = map_get(&fetched_paths, (uintptr_t)build_id);
    return path || !build_id || !debuginfod_is_configured() ? path : cached_path(build_id);
}

void debuginfod_note_miss(struct object_file *file, const char *build_id)
{
    if (build_id && debuginfod_is_configured() && !map_get(&asked, (uintptr_t)build_id))
        vec_push(&misses, file);
}

struct object_file *debuginfod_take_miss(void)
{
    return misses.count ? misses.items[--misses.count] : NULL;
}

size_t debuginfod_fetched_count(void)
{
    return fetched_paths.count;
}
