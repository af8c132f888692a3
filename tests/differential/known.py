"""The differences that are meant. docs/strace.md lists them."""

import re

# What either tracer's line has, in a line that may then differ.
PATTERNS = [
    # What depends on the headers that strace was built with.
    r"SEGV_BNDERR|SEGV_PKUERR|BUS_MCEERR_A[RO]",
    r"^process_madvise.*MADV_\?\?\?",
    r"SA_EXPOSE_TAGBITS",
    r"RDTGROUP_SUPER_MAGIC|MQUEUE_MAGIC|Z3FOLD_MAGIC",
    # strace reads past the end of this, and gives up if it cannot.
    r"^rt_sigaction\(.*, (\w+=)?0x\w+, .*",
    # Slips of strace's.
    r"\]\]+(, (left|out|except) |\)$)",
    r"=buf=|.u_info=[,)]",
    r"^lsm_get_self_attr.*, (\.\.\.|\[\.\.\.\]), ",
    r"^set_thread_area\((u_info=)?0x",
    r"^keyctl.*_PKEY_.*, in2=",
    r"(BTRFS_IOC_BALANCE_V2|0xc4009420).* => (0x\w+|NULL)\)",
    r"^perf_event_open.* E2BIG ",
    r"^socket\((0x3, .*AX25_P_|(domain=)?(AF_IRDA|0x17\b))",
    r"mr_alen=0, mr_address=(\"\" /\* )?\w",
    r"^setsockopt.*(SOL_TIPC|0x10f).*, (optlen=)?([0-3]|-\d+)\) =",
    # Counts that overflow, and results larger than what was asked for, which no kernel gives.
    r"^(mincore|process_\w+|p?(read|write)v2?)\(.*, (\w+=)?\d{10,}[,)]",
    r"^recvmmsg.*(\[|, )\.\.\.\]| = \d+ buffers in vector \d+( =|$)",
    r"^recv(from)?\(.*\) = \d+ \| ",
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
