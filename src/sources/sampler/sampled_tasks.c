/*
 * The time of goroutines that are parked, and so are on no thread. Each look lists them all, and
 * the time since the last look goes to where each is found.
 */
#include "base/clock.h"
#include "base/intern.h"
#include "host/resource_usage.h"
#include "sources/sampler/sampler_parts.h"
#include "sources/sampler/wait_frames.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

enum {
    LOOK_SPACING = 20, /* looking takes one part in this many of the time */
    PERIODS_PER_LOOK = 4,
};

struct parked_task {
    uint64_t id, turn, seen_at, time;
    const char *promise; /* or NULL: see frames_await_promise */
    enum activity activity;
    bool awaits_work;
    VEC(const struct location *) frames;
};

static bool has_frame(const struct parked_task *task, const char *name)
{
    vec_for_each (frame, &task->frames)
        if (strstr((*frame)->label, name))
            return true;
    return false;
}

static void find_activity(struct parked_task *task, const char *reason)
{
    if (strcmp(reason, "IO wait") == 0 || has_frame(task, "http.(*persistConn).roundTrip"))
        task->activity = has_frame(task, "os.(*File).") ? ACTIVITY_PIPE : ACTIVITY_NETWORK;
    else if (strcmp(reason, "sleep") == 0)
        task->activity = ACTIVITY_SLEEP;
    else if (strstr(reason, "Mutex"))
        task->activity = ACTIVITY_LOCK;
    else
        task->activity =
            activity_by_frames(task->frames.items, task->frames.count, ACTIVITY_THREAD);
    if (strncmp(reason, "chan send", strlen("chan send")) == 0)
        task->promise = intern("room in a channel");
    task->awaits_work = has_frame(task, "(*FD).Accept") || has_frame(task, "(*FD).ReadFrom");
}

static void send_task(const struct sampler *sampler, const struct sampled_thread *leader,
                      struct parked_task *task, bool goes_on)
{
    struct sample sample = {
        task->activity,     task->time,         leader->comm,
        task->frames.items, task->frames.count, .awaits_work = task->awaits_work,
        .goes_on = goes_on, .task = task->id,   .lock.name = task->promise,
    };
    if (task->time)
        sink_send(sampler->config.sink, &(struct event){EVENT_TASK_SAMPLE, task->seen_at,
                                                        leader->thread, .sample = &sample});
    task->time = 0;
}

static void destroy_task(struct parked_task *task)
{
    vec_deinit(&task->frames);
    free(task);
}

static bool is_in_same_place(const struct parked_task *task, const struct stack *stack)
{
    if (task->frames.count != stack->frames.count)
        return false;
    for (size_t i = 0; i < stack->frames.count; i++)
        if (task->frames.items[i] != stack->frames.items[i].location)
            return false;
    return true;
}

/* Takes it out of `before`, if it is there and has not moved. */
static struct parked_task *find_or_make(struct map *before, const struct runtime_task *listed)
{
    struct parked_task *task = map_get(before, listed->id);
    if (task && task->turn == listed->turn && is_in_same_place(task, &listed->stack))
        return map_remove(before, listed->id);
    task = NEW(struct parked_task);
    task->id = listed->id;
    task->turn = listed->turn;
    vec_for_each (frame, &listed->stack.frames)
        vec_push(&task->frames, frame->location);
    find_activity(task, listed->wait_reason);
    return task;
}

void tasks_look(const struct sampler *sampler, struct sampled_thread *leader)
{
    struct parked_tasks *tasks = &leader->tasks;
    uint64_t now = clock_now(), cost = own_cpu_time();
    if (!sampler->config.tasks || leader->tid != leader->thread->pid || now < tasks->next_look ||
        !runtimes_have_goroutines(leader->thread->space))
        return;
    struct process_memory process = process_memory_of(leader->tid);
    struct stack_origin origin = stack_origin_of(leader->thread, NULL, &process.memory);
    runtime_task_list list = {0};
    runtimes_list_tasks(&origin, &list);
    struct map before = tasks->by_id;
    tasks->by_id = (struct map){0};
    vec_for_each (listed, &list) {
        if (listed->wait_reason && listed->stack.frames.count &&
            !map_get(&tasks->by_id, listed->id)) {
            struct parked_task *task = find_or_make(&before, listed);
            task->time += now - tasks->looked_at;
            task->seen_at = now;
            map_put(&tasks->by_id, task->id, task);
        }
        stack_deinit(&listed->stack);
    }
    vec_deinit(&list);
    map_for_each (entry, &before) {
        send_task(sampler, leader, entry->value, false);
        destroy_task(entry->value);
    }
    map_deinit(&before);
    /* The first look reads the program's symbols, and says nothing of the next. */
    cost = own_cpu_time() - cost;
    tasks->next_look = now + max_u64(PERIODS_PER_LOOK * sampler->config.period,
                                     LOOK_SPACING * min_u64(cost, tasks->last_cost));
    tasks->last_cost = cost;
    tasks->looked_at = now;
}

void tasks_settle(const struct sampler *sampler, struct sampled_thread *leader)
{
    map_for_each (entry, &leader->tasks.by_id)
        send_task(sampler, leader, entry->value, true);
}

void tasks_deinit(struct parked_tasks *tasks)
{
    map_for_each (entry, &tasks->by_id)
        destroy_task(entry->value);
    map_deinit(&tasks->by_id);
}
