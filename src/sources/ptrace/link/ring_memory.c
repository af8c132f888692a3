#include "sources/ptrace/link/ring_memory.h"

#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())
#define FILE_SIZE (UINT64_C(64) << 30)

static size_t with_spare_page(size_t size)
{
    return align_up(size, PAGE) + PAGE;
}

static uint64_t file_size_for(size_t size)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    return max_u64(size, min_u64(limit.rlim_cur, FILE_SIZE));
}

/* Sealed, or the target could shrink it and make xtrace fault. This also proves it is a memfd. */
static void *map_locally(pid_t tid, int remote_fd, size_t size, uint64_t file_size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, remote_fd);
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return MAP_FAILED;
    void *memory = MAP_FAILED;
    if (fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && ftruncate(fd, (off_t)file_size) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int cause = errno;
    close(fd);
    errno = cause;
    return memory;
}

static int64_t map_and_close(struct task *task, target_addr inherited, size_t size, int fd)
{
    struct remote_syscall calls[] = {
        {"mmap",
         {inherited, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_NORESERVE,
          (uint64_t)fd}},
        {"close", {(uint64_t)fd}},
    };
    if (inherited) {
        remote_syscalls(task, calls, COUNT_OF(calls));
        return calls[0].result;
    }
    int64_t result = sites_map(task, 0, size, PROT_READ | PROT_WRITE, &fd);
    remote_syscall(task, &calls[1]);
    return result;
}

/* This and the next return the address in the target, or -errno. */
static int64_t map_new_file(struct task *task, struct ring_memory *memory, size_t size,
                            struct shared_memory *out)
{
    char name[] = "xtrace";
    int64_t result =
        seccomp_may_filter(task) ? REMOTE_SYSCALL(task, "close", (uint64_t)-1) : -EBADF;
    if (result != -EBADF)
        return result;
    result = remote_syscall(task, &(struct remote_syscall){
                                      .name = "memfd_create",
                                      .args = {0, MFD_CLOEXEC | MFD_ALLOW_SEALING},
                                      .data = name,
                                      .data_size = sizeof name,
                                  });
    if (result < 0)
        return result;
    int fd = (int)result;
    uint64_t file_size = file_size_for(size);
    out->local = map_locally(task->thread.tid, fd, size, file_size);
    if (out->local == MAP_FAILED) {
        result = -errno;
        REMOTE_SYSCALL(task, "close", (uint64_t)fd);
        return result;
    }
    result = map_and_close(task, out->remote, size, fd);
    if (result < 0)
        munmap(out->local, size);
    else
        memory->room = file_size;
    return result;
}

/* With an old size of 0, mremap leaves a shared mapping as it is, and makes another from there. */
static int64_t map_more(struct task *task, const struct ring_memory *memory, size_t size,
                        struct shared_memory *out)
{
    out->local = mremap(memory->spare_page.local, 0, size, MREMAP_MAYMOVE);
    if (out->local == MAP_FAILED)
        return -errno;
    int64_t result =
        REMOTE_SYSCALL(task, "mremap", memory->spare_page.remote, 0, size, MREMAP_MAYMOVE);
    if (result < 0)
        munmap(out->local, size);
    else
        sites_note_mapping(task, (target_addr)result, size);
    return result;
}

int64_t ring_memory_map(struct task *task, struct ring_memory *memory, size_t size,
                        struct shared_memory *out)
{
    size = with_spare_page(size);
    int64_t result = !out->remote && size <= memory->room ? map_more(task, memory, size, out) : -1;
    if (result < 0)
        result = map_new_file(task, memory, size, out);
    if (result < 0)
        return result;
    out->remote = (target_addr)result;
    size_t used = size - PAGE;
    memory->spare_page = (struct shared_memory){out->remote + used, out->local + used};
    memory->room -= used;
    return 0;
}

void ring_memory_unmap(void *local, size_t size)
{
    munmap(local, with_spare_page(size));
}
