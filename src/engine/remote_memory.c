#include "engine/remote_memory.h"

#include "engine/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static int memory_fd(struct task *task)
{
    struct space *space = task->space;
    if (space->memory_fd < 0) {
        char path[48];
        snprintf(path, sizeof path, "/proc/%d/mem", task->thread.tid);
        space->memory_fd = open(path, O_RDWR | O_CLOEXEC);
    }
    return space->memory_fd;
}

static struct iovec remote_range(target_addr address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size};
}

size_t remote_read_for_event(const struct memory *memory, target_addr address, void *out,
                             size_t size)
{
    struct task *task = CONTAINER_OF(memory, struct task, memory);
    struct iovec local = {out, size};
    struct iovec remote = remote_range(address, size);
    ssize_t got = process_vm_readv(task->thread.tid, &local, 1, &remote, 1, 0);
    if (got < 0 && (errno == EPERM || errno == ENOSYS))
        got = pread(memory_fd(task), out, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

bool remote_write_data(struct task *task, target_addr address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size};
    struct iovec remote = remote_range(address, size);
    return process_vm_writev(task->thread.tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool remote_read(struct task *task, target_addr address, void *out, size_t size)
{
    return pread(memory_fd(task), out, size, (off_t)address) == (ssize_t)size;
}

bool remote_write(struct task *task, target_addr address, const void *bytes, size_t size)
{
    return pwrite(memory_fd(task), bytes, size, (off_t)address) == (ssize_t)size;
}
