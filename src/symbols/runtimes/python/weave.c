/* Puts each Python frame just inside the native frame that runs it. */
#include "arch/linkage.h"
#include "symbols/elf/frame_index.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/python/parts.h"
#include "symbols/unwind/unwind_rule.h"

static bool is_loop_code(const struct python *python, target_addr address)
{
    vec_for_each (range, &python->loop_code)
        if (range_holds(*range, address))
            return true;
    return false;
}

/* The compiler moves the loop's rare paths away, and in a stripped file they have no name. */
static void find_loop_code(struct python *python)
{
    struct object_file *file = python->runtime.module.file;
    struct code_range range = {0};
    function_range(file, python_symbol(file, "_PyEval_EvalFrameDefault"), &range);
    vec_push(&python->loop_code, (struct address_range){range.start, range.end});
    /* Later versions say which call runs which frame, so this is not worth its time. */
    if (python->heap.layout.minor >= 11)
        return;
    struct code code = object_file_code(file, range.start, range.end);
    for (struct code_step step; code.bytes.left && file->abi->linkage->step(&code, &step);)
        if (step.kind == STEP_BRANCH && !is_loop_code(python, step.target) &&
            unwind_entry_verdict(file, step.target) == ENTRY_NOT_CALLED &&
            function_range(file, step.target, &range))
            vec_push(&python->loop_code, (struct address_range){range.start, range.end});
}

static bool is_call_of_loop(const struct python *python, const struct frame *frame)
{
    return is_loop_code(python, frame->pc - frame->is_return_address - python->runtime.module.bias);
}

/* A greenlet's stack begins at such a frame. What lies further out is left from its parent. */
static bool is_of_greenlet(const struct frame *frame)
{
    const struct object_file *file = frame->location->file;
    return file && strncmp(file->name, "_greenlet.", strlen("_greenlet.")) == 0;
}

/* How many of the native frames are sure to be running Python's. */
static size_t count_busy_calls(const struct python *python, const struct stack *stack)
{
    enum {
        MAY_BE_IDLE =
            2 /* so near the top, a call may be about to link its frame, or have unlinked it */
    };
    size_t count = 0, depth = 0;
    vec_for_each (frame, &stack->frames) {
        if (is_of_greenlet(frame))
            break;
        depth = frame->is_return_address ? depth + 1 : 0;
        count += depth >= MAY_BE_IDLE && is_call_of_loop(python, frame);
    }
    return count;
}

static size_t count_known_calls(const struct python *python)
{
    const struct python_frame *frames = python->frames.items;
    size_t count = 0;
    for (size_t i = 0; i < python->frames.count; i++)
        count += python->heap.layout.minor < 11 || !i || frames[i].anchor != frames[i - 1].anchor;
    return count;
}

/*
 * Before 3.11, each frame has a call of the loop to itself. The innermost call may be about to link
 * its frame, so they are paired from the outside if that can be seen.
 */
static void anchor_by_counting(struct python *python, const struct stack *stack)
{
    python_address_list calls = {0};
    bool sees_outermost = stack->end == UNWIND_COMPLETE;
    vec_for_each (frame, &stack->frames) {
        sees_outermost &= !is_of_greenlet(frame);
        if (is_call_of_loop(python, frame))
            vec_push(&calls, frame->sp);
    }
    size_t count = python->frames.count;
    for (size_t i = 0; i < count; i++) {
        size_t call = sees_outermost ? excess(i + calls.count, count) : i;
        python->frames.items[i].anchor = call < calls.count ? calls.items[call] : 0;
    }
    vec_deinit(&calls);
}

/* A program that embeds the interpreter has its own functions in the same file. */
static void mark_machinery(const struct python *python, struct stack *stack)
{
    const struct module *module = &python->runtime.module;
    bool is_all_python = strstr(basename(module->file->path), "python") != NULL;
    vec_for_each (frame, &stack->frames) {
        const char *label = frame->location->label;
        frame->is_machinery |= frame->location->file == module->file &&
                               (is_all_python || strncmp(label + (*label == '_'), "Py", 2) == 0);
    }
}

/* The first native frame from `from` on whose part of the stack holds `anchor`; else the count. */
static size_t holder_of(const struct stack *stack, size_t from, target_addr anchor)
{
    const struct frame *frames = stack->frames.items;
    for (size_t at = from; at + 1 < stack->frames.count; at++)
        if (!frames[at].is_signal_return && anchor >= frames[at].sp && anchor < frames[at + 1].sp)
            return at;
    return stack->frames.count;
}

void python_weave(struct python *python, struct stack *stack)
{
    if (!python->loop_code.count)
        find_loop_code(python);
    if (stack->end == UNWIND_COMPLETE &&
        count_busy_calls(python, stack) > count_known_calls(python))
        stack->end = UNWIND_UNREADABLE;
    if (!python->frames.count)
        return;
    if (python->heap.layout.minor < 11)
        anchor_by_counting(python, stack);
    mark_machinery(python, stack);
    struct stack native = *stack;
    memset(&stack->frames, 0, sizeof stack->frames);
    size_t next = 0;
    vec_for_each (frame, &python->frames) {
        struct frame woven = {0};
        if (!python_locate(python, frame, &woven.location)) {
            stack->end = UNWIND_TORN;
            break;
        }
        for (size_t holder = holder_of(&native, next, frame->anchor); next < holder; next++)
            vec_push(&stack->frames, native.frames.items[next]);
        if (next < native.frames.count) {
            woven.pc = native.frames.items[next].pc;
            woven.sp = native.frames.items[next].sp;
        }
        if (woven.location)
            vec_push(&stack->frames, woven);
    }
    for (; next < native.frames.count; next++) {
        vec_push(&stack->frames, native.frames.items[next]);
        if (stack->end != UNWIND_TORN && is_of_greenlet(&native.frames.items[next])) {
            stack->end = UNWIND_COMPLETE;
            break;
        }
    }
    stack_deinit(&native);
}

bool python_runs_in(struct python *python, const struct stack *stack)
{
    if (!python->loop_code.count)
        find_loop_code(python);
    vec_for_each (frame, &stack->frames)
        if (is_call_of_loop(python, frame))
            return true;
    return false;
}

bool python_graft(struct python *python, struct stack *stack, bool keeps_innermost)
{
    const struct frame *native = stack->frames.items;
    size_t inner = 0, outer = stack->frames.count - 1;
    while (!is_call_of_loop(python, &native[inner]))
        inner++;
    while (!is_call_of_loop(python, &native[outer]))
        outer--;
    CLEANUP(stack_deinit) struct stack grafted = {0};
    for (size_t at = 0; keeps_innermost && at < inner; at++)
        vec_push(&grafted.frames, native[at]);
    vec_for_each (frame, &python->frames) {
        struct frame found = {0};
        if (!python_locate(python, frame, &found.location))
            return false;
        if (found.location)
            vec_push(&grafted.frames, found);
    }
    for (size_t at = outer; at < stack->frames.count; at++)
        vec_push(&grafted.frames, native[at]);
    stack_deinit(stack);
    vec_copy(&stack->frames, &grafted.frames);
    mark_machinery(python, stack);
    return true;
}
