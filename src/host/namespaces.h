/* The namespaces of a thread, and the ids that it uses in its PID namespace. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

/* Of the file /proc/TID/ns/NAME, or 0. */
ino_t namespace_inode(pid_t tid, const char *name);
/* The CLONE_NEW flag of the namespace that a descriptor stands for, or 0. */
unsigned namespace_kind(pid_t tid, int fd);

enum id_kind {
    ID_OF_THREAD, /* or of a process */
    ID_OF_GROUP,
    ID_OF_SESSION,
};

/* xtrace's id for what the thread `viewer` knows as `id`, or 0 if there is no such thing. */
pid_t translate_id(pid_t viewer, enum id_kind kind, pid_t id);
