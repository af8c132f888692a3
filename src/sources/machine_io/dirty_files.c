#include "sources/machine_io/dirty_files.h"

#include "base/clock.h"

#include <unistd.h>

#define GENERATION_TIME (60 * NS_PER_SECOND)

enum {
    GENERATION_SIZE = 32768,
    WRITER_LIMIT = 8,
};

struct writer {
    struct io_user user;
    uint64_t unwritten; /* bytes, at least */
};

/* The latest to begin is last. */
struct dirty_file {
    size_t count;
    struct writer writers[WRITER_LIMIT];
};

void dirty_files_deinit(struct dirty_files *files)
{
    map_deinit_and_free(&files->recent);
    map_deinit_and_free(&files->older);
}

static struct dirty_file *renew(struct dirty_files *files, uint64_t key, uint64_t time)
{
    if (files->recent.count >= GENERATION_SIZE || time > files->recent_since + GENERATION_TIME) {
        map_deinit_and_free(&files->older);
        *files = (struct dirty_files){.older = files->recent, .recent_since = time};
    }
    struct dirty_file *file = map_get(&files->recent, key);
    if (!file) {
        file = map_remove(&files->older, key);
        file = file ? file : NEW(struct dirty_file);
        map_put(&files->recent, key, file);
    }
    return file;
}

static struct writer *writer_of(struct dirty_file *file, struct io_user user)
{
    for (size_t i = 0; i < file->count; i++)
        if (file->writers[i].user.pid == user.pid && file->writers[i].user.comm == user.comm)
            return &file->writers[i];
    size_t kept = 0;
    for (size_t i = 0; i < file->count; i++)
        if (file->writers[i].unwritten)
            file->writers[kept++] = file->writers[i];
    if (kept == WRITER_LIMIT)
        memmove(file->writers, file->writers + 1, --kept * sizeof *file->writers);
    file->count = kept + 1;
    file->writers[kept] = (struct writer){user};
    return &file->writers[kept];
}

void dirty_files_note(struct dirty_files *files, uint64_t file, struct io_user user, uint64_t time)
{
    writer_of(renew(files, file, time), user)->unwritten += (uint64_t)getpagesize();
}

/* The latest writers come first, as the others' pages may have gone with a truncation. */
void dirty_files_charge(struct dirty_files *files, uint64_t file, uint64_t bytes,
                        struct machine_account *account, const struct device *disk)
{
    struct dirty_file *dirty = map_get(&files->recent, file);
    dirty = dirty ? dirty : map_get(&files->older, file);
    for (size_t left = dirty ? dirty->count : 0; left; left--) {
        struct writer *writer = &dirty->writers[left - 1];
        uint64_t share = dirty->count == 1 ? bytes : min_u64(bytes, writer->unwritten);
        machine_charge(account, disk, writer->user, TRANSFER_WRITE, share);
        writer->unwritten = excess(writer->unwritten, share);
        bytes -= share;
    }
}
