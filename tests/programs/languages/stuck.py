"""Threads and tasks that wait at known places. It prints Python's own account of them."""

import asyncio
import ctypes
import json
import sys
import threading
import time

never = threading.Lock()
never.acquire()
arrived = threading.Semaphore(0)


def wait():
    arrived.release()
    never.acquire()


class Account:
    def __init__(self):
        self.again = lambda: self.audit()
        self.audit()

    def audit(self):
        def größe_世界():
            wait()

        größe_世界()


def numbers():
    yield 1
    yield wait()


def total():
    return sum(
        numbers(),
    )


def recurse(depth):
    return recurse(depth - 1) if depth else wait()


def compare(left, right):
    wait()


def sort_in_c():
    callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def in_handler():
    try:
        __import__("no_such_module")
    except ImportError:
        wait()


async def rows():
    yield await asyncio.sleep(1000)


async def query():
    async for _ in rows():
        pass


async def serve():
    tasks = [asyncio.create_task(query(), name="report"), asyncio.create_task(asyncio.sleep(1000))]
    await asyncio.sleep(0)
    asyncio.get_running_loop().call_soon(arrived.release)
    await asyncio.gather(*tasks)


def frames_from(frame):
    while frame:
        code = frame.f_code
        yield [getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]
        frame = frame.f_back


def account():
    frames = sys._current_frames()
    return {thread.name: list(frames_from(frames[thread.ident])) for thread in threads}


jobs = {
    "accounts, with a name longer than the kernel keeps": Account,
    "generator": total,
    "deep": lambda: recurse(300),
    "through C": sort_in_c,
    "handler": in_handler,
    "loop": lambda: asyncio.run(serve()),
}
threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]
for thread in threads:
    thread.start()
    arrived.acquire()
# Asking for its dict changes how an instance keeps its attributes.
vars(threads[0])
print("ready", flush=True)
for line in sys.stdin:
    if line == "hold the GIL\n":
        threading.Thread(
            target=lambda: [time.sleep(0.001) for _ in iter(int, 1)], name="poller", daemon=True
        ).start()
        ctypes.PyDLL(None).pause()
    print(json.dumps(account()), flush=True)
