"""Boots a guest, runs one command in it, and ends it."""

import base64
import os
import select
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.paths import ROOT

from . import images
from .architectures import Architecture
from .compiling import serve_builds

PORTS = ["control", "stdin", "stdout", "stderr", "builds"]
KERNEL_OPTIONS = ["quiet", "panic=-1", "mitigations=off", "cryptomgr.notests", "init_on_alloc=0"]
SCRATCH_SIZE = "512M"
# How long the output must be silent, after the command has ended, to be complete.
LAST_OUTPUT_SECONDS = 0.2


@dataclass
class Machine:
    architecture: Architecture
    more_files: list[Path]
    more_qemu_options: list[str]

    def run(self, command: list[str], longest_silence: float | None = None) -> int:
        """The command runs as root, in the project's folder, with this process's standard streams."""
        system = images.system_for(self.architecture)
        with tempfile.TemporaryDirectory(prefix="xtrace-guest-") as name:
            work = Path(name)
            images.make_project_disk(work / "project", self.architecture, self.more_files)
            images.make_disk(work / "scratch", SCRATCH_SIZE)
            qemu, ports = self._start_qemu(system, work)
            try:
                ports["control"].sendall(base64.b64encode(self._script(command).encode()) + b"\n")
                _in_background(lambda: _forward_input(ports["stdin"]))
                _in_background(lambda: serve_builds(ports["builds"], self.architecture))
                status = _forward_output(ports, longest_silence)
            finally:
                qemu.kill()
                qemu.wait()
            if status is None:
                console = (work / "console").read_text(errors="replace")
                print(f"{console}guest: the machine stopped or hung", file=sys.stderr)
                return 1
            return status

    def _script(self, command: list[str]) -> str:
        environment = {
            "HOME": "/root",
            "LANG": "C.UTF-8",
            "PATH": f"{self.architecture.build}:/usr/sbin:/usr/bin",
            "PYTHONPATH": str(ROOT / "tests"),
            "XTRACE_BUILD": str(self.architecture.build),
            "XTRACE_GUEST": self.architecture.name,
        }
        outside = [path for path in self.more_files if not path.is_relative_to(ROOT)]
        steps = [
            ["mkdir", "-p", str(ROOT)],
            ["mount", "--bind", f"/project{ROOT}", str(ROOT)],
            ["cd", "/project"],
            *(["cp", "--parents", "-R", f".{path}", "/"] for path in outside),
            ["cd", str(ROOT)],
            ["exec", "env", "-i", *map("=".join, environment.items()), *command],
        ]
        return " && ".join(map(shlex.join, steps))

    def _start_qemu(
        self, system: images.System, work: Path
    ) -> tuple["subprocess.Popen[bytes]", dict[str, socket.socket]]:
        pairs = {name: socket.socketpair() for name in PORTS}
        kernel_options = " ".join(KERNEL_OPTIONS + self.architecture.kernel_options)
        command = ["setpriv", "--pdeathsig", "KILL", *self.architecture.qemu]
        # With a thread for each processor, QEMU 7.2 can hang a kernel that patches its own code.
        command += "-accel tcg,thread=single -smp 2 -m 2G".split()
        command += "-nic none -nodefaults -display none -no-reboot".split()
        command += ["-kernel", str(system.kernel), "-initrd", str(system.initramfs)]
        command += ["-append", kernel_options, "-serial", f"file:{work}/console"]
        for disk in f"{system.root_disk},snapshot=on", work / "project", work / "scratch":
            command += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
        command += ["-device", "virtio-rng-pci", "-device", "virtio-serial-pci"]
        for name, (_, far) in pairs.items():
            command += ["-chardev", f"socket,id={name},fd={far.fileno()}"]
            command += ["-device", f"virtserialport,chardev={name},name={name}"]
        (work / "console").touch()
        qemu = subprocess.Popen(
            command + self.more_qemu_options,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=[far.fileno() for _, far in pairs.values()],
        )
        for _, far in pairs.values():
            far.close()
        return qemu, {name: near for name, (near, _) in pairs.items()}


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


def _forward_input(port: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(sys.stdin.fileno(), 65536):
            port.sendall(data)
        port.shutdown(socket.SHUT_WR)


def _forward_output(ports: dict[str, socket.socket], timeout: float | None) -> int | None:
    """Returns the command's status, or None if the machine stopped or fell silent first."""
    streams = {ports["stdout"]: sys.stdout.buffer, ports["stderr"]: sys.stderr.buffer}
    status = None
    while ready := select.select([*streams, ports["control"]], [], [], timeout)[0]:
        try:
            data = ready[0].recv(65536)
        except ConnectionResetError:
            break
        if not data:
            break
        if stream := streams.get(ready[0]):
            stream.write(data)
            stream.flush()
        else:
            status, timeout = int(data), LAST_OUTPUT_SECONDS
    return status
