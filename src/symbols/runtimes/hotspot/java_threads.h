/* A Java thread's name, the lock that it waits for, and who owns that. */
#pragma once

#include "symbols/runtimes/hotspot/vm.h"

void describe_java_thread(struct vm *vm, const struct stack_origin *origin,
                          struct thread_facts *facts);
