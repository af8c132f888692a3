"""What /proc says of a process."""

from pathlib import Path

GONE = (FileNotFoundError, ProcessLookupError)


def status(tid: int) -> dict[str, str]:
    """The fields of /proc/TID/status; none if the thread is gone."""
    try:
        text = Path(f"/proc/{tid}/status").read_text(errors="replace")
    except GONE:
        return {}
    fields = (line.partition(":") for line in text.split("\n"))
    return {key: value.strip() for key, _, value in fields}


def state(tid: int) -> str:
    """The letter that ps shows; X if the thread is gone."""
    return status(tid).get("State", "X")[0]


def is_alive(tid: int) -> bool:
    return state(tid) not in "XZ"


def tracer(tid: int) -> int:
    return int(status(tid).get("TracerPid", 0))


def threads(pid: int) -> list[int]:
    """The threads that have not exited."""
    try:
        tids = sorted(int(task.name) for task in Path(f"/proc/{pid}/task").iterdir())
    except GONE:
        return []
    return [tid for tid in tids if is_alive(tid)]


def children(pid: int) -> list[int]:
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return sorted(child for child in pids if status(child).get("PPid") == str(pid))


def blocked_in(tid: int) -> int | None:
    """The number of the syscall that the thread sleeps in, if it does."""
    if state(tid) not in "SD":
        return None
    number = Path(f"/proc/{tid}/syscall").read_text().split()[0]
    return int(number) if number.isdigit() else None


def times_blocked(tid: int) -> int:
    return int(status(tid).get("voluntary_ctxt_switches", 0))
