"""Interfaces that programs use, but that the kernel does not export in a UAPI header.

Their headers go into the folder "+", where a table finds them only by naming one: "+/ata.h".
"""

import re
import shutil
from pathlib import Path

# These need much of their own projects, so only the macros and enums that match are kept.
EXCERPTS = {
    "usr/src/*/include/linux/ata.h": r"ATA_CMD_",
    "usr/src/*/include/scsi/sg.h": r"SG_",
    "usr/src/*/include/scsi/scsi.h": r"SCSI_IOCTL_",
    "usr/src/*/include/scsi/scsi_ioctl.h": r"SCSI_IOCTL_",
    "usr/include/libzfs/sys/fs/zfs.h": r"ZFS_IOC_|BLKZNAME|ZFS_MAX_DATASET_NAME_LEN",
    "usr/include/libspl/sys/kstat.h": r"KSTAT_IOC_",
}
XFS_HEADERS = "usr/include/xfs"
XFS_PRELUDE = "#include <linux/fs.h>\n#include <linux/limits.h>\n#define __user\n"
XFS_PRELUDE += "typedef long long xfs_ino_t, xfs_off_t;\ntypedef unsigned gid_t, prid_t;\n"


def excerpt(text: str, wanted: str) -> str:
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    macros = re.findall(rf"(?m)^#define\s+(?:{wanted}).*\n", text)
    enums = []
    for body in re.findall(r"\benum\b[^{};]*\{([^}]*)\}", text):
        lines = re.findall(rf"(?m)^(?:#|\s*(?:{wanted})).*\n", body)
        if re.search(wanted, "".join(lines)):
            enums.append("enum {\n" + "".join(lines) + "};\n")
    return "".join(macros + enums)


def add_outside_headers(root: Path) -> None:
    folder = root / "usr/include/+"
    folder.mkdir()
    for pattern, wanted in EXCERPTS.items():
        path = max(root.glob(pattern))
        (folder / path.name).write_text(excerpt(path.read_text(), wanted))
    (folder / "xfs_fs.h").write_text(XFS_PRELUDE + (root / XFS_HEADERS / "xfs_fs.h").read_text())
    for other in (XFS_HEADERS, "usr/include/libzfs", "usr/include/libspl"):
        shutil.rmtree(root / other)
