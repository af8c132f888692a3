/*
 * Charges what each process sends and receives to a network interface.
 *
 * Packets cannot tell: most are handled in whatever thread an interrupt finds. So the bytes come
 * from syscalls, and wait until it is known where the descriptor leads. TCP's tracepoints say so
 * during a connect, a read or a close. Other descriptors are looked up in /proc, which is late, so
 * the answer counts only once the events show that the descriptor was still open by then.
 */
#pragma once

#include "sources/machine_io/machine_account.h"

/* NULL if the kernel lacks what it needs. */
struct machine_sockets *machine_sockets_create(struct machine_account *account,
                                               struct error *error);
/* Takes NULL too. */
void machine_sockets_destroy(struct machine_sockets *sockets);

/* Whether it needs the exits of this syscall. */
bool machine_sockets_need(const char *syscall);

/* It wants those, and thread, exec and idle events. */
void machine_sockets_accept(struct machine_sockets *sockets, const struct event *event);

/* Charges what it can of the bytes that wait. It has the collector deliver what it holds. */
void machine_sockets_settle(struct machine_sockets *sockets);
/* The same for the last time. Once the events end, nothing could show that an answer came too late.
 */
void machine_sockets_stop(struct machine_sockets *sockets);
