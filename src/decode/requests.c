#include "decode/requests.h"

/* A row holds no pointer, so that the table costs nothing until it is used. */
struct request {
    uint32_t native, narrow; /* 0 where the ABI lacks it */
    uint16_t key;
    char name[62];
};

#define KEY(x86_64, i386, aarch64) (((x86_64) | (i386) | (aarch64)) & UINT16_MAX)
#ifdef __aarch64__
#define REQUEST(x86_64, i386, aarch64, name) {aarch64, 0, KEY(x86_64, i386, aarch64), name},
#else
#define REQUEST(x86_64, i386, aarch64, name) {x86_64, i386, KEY(x86_64, i386, aarch64), name},
#endif

/* In order of their keys. */
static const struct request requests[] = {
#include "decode/uapi/requests.def"
};

static const struct request *first_candidate(uint32_t request)
{
    size_t low = 0;
    for (size_t high = COUNT_OF(requests); low < high;) {
        size_t middle = (low + high) / 2;
        if (requests[middle].key < (uint16_t)request)
            low = middle + 1;
        else
            high = middle;
    }
    return &requests[low];
}

/* The first row from `row` on that has this number, or NULL. */
static const struct request *find_from(const struct request *row, const struct abi *abi,
                                       uint32_t request)
{
    for (; row < requests + COUNT_OF(requests) && row->key == (uint16_t)request; row++)
        if (request && (abi->word_size == 8 ? row->native : row->narrow) == request)
            return row;
    return NULL;
}

uint32_t native_request(const struct abi *abi, uint32_t request)
{
    if (abi->word_size == 8)
        return request;
    const struct request *row = find_from(first_candidate(request), abi, request);
    return row && row->native ? row->native : request;
}

const char *request_names(struct arena *arena, const struct abi *abi, uint32_t request)
{
    const char *names = NULL;
    for (const struct request *row = first_candidate(request); (row = find_from(row, abi, request));
         row++)
        names = names ? arena_printf(arena, "%s or %s", names, row->name) : row->name;
    return names;
}
