#include "arch/layouts.h"
#include "arch/i386/i386.h"

static const struct stat_layout old_stat = {
    .size = 32,
    .dev = {0, 2},
    .ino = {2, 2},
    .mode = {4, 2},
    .nlink = {6, 2},
    .uid = {8, 2},
    .gid = {10, 2},
    .rdev = {12, 2},
    .file_size = {16, 4},
    .seconds = {{20, 4}, {24, 4}, {28, 4}},
};

static const struct stat_layout stat = {
    .size = 64,
    .dev = {0, 4},
    .ino = {4, 4},
    .mode = {8, 2},
    .nlink = {10, 2},
    .uid = {12, 2},
    .gid = {14, 2},
    .rdev = {16, 4},
    .file_size = {20, 4},
    .blksize = {24, 4},
    .blocks = {28, 4},
    .seconds = {{32, 4}, {40, 4}, {48, 4}},
    .nanoseconds = {{36, 4}, {44, 4}, {52, 4}},
};

static const struct stat_layout stat64 = {
    .size = 96,
    .dev = {0, 8},
    .mode = {16, 4},
    .nlink = {20, 4},
    .uid = {24, 4},
    .gid = {28, 4},
    .rdev = {32, 8},
    .file_size = {44, 8},
    .blksize = {52, 4},
    .blocks = {56, 8},
    .seconds = {{64, 4}, {72, 4}, {80, 4}},
    .nanoseconds = {{68, 4}, {76, 4}, {84, 4}},
    .ino = {88, 8},
};

const struct abi_layouts i386_layouts = {
    .int64_alignment = 4,
    .old_id_size = 2,
    .stat = &stat,
    .stat64 = &stat64,
    .old_stat = &old_stat,
    .clone_child_tid_arg = 4,
    .clone_tls_arg = 3,
    .tls_is_descriptor = true,
    .stack_pointer = 4,
    .rt_frame_mask = 248,
    .old_frame_mask = {80, 712},
};
