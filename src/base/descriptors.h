#pragma once

/*
 * For a descriptor that is to stay open. Returns it; or closes it, and fails with EMFILE.
 *
 * A failed read of /proc is taken to mean that a thread has gone. So the last few descriptors are
 * kept free for such brief uses, however many threads there are.
 */
int descriptor_keep(int fd);

/*
 * Those past the standard three that xtrace was started with are the command's. A pipe's reader or
 * a lock's next holder must see it close them. Until then, an option may name one as /dev/fd/N.
 */
void descriptors_note_inherited(void);
void descriptors_close_inherited(void);
