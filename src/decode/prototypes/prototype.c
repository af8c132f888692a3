#include "decode/prototypes/prototype.h"

void *keep_bytes(const void *bytes, size_t size)
{
    static struct arena kept;
    return arena_copy(&kept, bytes, size);
}
