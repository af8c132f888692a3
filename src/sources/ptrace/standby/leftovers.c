#include "sources/ptrace/standby/leftovers.h"

#include "arch/agent.h"
#include "arch/linkage.h"
#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/mappings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    ADVICE_DONTNEED_LOCKED = 24, /* from Linux 5.18 */
    CHANCES_TO_LEAVE = 100,
};

struct leftovers {
    struct standby_link link;
    struct standby *copy; /* of its tables and state */
    VEC(struct address_range) mappings;
    bool has_standby_healed;
};

#define for_each_entry(entry, left)                                                      \
    for (const struct journal_entry *(entry) = (left)->copy->tables.journal;             \
         (entry) < (left)->copy->tables.journal + STANDBY_JOURNAL_SIZE && (entry)->kind; \
         (entry)++)

#define for_each_record(record, left)                                                    \
    for (const struct standby_thread *(record) = (left)->copy->state.threads;            \
         (record) < (left)->copy->state.threads + STANDBY_THREAD_LIMIT && (record)->pid; \
         (record)++)

static bool has_standby_at(struct task *task, target_addr image)
{
    struct standby_header header;
    return memory_read(&task->memory, image, &header, sizeof header) &&
           memcmp(&header, task_cpu(task)->standby->image, sizeof header) == 0;
}

static bool is_bare_code(const struct mapping *mapping)
{
    return !mapping->inode && mapping->is_executable && !mapping->is_writable;
}

static bool read_copy(struct task *task, struct leftovers *left)
{
    return remote_read(task, left->link.image, left->copy, sizeof *left->copy);
}

static struct task *any_parked(const struct space *space)
{
    vec_for_each (member, &space->tasks)
        if ((*member)->state == TASK_PARKED)
            return *member;
    return NULL;
}

static target_addr address_in_target(const struct leftovers *left, const void *in_copy)
{
    return left->link.image + (size_t)((const char *)in_copy - (const char *)left->copy);
}

static bool undo(struct task *task, const struct journal_entry *entry)
{
    uint8_t page[STANDBY_PAGE];
    uint16_t count;
    if (entry->kind == JOURNAL_COPY)
        return remote_read(task, entry->detail, page, sizeof page) &&
               remote_write(task, entry->address, page, sizeof page);
    if (entry->kind == JOURNAL_SEMAPHORE && remote_read(task, entry->address, &count, sizeof count))
        remote_write_data(task, entry->address, &(uint16_t){count ? count - 1 : 0}, sizeof count);
    for (uint64_t pages = entry->kind == JOURNAL_PAGES ? entry->detail : 0; pages;) {
        struct address_range run = journal_take_run(entry->address, &pages);
        int64_t result = REMOTE_SYSCALL(task, "madvise", run.start, range_size(run), MADV_DONTNEED);
        if (result == -EINVAL)
            result =
                REMOTE_SYSCALL(task, "madvise", run.start, range_size(run), ADVICE_DONTNEED_LOCKED);
        if (result < 0)
            return false;
    }
    return true;
}

/* As standby/heal.c does. Afterwards no thread has a reason to go to the standby. */
static bool heal(struct task *task, struct leftovers *left)
{
    const struct standby_link *link = &left->link;
    for_each_record (record, left) {
        target_addr own = address_in_target(left, &record->selector);
        /* Code that makes a syscall with no hook would otherwise switch dispatch back on. */
        if (record->block)
            remote_write_data(task, record->block + AGENT_BLOCK_FAREWELL,
                              &(target_addr){STANDBY_LABEL(link, farewell)}, sizeof(target_addr));
        if (record->dispatches)
            remote_write_data(task, record->block ? record->block + AGENT_BLOCK_SELECTOR : own,
                              &(uint8_t){SYSCALL_DISPATCH_FILTER_ALLOW}, 1);
    }
    left->has_standby_healed = left->copy->state.is_healed;
    for_each_entry (entry, left)
        if (!left->has_standby_healed && !undo(task, entry))
            return false;
    STANDBY_WRITE(task, link, state.is_healed, &(uint8_t){true});
    STANDBY_WRITE(task, link, state.is_being_cleared, &(uint8_t){true});
    if (left->copy->tables.agent.abandoned)
        remote_write(task, left->copy->tables.agent.abandoned, &(bool){true}, sizeof(bool));
    return true;
}

static bool is_listed(const struct leftovers *left, target_addr address)
{
    for_each_entry (entry, left)
        if (entry->kind == JOURNAL_MAPPING && address - entry->address < entry->detail)
            return true;
    return false;
}

static bool is_left_over(const struct leftovers *left, target_addr address)
{
    return is_listed(left, address) || address - left->link.image < sizeof(struct standby);
}

static bool is_block(struct task *task, const struct leftovers *left, target_addr address,
                     struct agent_block *block)
{
    return address && left->copy->tables.agent.code.end &&
           remote_read(task, address, block, offsetof(struct agent_block, head_limit)) &&
           block->self == address && block->tables == left->copy->tables.agent.code.end;
}

static const struct standby_thread *record_of(const struct task *task, const struct leftovers *left)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(task->thread.tid, "status", &status);
    pid_t pid = procfs_innermost_id(&status, "NStgid");
    pid_t tid = procfs_innermost_id(&status, "NSpid");
    for_each_record (record, left)
        if (record->pid == pid && record->tid == tid)
            return record;
    return NULL;
}

/* The old agent's block that the task would use, or 0. */
static target_addr block_of(struct task *task, const struct leftovers *left,
                            struct agent_block *block)
{
    const struct abi_agent *port = task->thread.abi->agent;
    if (!port)
        return 0;
    const struct standby_thread *record =
        agent_finds_block_in_table(port) ? record_of(task, left) : NULL;
    target_addr address = record ? record->block : 0;
    if (!agent_finds_block_in_table(port))
        address = task_registers(task)->word[port->block_register] - port->block_bias;
    return is_block(task, left, address, block) ? address : 0;
}

/*
 * For a task at or just after a detour's own syscall: the end of the program's. On x86-64 the next
 * instruction gives it, as `syscall` leaves that address in a register.
 */
static target_addr end_of_moved_syscall(struct task *task)
{
    size_t size = task_cpu(task)->syscall_size;
    target_addr next = task_pc(task) + (remote_has_syscall_at(task, task_pc(task)) ? size : 0);
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    struct code code = {.bytes = {bytes, sizeof bytes}, .address = next};
    struct code_step step;
    bool is_named = remote_read(task, next, bytes, sizeof bytes) &&
                    task->thread.abi->linkage->step(&code, &step) && step.kind == STEP_ADDRESS &&
                    remote_has_syscall_at(task, step.target - size);
    return is_named ? step.target : 0;
}

/* As leave_syscall in standby/check_in.c. Says whether the task is now clear of the old memory. */
static bool leave_syscall(struct task *task, const struct leftovers *left)
{
    const struct standby_header *header = &left->copy->header;
    size_t size = task_cpu(task)->syscall_size;
    target_addr pc = task_pc(task);
    uint64_t stub = (pc - left->link.image - header->stubs) / header->stub_size;
    struct agent_block block;
    target_addr after = stub < STANDBY_STUB_COUNT ? left->copy->tables.returns[stub]
                        : is_listed(left, pc) && block_of(task, left, &block) ? block.gate_return
                                                                              : 0;
    if (!after && is_listed(left, pc))
        after = end_of_moved_syscall(task);
    bool is_before = after && remote_has_syscall_at(task, pc);
    if (is_before || (after && remote_has_syscall_at(task, pc - size))) {
        task_set_pc(task, is_before ? after - size : after);
        task_flush_registers(task);
        task->syscall.after = after;
    }
    return !is_left_over(left, task_pc(task)) && !is_left_over(left, task_sp(task));
}

static void restore_from_record(struct task *task, const struct leftovers *left)
{
    const struct standby_thread *record = record_of(task, left);
    if (!record)
        return;
    target_addr hidden_at = record->block ? record->block + AGENT_BLOCK_HIDDEN
                                          : address_in_target(left, &record->hidden);
    task->dispatch_lingers |= record->dispatches;
    uint32_t hidden = 0;
    if (dispatch_disable(task))
        remote_read(task, hidden_at, &hidden, sizeof hidden);
    uint64_t blocked = signal_mask_get(task->thread.tid);
    if (hidden && (record->dispatches || record->is_watched ||
                   (record->blocked && !(record->blocked & ~blocked))))
        signal_mask_set(task, blocked | (hidden & FORCED_SIGNALS));
    if (hidden)
        remote_write_data(task, hidden_at, &(uint32_t){0}, sizeof hidden);
    forced_note_mask(task);
}

/* It may be in a syscall that the standby makes through the agent. */
static bool is_in_standby(struct task *task, const struct leftovers *left)
{
    return task_pc(task) - left->link.image < STANDBY_CODE_SIZE ||
           task_pc(task) - left->copy->tables.agent.syscall <= task_cpu(task)->syscall_size;
}

bool leftovers_make_syscall(struct task *task)
{
    const struct leftovers *left = task->space->leftovers;
    if (!left || !is_in_standby(task, left))
        return false;
    /* The stubs make the program's own. */
    const struct standby_header *header = &left->copy->header;
    return task_pc(task) - left->link.image - header->stubs >=
           (uint64_t)STANDBY_STUB_COUNT * header->stub_size;
}

/* Returns the task once all have left the old code, or as many as will; NULL if it has ended. */
static struct task *let_threads_leave(struct task *task, const struct leftovers *left)
{
    struct engine *engine = task->engine;
    pid_t tid = task->thread.tid;
    for (int chance = 0; task && chance < CHANCES_TO_LEAVE; chance++) {
        bool any_runs = false;
        task->space->leftovers = left;
        vec_for_each (member, &task->space->tasks) {
            if ((*member)->state == TASK_PARKED && !leave_syscall(*member, left)) {
                if (!is_in_standby(*member, left))
                    restore_from_record(*member, left);
                unpark_task(*member);
                any_runs = true;
            }
        }
        if (!any_runs)
            break;
        engine_run(engine, clock_now() + NS_PER_MS, NULL, 0);
        if ((task = task_find(engine, tid)))
            vec_for_each (member, &task->space->tasks)
                park_request(*member);
        park_wait(engine);
        task = task_find(engine, tid);
    }
    /* The task may have ended, and left other threads in that space. */
    vec_for_each (space, &engine->spaces)
        (*space)->leftovers = NULL;
    return task;
}

/* Returns whether nothing of the task's refers to the old memory any more. */
static bool release_thread(struct task *task, struct leftovers *left)
{
    if (task->state != TASK_PARKED)
        return task->state == TASK_EXITING;
    restore_from_record(task, left);
    if (!dispatch_disable(task) || !leave_syscall(task, left))
        return false;
    struct agent_block block;
    target_addr address = block_of(task, left, &block);
    target_addr returns_to;
    if (!address || agent_finds_block_in_table(task->thread.abi->agent))
        return true;
    if (block.wrap.frame && remote_read(task, block.wrap.frame, &returns_to, sizeof returns_to) &&
        is_left_over(left, returns_to))
        remote_write(task, block.wrap.frame, &block.wrap.return_address, sizeof returns_to);
    task_edit_registers(task)->word[task->thread.abi->agent->block_register] = 0;
    task_flush_registers(task);
    /* The standby may have mapped this one. Threads that were born since share it. */
    bool is_known = is_listed(left, address);
    vec_for_each (mapping, &left->mappings)
        is_known |= mapping->start == address;
    if (!is_known)
        vec_push(&left->mappings, (struct address_range){address, address + AGENT_BLOCK_SIZE});
    return true;
}

static bool is_in_file(const struct mapping_list *list, target_addr address)
{
    vec_for_each (mapping, &list->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping->inode;
    return false;
}

static bool is_untouched(struct task *task, target_addr start)
{
    static const uint8_t zeroes[STANDBY_PAGE];
    uint8_t page[STANDBY_PAGE];
    return remote_read(task, start, page, sizeof page) && memcmp(page, zeroes, sizeof page) == 0;
}

/* The program has had time to put memory of its own there. */
static bool is_still_there(struct task *task, const struct leftovers *left,
                           const struct mapping_list *list, struct address_range range)
{
    struct agent_block block;
    bool holds_blocks = range_size(range) % AGENT_BLOCK_SIZE == 0;
    for (target_addr at = range.start; holds_blocks && at < range.end; at += AGENT_BLOCK_SIZE)
        holds_blocks = is_block(task, left, at, &block) || is_untouched(task, at);
    if (holds_blocks)
        return true;
    /* The standby may have moved a copy over its page, and so left a hole. */
    for_each_entry (entry, left)
        if (entry->kind == JOURNAL_COPY && entry->detail == range.start &&
            left->has_standby_healed && !is_in_file(list, entry->address))
            return false;
    uint64_t found = 0;
    vec_for_each (mapping, &list->mappings) {
        struct address_range whole = {mapping->start, mapping->end};
        bool is_ours = mapping->inode ? strcmp(mapping->path, "/memfd:xtrace") == 0
                                      : mapping->is_readable && !mapping->is_writable;
        if (is_ours && whole.start < range.end && whole.end > range.start)
            found += range_size(range_overlap(whole, range));
    }
    return found == range_size(range);
}

static bool is_call(const struct task *task, const struct standby_call *call, const char *prefix)
{
    const char *name = abi_syscall_name(task->thread.abi, (uint64_t)call->number);
    return name && strncmp(name, prefix, strlen(prefix)) == 0 && call->result >= 0;
}

/* It may be behind the last batch of syscalls. */
static void read_journal(struct task *task, struct leftovers *left)
{
    for_each_entry (entry, left)
        left->link.journal[left->link.journal_count++] = *entry;
    const struct standby_call *batch = left->copy->state.batch;
    for (size_t i = 0; i < STANDBY_BATCH_SIZE && batch[i].number >= 0; i++) {
        target_addr start = (target_addr)batch[i].result;
        uint64_t size = is_call(task, &batch[i], "mmap")     ? batch[i].args[1]
                        : is_call(task, &batch[i], "mremap") ? batch[i].args[2]
                                                             : 0;
        if (size && !is_listed(left, start) && left->link.journal_count < STANDBY_JOURNAL_SIZE)
            left->link.journal[left->link.journal_count++] =
                (struct journal_entry){JOURNAL_MAPPING, start, align_up(size, STANDBY_PAGE)};
        for (size_t j = 0; is_call(task, &batch[i], "munmap") && j < left->link.journal_count; j++)
            if (left->link.journal[j].address == batch[i].args[0])
                left->link.journal[j].detail = 0;
    }
    remote_write(task, STANDBY_ADDRESS(&left->link, tables.journal), left->link.journal,
                 left->link.journal_count * sizeof *left->link.journal);
}

static void unmap_all(struct task *task, struct leftovers *left)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init_whole(&list, task->thread.tid);
    for (size_t i = 0; i < left->link.journal_count; i++) {
        const struct journal_entry *entry = &left->link.journal[i];
        struct address_range range = {entry->address, entry->address + entry->detail};
        if (entry->kind == JOURNAL_MAPPING && entry->detail &&
            is_still_there(task, left, &list, range))
            vec_push(&left->mappings, range);
    }
    standby_journal_unmap(task, left->mappings.items, left->mappings.count);
}

/* xtrace has one open in the target for a moment, as it makes the first rings. */
static void close_rings_descriptor(struct task *task)
{
    static const char name[] = "/memfd:xtrace (deleted)";
    number_list descriptors = {0};
    procfs_descriptors(task->thread.tid, &descriptors);
    vec_for_each (fd, &descriptors) {
        char found[sizeof name] = {0};
        AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", task->thread.tid, *fd);
        if (readlink(path, found, sizeof found) > 0 && memcmp(found, name, sizeof name) == 0)
            REMOTE_SYSCALL(task, "close", (uint64_t)*fd);
    }
    vec_deinit(&descriptors);
}

/* The old standby parts as a live one does. */
static void remove_all(struct task *task, struct leftovers *left)
{
    struct space *space = task->space;
    struct standby_link *link = &left->link;
    bool all_left = true;
    vec_for_each (member, &space->tasks)
        all_left &= release_thread(*member, left);
    memcpy(link->handlers, left->copy->tables.handlers, sizeof link->handlers);
    link->handler_count = STANDBY_THUNK_COUNT;

    task = any_parked(space);
    if (!all_left || !task) {
        task_notice(space->tasks.items[0], "an xtrace that was killed has left memory in it, which "
                                           "stays, as a thread is still using it");
        return;
    }
    vec_for_each (member, &space->tasks)
        (*member)->process->forced.is_fronted = true;
    standby_begin_parting(task, link, false);
    close_rings_descriptor(task);
    unmap_all(task, left);
    vec_for_each (member, &space->tasks)
        if ((*member)->state == TASK_PARKED)
            standby_go_on_parting(*member);
    space_invalidate_modules(space, task);
}

/* Returns the task, if it is still there. */
static struct task *clear(struct task *task, target_addr image)
{
    AUTO_FREE struct leftovers *left = NEW(struct leftovers);
    AUTO_FREE struct standby *copy = aligned_alloc(STANDBY_PAGE, sizeof *copy);
    task_log(task, DEBUG_DECISIONS, "an earlier xtrace's standby at %#llx is to be cleared",
             (unsigned long long)image);
    left->copy = copy;
    left->link.port = task_cpu(task)->standby;
    left->link.image = image;
    struct task *parked = any_parked(task->space);
    bool is_readable = copy && parked && read_copy(task, left);
    if (is_readable)
        read_journal(task, left);
    if (!is_readable || !heal(parked, left)) {
        task->space->reach = REACH_NOTHING;
        task_notice(task, "only its syscalls are traced: an xtrace that was killed has left "
                          "changes in it, which cannot be undone now");
        return task;
    }
    task = let_threads_leave(task, left);
    if (task && read_copy(task, left))
        remove_all(task, left);
    vec_deinit(&left->mappings);
    return task;
}

static bool is_unfinished_standby(struct task *task, struct address_range range)
{
    if (range_size(range) != sizeof(struct standby))
        return false;
    vec_for_each (member, &task->space->tasks)
        if ((*member)->state != TASK_PARKED || range_holds(range, task_pc(*member)))
            return false;
    return has_standby_at(task, range.start) || is_untouched(task, range.start);
}

void leftovers_clear(struct engine *engine, pid_t tid)
{
    struct task *task = task_find(engine, tid);
    if (!task)
        return;
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init_whole(&list, tid);
    vec_for_each (mapping, &list.mappings) {
        if (!task || task->space->sites || task->space->parting || !is_bare_code(mapping))
            continue;
        /* The kernel may have joined its code to the mapping before. Its state comes right after.
         */
        struct address_range range = {mapping->start, mapping->end};
        target_addr image = mapping->end - offsetof(struct standby, state);
        if (range_holds(range, image) && has_standby_at(task, image))
            task = clear(task, image);
        else if (is_unfinished_standby(task, range))
            standby_journal_unmap(task, &range, 1);
    }
}
