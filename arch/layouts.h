/*
 * How the kernel's interface differs from one ABI to the next, beyond what follows from the size
 * of a word. src/decode computes every other layout from field types.
 *
 * What goes into tables of constants must be known when they are compiled, so it is the same for
 * all ABIs of a port, and lies in its kernel_constants.h: the PORT_ values of four open flags,
 * whether struct epoll_event is packed, whether a word follows each time in struct semid64_ds, the
 * size of an old device number, and entries for the tables of mmap, mprotect and ptrace.
 */
#pragma once

#include "base/types.h"
#include "kernel_constants.h"

/* For decoding ptrace: the general and floating-point registers, and PTRACE_PEEKUSER's offset. */
extern const struct type port_registers, port_float_registers, port_user_offset;

/* A size of 0 means that the struct has no such member. */
struct member_place {
    uint8_t offset, size;
};

struct stat_layout {
    uint8_t size;
    struct member_place dev, ino, mode, nlink, uid, gid, rdev, file_size, blksize, blocks;
    struct member_place seconds[3], nanoseconds[3]; /* of access, modification and change */
};

struct abi_layouts {
    unsigned int64_alignment; /* inside a struct */
    unsigned old_id_size;     /* of a uid or gid in the calls that have a twin such as setuid32 */
    /* NULL where the ABI has no call that uses it. */
    const struct stat_layout *stat, *stat64, *old_stat;
    uint8_t clone_child_tid_arg, clone_tls_arg;
    bool tls_is_descriptor; /* clone's tls points to a struct user_desc */
    unsigned stack_pointer; /* its DWARF number */
    /*
     * Where sigreturn finds the mask to restore, from the stack pointer. The older frame holds it
     * in two halves.
     */
    uint16_t rt_frame_mask, old_frame_mask[2];
};
