"""Beside some idle threads, does the same work for each line of input, and prints its time."""

import json
import sys
import threading
import time


def deeply(depth, job):
    return deeply(depth - 1, job) if depth else job()


def idle():
    threading.Event().wait()


def compute():
    start = time.perf_counter_ns()
    total = 0
    for number in range(12_000_000):
        total += number % 7
    print(time.perf_counter_ns() - start)


def allocate():
    orders = [{"note": "x" * 600, "items": list(range(80))}] * 20
    for _ in range(5000):
        orders = json.loads(json.dumps(orders))


if sys.argv[1] == "allocate":
    sys.exit(deeply(30, allocate))
for _ in range(int(sys.argv[1])):
    threading.Thread(target=deeply, args=(30, idle), daemon=True).start()
print("ready", flush=True)
for _ in sys.stdin:
    deeply(30, compute)
    print("ready", flush=True)
