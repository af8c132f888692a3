"""For each byte of input: computes, sleeps, writes, allocates, and waits for a lock."""

import sys
import threading
import time

kept = []
lock = threading.Lock()


def compute():
    end = time.monotonic() + 0.03
    while time.monotonic() < end:
        sum(range(1000))


def rest():
    time.sleep(0.02)


def save():
    with open("/dev/null", "wb") as file:
        file.write(kept[0])


def keep():
    kept.append(bytearray(100_000))


def contend():
    with lock:
        rest()


print("ready", flush=True)
while sys.stdin.read(1):
    compute()
    keep()
    save()
    rival = threading.Thread(target=contend)
    rival.start()
    contend()
    rival.join()
    print("done", flush=True)
