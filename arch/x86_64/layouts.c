#include "arch/layouts.h"
#include "arch/x86_64/x86_64.h"

static const struct stat_layout stat = {
    .size = 144,
    .dev = {0, 8},
    .ino = {8, 8},
    .nlink = {16, 8},
    .mode = {24, 4},
    .uid = {28, 4},
    .gid = {32, 4},
    .rdev = {40, 8},
    .file_size = {48, 8},
    .blksize = {56, 8},
    .blocks = {64, 8},
    .seconds = {{72, 8}, {88, 8}, {104, 8}},
    .nanoseconds = {{80, 8}, {96, 8}, {112, 8}},
};

const struct abi_layouts x86_64_layouts = {
    .int64_alignment = 8,
    .old_id_size = 4,
    .stat = &stat,
    .clone_child_tid_arg = 3,
    .clone_tls_arg = 4,
    .stack_pointer = 7,
    .rt_frame_mask = 296,
};
