#include "sources/ptrace/control/seccomp.h"

#include "host/procfs.h"
#include "sources/ptrace/control/bpf_filter.h"
#include "sources/ptrace/control/own_filters.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

static void clear_filters(seccomp_filters *filters)
{
    vec_for_each (filter, filters)
        free(filter->filter);
    vec_deinit(filters);
    *filters = (seccomp_filters){0};
}

static void copy_filters(seccomp_filters *to, const seccomp_filters *from)
{
    clear_filters(to);
    vec_for_each (filter, from) {
        struct sock_filter *code = xmemdup(filter->filter, filter->len * sizeof *code);
        vec_push(to, (struct sock_fprog){filter->len, code});
    }
}

void seccomp_deinit(struct seccomp_state *state)
{
    clear_filters(&state->seen);
    seccomp_forget(state);
}

void seccomp_forget(struct seccomp_state *state)
{
    clear_filters(&state->filters);
    *state = (struct seccomp_state){.seen = state->seen};
}

void seccomp_refresh(struct task *task)
{
    if (!task->space->sites)
        seccomp_forget(&task->seccomp);
}

void seccomp_inherit(struct seccomp_state *state, const struct seccomp_state *parent)
{
    copy_filters(&state->seen, &parent->seen);
}

static bool asks_for_filter(const struct syscall_rule *rule, const uint64_t *args)
{
    return rule->role == ROLE_PRCTL
               ? (int)args[0] == PR_SET_SECCOMP && args[1] == SECCOMP_MODE_FILTER
               : rule->role == ROLE_SECCOMP && args[0] == SECCOMP_SET_MODE_FILTER;
}

bool seccomp_is_request(const struct syscall_rule *rule, const uint64_t *args)
{
    return (rule->role == ROLE_SECCOMP && args[0] <= SECCOMP_SET_MODE_FILTER) ||
           (rule->role == ROLE_PRCTL && (int)args[0] == PR_SET_SECCOMP);
}

bool seccomp_request_must_fail(const struct syscall_rule *rule, const uint64_t *args)
{
    if (asks_for_filter(rule, args))
        return !args[2];
    return rule->role == ROLE_SECCOMP ? (uint32_t)args[1] || args[2]
                                      : args[1] != SECCOMP_MODE_STRICT;
}

struct sock_fprog seccomp_read_request(struct task *task, const struct syscall_rule *rule,
                                       const uint64_t *args)
{
    uint64_t words[2];
    struct sock_filter code[BPF_MAXINSNS];
    if (!asks_for_filter(rule, args) ||
        !remote_read_words(task, args[2], words, COUNT_OF(words), rule->abi->word_size))
        return (struct sock_fprog){0};
    unsigned short length = (unsigned short)words[0];
    size_t size = length * sizeof *code;
    if (!length || size > sizeof code || !memory_read(&task->memory, words[1], code, size))
        return (struct sock_fprog){0};
    return (struct sock_fprog){length, xmemdup(code, size)};
}

bool seccomp_request_reads_pc(struct task *task, const struct syscall_rule *rule,
                              const uint64_t *args)
{
    struct sock_fprog filter = seccomp_read_request(task, rule, args);
    bool reads_pc = bpf_filter_reads_pc(&filter);
    free(filter.filter);
    return reads_pc;
}

void seccomp_note_request(struct task *task, int64_t result)
{
    const struct syscall_rule *rule = task->syscall.rule;
    const uint64_t *args = task->syscall.args;
    uint64_t flags = rule->role == ROLE_PRCTL ? 0 : args[1];
    bool is_installed = asks_for_filter(rule, args) &&
                        (result == 0 || (result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)));
    struct sock_fprog filter =
        is_installed ? seccomp_read_request(task, rule, args) : (struct sock_fprog){0};
    if (filter.len)
        vec_push(&task->seccomp.seen, filter);
    vec_for_each (member, &task->space->tasks) {
        struct task *other = *member;
        seccomp_forget(&other->seccomp);
        if (is_installed && (flags & SECCOMP_FILTER_FLAG_TSYNC) && other != task &&
            other->process == task->process)
            seccomp_inherit(&other->seccomp, &task->seccomp);
    }
}

/* Needs CAP_SYS_ADMIN, and no filter on xtrace itself. */
static bool read_filters(struct task *task)
{
    for (uintptr_t index = 0;; index++) {
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, task->thread.tid, (void *)index, NULL);
        if (length < 0)
            return errno == ENOENT;
        struct sock_filter *code = xcalloc(BPF_MAXINSNS, sizeof *code);
        length = ptrace(PTRACE_SECCOMP_GET_FILTER, task->thread.tid, (void *)index, code);
        vec_push(&task->seccomp.filters, (struct sock_fprog){(unsigned short)length, code});
        if (length < 0)
            return false;
    }
}

/* Each is xtrace's own, was seen, or is that of --seccomp-bpf, which lets every call by. */
static bool has_only_known_filters(struct task *task, struct buffer *status)
{
    uint64_t count = procfs_number(status, "Seccomp_filters", 10);
    uint64_t added = task->seccomp.seen.count + task->engine->config.seccomp_filtered;
    return count && count >= added && own_filters_are_those_of(task->thread.tid, count - added);
}

static void learn_filters(struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    struct seccomp_state *state = &task->seccomp;
    state->known = true;
    state->opaque = !procfs_read(task->thread.tid, "status", &status);
    uint64_t mode = procfs_number(&status, "Seccomp", 10);
    if (mode == SECCOMP_MODE_STRICT) {
        state->opaque = true;
    } else if (mode == SECCOMP_MODE_FILTER && has_only_known_filters(task, &status)) {
        state->inherited = prctl(PR_GET_SECCOMP) > 0;
        copy_filters(&state->filters, &state->seen);
    } else if (mode == SECCOMP_MODE_FILTER) {
        state->opaque = !read_filters(task);
    }
}

/* xtrace can try only its own ABI's calls. A policy names a call once for all of them. */
static int native_number(const struct abi *abi, int number)
{
    const char *name =
        abi == abis[0] || number < 0 ? NULL : abi_syscall_name(abi, (uint64_t)number);
    return !name ? number : abi_syscall_number(abis[0], strcmp(name, "mmap2") ? name : "mmap");
}

bool seccomp_filter_allows(const struct task *task, const struct sock_fprog *filter, int number,
                           const uint64_t *args, target_addr instruction)
{
    struct seccomp_data data = {
        .nr = number,
        .arch = task->thread.abi->audit_arch,
        .instruction_pointer = instruction + task_cpu(task)->syscall_size,
    };
    memcpy(data.args, args, sizeof data.args);
    uint32_t action = bpf_filter_run(filter, &data) & SECCOMP_RET_ACTION_FULL;
    /* The last fails the call, unless the tracer has asked for such stops. */
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
           (action == SECCOMP_RET_TRACE && task->engine->config.seccomp_filtered);
}

bool seccomp_allows(struct task *task, int number, const uint64_t *args, target_addr instruction)
{
    if (task->process->filters_arriving)
        return false;
    if (!task->seccomp.known)
        learn_filters(task);
    if (task->seccomp.opaque)
        return false;
    if (task->seccomp.inherited &&
        !own_filters_spare(native_number(task->thread.abi, number), args))
        return false;
    vec_for_each (filter, &task->seccomp.filters)
        if (!seccomp_filter_allows(task, filter, number, args, instruction))
            return false;
    return true;
}

bool seccomp_lets_skip(struct task *task, const uint64_t *args, target_addr instruction)
{
    /* Trying xtrace's own filters cannot tell their refusal from the kernel's. */
    if (!task->seccomp.known)
        learn_filters(task);
    return !task->seccomp.inherited && seccomp_allows(task, -1, args, instruction);
}

bool seccomp_is_stricter(struct task *task)
{
    if (!task->seccomp.known)
        learn_filters(task);
    return task->seccomp.opaque || task->seccomp.filters.count;
}

bool seccomp_reads_pc(struct task *task)
{
    if (!seccomp_is_stricter(task))
        return false;
    vec_for_each (filter, &task->seccomp.filters)
        if (bpf_filter_reads_pc(filter))
            return true;
    return false;
}

bool seccomp_may_filter(struct task *task)
{
    return seccomp_is_stricter(task) || prctl(PR_GET_SECCOMP) > 0;
}
