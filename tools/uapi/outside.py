"""Interfaces that programs use, but that the kernel does not export in a UAPI header.

Their headers go into the folder "+", where a table finds them only by naming one: "+/ata.h".
"""

import re
import shutil
from pathlib import Path

# These need much of their own projects, so only the macros and enums that match are kept.
KERNEL_EXCERPTS = {
    "arch/x86/include/asm/fpu/types.h": r"XFEATURE_",
    "include/linux/ata.h": r"ATA_CMD_",
    "include/linux/crypto.h": r"CRYPTO_ALG_KERN_DRIVER_ONLY",
    "include/linux/fs.h": r"MNT_|UMOUNT_",
    "include/linux/fs_dirent.h": r"DT_",
    "include/linux/fsl-diu-fb.h": r"MFB_[GS]ET_",
    "include/linux/hfs_common.h": r"HFSPLUS_SUPER_MAGIC",
    "include/linux/kern_levels.h": r"LOGLEVEL_",
    "include/linux/key.h": r"KEY_(?:POS|USR|GRP|OTH)_",
    "include/linux/net.h": r"SOCK_(?:STREAM|DGRAM|RAW|RDM|SEQPACKET|DCCP|PACKET)|SHUT_",
    "include/linux/pid_types.h": r"PIDTYPE_",
    "include/linux/socket.h": r"AF_|MSG_|SOL_|SCM_|IPX_TYPE",
    "include/linux/splice.h": r"SPLICE_F_",
    "include/linux/stat.h": r"UTIME_",
    "include/linux/statfs.h": r"ST_",
    "include/linux/swap.h": r"SWAP_FLAG_",
    "include/linux/syslog.h": r"SYSLOG_ACTION_",
    "include/linux/vmw_vmci_defs.h": r"IOCTL_VMCI_",
    "include/media/i2c/bt819.h": r"BT819_FIFO_",
    "include/net/af_ieee802154.h": r"IEEE802154_(?:ADDR|PANID)_",
    "include/net/bluetooth/bluetooth.h": r"BTPROTO_|BDADDR_(?:BREDR|LE_)|SOL_|BT_[A-Z_]+\s+\d",
    "include/net/bluetooth/hci_sock.h": r"HCI_(?:CHANNEL_|DEV_NONE)",
    "include/net/bluetooth/l2cap.h": r"L2CAP_(?:PSM|CID)_",
    "include/net/if_inet6.h": r"IF_R",
    "include/net/iucv/af_iucv.h": r"SO_",
    "include/net/sock.h": r"(?:RCV|SEND)_SHUTDOWN",
    "include/net/tcp_states.h": r"TCP_",
    "include/scsi/scsi.h": r"SCSI_IOCTL_",
    "include/scsi/scsi_ioctl.h": r"SCSI_IOCTL_",
    "include/scsi/sg.h": r"SG_",
    "include/video/kyro.h": r"KYRO_IOC",
    "include/xen/xenbus_dev.h": r"IOCTL_XENBUS_",
}
EXCERPTS = {f"usr/src/*/{path}": wanted for path, wanted in KERNEL_EXCERPTS.items()} | {
    "usr/include/libzfs/sys/fs/zfs.h": r"ZFS_IOC_|BLKZNAME|ZFS_MAX_DATASET_NAME_LEN|ZFS_SUPER_MAGIC",
    "usr/include/libspl/sys/kstat.h": r"KSTAT_IOC_",
}
XFS_HEADERS = "usr/include/xfs"
XFS_PRELUDE = "#include <linux/fs.h>\n#include <linux/limits.h>\n#define __user\n"
XFS_PRELUDE += "typedef long long xfs_ino_t, xfs_off_t;\ntypedef unsigned gid_t, prid_t;\n"


def excerpt(text: str, wanted: str) -> str:
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).replace("\\\n", " ")
    # Of two definitions under an #if, the first is that of a kernel with every option.
    found = re.findall(rf"(?m)^(#define\s+(?={wanted})(\w+).*\n)", text)
    macros = list({name: line for line, name in reversed(found)}.values())[::-1]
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
