"""As troubles.c."""

import asyncio
import json
import queue
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

accounts, ledger = threading.Lock(), threading.Lock()
both = threading.Barrier(2)


def export_orders():
    json.dumps([{"id": number} for number in range(2000)], indent=1)


def deposit():
    with accounts:
        both.wait()
        with ledger:
            pass


def audit():
    with ledger:
        both.wait()
        with accounts:
            pass


def update_cache():
    with accounts:
        time.sleep(0.005)
    time.sleep(0.0001)


def ask_database():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).recv(1)


def fan_out(pool):
    pool.submit(print).result()


def starve_pool():
    pool = ThreadPoolExecutor(1)
    pool.submit(fan_out, pool)
    queue.Queue().get()


def heartbeat():
    time.sleep(3600)


def load_profile():
    time.sleep(0.12)


async def serve():
    await asyncio.start_server(print, "127.0.0.1", 0)
    print("ready", flush=True)
    while True:
        await asyncio.sleep(0.2)
        load_profile()


def repeat(count, work):
    def run():
        while True:
            work()

    for _ in range(count):
        threading.Thread(target=run, daemon=True).start()


FAULTS = {
    "compute": [(1, export_orders)],
    "gil": [(4, export_orders)],
    "deadlock": [(1, deposit), (1, audit)],
    "convoy": [(5, update_cache)],
    "backend": [(1, ask_database), (1, heartbeat)],
    "future": [(1, starve_pool)],
    "timer": [(1, heartbeat)],
}
repeat(3, queue.Queue().get)
if sys.argv[1] == "blocking":
    asyncio.run(serve())
for fault in FAULTS[sys.argv[1]]:
    repeat(*fault)
listener = socket.create_server(("127.0.0.1", 0))
print("ready", flush=True)
listener.accept()
