/*
 * The ioctl requests that have names. The kernel gives each subsystem a type byte; each table here
 * holds the requests of one byte, with the types of their arguments.
 */
#pragma once

#include "decode/rows.h"

extern const struct constants terminal_ioctls, socket_ioctls, block_ioctls;
extern const struct constants inode_ioctls, file_system_ioctls, identity_ioctls, sharing_ioctls,
    block_map_ioctls, version_ioctls;

#define NO_ARGUMENT REST(NO_ARGS)
/* An argument that is not called argp. */
#define CALLED(name, type) REST({name, type})
