#include "sources/perf/known_threads.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "symbols/address_space.h"

#define LINGER NS_PER_SECOND

struct known_process {
    struct address_space *space;
    size_t thread_count;
};

struct known_thread {
    struct thread thread;
    struct known_process *process;
    uint64_t ended_at; /* or 0 */
};

static void announce(const struct known_threads *table, const struct known_thread *known,
                     struct event event)
{
    event.thread = &known->thread;
    vec_for_each (sink, &table->sinks)
        sink_send(*sink, &event);
}

static struct known_thread *find(const struct known_threads *table, pid_t tid)
{
    return map_get(&table->threads, (uint64_t)tid);
}

static void end(struct known_threads *table, struct known_thread *known, enum thread_fate fate,
                uint64_t time)
{
    if (!known || known->ended_at)
        return;
    known->ended_at = time;
    vec_push(&table->ended, known);
    announce(table, known, (struct event){EVENT_THREAD_END, time, .end.fate = fate});
}

static struct known_process *add_process(struct known_threads *table, pid_t pid,
                                         struct address_space *space)
{
    struct known_process *process = NEW(struct known_process);
    process->space = space;
    map_put(&table->processes, (uint64_t)pid, process);
    return process;
}

/* It takes the place of any thread that had its id. */
static struct known_thread *add(struct known_threads *table, pid_t pid, pid_t tid, const char *comm,
                                uint64_t time)
{
    end(table, find(table, tid), THREAD_EXITED, time);
    struct known_process *process = map_get(&table->processes, (uint64_t)pid);
    if (!process)
        process = add_process(table, pid, address_space_create(pid));
    process->thread_count++;
    uint32_t index = table->free_indices.count
                         ? table->free_indices.items[--table->free_indices.count]
                         : table->index_count++;
    struct known_thread *known = NEW(struct known_thread);
    *known = (struct known_thread){{index, pid, tid, comm, abis[0], process->space}, process};
    map_put(&table->threads, (uint64_t)tid, known);
    return known;
}

static void destroy(struct known_threads *table, struct known_thread *known)
{
    const struct thread *thread = &known->thread;
    if (find(table, thread->tid) == known)
        map_remove(&table->threads, (uint64_t)thread->tid);
    if (--known->process->thread_count == 0) {
        if (map_get(&table->processes, (uint64_t)thread->pid) == known->process)
            map_remove(&table->processes, (uint64_t)thread->pid);
        address_space_destroy(known->process->space);
        free(known->process);
    }
    vec_push(&table->free_indices, thread->index);
    free(known);
}

void known_threads_deinit(struct known_threads *table)
{
    vec_deinit(&table->sinks);
    known_threads_end_all(table, clock_now());
    known_threads_prune(table, TIME_NEVER);
    map_deinit(&table->threads);
    map_deinit(&table->processes);
    vec_deinit(&table->ended);
    vec_deinit(&table->free_indices);
}

const struct thread *known_threads_find(const struct known_threads *table, pid_t tid)
{
    const struct known_thread *known = find(table, tid);
    return known ? &known->thread : NULL;
}

/* The auxiliary vector opens with a small key: only in 32-bit words does a value follow so soon. */
static void find_abi(const struct known_threads *table, struct thread *thread)
{
    CLEANUP(buffer_deinit) struct buffer vector = {0};
    uint32_t words[2] = {0};
    if (table->sinks.count && abi_count > 1 && procfs_read(thread->tid, "auxv", &vector) &&
        vector.length >= sizeof words)
        memcpy(words, vector.data, sizeof words);
    const struct abi *abi = words[1] ? abi_for_word_size(sizeof *words) : NULL;
    thread->abi = abi ? abi : abis[0];
}

/* Id 0 is each processor's idle thread, and any thread outside xtrace's pid namespace. */
static struct known_thread *get(struct known_threads *table, pid_t pid, pid_t tid, uint64_t time)
{
    struct known_thread *known = find(table, tid);
    if (known)
        return known;
    known = add(table, pid, tid, tid ? procfs_comm(tid) : intern("swapper"), time);
    find_abi(table, &known->thread);
    announce(table, known,
             (struct event){EVENT_THREAD_BEGIN, time, .begin.origin = THREAD_ATTACHED});
    return known;
}

const struct thread *known_threads_get(struct known_threads *table, pid_t pid, pid_t tid,
                                       uint64_t time)
{
    return &get(table, pid, tid, time)->thread;
}

void known_threads_add_process(struct known_threads *table, pid_t pid, uint64_t time)
{
    pid_list tids = {0};
    procfs_threads(pid, &tids);
    vec_for_each (tid, &tids)
        get(table, pid, *tid, time);
    vec_deinit(&tids);
}

void known_threads_fork(struct known_threads *table, const struct thread *parent, pid_t pid,
                        pid_t tid, uint64_t time)
{
    if (pid == tid)
        add_process(table, pid, address_space_clone(parent->space, pid));
    struct known_thread *child = add(table, pid, tid, parent->comm, time);
    child->thread.abi = parent->abi;
    announce(table, child,
             (struct event){EVENT_THREAD_BEGIN, time, .begin = {THREAD_CLONED, parent}});
}

void known_threads_rename(struct known_threads *table, pid_t pid, pid_t tid, const char *name,
                          uint64_t time)
{
    get(table, pid, tid, time)->thread.comm = intern(name);
}

/* A thread other than the leader called exec, and took the leader's id with no exit of its own. */
static struct known_thread *replace_leader(struct known_threads *table, const struct thread *old,
                                           const char *comm, uint64_t time)
{
    pid_t pid = old->pid;
    map_for_each (entry, &table->threads) {
        struct known_thread *known = entry->value;
        if (known->thread.pid == pid)
            end(table, known, THREAD_EXITED, time);
    }
    struct known_thread *leader = add(table, pid, pid, comm, time);
    announce(table, leader,
             (struct event){EVENT_THREAD_BEGIN, time, .begin = {THREAD_CLONED, old}});
    return leader;
}

void known_threads_exec(struct known_threads *table, pid_t pid, const char *name, uint64_t time)
{
    struct known_thread *known = get(table, pid, pid, time);
    if (known->ended_at)
        known = replace_leader(table, &known->thread, intern(name), time);
    known->thread.comm = intern(name);
    find_abi(table, &known->thread);
    address_space_begin_recording(known->thread.space);
    address_space_invalidate(known->thread.space, pid);
    announce(table, known, (struct event){EVENT_EXEC, time});
}

void known_threads_exit(struct known_threads *table, pid_t tid, uint64_t time)
{
    if (tid)
        end(table, find(table, tid), THREAD_EXITED, time);
}

void known_threads_prune(struct known_threads *table, uint64_t now)
{
    size_t kept = 0;
    vec_for_each (known, &table->ended) {
        if (excess(now, (*known)->ended_at) > LINGER)
            destroy(table, *known);
        else
            table->ended.items[kept++] = *known;
    }
    table->ended.count = kept;
}

void known_threads_end_all(struct known_threads *table, uint64_t time)
{
    map_for_each (entry, &table->threads)
        end(table, entry->value, THREAD_DETACHED, time);
}
