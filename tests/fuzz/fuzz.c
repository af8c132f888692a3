#include "fuzz.h"

#include "decode/signature.h"

#include <jansson.h>
#include <stdio.h>

/* Left out of the coverage that guides the fuzzer, which makes a hot loop much faster. */
#define UNGUIDED __attribute__((no_sanitize("coverage")))

enum {
    PAGE = 4096,
    HIGHEST_ERRNO = 4095
};

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: required %s\n", file, line, condition);
    abort();
}

UNGUIDED static size_t read_repeated(const struct memory *self, target_addr address, void *out,
                                     size_t size)
{
    const struct fuzzed_memory *memory = CONTAINER_OF(self, struct fuzzed_memory, memory);
    if (!memory->bytes.left || address + PAGE < 2 * PAGE)
        return 0;
    size = min_u64(size, PAGE);
    size_t done = 0;
    do {
        size_t offset = (address + done) % memory->bytes.left;
        size_t piece = min_u64(memory->bytes.left - offset, size - done);
        if (piece)
            memcpy((char *)out + done, memory->bytes.at + offset, piece);
        done += piece;
    } while (memory->is_endless && done < size);
    return done;
}

struct fuzzed_memory fuzzed_memory_of(struct cursor bytes, bool is_endless)
{
    return (struct fuzzed_memory){{read_repeated}, bytes, is_endless};
}

const struct decode_options option_sets[OPTION_SET_COUNT] = {
    {.string_limit = DEFAULT_STRING_LIMIT},
    {.string_limit = 300, .unabbreviated = true},
    {.string_limit = 0},
    {.string_limit = 3, .terse = true},
};

const struct callee *syscall_callee(const struct abi *abi, unsigned number, unsigned option_set)
{
    static struct callee *known[ABI_MAX][SYSCALL_NUMBER_LIMIT][OPTION_SET_COUNT];
    struct callee **callee = &known[abi->index][number][option_set];
    if (!*callee) {
        const char *name = abi_syscall_name(abi, number);
        *callee = callee_create(CALL_SYSCALL, name ? name : "unassigned", "", abi);
        (*callee)->number = number;
        decode_describe_syscall(*callee, &option_sets[option_set]);
    }
    return *callee;
}

static void view(struct sink *sink, const struct event *event)
{
    struct viewer *viewer = CONTAINER_OF(sink, struct viewer, sink);
    if (event->type == EVENT_CALL_ENTER)
        REQUIRE(event->call->depth == viewer->depth++);
    if (event->type == EVENT_CALL_EXIT)
        REQUIRE(event->call->depth == --viewer->depth);
    sink_send(&viewer->text_output->sink, event);
    sink_send(&viewer->json_output->sink, event);
}

void viewer_init(struct viewer *viewer, uint8_t style)
{
    *viewer = (struct viewer){
        .sink = {view},
        .format = {.style = {.hex_strings = style & 3,
                             .constants = (style >> 2 & 3) % 3,
                             .argument_names = style >> 4 & 1},
                   .indent = 2,
                   .repeats_arguments = style >> 5 & 1,
                   .marks_outcomes = true,
                   .shows_durations = style >> 6 & 1,
                   .duration_precision = 6,
                   .stacks = style >> 7 ? STACK_SYMBOLS : STACK_NONE,
                   .frame_limit = 64},
        /* A stalled stream keeps its text. */
        .text = {.fd = -1, .stalled = true},
        .json = {.fd = -1, .stalled = true},
    };
    viewer->text_output =
        live_text_create(&(struct live_config){&viewer->format, option_sets, &viewer->text});
    viewer->json_output =
        live_json_create(&(struct live_config){&viewer->format, option_sets, &viewer->json});
}

UNGUIDED static void check_text(const struct buffer *text)
{
    for (size_t i = 0; i < text->length; i++) {
        uint8_t byte = (uint8_t)text->data[i];
        REQUIRE(byte == '\n' || (byte >= ' ' && byte != 0x7f));
    }
}

static void check_json(struct buffer *text)
{
    REQUIRE(strlen(buffer_text(text)) == text->length);
    for (const char *line = buffer_text(text), *end; *line; line = end + 1) {
        end = strchr(line, '\n');
        REQUIRE(end);
        json_error_t error;
        json_t *record = json_loadb(line, (size_t)(end - line),
                                    JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
        if (!record)
            fprintf(stderr, "%s, in %.*s\n", error.text, (int)(end - line), line);
        REQUIRE(json_is_object(record));
        json_decref(record);
    }
}

void viewer_deinit(struct viewer *viewer)
{
    REQUIRE(viewer->depth == 0);
    viewer->text_output->destroy(viewer->text_output);
    viewer->json_output->destroy(viewer->json_output);
    check_text(&viewer->text.text);
    check_json(&viewer->json.text);
    buffer_deinit(&viewer->text.text);
    buffer_deinit(&viewer->json.text);
}

static struct call_words take_words(const struct callee *callee, struct cursor *input)
{
    struct call_words words = {0};
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++)
        words.integers[i] = abi_word(callee->abi, cursor_unsigned(input, 8));
    words.results[0] = cursor_unsigned(input, 8);
    if (callee->kind == CALL_SYSCALL)
        return words;
    words.results[1] = words.stack_args = words.integers[CALL_INTEGER_WORDS - 1];
    memcpy(words.floats, words.integers, sizeof words.integers);
    memcpy(words.float_results, words.results, sizeof words.results);
    return words;
}

void view_call(const struct callee *callee, struct cursor input)
{
    enum {
        ENDLESS_MEMORY = 1 << 0,
        MEMORY_CHANGES = 1 << 1,
        NEVER_RETURNS = 1 << 2,
    };
    CLEANUP(viewer_deinit) struct viewer viewer;
    viewer_init(&viewer, (uint8_t)cursor_unsigned(&input, 1));
    uint64_t flags = cursor_unsigned(&input, 1);
    struct call call = {.callee = callee, .words = take_words(callee, &input)};
    /* Endless arrays under -v stop at their limit too, but take too long to fuzz. */
    bool is_verbose = callee->signature && callee->signature->options.unabbreviated;
    struct fuzzed_memory memory = fuzzed_memory_of(input, (flags & ENDLESS_MEMORY) && !is_verbose);
    struct thread thread = {.pid = NO_PROCESS, .tid = NO_PROCESS, .comm = "", .abi = callee->abi};

    sink_send(&viewer.sink, &(struct event){EVENT_THREAD_BEGIN, .thread = &thread});
    sink_send(&viewer.sink,
              &(struct event){EVENT_CALL_ENTER, 0, &thread, &memory.memory, .call = &call});
    if (flags & MEMORY_CHANGES)
        memory.bytes = cursor_from(input, input.left / 2);
    call.outcome = flags & NEVER_RETURNS ? CALL_DIED : CALL_RETURNED;
    uint64_t *result = &call.words.results[0];
    if (-*result <= HIGHEST_ERRNO)
        call.error = (int)-*result;
    else
        *result = abi_word(callee->abi, *result);
    sink_send(&viewer.sink,
              &(struct event){EVENT_CALL_EXIT, 0, &thread, &memory.memory, .call = &call});
    sink_send(&viewer.sink, &(struct event){EVENT_THREAD_END, .thread = &thread});
}
