/*
 * Unpacks the C library's debug data on another thread, while the engine does other things. Nearly
 * every stack has frames there, and unpacking takes as long as the rest of a --stack.
 */
#pragma once

struct address_space;
struct elf_section;

/* Only the first call that finds something to unpack counts. */
void unpack_ahead_begin(struct address_space *space);

/* Waits for the section's bytes, and hands over their mapping. NULL if they are not to be had. */
void *unpack_ahead_take(const struct elf_section *section);
