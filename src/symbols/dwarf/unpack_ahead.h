/*
 * Unpacks one file's .debug_info on another thread, while the engine does other things. For the C
 * library that takes as long as the rest of a --stack.
 */
#pragma once

struct elf_section;
struct object_file;

/* Only the first call that finds something to unpack counts. */
void unpack_ahead_begin(struct object_file *file);

/* Waits for the section's bytes, and hands over their mapping. NULL if they are not to be had. */
void *unpack_ahead_take(const struct elf_section *section);
