/* Each function keeps or frees known amounts through an allocator's own interface. */
#include "checkpoint.h"

#include <string.h>

static void *volatile kept;

#ifdef WITH_MIMALLOC
#include <mimalloc.h>

TRACED void leaked(void)
{
    mi_heap_t *heap = mi_heap_get_default();
    kept = mi_zalloc(1);
    kept = mi_malloc_small(2);
    kept = mi_mallocn(2, 2);
    kept = mi_malloc_aligned(8, 64);
    kept = mi_calloc_aligned(4, 4, 128);
    kept = mi_heap_malloc(heap, 32);
    kept = mi_heap_calloc(heap, 8, 8);
    kept = mi_heap_realloc(heap, mi_new(1), 128);
    kept = mi_recalloc(mi_malloc(1), 16, 16);
    kept = mi_heap_recalloc_aligned(heap, NULL, 2, 256, 64);
}

TRACED void freed(void)
{
    mi_free(mi_zalloc(10));
    mi_free_size(mi_heap_zalloc(mi_heap_get_default(), 10), 10);
    mi_free_aligned(mi_zalloc_aligned(10, 64), 64);
    mi_heap_t *heap = mi_heap_new();
    kept = mi_heap_malloc(heap, 10);
    mi_heap_t *usual = mi_heap_set_default(heap);
    kept = mi_malloc(10);
    mi_heap_set_default(usual);
    mi_heap_destroy(heap);
}

TRACED void copied(void)
{
    kept = mi_strdup("123456");
    kept = mi_strndup("123456", 2);
    kept = mi_heap_strdup(mi_heap_get_default(), "123");
}
#else
void *tc_new(size_t size);
void *tc_newarray_nothrow(size_t size, const void *nothrow);
void *tc_new_aligned(size_t size, size_t alignment);
void *tc_malloc_skip_new_handler(size_t size);
void *tc_realloc(void *block, size_t size);
void tc_delete_sized(void *block, size_t size);
void tc_deletearray(void *block);
void tc_delete_aligned(void *block, size_t alignment);
void tc_cfree(void *block);

TRACED void leaked(void)
{
    kept = tc_new(1);
    kept = tc_newarray_nothrow(2, "");
    kept = tc_new_aligned(4, 64);
    kept = tc_malloc_skip_new_handler(8);
    kept = tc_realloc(NULL, 1008);
}

TRACED void freed(void)
{
    tc_delete_sized(tc_new(10), 10);
    tc_deletearray(tc_newarray_nothrow(10, ""));
    tc_delete_aligned(tc_new_aligned(10, 64), 64);
    tc_cfree(tc_malloc_skip_new_handler(20));
}

TRACED void copied(void)
{
    const char *volatile text = "1234567890123";
    kept = strdup(text);
}
#endif

int main(void)
{
    for (int i = 0; i < 200; i++) {
        leaked();
        freed();
        copied();
    }
    return 0;
}
