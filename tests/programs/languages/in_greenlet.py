"""Sleeps in a greenlet, after the calls that started it have returned."""

import time

import greenlet


def child():
    greenlet.getcurrent().parent.switch()
    print("ready", flush=True)
    time.sleep(1000)


def start(depth):
    if depth:
        return next(map(start, [depth - 1]))
    started = greenlet.greenlet(child)
    started.switch()
    return started


start(5).switch()
