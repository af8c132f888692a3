/*
 * The syscall instructions of a file, for a port of arch/syscall_sites.h.
 *
 * A constant may have the same bits, and a patch would change it. So each such word is proved to be
 * one or the other, or else the file is in doubt:
 *
 *   data  it lies outside the sections of code, or in a symbol of data; or code loads it
 *   code  the flow from a function's start reaches it; or it lies in a function, just after an
 *         instruction that loads a syscall's number, as it does in a case of a switch
 *
 * The syscall of a signal's trampoline is left out: see sources/ptrace/syscalls/handler_frames.h.
 */
#pragma once

#include "base/vec.h"

struct object_file;

/* Addresses are the file's own. */
struct file_syscalls {
    VEC(struct address_range) code; /* what was searched */
    VEC(target_addr) instructions;  /* sorted */
    target_addr doubtful;           /* one that is proved neither way, or 0 */
};

/* For a file with an ABI. It is searched once, and the result lasts until exit. */
const struct file_syscalls *find_syscalls(struct object_file *file);
