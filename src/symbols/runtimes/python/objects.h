/*
 * Reads Python's objects out of a process. An address that is unreadable, or holds something of
 * another kind, gives 0, NULL or nothing, so reads may be chained and checked once.
 */
#pragma once

#include "base/block_copy.h"
#include "base/vec.h"
#include "symbols/runtimes/python/layout.h"

struct python_heap {
    struct python_layout layout;
    struct block_copy copy; /* reset it for each look */
    struct map static_types;
};

void python_heap_deinit(struct python_heap *heap);

uint64_t python_word(struct python_heap *heap, target_addr address);
/* Of 1 or 4 bytes. */
int32_t python_signed(struct python_heap *heap, target_addr address, size_t size);
/* A word in a frame, which from 3.14 has tags in its low bits. */
target_addr python_reference(struct python_heap *heap, target_addr address);

/* The word after the header: a length, or what a wrapper such as a method or a module holds. */
uint64_t python_first_member(struct python_heap *heap, target_addr object);

/* Whether the object's own type is built in, and has that name. */
bool python_is(struct python_heap *heap, target_addr object, const char *type_name);

/* As interned UTF-8, of a few thousand characters at most. */
const char *python_string(struct python_heap *heap, target_addr object);

struct python_item {
    uint64_t hash; /* 0 where a dict keeps none, as for strings */
    target_addr key, value;
};

typedef VEC(struct python_item) python_item_list;

/* Each appends. A set's items have no value. */
void python_dict_items(struct python_heap *heap, target_addr dict, python_item_list *items);
void python_set_items(struct python_heap *heap, target_addr set, python_item_list *items);

target_addr python_dict_get(struct python_heap *heap, target_addr dict, const char *key);
/* One of the instance's own, not of its class. */
target_addr python_attribute(struct python_heap *heap, target_addr object, const char *name);
