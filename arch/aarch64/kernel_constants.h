/* See arch/layouts.h. */
#pragma once

enum {
    PORT_O_DIRECTORY = 040000,
    PORT_O_NOFOLLOW = 0100000,
    PORT_O_DIRECT = 0200000,
    PORT_O_LARGEFILE = 0400000,
    PORT_PACKS_EPOLL_EVENT = 0,
    PORT_PADS_SEMID_TIMES = 0,
    PORT_OLD_DEVICE_SIZE = 4,
};

/* clang-format off */
#define PORT_MAP_FLAGS
#define PORT_PROT_FLAGS {"PROT_BTI", 0x10}, {"PROT_MTE", 0x20},
#define PORT_PTRACE_REQUESTS {"PTRACE_PEEKMTETAGS", 33}, {"PTRACE_POKEMTETAGS", 34},
/* clang-format on */
