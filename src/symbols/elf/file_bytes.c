#include "symbols/elf/file_bytes.h"

#include "base/vec.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    COPIED_AT_ONCE = 4 << 20,
    /* A copy of more would cost too much, unless a traced process is waiting to unmount it. */
    COPIED_WHEN_UNUSED = 512 << 20,
};

struct loaded_file {
    uint8_t *bytes;
    size_t size;
    bool is_mapped;
    uint64_t pinned_mount; /* 0 if nobody could unmount it anyway */
    long users;
};

static VEC(struct loaded_file) files;
static size_t pinning_count;

/* Before Linux 5.8, all mounts of one file system count as one. */
static uint64_t mount_of(int fd, const char *path)
{
    struct statx status;
    if (statx(fd, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) != 0)
        return 0;
    return 1 + (status.stx_mask & STATX_MNT_ID
                    ? status.stx_mnt_id
                    : makedev(status.stx_dev_major, status.stx_dev_minor));
}

static bool is_own_mount(uint64_t mount)
{
    static const char *const paths[] = {"/", "/usr/lib", "/proc/self/exe"};
    static uint64_t own[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!own[i])
            own[i] = mount_of(AT_FDCWD, paths[i]);
        if (own[i] == mount)
            return true;
    }
    return false;
}

static void *allocate(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                0);
}

/* What a file that has just shrunk lacks stays zero. */
static void *read_whole(int fd, size_t size)
{
    uint8_t *bytes = allocate(size);
    ssize_t got = 1;
    for (size_t done = 0; bytes != MAP_FAILED && done < size && got > 0; done += (size_t)got)
        got = pread(fd, bytes + done, size - done, (off_t)done);
    return bytes;
}

void *file_bytes_load(int fd, size_t size)
{
    uint64_t mount = mount_of(fd, "");
    bool would_pin = !is_own_mount(mount);
    bool is_mapped = !would_pin || size > COPIED_AT_ONCE;
    void *bytes = is_mapped
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0)
                      : read_whole(fd, size);
    if (bytes == MAP_FAILED)
        return NULL;
    vec_push(&files,
             (struct loaded_file){bytes, size, is_mapped, is_mapped && would_pin ? mount : 0});
    pinning_count += vec_last(&files).pinned_mount != 0;
    return bytes;
}

static struct loaded_file *file_at(const void *address)
{
    vec_for_each (file, &files)
        if ((uintptr_t)address - (uintptr_t)file->bytes < file->size)
            return file;
    return NULL;
}

void file_bytes_unload(const void *bytes)
{
    struct loaded_file *file = file_at(bytes);
    pinning_count -= file->pinned_mount != 0;
    munmap(file->bytes, file->size);
    vec_remove_unordered(&files, (size_t)(file - files.items));
}

bool file_bytes_are_mapped(const void *address)
{
    const struct loaded_file *file = file_at(address);
    return file && file->is_mapped;
}

void file_bytes_count_user(const void *bytes, int change)
{
    struct loaded_file *file = pinning_count ? file_at(bytes) : NULL;
    if (file)
        file->users += change;
}

static void release(struct loaded_file *file)
{
    void *copy = allocate(file->size);
    if (copy == MAP_FAILED)
        return;
    memcpy(copy, file->bytes, file->size);
    if (mremap(copy, file->size, file->size, MREMAP_MAYMOVE | MREMAP_FIXED, file->bytes) ==
        MAP_FAILED) {
        munmap(copy, file->size);
        return;
    }
    file->is_mapped = false;
    file->pinned_mount = 0;
    pinning_count--;
}

static bool is_in_use(uint64_t mount)
{
    vec_for_each (file, &files)
        if (file->pinned_mount == mount && file->users > 0)
            return true;
    return false;
}

void file_bytes_release_unused(void)
{
    for (size_t i = 0; pinning_count && i < files.count; i++) {
        struct loaded_file *file = &files.items[i];
        if (file->pinned_mount && file->size <= COPIED_WHEN_UNUSED &&
            !is_in_use(file->pinned_mount))
            release(file);
    }
}

void file_bytes_release_all(void)
{
    vec_for_each (file, &files)
        if (file->pinned_mount)
            release(file);
}
