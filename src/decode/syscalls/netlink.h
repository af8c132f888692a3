/*
 * Netlink messages as data. The entry for a message's type gives its body: a struct, whose
 * `constants` are the attributes that may follow it. The entry for an attribute gives its value,
 * which may choose by a member of the body.
 */
#pragma once

#include "decode/syscalls/sockets.h"

extern const struct constants routing_messages;
