"""--processes, and --explain of a command that runs others."""

import re
import shlex

from harness.exports import perfetto_slices
from harness.programs import build

# The slow rule waits for the fast one, so no load can make it end first.
MAKEFILE = """\
all: slow
\t@true linked
slow: fast
\t@{program} compute=300 slow.c >/dev/null
fast:
\t@true fast.c
"""


def write_makefile(folder):
    (folder / "Makefile").write_text(MAKEFILE.format(program=build("known_split")))


def test_each_process_has_its_arguments_and_its_end(plain_xtrace):
    script = (
        "sh -c 'exit 3' 'a b'; sh -c 'kill -TERM $$'; dd if=/dev/zero of=/dev/null bs=30M count=1"
    )
    trace = plain_xtrace.json("--processes", "sh", "-c", script + "; :")
    shell, failed, killed, large = trace.records("process")
    assert (failed["argv"], failed["status"]) == (["sh", "-c", "exit 3", "a b"], 3)
    assert killed["signal"] == "SIGTERM" and "status" not in killed
    assert large["max_rss_bytes"] > 30 << 20 > shell["max_rss_bytes"]
    for child in failed, killed, large:
        assert child["ppid"] == shell["pid"] and "chain_ns" in child
        assert (
            shell["ts_ns"] <= child["ts_ns"] <= shell["ts_ns"] + shell["dur_ns"] - child["dur_ns"]
        )


def test_the_chain_leaves_out_what_ran_beside_it(plain_xtrace):
    script = "mkfifo in; { cat in; sleep 0.5; } & /bin/echo early >in & wait; /bin/true last"
    trace = plain_xtrace.json("--processes", "sh", "-c", script + "; :")
    marked = {each["argv"][-1] for each in trace.records("process") if "chain_ns" in each}
    assert {"0.5", "last"} <= marked and "early" not in marked


def test_a_timeline_has_a_slice_for_each(plain_xtrace, tmp_path):
    plain_xtrace.run(
        "--processes", "-o", "build.pftrace", "sh", "-c", "/bin/true a & /bin/true b; wait"
    )
    assert len(perfetto_slices((tmp_path / "build.pftrace").read_bytes())) == 3


def test_a_crowd_stays_readable(plain_xtrace):
    script = "i=0; while [ $i -lt 250 ]; do (:); i=$((i+1)); done; sh -c 'exit 7'; :"
    text = plain_xtrace.trace("--processes", "sh", "-c", script).text
    assert text.startswith("252 processes") and len(text.splitlines()) < 70
    assert "exit 7" in text and "not listed" in text


def test_explain_names_the_slow_step_of_a_build(plain_xtrace, tmp_path):
    write_makefile(tmp_path)
    lines = plain_xtrace.trace("--explain", "make").lines
    assert re.match(r"Its slowest step .*known_split compute=300 slow\.c", lines[0]), lines
    advice = shlex.split(lines[lines.index("To dig further:") + 1])
    assert advice == ["xtrace", "--processes", "make"]
    assert re.search(r"longest link.*slow\.c", plain_xtrace.trace(*advice[1:]).text)


def test_explain_ends_with_its_command(plain_xtrace):
    trace = plain_xtrace.trace("--explain", "sh", "-c", "sleep 600 &")
    assert trace.status == 0 and "wall-clock" in trace.text
