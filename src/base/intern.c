#include "base/intern.h"

#include "base/alloc.h"
#include "base/map.h"

#include <string.h>

struct interned {
    struct interned *same_hash;
    size_t length;
    char text[];
};

static struct map by_hash;

const char *intern_bytes(const char *text, size_t length)
{
    uint64_t hash = hash_bytes(text, length);
    struct interned *first = map_get(&by_hash, hash);
    for (struct interned *known = first; known; known = known->same_hash)
        if (known->length == length && memcmp(known->text, text, length) == 0)
            return known->text;

    struct interned *added = xcalloc(1, sizeof *added + length + 1);
    added->same_hash = first;
    added->length = length;
    memcpy(added->text, text, length);
    map_put(&by_hash, hash, added);
    return added->text;
}

const char *intern(const char *text)
{
    return intern_bytes(text, strlen(text));
}
