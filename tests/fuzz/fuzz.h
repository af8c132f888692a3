/*
 * What the fuzz targets share. Each target reads its input through a cursor, so that a short input
 * is as valid as a long one. seeds.py writes inputs in the same layouts.
 */
#pragma once

#include "base/cursor.h"
#include "views/live/live.h"

/* libFuzzer's entry point. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Above any pid_max, so nothing that looks in /proc finds a process. */
#define NO_PROCESS INT32_MAX

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/*
 * The same bytes over and over, so that most words are good pointers. The first and last pages are
 * unreadable, and a read stops after a page, or where the bytes end unless the memory is endless.
 */
struct fuzzed_memory {
    struct memory memory;
    struct cursor bytes;
    bool is_endless;
};

struct fuzzed_memory fuzzed_memory_of(struct cursor bytes, bool is_endless);

enum {
    OPTION_SET_COUNT = 4
};

extern const struct decode_options option_sets[OPTION_SET_COUNT];

/* Described on first use, and kept until exit. */
const struct callee *syscall_callee(const struct abi *abi, unsigned number, unsigned option_set);

/* A sink that renders live text and live JSON, and requires that calls nest. */
struct viewer {
    struct sink sink;
    struct live_format format;
    struct stream text, json;
    struct live_output *text_output, *json_output;
    size_t depth;
};

/* The bits of `style` choose among the display options. */
void viewer_init(struct viewer *viewer, uint8_t style);
/* Requires that the text had no control characters, and that each line of JSON parses. */
void viewer_deinit(struct viewer *viewer);

/* Shows one call, taking the style, the outcome, its words and then its memory from `input`. */
void view_call(const struct callee *callee, struct cursor input);
