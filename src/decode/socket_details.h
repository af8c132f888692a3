/*
 * What the kernel says of a socket that a thread holds: its protocol and its ends. Descriptors are
 * looked up in /proc, so the thread must be stopped. The socket itself is never opened.
 */
#pragma once

#include "decode/decoder.h"

/* TCP:[127.0.0.1:80->127.0.0.1:4000], for -yy. NULL if the descriptor is not a socket. */
struct value *describe_socket(struct decoder *decoder, pid_t tid, int fd);

struct descriptor_details;

/* The same from the agent's answer. */
struct value *describe_answered_socket(struct decoder *decoder, const char *link,
                                       const struct descriptor_details *details);

/* If so, `protocol` is its NETLINK_* number, or -1 while it is not bound. */
bool is_netlink_socket(const struct decoder *decoder, int fd, int *protocol);
