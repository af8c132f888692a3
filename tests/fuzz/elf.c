/* An ELF file, put to every use: finding probe points, naming addresses, unwinding, and DWARF. */
#include "fuzz.h"

#include "find/describe.h"
#include "symbols/object_parts.h"
#include "symbols/space_parts.h"
#include "symbols/unwind/stack.h"

enum {
    VISITED_POINTS = 24,
    FRAME_LIMIT = 8
};

static void describe(void *context, struct callee *callee, const struct callee_origin *origin)
{
    describe_callee(context, callee, origin);
}

static struct probe_selection *everything(void)
{
    static struct probe_selection selection;
    struct error error;
    if (probe_selection_is_empty(&selection))
        REQUIRE(pattern_list_parse(&selection.imports, "*", PATTERN_PLAIN, &error) &&
                pattern_list_parse(&selection.functions, "*", PATTERN_FUNCTIONS, &error) &&
                pattern_list_parse(&selection.usdt, "*", PATTERN_PLAIN, &error) &&
                probe_selection_add_span(&selection, "*start,*done", &error));
    return &selection;
}

/* The file's own bytes serve as the stack. */
static void unwind_from(struct address_space *space, const struct object_file *file, target_addr pc)
{
    struct fuzzed_memory stack = fuzzed_memory_of(file->image.bytes, true);
    struct frame_registers registers = {.pc = pc, .known = UINT32_MAX};
    for (size_t i = 0; i < FRAME_REGISTER_COUNT; i++)
        registers.value[i] = 0x10000 + 8 * i;
    struct stack_origin origin = {.space = space,
                                  .abi = file->abi,
                                  .registers = &registers,
                                  .memory = &stack.memory,
                                  .heap = &stack.memory};
    CLEANUP(stack_deinit) struct stack captured = {0};
    stack_capture(&captured, &origin, FRAME_LIMIT);
    vec_for_each (frame, &captured.frames) {
        size_t levels;
        REQUIRE(location_source(frame->location, &levels)->label && levels);
    }
}

static void visit(const struct module *module, const struct probe_point *points, size_t count)
{
    struct address_space *space = address_space_create(NO_PROCESS);
    space->stale_below = 0;
    vec_push(&space->modules, *module);
    for (size_t i = 0; i < min_u64(count, VISITED_POINTS); i++) {
        REQUIRE(probe_form_suits(points[i].form, points[i].callee));
        REQUIRE(points[i].operand_count <= PROBE_OPERAND_LIMIT);
        unwind_from(space, module->file, points[i].address);
        unwind_from(space, module->file, points[i].address + 11);
        REQUIRE(locate_data(space, points[i].semaphore)->label);
        view_call(points[i].callee, (struct cursor){module->file->image.bytes.at, 256});
    }
    address_space_destroy(space);
}

static void ignore(UNUSED struct sink *sink, UNUSED const struct event *event)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 256)
        return 0;
    struct object_file *file = object_file_from_bytes(xmemdup(data, size), size, "/none/fuzzed");
    if (!file->abi)
        return 0;
    object_file_build_id(file);

    struct describer describer = {&(struct prototype_library){0}, option_sets};
    describer.finder = finder_create(
        &(struct finder_config){everything(), &(struct sink){ignore}, describe, &describer});
    struct module module = {
        .file = file, .path = file->path, .end = UINT32_MAX, .is_main = true, .is_patchable = true};
    struct probe_source *source = finder_source(describer.finder);
    size_t count;
    const struct probe_point *points = source->points_in(source, &module, &count);
    visit(&module, points, count);
    finder_destroy(describer.finder);
    return 0;
}
