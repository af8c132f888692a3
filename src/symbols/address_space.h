/*
 * What a process has mapped: its modules, each an object file at an address.
 *
 * The list is read from /proc only when it is asked for after an invalidation, so a trace that
 * needs no symbols opens no file. When the process is gone the last list stands.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct mapping;
struct object_file;
struct address_space;
struct saved_process;

/* An ELF object with executable code mapped, the vDSO included. */
struct module {
    struct object_file *file;         /* cached until exit, and shared by all processes */
    const char *path;                 /* interned, as the process sees it */
    target_addr bias;                 /* added to an address in the file */
    target_addr start, end;           /* all its segments, mapped yet or not */
    target_addr code_start, code_end; /* from its first executable mapping to its last */
    bool is_main;
    bool is_patchable; /* its code is a private mapping of a file */
};

struct address_space *address_space_create(pid_t tid);
/* The process must outlive it. */
struct address_space *address_space_create_saved(const struct saved_process *saved);
/* For a forked child. */
struct address_space *address_space_clone(const struct address_space *parent, pid_t tid);
void address_space_destroy(struct address_space *space);

/* The mappings may have changed, or the thread last named has ended: `tid` is a live one. */
void address_space_invalidate(struct address_space *space, pid_t tid);
/*
 * The same, but only below `end`. The kernel maps each library below the last, so this keeps the
 * cost of loading one from growing with their number.
 */
void address_space_invalidate_below(struct address_space *space, pid_t tid, target_addr end);
/* As address_space_invalidate, through the thread last named. */
void address_space_expire(struct address_space *space);

/*
 * For a process that is not held, and may be gone before it is looked at: from an exec on, the
 * mappings of code that the kernel announces stand in for /proc. Their paths must be interned.
 */
void address_space_begin_recording(struct address_space *space);
void address_space_record(struct address_space *space, const struct mapping *mapping);

/* Sorted by address, and valid until the first call after an invalidation. */
const struct module *address_space_modules(struct address_space *space, size_t *count);
const struct module *address_space_module_at(struct address_space *space, target_addr address);

/* Changes with the modules, and no two spaces share one: a key for what is known of addresses. */
uint64_t address_space_version(struct address_space *space);

/* What xtrace has mapped in the process, in no order. */
void address_space_add_tracer_memory(struct address_space *space, struct address_range range);
void address_space_forget_tracer_memory(struct address_space *space);
const struct address_range *address_space_tracer_memory(const struct address_space *space,
                                                        size_t *count);

/* The function that holds `address`, from unwind tables or symbols. */
bool module_function_bounds(const struct module *module, target_addr address, target_addr *start,
                            target_addr *end);

struct code_extent {
    struct address_range function; /* empty if its bounds are not known */
    bool is_in_program;            /* the main executable */
};

/* These three work for a space that symbols/restored.h made, too. */
struct code_extent address_space_code_at(struct address_space *space, target_addr address);
/* The interned file name of the main executable, or NULL. */
const char *address_space_program(struct address_space *space);
/* Reads the process as it is now, and returns how much. A restored space gives nothing. */
size_t address_space_read(const struct address_space *space, target_addr address, void *out,
                          size_t size);

/* How far errno lies from the thread pointer, once the C library is relocated. */
bool address_space_errno_offset(struct address_space *space, int64_t *offset);
