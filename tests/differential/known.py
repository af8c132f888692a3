"""The differences that are meant. docs/strace.md lists them."""

import re

# What either tracer's line has, in a line that may then differ.
PATTERNS = [
    # What depends on the headers that strace was built with.
    r"SEGV_BNDERR|SEGV_PKUERR|BUS_MCEERR_A[RO]",
    r"^process_madvise.*MADV_\?\?\?",
    r"RDTGROUP_SUPER_MAGIC|MQUEUE_MAGIC|Z3FOLD_MAGIC",
    # Slips of strace's.
    r"\]\]+(, (left|out|except) |\)$)",
    r"=buf=|.u_info=[,)]",
    r"^lsm_get_self_attr.*(,| =>) (\.\.\.|\[\.\.\.\]), ",
    r"^keyctl.*_PKEY_.*, in2=",
    r"(BTRFS_IOC_BALANCE_V2|0xc4009420).* => (0x\w+|NULL)\)",
    r"^perf_event_open.* E2BIG ",
    r"^socket\((0x3, .*AX25_P_|(domain=)?(AF_IRDA|0x17\b))",
    r"mr_alen=0, mr_address=(\"\" /\* )?\w",
    r"^setsockopt.*(SOL_TIPC|0x10f).*, (optlen=)?([0-3]|-\d+)\) =",
    # Counts that overflow, and results larger than what was asked for, which no kernel gives.
    r"^(mincore|process_\w+|p?(read|write)v2?)\(.*, (\w+=)?\d{10,}[,) ]",
    r"^recvmmsg.*(\[|, )\.\.\.\]| = \d+ buffers in vector \d+( =|$)",
    r"ifc_len=-\d",
    # It repeats what it said of an earlier result, or of an earlier address.
    r"(NS_GET_NSTYPE|0xb703).* = -1 ",
    r"sa_family=.*ARPHRD_(SLIP|X25|CAN|PPP|RAW|IPDDP|PIMREG|CAIF|NETLINK|VSOCKMON)",
    r"^prctl\((op=)?(PR_GET_SPECULATION_CTRL|0x34)\b.*\) = \d+ \(",
    # No kernel returns a folder with no terminator.
    r'^getcwd\(.*"\.\.\., ',
]
_ANY = re.compile("|".join(f"(?:{pattern})" for pattern in PATTERNS))


def is_known(*lines: str) -> bool:
    return any(_ANY.search(line) for line in lines)


# The calls that, for some arguments, strace breaks at another place, or has other messages for.
_OTHER_BREAKS = re.compile(
    r"^(clone3|get_thread_area|getxattrat|lookup_dcookie|lsm_\w+|name_to_handle_at|sendfile)\("
    r"|^(p?poll|p?select6?|recvmmsg|rt_sigtimedwait|ioctl.*KD[GS]KBENT).*short read"
    r"|BPF_(OBJ_GET_INFO_BY_FD|PROG_QUERY|PROG_STREAM_READ_BY_FD|TASK_FD_QUERY)"
    r"|IORING_REGISTER_(IOWQ_MAX_WORKERS|PROBE|QUERY|ZCRX_CTRL)"
    r"|\b(DM_|TEE_IOC_|EVIOCGMASK|PERF_EVENT_IOC_QUERY_BPF|SECCOMP_IOCTL_NOTIF_RECV|SIOCGIFCONF)"
    r"|VIDIOC_(G_EXT_CTRLS|[GS]_FMT|TRY_FMT|[GS]_PARM)"
)


def breaks_elsewhere(line: str) -> bool:
    return bool(_OTHER_BREAKS.search(line))
