/* Reads what socket calls keep in memory: addresses, and the headers of sendmsg and its kin. */
#pragma once

#include "host/procfs.h"
#include "host/socket_address.h"
#include "model/event.h"

struct message_header {
    target_addr name, control;
    uint32_t name_size;
    uint64_t control_size;
    uint64_t bytes; /* that the message moved */
};

/* A batch is sendmmsg's or recvmmsg's. */
void message_headers_prepare(struct callee *callee, bool is_batch);

/* At the exit of a call that succeeded. False past the last message. */
bool message_header_read(const struct event *exit, bool is_batch, size_t index,
                         struct message_header *header);

/* Appends the descriptors that came with it. If there are any, the thread is stopped. */
void message_descriptors(const struct event *exit, const struct message_header *header,
                         number_list *descriptors);

struct socket_address socket_address_read(const struct memory *memory, target_addr address,
                                          uint32_t size);
/* One that accept or recvfrom returned. `size_at` is the argument that points to its size. */
struct socket_address socket_address_returned(const struct event *exit, unsigned size_at,
                                              uint32_t offered);
