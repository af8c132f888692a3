"""What sysfs says of disks."""

import os
from pathlib import Path


def disk_of(path: Path) -> str | None:
    """The name of the disk that holds it, or None."""
    number = path.stat().st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}").resolve()
    if not device.exists():
        return None
    return (device.parent if (device / "partition").exists() else device).name
