/* A Java thread's name, the lock that it waits for, and who owns that. */
#pragma once

#include "symbols/runtimes/hotspot/objects.h"

/* Reads the VM's list of threads, if it has changed. */
void java_threads_refresh(const struct java_heap *heap);
/* The Java thread's stack that held `address` when that list was read; or an empty range. */
struct address_range java_stack_at(const struct vm *vm, target_addr address);
/* The VM's record of the origin's thread; 0 if that is one of its own, and runs no Java. */
target_addr java_thread_of(const struct java_heap *heap, const struct stack_origin *origin);

void describe_java_thread(struct vm *vm, const struct stack_origin *origin,
                          struct thread_facts *facts);
