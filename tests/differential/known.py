"""The differences that are meant. docs/strace.md lists them."""

import re

# What either tracer's line has, in a line that may then differ.
PATTERNS = [
    # What depends on the headers that strace was built with.
    r"SEGV_BNDERR|SEGV_PKUERR|BUS_MCEERR_A[RO]",
    r"^process_madvise.*MADV_\?\?\?",
    r"RDTGROUP_SUPER_MAGIC|MQUEUE_MAGIC|Z3FOLD_MAGIC",
    # strace reads past the end of these, and gives up if it cannot.
    r"^rt_sigaction\(.*, (\w+=)?0x\w+, .*",
    r"^rseq\((rseq=)?0x",
    r"^[gs]et_thread_area\((u_info=)?0x",
    # Slips of strace's.
    r"\]\]+(, (left|out|except) |\)$)",
    r"=buf=|.u_info=[,)]",
    r"^name_to_handle_at.*(MNT_ID_UNIQUE|, 0x\w*[13579bdf]\))",
    r"^lsm_get_self_attr.*, (\.\.\.|\[\.\.\.\]), ",
    r"^_sysctl",
    r"^socket\((0x3, .*AX25_P_|(domain=)?(AF_IRDA|0x17\b))",
    r"mr_alen=0, mr_address=(\"\" /\* )?\w",
    r"^setsockopt.*(SOL_TIPC|0x10f).*, (optlen=)?([0-3]|-\d+)\) =",
    # Counts that overflow, and results larger than what was asked for, which no kernel gives.
    r"^(mincore|process_\w+|p?(read|write)v2?)\(.*, (\w+=)?\d{10,}[,)]",
    r"^io_submit.*(aio_nbytes=\d{10}|aio_buf=0,)",
    r"^lsm_get_self_attr.* => ",
    r"^recvmmsg.*(\[|, )\.\.\.\]| = \d+ buffers in vector \d+( =|$)",
    r"^recv(from)?\(.*\) = \d+ \| ",
    # A size that ends in the middle of a member.
    r"^ptrace.*\{op=.*flags=\w+\}\) = 3|^bpf.*raw_tracepoint=.*, (size=)?(1[7-9]|2[0-3])\) =",
    # It repeats what it said of an earlier result.
    r"^prctl\((op=)?(PR_GET_SPECULATION_CTRL|0x34)\b.*\) = \d+ \(",
    # Names that only one of the two has.
    r"NT_LOONGARCH_HW|N_(MCTP|DEVELOPMENT|CAN327)|BPF_JMP32|\{code=0x6[| ]",
    r"V4L2_CID_(CAMERA_|HDR_|JPEG_|DV_|COLORIMETRY_|MPEG_VIDEO_(MPEG2_|VP9_LEVEL))",
    # No kernel returns a folder with no terminator.
    r'^getcwd\(.*"\.\.\., ',
]
_ANY = re.compile("|".join(f"(?:{pattern})" for pattern in PATTERNS))


def is_known(*lines: str) -> bool:
    return any(_ANY.search(line) for line in lines)
