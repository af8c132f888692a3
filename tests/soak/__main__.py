import argparse
import random

from harness.processes import clean_up_on_termination
from harness.servers import SERVERS

from . import __doc__ as description
from .visits import soak


def main() -> None:
    parser = argparse.ArgumentParser("./dev soak", description=description)
    parser.add_argument("--server", action="append", choices=SERVERS, help="default: all")
    parser.add_argument("--visits", type=int, default=1000, help="in all; default: %(default)s")
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    arguments = parser.parse_args()

    clean_up_on_termination()
    names = arguments.server or list(SERVERS)
    visits = -(-arguments.visits // len(names))
    print(f"seed {arguments.seed}", flush=True)
    for name in names:
        answers = soak(name, visits, arguments.seed)
        print(f"{name}: {visits} visits, {answers} requests, none failed", flush=True)


main()
