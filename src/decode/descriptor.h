/* What -y and -yy say about a descriptor. The agent asked the kernel, or else the thread is
 * stopped. */
#pragma once

#include "decode/decoder.h"

/* Gives AT_FDCWD its directory, if the options ask for paths. */
void add_working_directory(struct decoder *decoder, struct value *value);

/* Hooks for a descriptor of another process, which the argument `type->selector` names. */
struct value *show_fd_of_pid(struct decoder *decoder, const struct type *type, uint64_t fd);
struct value *show_fd_of_pidfd(struct decoder *decoder, const struct type *type, uint64_t fd);

bool descriptor_is_terminal(const struct decoder *decoder, int fd);
