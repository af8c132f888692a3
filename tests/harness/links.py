"""Two network namespaces, joined by a veth pair and to nothing else."""

import os
from dataclasses import dataclass

from .processes import Argument, Process, Processes

# What tests/programs/link_traffic.c moves.
UPLOAD, DOWNLOAD = 3_000_000, 500_000
VETH_BYTES_PER_SECOND = 10_000_000_000 // 8

HOLD = "sh", "-c", "echo ready; read line"


@dataclass
class End:
    holder: Process
    interface: str
    ipv4: str
    ipv6: str

    @property
    def enter(self) -> list[Argument]:
        """The start of a command that runs in it."""
        as_user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        return ["nsenter", "--target", self.holder.pid, "--net", *as_user]

    @property
    def namespace(self) -> int:
        return os.stat(f"/proc/{self.holder.pid}/ns/net").st_ino


def make_link(processes: Processes) -> tuple[End, End] | None:
    """The ends "near" and "far", which last as long as `processes`. None if that is not allowed."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if processes.run(*unshare, "true").status:
        return None
    near = End(processes.start_ready(*unshare, *HOLD), "near", "192.0.2.1", "2001:db8::1")
    holder = processes.start_ready(*near.enter, "unshare", "--net", *HOLD)
    far = End(holder, "far", "192.0.2.2", "2001:db8::2")

    def ip(end: End, *commands: str) -> bool:
        batch = "".join(f"{command}\n" for command in commands)
        path = f"PATH={os.environ['PATH']}:/usr/sbin:/sbin"
        return not processes.run(*end.enter, "env", path, "ip", "-batch", "-", input=batch).status

    if not ip(near, f"link add near type veth peer name far netns {holder.pid}"):
        return None
    for end in near, far:
        assert ip(
            end,
            f"address add {end.ipv4}/24 dev {end.interface}",
            f"address add {end.ipv6}/64 dev {end.interface} nodad",
            f"link set {end.interface} up",
            "link set lo up",
        )
    return near, far
