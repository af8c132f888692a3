/* Debug information that was split from a file. Images last until exit; each may be NULL. */
#pragma once

struct elf_image;
struct object_file;

/* Found by build id or .gnu_debuglink, in the target's file system and then in xtrace's. */
const struct elf_image *separate_debug_image(struct object_file *file);

/* MiniDebugInfo: a compressed symbol table in the file's own .gnu_debugdata. */
const struct elf_image *mini_debug_image(struct object_file *file);
