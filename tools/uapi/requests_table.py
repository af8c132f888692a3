"""Writes the name of every ioctl request, with its number in each ABI."""

import re
from collections import defaultdict

from headers import ABIS, Constant
from kernel import Kernel

# The requests that are older than the _IO macros, or hidden in enums, by header.
PLAIN_NUMBERS = {
    "asm-generic/ioctls.h": r"FIO|TC|TIOC",
    "asm-generic/sockios.h": r"FIO|SIOC",
    "drm/xe_drm.h": r"DRM_XE_OBSERVATION_IOCTL_",
    "linux/android/binder.h": r"B[CR]_",
    "linux/cdrom.h": r"CDROM|DVD_",
    "linux/fb.h": r"FBIO",
    "linux/hdreg.h": r"HDIO_",
    "linux/kd.h": r"KD|KIOC|[GP]IO_",
    "linux/loop.h": r"LOOP_",
    "linux/sockios.h": r"SIOC",
    "linux/vt.h": r"VT_",
    "linux/wireless.h": r"SIOC(?!IWFIRST$|IWLAST$)",
    "+/kstat.h": r"KSTAT_IOC_(?!BASE)",
    "+/scsi.h": r"SCSI_IOCTL_",
    "+/scsi_ioctl.h": r"SCSI_IOCTL_",
    "+/sg.h": r"SG_(SET|GET|IO$|EMULATED|NEXT|SCSI_RESET$)",
    "+/zfs.h": r"ZFS_IOC_(?!FIRST$|LAST$|PLATFORM$)",
}
ENUMERATED = re.compile(r"DRM_IOCTL_")
# A mixer's requests are shown as the macros that make them, and the others are other processors'.
LEFT_OUT = re.compile(r"_|SOUND_MIXER_(READ|WRITE)_|KVM_(S390|PPC)_|HIDIOCTL_")
# Second names for a request, which are left out wherever its number has another.
SYNONYM = re.compile(
    r"XFS_IOC_|VIDIOC_SUBDEV_|ZFS_IOC_USERNS_|FS_IOC_[GS]ET(FLAGS|VERSION)$"
    r"|(BTRFS|EXFAT|EXT4|F2FS)_IOC_SHUTDOWN|(SIOCGSTAMP(NS)?|PPPIOCGIDLE|DMA_BUF_SET_NAME)$"
)
FIRST_TYPE = 0x100


def is_request(constant: Constant) -> bool:
    if constant.is_alias or LEFT_OUT.match(constant.name):
        return False
    if constant.is_encoded_ioctl or (constant.enum and ENUMERATED.match(constant.name)):
        return True
    pattern = PLAIN_NUMBERS.get(constant.header)
    return bool(pattern and re.match(pattern, constant.name) and constant.value >= FIRST_TYPE)


def request_table(kernel: Kernel) -> str:
    """In order of the low 16 bits, which do not depend on the ABI, and then of name."""
    rows: dict[tuple[int, str], dict[str, int]] = defaultdict(dict)
    for abi in ABIS:
        requests = list(filter(is_request, kernel.constants[abi]))
        named = {each.value for each in requests if not SYNONYM.match(each.name)}
        for each in requests:
            if each.value in named and SYNONYM.match(each.name):
                continue
            rows[each.value & 0xFFFF, each.name].setdefault(abi, each.value & 0xFFFFFFFF)
    lines = [kernel.banner, f"/* {', '.join(ABIS)} */\n"]
    for (_, name), numbers in sorted(rows.items()):
        columns = ", ".join(hex(numbers[abi]) if abi in numbers else "0" for abi in ABIS)
        lines.append(f'REQUEST({columns}, "{name}")\n')
    return "".join(lines)
