#include "views/tree/outer_frames.h"

#include "symbols/address_space.h"
#include "symbols/unwind/stack.h"

enum {
    DEEPEST_STACK = 1 << 20,
};

static void find_code(struct outer_frame *frame, struct address_space *space, target_addr address)
{
    struct address_range function = address_space_code_at(space, address).function;
    frame->code_start = function.start;
    frame->code_end = function.end;
}

/* It must be the frame that a traced call of the same function gets. */
static const struct path_frame *name_frame(struct address_space *space, const struct frame *frame,
                                           const struct path_frame *caller)
{
    const struct location *location = frame->location;
    const struct path_frame *place = path_frame_at(space, location);
    bool is_libcall = place->kind == FRAME_LIBRARY && caller && caller->kind == FRAME_USER;
    return path_frame_like((struct path_frame){
        .kind = place->kind,
        .name = location->function ? location->function : location->label,
        .plain_name = location->label,
        .object = is_libcall ? NULL : place->object,
    });
}

void outer_frames_capture(outer_frames *frames, const struct event *snapshot)
{
    const struct thread *thread = snapshot->thread;
    /* Traced calls are native, so these frames must be too. */
    CLEANUP(stack_deinit) struct stack native = {0};
    stack_capture_native(&native, snapshot, DEEPEST_STACK);
    const struct frame *stack = native.frames.items;
    size_t count = native.frames.count;
    for (size_t at = count; at--;) {
        struct outer_frame frame = {
            .frame = name_frame(thread->space, &stack[at],
                                frames->count ? vec_last(frames).frame : NULL),
            .sp = stack[at].sp,
            .caller_sp = at + 1 < count ? stack[at + 1].sp : stack[at].sp + 1,
        };
        find_code(&frame, thread->space, stack[at].pc - stack[at].is_return_address);
        vec_push(frames, frame);
    }
}

void outer_frames_confirm(outer_frames *frames, const struct event *snapshot)
{
    outer_frames now = {0};
    outer_frames_capture(&now, snapshot);
    /* Both lists may have frames that the other lacks, but each is in the order of the stack. */
    size_t kept = 0;
    vec_for_each (frame, &now) {
        for (size_t at = kept; at < frames->count; at++) {
            const struct outer_frame *old = &frames->items[at];
            if (old->caller_sp < frame->caller_sp)
                break;
            if (old->caller_sp == frame->caller_sp && old->code_start == frame->code_start)
                kept = at + 1;
        }
    }
    if (now.count)
        frames->count = kept;
    vec_deinit(&now);
}

void outer_frames_add_call(outer_frames *frames, struct address_space *space,
                           const struct call *call, const struct call *inner)
{
    struct outer_frame frame = {
        .frame = path_frame_of_callee(space, call->callee),
        .caller_sp = call->words.stack_args,
    };
    if (inner) {
        frame.sp = inner->callee->kind == CALL_SYSCALL ? 0 : inner->words.stack_args;
        find_code(&frame, space, inner->caller - 1);
    }
    vec_push(frames, frame);
}

size_t outer_frames_in_program(const outer_frames *frames, size_t count)
{
    while (count && frames->items[count - 1].frame->kind != FRAME_USER)
        count--;
    return count;
}

static bool made_call(const struct outer_frame *frame, const struct call *call)
{
    return call->caller > frame->code_start && call->caller <= frame->code_end;
}

/*
 * The call comes from code that is in none of the frames. Only a library can have run it unseen,
 * so it belongs under the call into that library; or else it is from a part of the innermost
 * function that the compiler has moved away.
 */
static size_t around_stranger(const outer_frames *frames, size_t count, struct address_space *space,
                              const struct call *call)
{
    size_t in_program = outer_frames_in_program(frames, count);
    if (address_space_code_at(space, call->caller - 1).is_in_program)
        return in_program;
    return in_program < count ? in_program + 1 : 0;
}

size_t outer_frames_around(outer_frames *frames, struct address_space *space,
                           const struct call *call, bool sees_all)
{
    size_t count = frames->count;
    bool has_sp = call->callee->kind != CALL_SYSCALL;
    while (has_sp && count && frames->items[count - 1].caller_sp <= call->words.stack_args)
        count--;
    if (!count)
        return 0;
    const struct outer_frame *innermost = &frames->items[count - 1];
    bool is_same_frame = has_sp ? innermost->sp == call->words.stack_args : call->already_running;
    /* Only now are frames dropped: a stranger may be on another stack, which says nothing. */
    if (made_call(innermost, call) && (sees_all || is_same_frame))
        return frames->count = count;
    return sees_all ? around_stranger(frames, count, space, call) : 0;
}
