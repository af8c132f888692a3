"""Makes what a guest boots from: Debian's kernel and files, and a disk with this project."""

import hashlib
import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.paths import GUEST_RUNTIMES, ROOT, locked

from .architectures import Architecture

CACHE = ROOT / "build" / "guest"
INIT = Path(__file__).with_name("init.sh")
# What it takes to reach the disks and the host. The guest loads any other module on demand.
BOOT_MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "ext4"]
PROJECT_FILES = ["LICENSE", "pyproject.toml", "docs", "README.md", "shell", "tests"]
# Files that Debian's installation scripts would have made.
CONFIGURATION = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
    "etc/hosts": "127.0.0.1 localhost\n",
}
# Runs a program of another release with that release's libraries, and keeps its pid.
IN_OWN_SYSTEM = """#!/bin/sh
exec unshare -m sh -c 'mount -B {0}/etc /etc && mount -B {0}/usr /usr && exec /{1} "$@"' - "$@"
"""


@dataclass(frozen=True)
class System:
    folder: Path

    @property
    def kernel(self) -> Path:
        return self.folder / "kernel"

    @property
    def initramfs(self) -> Path:
        return self.folder / "initramfs"

    @property
    def root_disk(self) -> Path:
        return self.folder / "root"


def system_for(architecture: Architecture) -> System:
    """Made once for each list of packages and each version of this recipe."""
    packages = _packages(architecture)
    steps = inspect.getsource(_make_system), inspect.getsource(_make_initramfs)
    recipe = repr((packages, BOOT_MODULES, CONFIGURATION, *steps, INIT.read_text())).encode()
    system = System(CACHE / f"{architecture.name}-{hashlib.sha256(recipe).hexdigest()[:12]}")
    with locked(CACHE / f"{architecture.name}.lock"):
        if not system.folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                made = _make_system(architecture, packages, Path(work))
                made.folder.rename(system.folder)
    return system


def runtimes_for(architecture: Architecture) -> Path:
    """Java and Node for the project's disk. Debian 12's Node is too old, so they are those of 13."""
    folder = GUEST_RUNTIMES / architecture.name
    unpack = ROOT / "tools" / "unpack", "--suite", "trixie", architecture.debian_name
    _run(*unpack, folder, "openjdk-21-jre-headless", "nodejs")
    _run("find", folder, "-xtype", "l", "-delete")
    java = f"usr/lib/jvm/java-21-openjdk-{architecture.debian_name}/bin/java"
    for name, program in ("java", java), ("node", "usr/bin/node"):
        (folder / name).write_text(IN_OWN_SYSTEM.format(folder, program))
        (folder / name).chmod(0o755)
    return folder


def make_project_disk(disk: Path, architecture: Architecture, more_files: list[Path]) -> None:
    """Each file keeps its path, and its time, by which Python knows that its bytecode is good."""
    with tempfile.TemporaryDirectory() as tree:
        files = [*(ROOT / name for name in PROJECT_FILES), architecture.build / "xtrace"]
        _run("env", "-C", "/", "cp", "--parents", "-RLp", *files, *more_files, tree)
        _run("chmod", "-R", "a+rX", tree)
        make_disk(disk, "4G", Path(tree))


def make_disk(disk: Path, size: str, tree: Path | None = None) -> None:
    """An ext4 file system in a sparse file."""
    disk.touch()
    contents: list[str | Path] = ["-O", "^has_journal", "-d", tree] if tree else []
    _run("mke2fs", "-q", "-t", "ext4", "-b", "4096", "-E", "root_owner=0:0", *contents, disk, size)


def _packages(architecture: Architecture) -> list[str]:
    rows = [line.split() for line in (ROOT / "packages.txt").read_text().splitlines()]
    listed = [row[1] for row in rows if row[:1] == ["in-guest"]]
    return sorted(
        [f"linux-image-cloud-{architecture.debian_name}", *listed, *architecture.packages]
    )


def _make_system(architecture: Architecture, packages: list[str], work: Path) -> System:
    tree, system = work / "tree", System(work / "system")
    system.folder.mkdir()
    _run(ROOT / "tools" / "unpack", architecture.debian_name, tree, *packages)
    (kernel,) = tree.glob("boot/vmlinuz-*")
    version = kernel.name.removeprefix("vmlinuz-")
    kernel.rename(system.kernel)
    _run("depmod", "--basedir", tree, version)
    _make_initramfs(system.initramfs, tree, version, work / "initramfs")

    for name, text in CONFIGURATION.items():
        (tree / name).write_text(text)
    (tree / "usr/bin/awk").symlink_to("mawk")
    _run("ldconfig", "-r", tree)  # which ignores the libraries of another architecture
    # Under emulation, compiling pytest and the library would take minutes on every boot.
    compile_all = [sys.executable, "-m", "compileall", "-qq", "--invalidation-mode=unchecked-hash"]
    _run(*compile_all, "-s", tree, "-p", "/", *tree.glob("usr/lib/python3*"))
    make_disk(system.root_disk, "4G", tree)
    return system


def _make_initramfs(archive: Path, tree: Path, version: str, folder: Path) -> None:
    (folder / "modules").mkdir(parents=True)
    shutil.copy(tree / "bin/busybox", folder)
    shutil.copy(INIT, folder / "init")
    plan = _run("modprobe", "-d", tree, "-S", version, "--show-depends", "-a", *BOOT_MODULES)
    modules = [line.split()[1] for line in plan.decode().splitlines() if line.startswith("insmod")]
    for order, module in enumerate(dict.fromkeys(modules)):
        shutil.copy(module, folder / "modules" / f"{order:02}-{Path(module).name}")
    names = "".join(f"{path.relative_to(folder)}\n" for path in sorted(folder.rglob("*")))
    cpio = ["cpio", "--quiet", "--create", "--format=newc", "--owner=0:0", "--directory"]
    archive.write_bytes(_run(*cpio, folder, input=names.encode()))


def _run(*command: str | Path, input: bytes = b"") -> bytes:
    """An ordinary user's PATH lacks the folders of mke2fs and depmod."""
    environment = os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    return subprocess.check_output(command, input=input, env=environment)
