/*
 * A recording, replayed to the views that its first byte chooses. The rest is blocks, each a kind,
 * a 2-byte size and its contents; they are packed here, as no mutation would pass a checksum.
 */
#include "fuzz.h"

#include "cli/command_line.h"
#include "cli/options/parser.h"
#include "session/replay.h"
#include "sources/recording/blocks.h"
#include "sources/recording/player.h"
#include "views/diff/comparison.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_WORDS = 12
};

static const char *const command_lines[][MOST_WORDS] = {
    {"-C", "-tt", "-k", "-X", "verbose", "-e", "read=all", "--by=caller"},
    {"--format=json", "-C", "--explain", "--io", "--stats", "--processes", "--profile=wall",
     "-P/x"},
    {"--explain", "--io", "--stats", "--processes", "--profile=wall", "--since=1ms"},
    {"--tree", "--locks", "--memory", "--profile=io", "--snoop=exec,thread,signal,kill,sleep"},
    {"--stack", "--group"},
    {"-s1", "--format=json", "--where=arg1=*a*", "--since=1ms"},
    {"--format=perfetto", "-o", "/dev/null"},
    {"--watch"},
    {"--diff", "a", "b"},
};

static void write_recording(int fd, struct cursor input)
{
    static ZSTD_CCtx *compressor;
    compressor = compressor ? compressor : ZSTD_createCCtx();
    CLEANUP(buffer_deinit) struct buffer file = {0};
    add_file_head(&file);
    for (uint32_t sequence = 0; input.left;) {
        struct block_label label = {(enum block_kind)cursor_unsigned(&input, 1), sequence, 0,
                                    INT64_MAX};
        uint64_t size = cursor_unsigned(&input, 2);
        struct cursor contents = cursor_take(&input, min_u64(size, input.left));
        sequence += label.kind == BLOCK_EVENTS;
        add_block(&file, compressor, label, &(struct buffer){(char *)contents.at, contents.left});
    }
    REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, file.data, file.length, 0) == (ssize_t)file.length);
}

static void require_printable(int fd)
{
    char text[1 << 16];
    ssize_t size = pread(fd, text, sizeof text, 0);
    for (ssize_t at = 0; at < size; at++)
        REQUIRE(text[at] == '\n' || text[at] == '\t' || (uint8_t)text[at] >= ' ');
}

static void compare(const struct options *options, struct stream *out)
{
    CLEANUP(comparison_deinit) struct run_comparison comparison;
    comparison_init(&comparison, (const char *[]){"a", "b"});
    replay_gather(options, &comparison.taker);
    comparison_write(&comparison, options, FORMAT_TEXT, out);
    stream_flush(out);
    buffer_deinit(&out->text);
}

/* Notices go to standard error, which for that time is the output. */
static void replay_to(int output, const struct options *options)
{
    int standard_error = dup(STDERR_FILENO);
    struct destinations outputs = {.count = 1};
    REQUIRE(ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0);
    dup2(output, STDERR_FILENO);
    stream_init(outputs.streams, STDERR_FILENO, "the output");
    if (options_have_view(options, &behaviour_view))
        compare(options, outputs.streams);
    else
        replay_run(options, &outputs);
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    if (options->outputs.items[0].format != FORMAT_PERFETTO)
        require_printable(output);
}

void __sanitizer_set_report_fd(void *fd); /* NOLINT(*-reserved-identifier,cert-dcl*) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file, output;
    static char path[32];
    static const struct abi *own_abis[ABI_MAX];
    static size_t own_abi_count;
    if (!file) {
        file = memfd_create("recording", 0);
        output = memfd_create("output", 0);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        memcpy(own_abis, abis, sizeof abis);
        own_abi_count = abi_count;
        __sanitizer_set_report_fd((void *)(intptr_t)dup(STDERR_FILENO)); /* NOLINT(*-int-to-ptr) */
    }
    memcpy(abis, own_abis, sizeof abis);
    abi_count = own_abi_count;

    struct cursor input = {data, size};
    const char *const *chosen = command_lines[cursor_unsigned(&input, 1) % COUNT_OF(command_lines)];
    write_recording(file, input);
    struct error error;
    struct player *player = player_open(path, &error);
    if (!player)
        return 0;
    const char *words[MOST_WORDS + 2] = {"xtrace"};
    int count = 1;
    for (; chosen[count - 1]; count++)
        words[count] = chosen[count - 1];
    CLEANUP(options_deinit) struct options options;
    if (command_line_read_for((struct command_line){count, (char **)words}, player, &options,
                              &error) &&
        options_complete(&options, &error)) {
        options.takes_screen = false;
        replay_to(output, &options);
    }
    return 0;
}
