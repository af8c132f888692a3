"""pytest runs on the host, and each of its workers is the Python of a guest."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from harness.paths import ROOT
from harness.processes import clean_up_on_termination

from . import images
from .architectures import ARCHITECTURES, Architecture
from .machine import Machine

# A worker that says nothing for this long is taken to have a hung kernel.
LONGEST_TEST_SECONDS = 1800


def parse_options() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="./dev test-guest",
        description="Runs tests in a guest. Other arguments are pytest's. Unless they name a "
        "file or have -k, it runs those marked guest or old_kernel, or on aarch64, arch.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--arch", choices=ARCHITECTURES, default="x86_64")
    add("--all", action="store_true", help="run every test that can run there, slow ones too")
    add("-n", type=int, default=1, metavar="GUESTS", help="share the tests among this many")
    add("--shell", metavar="COMMAND", help="run this, as root, in place of tests")
    add("--copy", metavar="PATH", action="append", default=[], help="put this in the guest too")
    add("--runtimes", action="store_true", help="put Java and Node there, and run slow tests too")
    add("--qemu", metavar="OPTIONS", default="", help="give QEMU these too")
    add("--run", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser.parse_known_args()


class WorkersInGuests:
    """A pytest plugin. xdist talks to a worker through its standard streams, wherever it runs."""

    def __init__(self, options: argparse.Namespace) -> None:
        guest = [sys.executable, "-m", "guest", f"--arch={options.arch}", f"--qemu={options.qemu}"]
        copies = [f"--copy={path}" for path in options.copy]
        self.python = shlex.join([*guest, *copies, "--run", "/usr/bin/python3"])

    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        for spec in specs:
            spec.python = self.python


def files_with_tests(arguments: list[str]) -> list[str]:
    """Collecting also leaves the tests' bytecode behind, which the guest then need not make."""
    collect = [sys.executable, "-m", "pytest", *arguments, "--collect-only", "-n0"]
    listing = subprocess.run(collect, capture_output=True, text=True).stdout
    return sorted(set(re.findall(r"^(?:ERROR )?(tests/\S+?\.py)\b", listing, re.MULTILINE)))


def run_tests(architecture: Architecture, options: argparse.Namespace, arguments: list[str]) -> int:
    images.system_for(architecture)
    names_files = any(os.path.exists(argument.partition("::")[0]) for argument in arguments)
    takes_slow = options.all or options.runtimes
    arguments = ["-m", "not host" if takes_slow else "not host and not slow", *arguments]
    if names_files:
        files_with_tests(arguments)
    else:
        if not options.all and not any(argument.startswith("-k") for argument in arguments):
            arguments += [f"--marked={mark}" for mark in architecture.marks]
        # Under emulation, reading the other files would take a minute.
        arguments += files_with_tests([*arguments, "tests/e2e"]) or ["tests/e2e"]
    arguments += [f"-n{max(options.n, 1)}", "--max-worker-restart=0"]
    return int(pytest.main(arguments, plugins=[WorkersInGuests(options)]))


def main() -> int:
    clean_up_on_termination()
    os.umask(0o022)  # tests also run programs as an ordinary user
    options, arguments = parse_options()
    architecture = ARCHITECTURES[options.arch]
    if not options.run and subprocess.run([ROOT / "dev", architecture.dev_command]).returncode:
        return 1
    if options.runtimes:
        options.copy.append(images.runtimes_for(architecture))
    command = ["sh", "-c", options.shell] if options.shell else options.run
    if not command:
        return run_tests(architecture, options, arguments)
    more_files = [Path(path).absolute() for path in options.copy]
    machine = Machine(architecture, more_files, shlex.split(options.qemu))
    return machine.run(command, LONGEST_TEST_SECONDS if options.run else None)


sys.exit(main())
