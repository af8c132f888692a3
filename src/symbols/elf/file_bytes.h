/*
 * A file's bytes in xtrace's memory, where they last until exit.
 *
 * Mapping a file is the fast way, but it keeps the file's mount busy. So only those on the mounts
 * that xtrace itself runs from stay mapped. Elsewhere a small file is copied at once, and a large
 * one when no process that xtrace knows of uses that mount any more.
 */
#pragma once

#include "base/types.h"

/* They are private and writable. NULL on failure, and errno says why. */
void *file_bytes_load(int fd, size_t size);
void file_bytes_unload(const void *bytes);

/* Whether the address is in a file that is still mapped. */
bool file_bytes_are_mapped(const void *address);

/* A process has mapped the same file, or has ceased to. */
void file_bytes_count_user(const void *bytes, int change);

/* Replaces mappings with copies at the same address: those on mounts with no user, or all. */
void file_bytes_release_unused(void);
void file_bytes_release_all(void);
