/*
 * Usage: damaged_stacks PID ROUNDS
 *
 * Stops a process, and reads its threads' stacks again and again through a view of its memory in
 * which some words are damaged. The process itself is not changed. Prints how the stacks came out:
 *
 *     same      as without the damage
 *     cut       marked as cut short, with only frames that the true stack has
 *     lacking   not marked, with only such frames
 *     wrong     with a function of the language that the true stack lacks
 *
 * No reader can notice one sound name or index in place of another. So the stacks are judged only
 * under damage that leaves nothing sound; under the rest, they need only come to an end.
 */
#include "../unit/random.h"
#include "arch/cpu.h"
#include "arch/unwind.h"
#include "base/block_copy.h"
#include "base/map.h"
#include "host/procfs.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    WORD_SIZE = sizeof(uint64_t),
    FRAME_LIMIT = 512,
    ROUNDS_WITH_ONE_CACHE = 4,
};

enum damage {
    DAMAGE_NONE,
    DAMAGE_HOLE,
    DAMAGE_NULL,
    DAMAGE_WILD_POINTER,
    LAST_JUDGED = DAMAGE_WILD_POINTER,
    DAMAGE_CYCLE,
    DAMAGE_OTHER_POINTER,
    DAMAGE_BIT,
    DAMAGE_NOISE,
    DAMAGE_PC, /* the thread is a little way from where one of its frames is */
    DAMAGE_KINDS,
};

struct damaged_memory {
    struct memory memory;
    struct block_copy real; /* which spares most syscalls */
    enum damage damage;
    uint64_t seed, rarity;
};

struct subject {
    pid_t tid;
    struct frame_registers registers;
    struct stack truth;
};

static uint64_t recent_pointers[64];

static bool is_pointer(const struct damaged_memory *view, uint64_t word)
{
    uint8_t byte;
    return word >> 24 && memory_read(&view->real.memory, word, &byte, 1);
}

static uint64_t damaged(const struct damaged_memory *view, target_addr address, uint64_t word,
                        uint64_t chance)
{
    if (view->damage == DAMAGE_BIT)
        return word ^ UINT64_C(1) << chance % 64;
    if (view->damage == DAMAGE_NOISE)
        return chance % 2 ? chance * UINT64_C(0x9e3779b97f4a7c15) : UINT64_MAX >> chance % 64;
    if (!is_pointer(view, word))
        return word;
    uint64_t *recent = &recent_pointers[chance % COUNT_OF(recent_pointers)];
    uint64_t other = *recent;
    *recent = word;
    switch (view->damage) {
    case DAMAGE_NULL:
        return 0;
    case DAMAGE_WILD_POINTER:
        return word ^ UINT64_C(1) << 55;
    case DAMAGE_CYCLE: /* to the structure that holds it, with any tag kept */
        return address - chance % 8 * WORD_SIZE + word % WORD_SIZE;
    case DAMAGE_OTHER_POINTER:
        return other;
    default:
        return word;
    }
}

/* A word is damaged by its address, so it is the same however it is read. */
static size_t read_damaged(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct damaged_memory *view = CONTAINER_OF(memory, struct damaged_memory, memory);
    const struct memory *real = &view->real.memory;
    size = real->read(real, address, out, size);
    if (!size || !view->damage)
        return size;
    for (target_addr at = align_down(address, WORD_SIZE); at < address + size; at += WORD_SIZE) {
        uint64_t chance = hash_bytes((uint64_t[]){at, view->seed}, 2 * WORD_SIZE) >> 8;
        uint64_t word;
        if (chance % view->rarity || !memory_read(real, at, &word, sizeof word))
            continue;
        if (view->damage == DAMAGE_HOLE)
            return excess(at, address);
        word = damaged(view, at, word, chance / view->rarity);
        struct address_range part = range_overlap((struct address_range){at, at + WORD_SIZE},
                                                  (struct address_range){address, address + size});
        memcpy((char *)out + (part.start - address), (char *)&word + (part.start - at),
               range_size(part));
    }
    return size;
}

static void read_everything(const struct stack_origin *origin, struct stack *stack)
{
    runtimes_read_ahead(origin);
    stack_capture(stack, origin, FRAME_LIMIT);
    struct thread_facts facts = {0};
    runtimes_describe_thread(origin, stack, &facts);
}

static void read_tasks(const struct stack_origin *origin)
{
    runtime_task_list tasks = {0};
    runtimes_list_tasks(origin, &tasks);
    vec_for_each (task, &tasks)
        stack_deinit(&task->stack);
    vec_deinit(&tasks);
}

static bool has_function(const struct stack *stack, const char *function)
{
    vec_for_each (frame, &stack->frames) {
        const char *whole = frame->location->function;
        const char *dot = whole ? strrchr(whole, '.') : NULL;
        /* An old Python's name may lack its qualifiers. */
        if (whole == function ||
            (dot && frame->location->language == LANGUAGE_PYTHON && strcmp(dot + 1, function) == 0))
            return true;
    }
    return false;
}

static size_t count_named(const struct stack *stack)
{
    size_t count = 0;
    vec_for_each (frame, &stack->frames)
        count += frame->location->language && frame->location->function;
    return count;
}

static void print_stack(const char *title, const struct stack *stack)
{
    fprintf(stderr, "%s:", title);
    vec_for_each (frame, &stack->frames)
        fprintf(stderr, " %s;", frame->location->label);
    fputc('\n', stderr);
}

struct verdicts {
    unsigned same, cut, lacking, wrong;
};

static void judge(struct verdicts *verdicts, enum damage damage, const struct stack *stack,
                  const struct stack *truth)
{
    vec_for_each (frame, &stack->frames) {
        const char *function = frame->location->function;
        /* To V8, a null in place of a name is a sound way to say that there is none. */
        if (damage == DAMAGE_NULL && function && strncmp(function, "<anon", strlen("<anon")) == 0)
            continue;
        if (frame->location->language && function && !has_function(truth, function)) {
            fprintf(stderr, "wrong: %s\n", function);
            verdicts->wrong++;
            return;
        }
    }
    if (stack->end != UNWIND_COMPLETE) {
        verdicts->cut++;
    } else if (count_named(stack) == count_named(truth)) {
        verdicts->same++;
    } else {
        fprintf(stderr, "lacking under damage %d\n", damage);
        print_stack("found", stack);
        print_stack("truth", truth);
        verdicts->lacking++;
    }
}

static void move_pc(struct frame_registers *registers, const struct stack *truth)
{
    const struct frame *frame = &truth->frames.items[random_below(truth->frames.count)];
    registers->pc = frame->pc + random_below(256) - 128;
    registers->value[abis[0]->unwind->stack_pointer] = frame->sp;
    registers->value[abis[0]->unwind->frame_pointer] = frame->sp + random_below(16) * WORD_SIZE;
}

static bool stop_thread(struct subject *subject)
{
    struct registers registers;
    if (ptrace(PTRACE_SEIZE, subject->tid, 0, 0) || ptrace(PTRACE_INTERRUPT, subject->tid, 0, 0) ||
        waitpid(subject->tid, NULL, __WALL) < 0 || !abis[0]->cpu->fetch(subject->tid, &registers))
        return false;
    frame_registers_from(abis[0]->cpu, &registers, &subject->registers);
    return true;
}

int main(int argc, char **argv)
{
    pid_t pid = argc == 3 ? (pid_t)strtol(argv[1], NULL, 10) : 0;
    pid_list tids = {0};
    if (!pid || !procfs_threads(pid, &tids))
        return 2;
    struct process_memory process = process_memory_of(pid);
    struct damaged_memory view = {{read_damaged}};
    struct stack_origin origin = {.space = address_space_create(pid),
                                  .abi = abis[0],
                                  .pid = pid,
                                  .memory = &view.memory,
                                  .heap = &view.memory};
    VEC(struct subject) subjects = {0};
    vec_for_each (tid, &tids) {
        struct subject subject = {*tid};
        if (stop_thread(&subject))
            vec_push(&subjects, subject);
    }
    block_copy_reset(&view.real, &process.memory);
    for (size_t at = subjects.count; at-- > 0;) {
        struct subject *subject = &subjects.items[at];
        origin.tid = subject->tid;
        origin.registers = &subject->registers;
        read_everything(&origin, &subject->truth);
        if (!count_named(&subject->truth)) {
            stack_deinit(&subject->truth);
            vec_remove_unordered(&subjects, at);
        }
    }

    struct verdicts verdicts = {0};
    struct stack stack = {0};
    long rounds = subjects.count ? strtol(argv[2], NULL, 10) : 0;
    for (long round = 0; round < rounds; round++) {
        enum damage damage = (enum damage)(1 + round / ROUNDS_WITH_ONE_CACHE % (DAMAGE_KINDS - 1));
        if (round % ROUNDS_WITH_ONE_CACHE == 0) {
            struct address_space *old = origin.space;
            origin.space = address_space_clone(old, pid);
            address_space_destroy(old);
            /* What describes the runtime is never written, so it is damaged only now and then. */
            view.damage = DAMAGE_NONE;
            origin.registers = NULL;
            if (damage <= LAST_JUDGED || random_below(4))
                runtimes_prepare(&origin);
        }
        view.damage = damage;
        view.seed = random_word();
        view.rarity = UINT64_C(16) << random_below(6);
        vec_for_each (subject, &subjects) {
            struct frame_registers registers = subject->registers;
            if (damage == DAMAGE_PC)
                move_pc(&registers, &subject->truth);
            origin.tid = subject->tid;
            origin.registers = &registers;
            origin.is_late = damage > LAST_JUDGED && round % 2;
            read_everything(&origin, &stack);
            if (damage <= LAST_JUDGED)
                judge(&verdicts, damage, &stack, &subject->truth);
        }
        origin.registers = &subjects.items[0].registers;
        read_tasks(&origin);
    }
    printf("{\"same\": %u, \"cut\": %u, \"lacking\": %u, \"wrong\": %u}\n", verdicts.same,
           verdicts.cut, verdicts.lacking, verdicts.wrong);

    stack_deinit(&stack);
    vec_for_each (subject, &subjects)
        stack_deinit(&subject->truth);
    vec_deinit(&subjects);
    vec_deinit(&tids);
    block_copy_deinit(&view.real);
    address_space_destroy(origin.space);
    return 0;
}
