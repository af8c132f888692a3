/*
 * Objects on Java's heap. The collector moves them, and may be doing so now, so a field is found
 * through the object's own class: what is not the expected object has no such field.
 */
#pragma once

#include "symbols/runtimes/hotspot/vm.h"

struct java_heap {
    struct vm *vm;
    const struct memory *memory;
    const struct abi *abi;
};

struct java_heap java_heap_of(struct vm *vm, const struct stack_origin *origin);

/* Each gives 0 or NULL for a null, or for what cannot be read. */

/* The object that the VM refers to at `address`, through a slot of its own. */
target_addr object_by_handle(const struct java_heap *heap, target_addr address);
target_addr object_field(const struct java_heap *heap, target_addr object, const char *name);
uint64_t number_field(const struct java_heap *heap, target_addr object, const char *name,
                      size_t size);
/* Where its fields end. */
target_addr object_end(const struct java_heap *heap, target_addr object);

/* Interned. */
const char *object_class_name(const struct java_heap *heap, target_addr object);
/* Of the class that a java.lang.Class stands for; NULL for any other object. */
const char *mirrored_class_name(const struct java_heap *heap, target_addr object);
const char *string_text(const struct java_heap *heap, target_addr string);
