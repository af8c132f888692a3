/*
 * Netlink messages as data. The entry for a message's type gives its body: a struct, whose
 * `constants` are the attributes that may follow it. The entry for an attribute gives its value,
 * which may choose by a member of the body.
 */
#pragma once

#include "decode/syscalls/sockets.h"

/* A pointer stands for a value as long as its attribute. */
#define ATTRIBUTE_TEXT IN_BYTES(FIXED(0), .flags = TYPE_TRIMMED)

extern const struct constants routing_messages;
