#include "symbols/elf/needed.h"

#include "base/intern.h"
#include "host/procfs.h"
#include "host/served_mounts.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"

#include <unistd.h>

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define DEFAULT_DIRECTORIES "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

enum {
    CACHE_HEADER_SIZE = 48,
    CACHE_ENTRY_SIZE = 24,
};

struct loader {
    struct object_file *first;
    char *root; /* to put before an absolute path */
    struct buffer environment, cache;
    struct load_order *order;
};

static const char *variable(struct loader *loader, const char *name)
{
    size_t length = strlen(name);
    struct cursor entries = {.at = (const uint8_t *)loader->environment.data,
                             .left = loader->environment.length};
    while (entries.left) {
        const char *entry = cursor_string(&entries);
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

static struct object_file *try_path(struct loader *loader, const char *path)
{
    AUTO_FREE char *route = xasprintf("%s%s", *path == '/' ? loader->root : "", path);
    if (served_mounts_have_path(route) || access(route, R_OK) != 0)
        return NULL;
    /* A process shows its libraries by their real names, so the same are used here. */
    AUTO_FREE char *real = realpath(path, NULL);
    struct object_file *file = object_file_open_as(route, real ? real : path, loader->first->user);
    return file->abi == loader->first->abi ? file : NULL;
}

static void add_directory(struct buffer *path, const char *directory, const char *importer)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strncmp(directory, spellings[i], strlen(spellings[i])) != 0)
            continue;
        const char *slash = strrchr(importer, '/');
        buffer_add_bytes(path, slash ? importer : ".", slash ? (size_t)(slash - importer) : 1);
        directory += strlen(spellings[i]);
    }
    buffer_add(path, directory);
}

static struct object_file *try_directories(struct loader *loader, const char *directories,
                                           const struct object_file *origin, const char *name)
{
    AUTO_FREE char *list = xstrdup(directories ? directories : "");
    struct object_file *file = NULL;
    for (char *rest = list, *directory; !file && (directory = strsep(&rest, ":"));) {
        CLEANUP(buffer_deinit) struct buffer path = {0};
        add_directory(&path, directory, origin->path);
        buffer_printf(&path, "/%s", name);
        file = *directory ? try_path(loader, buffer_text(&path)) : NULL;
    }
    return file;
}

static struct object_file *try_cache(struct loader *loader, const char *name)
{
    /* Before glibc 2.32, a table in an older format comes first. */
    const struct buffer *bytes = &loader->cache;
    const char *start =
        bytes->length ? memmem(bytes->data, bytes->length, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
    if (!start)
        return NULL;
    struct cursor cache = {.at = (const uint8_t *)start,
                           .left = bytes->length - (size_t)(start - bytes->data)};
    struct cursor header = cursor_from(cache, strlen(CACHE_MAGIC));
    struct cursor entries = cursor_from(cache, CACHE_HEADER_SIZE);
    entries = cursor_take(&entries, cursor_unsigned(&header, 4) * CACHE_ENTRY_SIZE);
    struct object_file *file = NULL;
    while (!file && entries.left) {
        struct cursor entry = cursor_from(cursor_take(&entries, CACHE_ENTRY_SIZE), 4);
        if (strcmp(cursor_string_at(cache, cursor_unsigned(&entry, 4)), name) == 0)
            file = try_path(loader, cursor_string_at(cache, cursor_unsigned(&entry, 4)));
    }
    return file;
}

static struct object_file *find_library(struct loader *loader, struct object_file *importer,
                                        const char *name)
{
    if (strchr(name, '/'))
        return try_path(loader, name);
    struct object_file *first = loader->first;
    /* musl's loader is its C library. */
    const char *interpreter = dynamic_of(first)->interpreter;
    if (interpreter && strstr(interpreter, "ld-musl") && strncmp(name, "libc.", 5) == 0)
        return try_path(loader, interpreter);

    const struct dynamic *dynamic = dynamic_of(importer);
    struct object_file *file = NULL;
    if (!dynamic->runpath)
        file = try_directories(loader, dynamic->rpath, importer, name);
    if (!file && !dynamic->runpath)
        file = try_directories(loader, dynamic_of(first)->rpath, first, name);
    if (!file)
        file = try_directories(loader, variable(loader, "LD_LIBRARY_PATH"), first, name);
    if (!file)
        file = try_directories(loader, dynamic->runpath, importer, name);
    if (!file)
        file = try_cache(loader, name);
    if (!file && first->abi) {
        AUTO_FREE char *multiarch = xasprintf("/lib/%s-linux-gnu", first->abi->name);
        file = try_directories(loader, multiarch, first, name);
    }
    return file ? file : try_directories(loader, DEFAULT_DIRECTORIES, first, name);
}

static void load(struct loader *loader, struct object_file *importer, const char *name)
{
    struct load_order *order = loader->order;
    vec_for_each (loaded, &order->files)
        if (dynamic_of(*loaded)->soname && strcmp(dynamic_of(*loaded)->soname, name) == 0)
            return;
    struct object_file *file = find_library(loader, importer, name);
    vec_for_each (loaded, &order->files)
        if (*loaded == file)
            return;
    if (file)
        vec_push(&order->files, file);
    else
        vec_push(&order->missing, intern(name));
}

static void preload(struct loader *loader)
{
    const char *names = variable(loader, "LD_PRELOAD");
    AUTO_FREE char *list = xstrdup(names ? names : "");
    for (char *rest = list, *name; (name = strsep(&rest, ": "));)
        if (*name)
            load(loader, loader->first, name);
}

void load_order_init(struct load_order *order, struct object_file *file)
{
    *order = (struct load_order){0};
    struct loader loader = {.first = file, .order = order};
    bool has_process = file->user && procfs_read(file->user, "environ", &loader.environment);
    if (!has_process)
        procfs_read(getpid(), "environ", &loader.environment);
    loader.root = has_process ? xasprintf("/proc/%d/root", file->user) : xstrdup("");
    AUTO_FREE char *cache_path = xasprintf("%s/etc/ld.so.cache", loader.root);
    struct stat status;
    if (!served_mounts_have_path(cache_path) && stat(cache_path, &status) == 0 &&
        S_ISREG(status.st_mode))
        buffer_add_file(&loader.cache, cache_path);

    vec_push(&order->files, file);
    if (dynamic_of(file)->needed.count)
        preload(&loader);
    for (size_t i = 0; i < order->files.count; i++) {
        struct object_file *importer = order->files.items[i];
        vec_for_each (name, &dynamic_of(importer)->needed)
            load(&loader, importer, *name);
    }
    free(loader.root);
    buffer_deinit(&loader.environment);
    buffer_deinit(&loader.cache);
}

void load_order_deinit(struct load_order *order)
{
    vec_deinit(&order->files);
    vec_deinit(&order->missing);
}
