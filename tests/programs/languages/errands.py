"""Opens files, leaks memory, compiles code and crashes, each from a line that is marked."""

import ctypes
import sys

kept = []


def load(path):
    with open(path):  # opens
        pass


def remember():
    kept.append(bytearray(100_000))  # leaks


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
if "crash" in sys.argv:
    crash()
if "wait" in sys.argv:
    print("ready", flush=True)
    for _ in sys.stdin:
        remember()
        print("done", flush=True)
