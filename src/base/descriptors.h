/*
 * A failed read of /proc is taken to mean that a thread has gone. So the last few descriptors are
 * kept free for such brief uses, however many threads there are.
 */
#pragma once

/* For a descriptor that is to stay open. Returns it; or closes it, and fails with EMFILE. */
int descriptor_keep(int fd);
