#!/usr/bin/python3
"""The cookbook's example in Python, with a fault for each recipe."""

import os
import sys
import threading

stock, till = threading.Lock(), threading.Lock()
both_started = threading.Barrier(3)
receipts = []


def find_customer(customers, name):
    for customer in customers:
        if customer == name:
            return customer


def import_orders(count):
    customers = []
    for number in range(count):
        if not find_customer(customers, f"customer {number}"):
            customers.append(f"customer {number}")


def sell():
    with stock:
        both_started.wait()
        with till:
            pass


def refund():
    with till:
        both_started.wait()
        with stock:
            pass


def deadlock_in_background():
    """Prints the id of the process that does."""
    if os.fork():
        return
    for job in sell, refund:
        threading.Thread(target=job, name=job.__name__).start()
    both_started.wait()
    print(os.getpid(), flush=True)
    os.closerange(0, 3)


def print_receipt():
    receipts.append(bytearray(4095))


def print_receipts(count):
    for _ in range(count):
        print_receipt()


if sys.argv[1] == "import":
    import_orders(int(sys.argv[2]))
elif sys.argv[1] == "sell":
    deadlock_in_background()
elif sys.argv[1] == "receipts":
    print_receipts(int(sys.argv[2]))
