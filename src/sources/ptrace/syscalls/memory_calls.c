#include "sources/ptrace/syscalls/memory_calls.h"

#include "host/procfs.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/syscalls/memory_files.h"
#include "sources/ptrace/syscalls/subcalls.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

/* Newer than some build machines' headers. */
enum {
    ADVICE_DONTNEED_LOCKED = 24,
    ADVICE_GUARD_INSTALL = 102,
};

static const struct address_range everything = {0, UINT64_MAX};

/* The kernel acts on whole pages. */
static struct address_range range_from(target_addr start, uint64_t size)
{
    size = max_u64(size, align_up(size, (uint64_t)getpagesize()));
    return (struct address_range){start, start + min_u64(size, UINT64_MAX - start)};
}

static struct memory_use using(struct address_range range, bool alters)
{
    return (struct memory_use){.altered = {alters ? range : (struct address_range){0}},
                               .examined = {range}};
}

static struct memory_use editing(struct address_range range)
{
    return (struct memory_use){.altered = {range}, .examined = {range}, .is_in_place = true};
}

static bool advice_drops_pages(uint64_t advice)
{
    return (int)advice == MADV_DONTNEED || (int)advice == ADVICE_DONTNEED_LOCKED ||
           (int)advice == ADVICE_GUARD_INSTALL;
}

static struct memory_use use_of_mmap(struct task *task, const struct syscall_rule *rule,
                                     const uint64_t *args)
{
    /* The old call of i386 passes its arguments in memory. */
    uint64_t passed[SYSCALL_ARG_COUNT] = {0};
    if (rule->abi->word_size < sizeof(uint64_t) && syscall_is_named(rule, "mmap")) {
        remote_read_words(task, args[0], passed, COUNT_OF(passed), rule->abi->word_size);
        args = passed;
    }
    bool is_fixed = args[3] & MAP_FIXED;
    return using(range_from(args[0], args[0] || is_fixed ? args[1] : 0), is_fixed);
}

static struct memory_use use_of_mremap(const uint64_t *args)
{
    struct memory_use use = using(range_from(args[0], args[1]), true);
    if (args[3] & MREMAP_FIXED)
        use.altered[1] = use.examined[1] = range_from(args[4], args[2]);
    else if (!(args[3] & MREMAP_MAYMOVE))
        use.examined[1] = range_from(args[0], args[2]);
    return use;
}

/* The segment may be in another IPC namespace, so it is taken to reach the end of memory. */
static struct memory_use use_of_shmat(const uint64_t *args)
{
    return using(range_from(align_down(args[1], SHMLBA), args[1] ? UINT64_MAX : 0),
                 args[1] && (args[2] & SHM_REMAP));
}

/* All that the process has mapped counts against its limit, unless it is exempt. */
static bool is_limited_in_locking(const struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct rlimit limit;
    if (prlimit(task->thread.pid, RLIMIT_MEMLOCK, NULL, &limit) == 0 &&
        limit.rlim_cur == RLIM_INFINITY)
        return false;
    procfs_read(task->thread.tid, "status", &text);
    if (!(procfs_number(&text, "CapEff", 16) >> CAP_IPC_LOCK & 1))
        return true;
    /* The capability counts only in the first user namespace, which maps every id. */
    return !procfs_read(task->thread.tid, "uid_map", &text) ||
           !strstr(buffer_text(&text), "4294967295");
}

/* The span of all its ranges. Only a process's advice to itself can drop pages. */
static struct memory_use use_of_process_madvise(struct task *task, const struct abi *abi,
                                                const uint64_t *args)
{
    struct address_range span = {UINT64_MAX, 0};
    uint64_t item[2];
    for (uint64_t i = 0; i < min_u64(args[2], IOV_MAX); i++) {
        if (!remote_read_words(task, args[1] + 2 * i * abi->word_size, item, 2, abi->word_size))
            break;
        span.start = min_u64(span.start, item[0]);
        span.end = max_u64(span.end, range_from(item[0], item[1]).end);
    }
    span.start = min_u64(span.start, span.end);
    return using(span, advice_drops_pages(args[3]));
}

static struct memory_use use_of_rare_call(struct task *task, const struct syscall_rule *rule,
                                          const uint64_t *args)
{
    if (syscall_is_named(rule, "shmat"))
        return use_of_shmat(args);
    if (syscall_is_named(rule, "process_madvise"))
        return use_of_process_madvise(task, rule->abi, args);
    if (syscall_is_named(rule, "mlockall") && (args[0] & MCL_CURRENT) &&
        is_limited_in_locking(task))
        return using(everything, false);
    return (struct memory_use){0};
}

static struct memory_use use_of_write(struct task *task, const struct syscall_rule *rule,
                                      const uint64_t *args)
{
    struct address_range range = memory_files_range(task, rule, args);
    target_addr start = align_down(range.start, (uint64_t)getpagesize());
    return range_size(range) ? editing(range_from(start, range.end - start))
                             : (struct memory_use){0};
}

struct memory_use memory_use_of(struct task *task, const struct syscall_rule *rule,
                                const uint64_t *args)
{
    uint64_t inner[SYSCALL_ARG_COUNT];
    if (rule->abi->subcalls && syscall_is_named(rule, "ipc")) {
        args = memcpy(inner, args, sizeof inner);
        rule = subcall_unwrap(&task->engine->rules, rule, &task->memory, inner);
    }
    struct address_range named = range_from(args[0], args[1]);
    switch (rule->role) {
    case ROLE_MMAP:
        return use_of_mmap(task, rule, args);
    case ROLE_REMAP:
        return use_of_mremap(args);
    case ROLE_UNMAP:
        return using(named, true);
    case ROLE_MPROTECT:
        return editing(named);
    case ROLE_MADVISE:
        return using(named, advice_drops_pages(args[2]));
    case ROLE_EXAMINES_RANGE:
        return using(named, false);
    case ROLE_RARE_MEMORY:
        return use_of_rare_call(task, rule, args);
    default:
        return use_of_write(task, rule, args);
    }
}

void memory_keep_unlocked(struct task *task, struct address_range range)
{
    /* It has not run since an exec or a fork, and neither keeps a lock. */
    if (task->process->forced.has_no_handlers && task->space->tasks.count == 1)
        return;
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (procfs_read(task->thread.tid, "status", &status) && procfs_number(&status, "VmLck", 10))
        REMOTE_SYSCALL(task, "munlock", range.start, range_size(range));
}

void memory_unlock_all_own(struct task *task)
{
    if (task->space->sites && task->at_safe_point)
        vec_for_each (own, &task->space->sites->mappings)
            REMOTE_SYSCALL(task, "munlock", own->start, range_size(*own));
}

static uint64_t limit_of(const struct task *task, enum __rlimit_resource resource)
{
    struct rlimit limit;
    return prlimit(task->thread.pid, resource, NULL, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool has_own_memory(const struct task *task)
{
    return task->space->sites && task->space->reach != REACH_NOTHING;
}

/* Whether xtrace's memory may be what keeps the space from growing by `least` to `most` bytes. */
static bool lacks_room(const struct task *task, uint64_t least, uint64_t most)
{
    static const struct {
        enum __rlimit_resource resource;
        const char *used;
    } limits[] = {{RLIMIT_AS, "VmSize"}, {RLIMIT_DATA, "VmData"}};
    if (!has_own_memory(task))
        return false;
    uint64_t own = 0;
    vec_for_each (mapping, &task->space->sites->mappings)
        own += range_size(*mapping);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        CLEANUP(buffer_deinit) struct buffer status = {0};
        uint64_t limit = limit_of(task, limits[i].resource);
        if (limit == RLIM_INFINITY || !procfs_read(task->thread.tid, "status", &status))
            continue;
        uint64_t used = procfs_number(&status, limits[i].used, 10) << 10;
        uint64_t room = align_down(excess(limit, used), (uint64_t)getpagesize());
        if (most > room && least <= excess(limit, excess(used, own)))
            return true;
    }
    return false;
}

bool memory_is_crowded_out(const struct task *task, int64_t result)
{
    const struct syscall_rule *rule = task->syscall.rule;
    const uint64_t *args = task->syscall.args;
    uint64_t growth;
    switch (rule->role) {
    case ROLE_BRK:
        growth = excess(args[0], abi_word(rule->abi, result));
        return growth && lacks_room(task, growth, growth);
    case ROLE_MMAP:
    case ROLE_MPROTECT:
        return result == -ENOMEM && lacks_room(task, args[1], args[1]);
    case ROLE_REMAP:
        growth = excess(args[2], args[1]);
        return result == -ENOMEM && lacks_room(task, growth, growth);
    default:
        return result == -ENOMEM && syscall_is_named(rule, "shmat") &&
               lacks_room(task, 0, UINT64_MAX);
    }
}

bool memory_stack_is_crowded_out(const struct task *task, target_addr fault)
{
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    const char *top = limit_of(task, RLIMIT_AS) == RLIM_INFINITY
                          ? NULL
                          : procfs_stat_field(task->thread.tid, PROCFS_STAT_START_STACK, &stat);
    uint64_t depth = top ? excess(strtoull(top, NULL, 10), fault) : 0;
    return depth && depth <= limit_of(task, RLIMIT_STACK) && lacks_room(task, 0, depth);
}

static bool may_have_needed_mapping(const struct syscall_state *state, int64_t result)
{
    const struct syscall_rule *rule = state->rule;
    switch (rule->role) {
    case ROLE_BRK:
        return state->args[0] > abi_word(rule->abi, result);
    case ROLE_MMAP:
    case ROLE_MPROTECT:
    case ROLE_REMAP:
    case ROLE_UNMAP:
        return result == -ENOMEM;
    case ROLE_MADVISE:
        return result == -EAGAIN;
    default:
        return result == -ENOMEM &&
               (syscall_is_named(rule, "shmat") || syscall_is_named(rule, "mlock"));
    }
}

bool memory_has_too_many_mappings(const struct task *task, int64_t result)
{
    enum {
        SPARE = 8 /* mremap wants a few more than it makes */
    };
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!has_own_memory(task) || !may_have_needed_mapping(&task->syscall, result) ||
        !buffer_add_file(&text, "/proc/sys/vm/max_map_count"))
        return false;
    uint64_t limit = strtoull(buffer_text(&text), NULL, 10);
    if (!procfs_read(task->thread.tid, "maps", &text))
        return false;
    uint64_t count = 0;
    for (const char *line = buffer_text(&text); (line = strchr(line, '\n')); line++)
        count++;
    return count + SPARE >= limit;
}
