/*
 * FUSE file systems that a traced thread may be serving. The engine must not wait for one, as that
 * thread may be waiting for the engine.
 *
 * One is suspect if it was mounted during the trace, or if an attached process has /dev/fuse open.
 * Its files are known only through the copies that sources/ptrace/control/served_files.h makes.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct object_file;

/* Before any thread is stopped. Until then, nothing is suspect. */
void served_mounts_start(void);

/* For a process that is about to be attached; and for one that has changed its mounts. */
void served_mounts_note_attach(pid_t tid);
void served_mounts_note_change(pid_t tid);

bool served_mounts_exist(void);
/* The same, as of the last time that was asked or a change was noted. It makes no syscall. */
bool served_mounts_existed(void);
bool served_mounts_have_device(dev_t device);
/* It goes by the spelling, which may begin with /proc/TID/root. */
bool served_mounts_have_path(const char *path);

/* NULL if there is no copy of it. */
struct object_file *served_mounts_file(dev_t device, ino_t inode);
void served_mounts_add_file(dev_t device, ino_t inode, struct object_file *file);
