#include "sources/recording/block_writer.h"

#include "base/background.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_FOR_A_THREAD = 64 << 10
};

struct held_block {
    struct held_block *next;
    uint64_t end;
    size_t size;
    char bytes[];
};

struct block_writer {
    const char *name; /* for messages */
    char *path;       /* past any link */
    char *temporary;  /* NULL while the file has no name, and once it has its own */
    int fd;
    bool is_named, is_committed, was_crowded, has_failed;
    struct error error;
    ZSTD_CCtx *compressor;
    struct buffer bytes;

    bool has_closer;
    pthread_t closer;
    int replaced_fd;

    /* While there is a worker, nothing else of the writer may be touched. */
    bool has_worker;
    pthread_t worker;
    struct block_label label;
    struct buffer contents;

    uint64_t window;
    struct held_block *oldest, *newest;
    size_t held_size;
};

static bool note_failure(struct block_writer *writer)
{
    if (!writer->has_failed)
        error_set_errno(&writer->error, "cannot write to %s", writer->name);
    writer->has_failed = true;
    return false;
}

static bool is_well(const struct block_writer *writer, struct error *error)
{
    if (writer->has_failed)
        *error = writer->error;
    return !writer->has_failed;
}

static char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? xstrndup(path, (size_t)(slash + 1 - path)) : xstrdup("./");
}

/* A file with no name leaves nothing behind if xtrace is killed. Some file systems have none. */
static int open_aside(struct block_writer *writer)
{
    AUTO_FREE char *folder = folder_of(writer->path);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    writer->temporary = xasprintf("%s.xtrace-XXXXXX", folder);
    return mkostemp(writer->temporary, O_CLOEXEC);
}

struct block_writer *block_writer_create(const char *path, uint64_t window, struct error *error)
{
    struct block_writer *writer = NEW(struct block_writer);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    char *real = realpath(path, NULL);
    *writer = (struct block_writer){path, real ? real : xstrdup(path), .window = window};
    writer->is_named = exists && !S_ISREG(status.st_mode); /* a device or a pipe */
    if (writer->is_named)
        writer->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else
        writer->fd = exists && access(path, W_OK) != 0 ? -1 : open_aside(writer);
    if (writer->fd < 0 || !(writer->compressor = ZSTD_createCCtx())) {
        error_set_errno(error, "cannot create %s", path);
        block_writer_destroy(writer);
        return NULL;
    }
    if (isatty(writer->fd)) {
        error_set(error, 0, "cannot record to %s: it is a terminal", path);
        block_writer_destroy(writer);
        return NULL;
    }
    add_file_head(&writer->bytes);
    return writer;
}

static void drop_oldest(struct block_writer *writer)
{
    struct held_block *block = writer->oldest;
    writer->oldest = block->next;
    writer->held_size -= block->size;
    free(block);
}

static void await_worker(struct block_writer *writer)
{
    if (writer->has_worker)
        pthread_join(writer->worker, NULL);
    writer->has_worker = false;
}

void block_writer_destroy(struct block_writer *writer)
{
    await_worker(writer);
    if (writer->has_closer)
        pthread_join(writer->closer, NULL);
    if (writer->fd >= 0 && writer->temporary)
        unlink(writer->temporary);
    if (writer->fd >= 0)
        close(writer->fd);
    while (writer->oldest)
        drop_oldest(writer);
    ZSTD_freeCCtx(writer->compressor);
    buffer_deinit(&writer->bytes);
    buffer_deinit(&writer->contents);
    free(writer->temporary);
    free(writer->path);
    free(writer);
}

static void write_all(struct block_writer *writer, const char *bytes, size_t size)
{
    while (size && !writer->has_failed) {
        ssize_t wrote = write(writer->fd, bytes, size);
        if (wrote < 0 && errno != EINTR)
            note_failure(writer);
        bytes += wrote > 0 ? wrote : 0;
        size -= wrote > 0 ? (size_t)wrote : 0;
    }
}

static void hold(struct block_writer *writer, uint64_t end)
{
    struct held_block *block = xcalloc(1, sizeof *block + writer->bytes.length);
    *block = (struct held_block){.end = end, .size = writer->bytes.length};
    memcpy(block->bytes, writer->bytes.data, block->size);
    *(writer->oldest ? &writer->newest->next : &writer->oldest) = block;
    writer->newest = block;
    writer->held_size += block->size;
    while (writer->oldest != block && excess(end, writer->oldest->end) >= writer->window)
        drop_oldest(writer);
    while (writer->oldest != block && writer->held_size > (size_t)WINDOW_MEGABYTES << 20) {
        drop_oldest(writer);
        writer->was_crowded = true;
    }
}

static void *put_block(void *context)
{
    struct block_writer *writer = context;
    add_block(&writer->bytes, writer->compressor, writer->label, &writer->contents);
    if (writer->window && writer->label.kind == BLOCK_EVENTS) {
        hold(writer, writer->label.end);
    } else {
        for (; writer->oldest; drop_oldest(writer))
            write_all(writer, writer->oldest->bytes, writer->oldest->size);
        write_all(writer, writer->bytes.data, writer->bytes.length);
    }
    writer->bytes.length = writer->contents.length = 0;
    return NULL;
}

bool block_writer_add(struct block_writer *writer, struct block_label label,
                      struct buffer *contents, struct error *error)
{
    await_worker(writer);
    struct buffer emptied = writer->contents;
    writer->contents = *contents;
    writer->label = label;
    *contents = emptied;
    writer->has_worker = !writer->has_failed && writer->contents.length >= SMALLEST_FOR_A_THREAD &&
                         background_start(&writer->worker, put_block, writer);
    if (writer->has_worker)
        return true;
    put_block(writer);
    return is_well(writer, error);
}

static void *close_replaced(void *context)
{
    close(((struct block_writer *)context)->replaced_fd);
    return NULL;
}

/* To free a large file takes long, and the targets would wait, so another thread lets go of it. */
static bool rename_over(struct block_writer *writer)
{
    writer->replaced_fd = open(writer->path, O_PATH | O_CLOEXEC);
    bool is_done = rename(writer->temporary, writer->path) == 0 || note_failure(writer);
    if (writer->replaced_fd < 0)
        return is_done;
    writer->has_closer = background_start(&writer->closer, close_replaced, writer);
    if (!writer->has_closer)
        close_replaced(writer);
    return is_done;
}

/* A link cannot replace a file, so a file with no name takes a temporary one first. */
static bool give_name(struct block_writer *writer)
{
    if (!writer->temporary) {
        AUTO_FREE char *folder = folder_of(writer->path);
        AUTO_FREE char *self = xasprintf("/proc/self/fd/%d", writer->fd);
        char *temporary = xasprintf("%s.xtrace-%d", folder, getpid());
        if (linkat(AT_FDCWD, self, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) != 0) {
            note_failure(writer);
            free(temporary);
            return false;
        }
        writer->temporary = temporary;
    }
    if (!rename_over(writer))
        return false;
    free(writer->temporary);
    writer->temporary = NULL;
    return true;
}

bool block_writer_commit(struct block_writer *writer, struct error *error)
{
    await_worker(writer);
    writer->is_committed = true;
    if (!writer->is_named && !writer->window && !writer->has_failed)
        writer->is_named = give_name(writer);
    return is_well(writer, error);
}

bool block_writer_close(struct block_writer *writer, struct error *error)
{
    await_worker(writer);
    /* As much of a window as the disk took is worth more than none. */
    if (writer->is_committed && !writer->is_named && writer->window)
        writer->is_named = give_name(writer);
    if (writer->is_named) {
        if (close(writer->fd) != 0)
            note_failure(writer);
        writer->fd = -1;
    }
    return is_well(writer, error);
}

bool block_writer_was_crowded(struct block_writer *writer)
{
    await_worker(writer);
    return writer->was_crowded;
}
