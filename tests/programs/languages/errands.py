"""Opens files, leaks memory, compiles code and crashes, each from a line that is marked."""

import ctypes
import os
import sys

kept = []


def load(path):
    with open(path):  # opens
        pass


def remember():
    kept.append(bytearray(100_000))  # leaks


def repeat():
    for _ in range(1000):
        bytearray(7000)  # repeats


def repeat_in_thread():
    repeat()


def crash():
    ctypes.string_at(0)  # crashes


for number in range(100):
    load("/dev/null")  # loads
    remember()
    # Each is freed before the next is made, and so is likely to lie at the same address.
    source = f"def made_{number:03}(): open('/dev/zero').close()\nmade_{number:03}()"
    names = {}
    exec(compile(source, f"file_{number:03}", "exec"), names)
    names.clear()
    # These differ in nothing but the line.
    exec("pass" + "\n" * (1 + number % 10) + "open('/dev/full').close()")
if "repeat" in sys.argv:
    print("ready", flush=True)
    input()
    in_child = os.fork() == 0
    repeat()
    # A thread that C starts has a state only while it is in Python, and another may then get it.
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    for job in map(ctypes.CFUNCTYPE(None), (repeat, repeat_in_thread)):
        libc.pthread_create(ctypes.byref(thread), None, job, None)
        libc.pthread_join(thread, None)
    in_child or os.wait()
if "crash" in sys.argv:
    crash()
if "wait" in sys.argv:
    print("ready", flush=True)
    for _ in sys.stdin:
        remember()
        print("done", flush=True)
