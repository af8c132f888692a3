/* The functions and syscalls that get and give back memory. */
#pragma once

#include "event/event.h"
#include "probe/pattern.h"

/* For syscall_set_parse. */
#define ALLOCATION_SYSCALLS "?mmap,?mmap2,munmap,mremap,mprotect,brk,?shmat,?shmdt"

bool allocation_functions_select(struct pattern_list *patterns, struct error *error);
