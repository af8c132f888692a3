/* Allocates and frees blocks of many sizes, from stacks of many depths: allocations COUNT. */
#include "../checkpoint.h"

#include <stdint.h>

enum {
    LIVE_BLOCKS = 1 << 14
};

static void *blocks[LIVE_BLOCKS];
static volatile unsigned returns;

TRACED void replace_block(uint32_t random, unsigned depth)
{
    void **block = &blocks[(random >> 8) % LIVE_BLOCKS];
    if (depth) {
        replace_block(random, depth - 1);
    } else {
        free(*block);
        *block = malloc(16 + (random >> 24));
    }
    returns++;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    uint32_t random = 1;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        random = random * 1664525 + 1013904223;
        replace_block(random, random >> 28);
    }
    return 0;
}
