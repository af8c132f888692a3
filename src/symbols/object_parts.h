/* What an object file is made of, for the code that builds its tables. */
#pragma once

#include "arch/abi.h"
#include "arch/linkage.h"
#include "base/map.h"
#include "symbols/elf/elf_image.h"
#include "symbols/object_file.h"

#include <sys/stat.h>

struct object_file {
    const char *path;
    const char *known_as;  /* that path, or the link that the program was started through */
    const char *name;      /* the last part of that */
    const struct abi *abi; /* NULL if there is no image, or it is for another machine */
    struct elf_image image;
    /* A thread that has mapped it, whose root directory and environment apply; or 0. */
    pid_t user;
    /* If the image was copied from a process, the bias that its loader may have added in it. */
    target_addr applied_bias;
    struct stat status; /* all zeroes for such a copy */
    VEC(const char *) problems;
    size_t problems_reported;

    /* Each is NULL or empty until its own code first needs it. */
    struct dynamic *dynamic;
    struct frame_index *frame_index;
    struct go_table *go_table;
    struct symbol_table *own_symbols, *all_symbols;
    struct debug_info *debug_info;
    struct split_dwarf *split_dwarf;
    struct unwind_tables *unwind_tables;
    struct file_syscalls *syscalls;
    struct map locations, frame_heights; /* by pc_key */
};

/* The file that xtrace can open as `reachable_path`, and that the thread `user` calls `path`. */
struct object_file *object_file_open_as(const char *reachable_path, const char *path, pid_t user);

/* A file of its own for a program under the name of a link, as one may have many. `link` is
 * interned. */
struct object_file *object_file_through_link(struct object_file *file, const char *reachable_path,
                                             const char *link);

/* The file last opened with this identity, which may have been deleted since; or NULL. */
struct object_file *object_file_by_inode(dev_t device, ino_t inode);

/* Takes over `bytes`, from malloc. An equal image gives the same file again. */
struct object_file *object_file_from_bytes(void *bytes, size_t size, const char *path);

/* One for each path, with nothing in it. */
struct object_file *object_file_absent(const char *path);

/* Keeps a message for object_file_report, unless it has been kept before. */
void object_file_complain(struct object_file *file, const char *format, ...) PRINTF_LIKE(2, 3);

/* The bytes in [start, end), or as many as there are, to decode. */
struct code object_file_code(struct object_file *file, target_addr start, target_addr end);

bool object_file_in_plt(const struct object_file *file, target_addr address);

/* One address can be both the end of a call and the start of what follows it. */
static inline uint64_t pc_key(target_addr pc, bool is_return_address)
{
    return pc << 1 | is_return_address;
}
