#include "views/live/open_calls.h"

static void destroy_call(struct open_call *call)
{
    if (!call)
        return;
    decoded_call_deinit(&call->decoded);
    stack_deinit(&call->stack);
    free(call);
}

static void forget_thread(struct open_thread *thread)
{
    vec_for_each (call, &thread->calls)
        destroy_call(*call);
    vec_deinit(&thread->calls);
    *thread = (struct open_thread){0};
}

void open_calls_init(struct open_calls *calls, const struct live_format *format)
{
    *calls = (struct open_calls){
        .frame_limit = format->stacks ? format->frame_limit : 0,
        .stacks.with_source = format->stacks == STACK_SOURCE,
    };
}

void open_calls_deinit(struct open_calls *calls)
{
    vec_for_each (thread, &calls->threads)
        forget_thread(thread);
    vec_deinit(&calls->threads);
    map_for_each (entry, &calls->set_aside)
        destroy_call(entry->value);
    map_deinit(&calls->set_aside);
    call_stack_writer_deinit(&calls->stacks);
    vec_for_each (title, &calls->titles)
        buffer_deinit(title);
    vec_deinit(&calls->titles);
}

struct open_call *open_calls_enter(struct open_calls *calls, const struct event *entry)
{
    struct open_thread *thread = open_calls_thread(calls, entry->thread);
    struct open_call **slot = vec_slot(&thread->calls, entry->call->depth);
    if (!*slot)
        *slot = NEW(struct open_call);
    struct open_call *call = thread->latest = *slot;
    thread->in_syscall = entry->call->callee->kind == CALL_SYSCALL;
    if (thread->in_syscall)
        thread->syscall_number = entry->call->callee->number;
    call->call = entry->call;
    decode_entry(&call->decoded, entry);
    if (calls->frame_limit)
        call_stack_capture(&call->stack, entry, calls->frame_limit);
    return call;
}

struct open_call *open_calls_exit(struct open_calls *calls, const struct event *exit)
{
    struct open_thread *thread = &calls->threads.items[exit->thread->index];
    struct open_call *call = thread->calls.items[exit->call->depth];
    thread->in_syscall = false;
    decode_exit(&call->decoded, exit);
    return call;
}

static void move_call(struct open_calls *calls, const struct event *event)
{
    struct open_thread *thread = open_calls_thread(calls, event->thread);
    struct open_call **slot = vec_slot(&thread->calls, event->call->depth);
    struct open_call *taken = map_remove(&calls->set_aside, (uintptr_t)event->call);
    if (thread->latest == *slot)
        thread->latest = NULL;
    if (event->type == EVENT_CALL_TAKEN_UP) {
        destroy_call(*slot);
        *slot = taken;
    } else {
        destroy_call(taken);
        map_put(&calls->set_aside, (uintptr_t)event->call, *slot);
        *slot = NULL;
    }
}

void open_calls_observe(struct open_calls *calls, const struct event *event)
{
    if (EVENT_BIT(event->type) & GOROUTINE_EVENTS)
        move_call(calls, event);
    if (event->type == EVENT_THREAD_END)
        forget_thread(open_calls_thread(calls, event->thread));
}
