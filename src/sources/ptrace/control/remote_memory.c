#include "sources/ptrace/control/remote_memory.h"

#include "base/descriptors.h"
#include "sources/ptrace/control/served_files.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

static int memory_fd(struct task *task)
{
    struct space *space = task->space;
    if (space->memory_fd < 0 && !task->has_left_space) {
        char path[48];
        snprintf(path, sizeof path, "/proc/%d/mem", task->thread.tid);
        space->memory_fd = descriptor_keep(open(path, O_RDWR | O_CLOEXEC));
    }
    return space->memory_fd;
}

void remote_memory_open(struct task *task)
{
    static bool is_told;
    if (!task->reported || memory_fd(task) >= 0 || errno != EACCES || is_told)
        return;
    is_told = true;
    sink_notice(task->engine->config.sink,
                "the memory of process %d cannot be read, so pointers show as addresses: it is "
                "not dumpable; run with sudo",
                task->thread.pid);
}

static struct iovec remote_range(target_addr address, size_t size)
{
    return (struct iovec){(void *)(uintptr_t)address, size};
}

/* With one task, nobody that the engine holds could be needed for a page. */
static bool could_deadlock(const struct task *task)
{
    return task->engine->tasks.count > 1;
}

/*
 * process_vm_readv would wait for a userfaultfd thread to fill a page. /proc/PID/mem fails there
 * instead, so it goes first, though it also reads what the program could not.
 */
static size_t size_that_cannot_block(struct task *task, target_addr address, void *scratch,
                                     size_t size)
{
    if (!could_deadlock(task))
        return size;
    size = served_files_reachable(task, address, size);
    if (memory_fd(task) < 0 || address > INT64_MAX)
        return size;
    ssize_t got = pread(memory_fd(task), scratch, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

/* Most such pointers are simply bad. Looking is slow, so it is given up after a few of those. */
static void explain_unreadable(struct task *task, target_addr address)
{
    enum {
        LOWEST_MAPPING = 64 << 10,
        MOST_LOOKS = 32
    };
    static unsigned looks;
    if (address < LOWEST_MAPPING || looks >= MOST_LOOKS || !task->reported || memory_fd(task) < 0)
        return;
    looks++;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init_whole(&list, task->thread.tid);
    vec_for_each (mapping, &list.mappings) {
        if (address < mapping->start || address >= mapping->end || !mapping->is_readable ||
            *mapping->path == '[')
            continue;
        looks = MOST_LOOKS;
        task_notice(task,
                    "some pointers show as addresses: they lead into %s, which is closed to "
                    "tracers or has yet to be filled",
                    *mapping->path ? mapping->path : "anonymous memory");
    }
}

static size_t read_as_program_would(struct task *task, target_addr address, void *out, size_t size)
{
    size = size_that_cannot_block(task, address, out, size);
    if (!size)
        return 0;
    struct iovec local = {out, size};
    struct iovec remote = remote_range(address, size);
    ssize_t got = process_vm_readv(task->thread.tid, &local, 1, &remote, 1, 0);
    if (got < 0 && (errno == EPERM || errno == ENOSYS))
        got = pread(memory_fd(task), out, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

size_t remote_read_for_event(const struct memory *memory, target_addr address, void *out,
                             size_t size)
{
    struct task *task = CONTAINER_OF(memory, struct task, memory);
    address &= ~task_cpu(task)->tag_bits;
    size_t got = read_as_program_would(task, address, out, size);
    if (size && !got)
        explain_unreadable(task, address);
    return got;
}

size_t remote_read_some(struct task *task, target_addr address, void *out, size_t size)
{
    address &= ~task_cpu(task)->tag_bits;
    return could_deadlock(task) && memory_fd(task) >= 0 && address <= INT64_MAX
               ? size_that_cannot_block(task, address, out, size)
               : read_as_program_would(task, address, out, size);
}

bool remote_read_words(struct task *task, target_addr address, uint64_t *words, size_t count,
                       size_t word_size)
{
    if (!memory_read(&task->memory, address, words, count * word_size))
        return false;
    /* Widened in place, from the end. */
    for (size_t i = count; i-- > 0;) {
        uint64_t word = 0;
        memcpy(&word, (uint8_t *)words + i * word_size, word_size);
        words[i] = word;
    }
    return true;
}

bool remote_write_data(struct task *task, target_addr address, const void *bytes, size_t size)
{
    AUTO_FREE uint8_t *scratch = xcalloc(size + 1, 1);
    if (size_that_cannot_block(task, address, scratch, size) != size)
        return false;
    struct iovec local = {(void *)bytes, size};
    struct iovec remote = remote_range(address, size);
    return process_vm_writev(task->thread.tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/*
 * A word at a time: for when xtrace is out of descriptors, or proc_mem.force_override makes
 * /proc/PID/mem respect page protection. Only this needs a stopped task.
 */
static bool peek_and_poke(struct task *task, target_addr address, size_t size, uint8_t *bytes,
                          bool writes)
{
    for (size_t done = 0, part; done < size; done += part) {
        void *place = (void *)(uintptr_t)align_down(address + done, sizeof(long));
        size_t skipped = (address + done) % sizeof(long);
        part = min_u64(sizeof(long) - skipped, size - done);
        errno = 0;
        long word = ptrace(PTRACE_PEEKTEXT, task->thread.tid, place, NULL);
        if (errno)
            return false;
        if (!writes) {
            memcpy(bytes + done, (uint8_t *)&word + skipped, part);
        } else if (memcmp((uint8_t *)&word + skipped, bytes + done, part) != 0) {
            memcpy((uint8_t *)&word + skipped, bytes + done, part);
            if (ptrace(PTRACE_POKETEXT, task->thread.tid, place, (void *)word) != 0)
                return false;
        }
    }
    return true;
}

static bool can_poke(const struct task *task)
{
    return task_is_in_hand(task) && !task->has_left_space;
}

/* ptrace goes by id, and the id of any other task may by now lead to a program that it executed. */
static bool peek_and_poke_in_space(struct task *task, target_addr address, size_t size,
                                   uint8_t *bytes, bool writes)
{
    if (can_poke(task))
        return peek_and_poke(task, address, size, bytes, writes);
    vec_for_each (other, &task->space->tasks)
        if (can_poke(*other))
            return peek_and_poke(*other, address, size, bytes, writes);
    return false;
}

static bool could_block(const struct task *task, target_addr address, size_t size)
{
    return could_deadlock(task) && served_files_reachable(task, address, size) != size;
}

bool remote_read(struct task *task, target_addr address, void *out, size_t size)
{
    return !could_block(task, address, size) &&
           (pread(memory_fd(task), out, size, (off_t)address) == (ssize_t)size ||
            peek_and_poke_in_space(task, address, size, out, false));
}

bool remote_write(struct task *task, target_addr address, const void *bytes, size_t size)
{
    return !could_block(task, address, size) &&
           (pwrite(memory_fd(task), bytes, size, (off_t)address) == (ssize_t)size ||
            peek_and_poke_in_space(task, address, size, (void *)bytes, true));
}

bool remote_has_syscall_at(struct task *task, target_addr address)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint8_t found[INSTRUCTION_MAX_SIZE];
    return remote_read(task, address, found, cpu->syscall_size) &&
           memcmp(found, cpu->syscall, cpu->syscall_size) == 0;
}
