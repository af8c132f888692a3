/* Debug information that was split from a file. Images last until exit; each may be NULL. */
#pragma once

#include "base/types.h"

struct elf_image;
struct object_file;

/* Maps `path` from the file system of the process that uses `file`, or else from xtrace's. */
bool debug_image_init(struct elf_image *image, const struct object_file *file, const char *path);

/* Found by build id or .gnu_debuglink. */
const struct elf_image *separate_debug_image(struct object_file *file);
const char *separate_debug_path(struct object_file *file);

/* MiniDebugInfo: a compressed symbol table in the file's own .gnu_debugdata. */
const struct elf_image *mini_debug_image(struct object_file *file);

/*
 * The build id of a debug file that `file` needs and this machine lacks, or NULL; it will be sought
 * again. The second is of the file that dwz shares among several, which the first one names.
 */
const char *missing_debug_file(struct object_file *file);
const char *missing_shared_debug_file(struct object_file *file);
