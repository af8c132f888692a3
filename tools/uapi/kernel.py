"""The constants of one kernel release, fetched from Debian and kept in the user's cache."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from headers import ABIS, Constant, read_constants
from outside import add_outside_headers

CACHE = Path(
    os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "xtrace/kernel-constants.json"
)
# The first has the UAPI headers of every architecture. The rest are for outside.py.
PACKAGES = ["linux-libc-dev", "?name(^linux-headers-.*-common$)", "xfslibs-dev", "libzfslinux-dev"]
SOURCE = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    " http://deb.debian.org/debian sid main contrib\n"
)


def download(folder: Path) -> None:
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(SOURCE)
    settings = {
        "Dir::Etc::sourcelist": folder / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State::lists": folder / "lists",
        "Dir::Cache": folder,
        "Acquire::Languages": "none",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", *PACKAGES], cwd=folder, check=True)


def update_cache(packages: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not packages:
            download(folder)
        for package in packages or sorted(folder.glob("*.deb")):
            subprocess.run(["dpkg-deb", "-x", package, folder / "root"], check=True)
        add_outside_headers(folder / "root")
        constants = {abi: read_constants(folder / "root/usr/include", abi) for abi in ABIS}
    CACHE.parent.mkdir(parents=True, exist_ok=True)
    CACHE.write_text(json.dumps(constants))


class Kernel:
    def __init__(self) -> None:
        cached = json.loads(CACHE.read_text())
        self.constants = {abi: [Constant(*each) for each in cached[abi]] for abi in ABIS}
        self.by_name = {
            abi: {each.name: each for each in reversed(self.constants[abi])} for abi in ABIS
        }
        major, minor = (
            self.value(f"LINUX_VERSION_{part}", ABIS[0]) for part in ("MAJOR", "PATCHLEVEL")
        )
        self.banner = f"/* Written by tools/uapi from the headers of Linux {major}.{minor}. */\n"

    def has(self, name: str) -> bool:
        return any(name in self.by_name[abi] for abi in ABIS)

    def value(self, name: str, abi: str) -> int:
        """A constant that `abi` lacks has another's value, so that one table compiles for all."""
        return next(
            self.by_name[each][name] for each in (abi, *ABIS) if name in self.by_name[each]
        ).value
