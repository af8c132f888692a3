/*
 * The ioctl requests whose arguments have types. The kernel gives each subsystem a type byte, and
 * each table here holds the requests of one byte. Their names come from decode/requests.h.
 */
#pragma once

#include "decode/requests.h"
#include "decode/syscalls/shared.h"

extern const struct constants terminal_ioctls, console_ioctls, socket_ioctls;
extern const struct constants block_ioctls, loop_ioctls, nbd_ioctls, drive_ioctls, scsi_ioctls,
    mapper_ioctls, mtd_ioctls, ubi_ioctls, ubi_volume_ioctls;
extern const struct constants inode_ioctls, file_system_ioctls, identity_ioctls, btrfs_ioctls;
extern const struct constants input_ioctls, infrared_ioctls, video_ioctls, gpio_ioctls, rtc_ioctls,
    ptp_ioctls, random_ioctls, watchdog_ioctls, counter_ioctls, dma_buffer_ioctls, tee_ioctls,
    kvm_ioctls;
extern const struct constants perf_ioctls, seccomp_ioctls, userfault_ioctls, namespace_ioctls,
    pidfd_ioctls, epoll_ioctls, inotify_ioctls;

/* For the requests that began in Btrfs, and now serve any file system. */
extern const struct type clone_range_type, dedupe_range_type;

/* The rest of KVM_RUN. */
extern const struct type running_guest;

/* A request of evdev that a macro with parameters makes, or NULL. */
const char *spell_input_request(struct decoder *decoder, uint32_t request, bool is_comment);

/* clang-format off */

/* A request's number, with another size in it. */
#define RESIZED(name, size) ((UAPI_##name & ~REQUEST_SIZE_BITS) | (size) << REQUEST_SIZE_SHIFT)

/* A request that is known whatever size its number holds. */
#define ANY_SIZE(name, ...) \
    {NULL, UAPI_##name & ~REQUEST_SIZE_BITS, ~REQUEST_SIZE_BITS, __VA_ARGS__}

/* As SPARE_ARRAY, but -s does not cut it short. */
#define SPARE_WHOLE(name, item, n) {name, WHOLE_ARRAY(item, n), FIELD_IF_NONZERO}

/* An argument that is only a number, and that strace shows once the call has returned. */
#define LATE_HEX SCALAR(WORD, VALUE_HEX, .direction = DIRECTION_LATE)
#define NO_ARGUMENT (&no_argument)
extern const struct type no_argument;
/* An argument that is not called argp. */
#define CALLED(name, type) REST({name, type})

/* Pointers to numbers, shared because so many requests take one. */
extern const struct type int_in, int_out, uint_in, uint_out;

/* clang-format on */
