"""One method that computes, sleeps, writes, allocates, and waits for a mutex."""

import ctypes
import os
import time

libc = ctypes.CDLL(None)


class Chores:
    def do_all(self):
        mutex, long_past = ctypes.create_string_buffer(64), ctypes.create_string_buffer(16)
        libc.pthread_mutex_lock(mutex)
        libc.pthread_mutex_timedlock(mutex, long_past)
        libc.pthread_mutex_unlock(mutex)
        os.write(os.open(os.devnull, os.O_WRONLY), bytes(50 << 20))
        time.sleep(0.3)
        end = time.process_time() + 0.15
        while time.process_time() < end:
            sum(range(1000))


Chores().do_all()
