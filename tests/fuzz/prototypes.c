/*
 * A prototype file, up to the first NUL. What follows is a call of each function that it defines.
 */
#include "fuzz.h"

#include "decode/prototypes/bind.h"
#include "decode/prototypes/library.h"

#include <sys/mman.h>
#include <unistd.h>

static void add_as_file(struct prototype_library *library, const char *text)
{
    int fd = memfd_create("prototypes", 0);
    REQUIRE(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    struct error error;
    REQUIRE(prototype_library_add_file(library, path, &error));
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    struct cursor input = cursor_from((struct cursor){data, size}, strlen(text) + 1);
    const struct decode_options *options =
        &option_sets[cursor_unsigned(&input, 1) % OPTION_SET_COUNT];

    CLEANUP(prototype_library_deinit) struct prototype_library library = {0};
    struct error error = {0};
    REQUIRE(prototype_library_add_text(&library, text, &error) || error.message[0]);
    add_as_file(&library, text);

    map_for_each (entry, &library.prototypes) {
        for (size_t i = 0; i < abi_count; i++) {
            struct callee *callee = callee_create(CALL_LIBCALL, "fuzzed", "", abis[i]);
            prototype_bind(entry->value, callee, options);
            view_call(callee, input);
        }
    }
    return 0;
}
