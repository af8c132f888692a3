#include "arch/layouts.h"
#include "arch/aarch64/aarch64.h"

static const struct stat_layout stat = {
    .size = 128,
    .dev = {0, 8},
    .ino = {8, 8},
    .mode = {16, 4},
    .nlink = {20, 4},
    .uid = {24, 4},
    .gid = {28, 4},
    .rdev = {32, 8},
    .file_size = {48, 8},
    .blksize = {56, 4},
    .blocks = {64, 8},
    .seconds = {{72, 8}, {88, 8}, {104, 8}},
    .nanoseconds = {{80, 8}, {96, 8}, {112, 8}},
};

const struct abi_layouts aarch64_layouts = {
    .int64_alignment = 8,
    .old_id_size = 4,
    .stat = &stat,
    .clone_child_tid_arg = 4,
    .clone_tls_arg = 3,
    .stack_pointer = 31,
    .rt_frame_mask = 168,
};
