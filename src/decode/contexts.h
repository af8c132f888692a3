/* What --secontext adds: the SELinux contexts of processes and files, where they have any. */
#pragma once

#include "decode/decoder.h"

/* From now on, a file whose context is not the policy's shows both. False if there is no policy. */
bool contexts_load_policy(void);

/* NULL if it has none. */
struct value *context_of_thread(struct arena *arena, pid_t tid, enum context_style style);

/* Each returns `value`, followed by the context of the file that it names. */
struct value *with_context_of_fd(struct decoder *decoder, struct value *value, int fd);
struct value *with_context_of_path(struct decoder *decoder, struct value *path);
