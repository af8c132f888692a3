"""The strace personality and strace's options, beside strace itself where its releases agree."""

import errno
import os
import re
import shutil
import signal
import sys

import pytest
from harness import procfs
from harness.machine import IS_X86, only_on, syscall_for
from harness.paths import Unavailable
from harness.processes import wait_until
from harness.programs import build

DUP, RMDIR = syscall_for("dup2"), syscall_for("rmdir")
RMDIR_PATH = "arg1" if IS_X86 else "arg2"
FILES = f"-e {DUP},write,writev,lseek,fchmod,chdir,{RMDIR},exit_group"


@pytest.fixture
def strace(xtrace):
    return xtrace.named("strace")


@pytest.fixture
def errands():
    return build("errands", "-static")


def real_strace():
    """STRACE may name another release than the system's."""
    if not (real := shutil.which(os.environ.get("STRACE", "strace"))):
        raise Unavailable("strace is not installed")
    return real


def real_trace(processes, *arguments):
    path = processes.new_path("real")
    result = processes.run(real_strace(), "-o", path, *arguments)
    return result, path.read_text()


def masked(text):
    """Hides times, addresses and ids, and the padding that their widths change."""
    text = re.sub(r"\d\d:\d\d:\d\d|(?<=\d)\.\d+", lambda m: re.sub(r"\d", "0", m[0]), text)
    text = re.sub(r"^\d{10}\b", "EPOCH", text, flags=re.M)
    text = re.sub(r"^\d+(<\S+>)? +(?=[a-z\d+-])", r"PID\1 ", text, flags=re.M)
    text = re.sub(r"0x[0-9a-f]{9,}|(?<=si_pid=)\d+|(?<=kill\()\d+|process-\d+", "N", text)
    return re.sub(r"^(.*\b(?:PID|N)\b.*?) += ", r"\1 = ", text, flags=re.M)


@pytest.mark.parametrize(
    "options",
    [
        f"{FILES},kill -t -r -T -n -i",
        f"{FILES} -ttt -a 70 -s 8 -x -qq",
        f"{FILES} -f -Y --relative-timestamps=ms --syscall-times=ns -xx -X verbose",
        f"{FILES} --timestamps=time,ms --strings-in-hex=non-ascii-chars -X raw -e s=!USR1",
        f"{FILES} -Z -e signal=none",
        f"{FILES} -z -y -e raw=lseek,{DUP} -e verbose=!writev",
        f"{FILES} -e status=unfinished,failed",
        "-e read,write,writev -e read=20 -e write=!1,2",
        "-P missing -P {folder}/one.txt -e !newfstatat,fstat",
        "-e t=/^(ch|rm)dir$,?nosuchcall,lseek@64,?fchmod@32",
        f"-e %signal -e {DUP}",
        f"{FILES} -e inject=chdir:retval=7:when=1 -e fault={RMDIR} -e inject=lseek:delay_exit=1",
        f"{FILES} -e inject={RMDIR}:poke_exit=@{RMDIR_PATH}=74 -e inject=chdir:error=EIO:when=3+",
        f"{FILES} -e inject=write:poke_enter=@arg2=4142:when=1",
        f"{FILES} -c -U name,calls,errors -S name",
        f"{FILES} -C -w -U errors,calls -S calls",
    ],
)
def test_the_text_is_straces(strace, processes, errands, tmp_path, options):
    arguments = [*options.format(folder=tmp_path).split(), errands, "files", "attempts", "signals"]
    result, expected = real_trace(processes, *arguments)
    trace = strace.trace(*arguments)
    assert masked(trace.text) == masked(expected) != ""
    assert (trace.status, trace.stdout) == (result.status, result.stdout)


def test_the_default_table_is_laid_out_as_straces(strace, processes, errands):
    arguments = ["-c", "-S", "name", errands, "files"]

    def shape(text):
        return re.sub(r"^[ \d.]{30}", "", text, flags=re.M)

    assert shape(strace.trace(*arguments).text) == shape(real_trace(processes, *arguments)[1])


def test_the_summary_is_in_system_time_unless_asked(strace, errands):
    def seconds_asleep(*options):
        trace = strace.trace("-c", *options, "-e", "clock_nanosleep", errands, "nap")
        return float(trace.lines[2].split()[1])

    assert seconds_asleep() < 0.1 and seconds_asleep("-w") > 0.19
    assert seconds_asleep("-w", "-O", "3600s") == 0


@pytest.mark.parametrize("options", ["-c -i -n -r -t -T -y", "-C -T", "-S name", "-A"])
def test_an_option_with_no_effect_gets_straces_warning(plain_xtrace, processes, options):
    def warnings(*strace):
        stderr = processes.run(*strace, *options.split(), "true").stderr
        return re.findall(r"strace: (.* has no effect .*)", stderr)

    assert warnings(plain_xtrace.named("strace").executable) == warnings(real_strace())


@pytest.mark.skipif(os.geteuid() != 0, reason="labelling a file needs root")
def test_selinux_contexts_follow_paths_and_descriptors(strace, tmp_path):
    (tmp_path / "labelled").touch()
    try:
        os.setxattr(tmp_path / "labelled", "security.selinux", b"user_u:object_r:tmp_t:s0\0")
    except OSError as error:
        pytest.skip(f"the file system takes no such label: {error}")
    for option, shown in ("--secontext", "tmp_t"), ("--secontext=full", "user_u:object_r:tmp_t:s0"):
        text = strace.trace("-a0", option, "-e", "openat", "cat", "labelled").text
        assert f'openat(AT_FDCWD, "labelled" [{shown}], O_RDONLY) = 3 [{shown}]\n' in text


def test_a_context_that_is_not_the_policys_shows_both(plain_xtrace, processes, tmp_path):
    rules = tmp_path / "selinux/own/contexts/files/file_contexts"
    rules.parent.mkdir(parents=True)
    rules.write_text("/.*/labelled user_u:object_r:etc_t:s0\n")
    (tmp_path / "selinux/config").write_text("SELINUXTYPE=own\n")
    (tmp_path / "labelled").touch()
    try:
        os.setxattr(tmp_path / "labelled", "security.selinux", b"user_u:object_r:tmp_t:s0\0")
    except OSError as error:
        pytest.skip(f"the file system takes no such label: {error}")
    with_policy = ["unshare", "-m", "sh", "-c", 'mount --bind "$0" /etc/selinux && exec "$@"']
    with_policy.append(tmp_path / "selinux")
    if processes.run(*with_policy, "true").status:
        pytest.skip("no policy can be mounted at /etc/selinux")
    strace = [plain_xtrace.named("strace").executable, "--secontext=mismatch", "-e", "openat"]
    trace = processes.run(*with_policy, *strace, "cat", tmp_path / "labelled").stderr
    assert 'labelled" [tmp_t!!etc_t], O_RDONLY) = 3 [tmp_t!!etc_t]\n' in trace


def test_a_sleep_that_is_not_selected_shows_as_its_restart(strace, processes):
    sleeper = processes.start("sleep", "1000")
    wait_until(lambda: procfs.blocked_in(sleeper.pid) == (230 if IS_X86 else 115), "its sleep")
    tracing = strace.attach(sleeper.pid, "-e", "restart_syscall")
    tracing.wait_for_trace("restart_syscall(<... resuming interrupted ")
    tracing.detach()


def test_the_trace_keeps_its_order_with_the_programs_errors(strace):
    script = "import os\nfor i in range(400): os.chdir('.'); os.write(2, b'said\\n')"
    lines = strace.run("-a0", "-qq", "-e", "chdir,write", sys.executable, "-ISc", script)
    starts = [line[:5] for line in lines.stderr.splitlines()]
    assert starts == 400 * ["chdir", "write", ") = 5"]


def test_the_launch_shows_the_new_programs_first_frame(strace):
    lines = strace.trace("-k", "-e", "execve", "env", "/bin/true").lines
    assert re.match(r" > \S*/ld-", lines[1])
    assert lines[2].startswith("execve(") and lines[3].startswith(" > ")


def test_the_link_does_not_remark_on_its_speed(plain_xtrace, processes):
    script = "ulimit -n 3; i=0; while [ $i -lt 600 ]; do cd /; i=$((i + 1)); done"
    remarks = [
        processes.run(*tracer, "-qq", "-e", "fchdir", "sh", "-c", script).stderr
        for tracer in (plain_xtrace.command(), [plain_xtrace.named("strace").executable])
    ]
    assert "which is slower" in remarks[0] and remarks[1] == ""


def test_the_link_does_not_outstay_a_signal(plain_xtrace, processes):
    script = "trap '' TERM; echo ready; read line; echo late"
    link = plain_xtrace.named("strace").executable
    tracer = processes.start(link, "-qq", "-e", "none", "sh", "-c", script)
    tracer.wait_for_output("ready\n")
    tracer.signal(signal.SIGTERM)
    wait_until(lambda: not tracer.running, "the link to end")
    assert tracer.wait().status == -signal.SIGTERM


def test_a_command_that_asks_to_be_traced_is_refused_and_traced_on(strace):
    script = "import ctypes, os; ctypes.CDLL(None).ptrace(0, 0, 0, 0); os.chdir('/')"
    trace = strace.trace("-a0", "-e", "ptrace,chdir", sys.executable, "-ISc", script)
    assert trace.lines[0].startswith("ptrace(PTRACE_TRACEME) = -1 EPERM")
    assert trace.lines[1] == 'chdir("/") = 0'


def test_the_execve_that_starts_the_command_is_not_tampered_with(strace):
    trace = strace.trace("-e", "execve", "--fault=execve:when=1", "env", "/bin/true")
    assert trace.lines[0].endswith(" = 0") and trace.lines[1].endswith(" (INJECTED)")


@pytest.mark.parametrize("options, last", [([], ["+++ exited with 0 +++"]), (["-qq"], [])])
def test_an_exec_by_a_thread_that_is_not_traced_is_an_exit(strace, options, last):
    script = "import os, threading as t; t.Thread(target=os.execl, args=2 * ['/bin/true']).start()"
    assert strace.trace(*options, "-e", "none", sys.executable, "-ISc", script).lines == last


def test_a_tip_follows_the_trace(plain_xtrace):
    strace = plain_xtrace.named("strace")
    assert re.fullmatch(r"\+\+\+ .*\nTip: .*\n", strace.run("--tips", "-e", "none", "true").stderr)
    assert strace.run("--tips=1").stderr != strace.run("--tips=id:2,full").stderr


def test_a_files_flags_keep_their_names_under_x(strace):
    script = "import fcntl, os; fcntl.fcntl(os.pipe()[1], fcntl.F_GETFL)"
    trace = strace.trace("-a0", "-X", "raw", "-e", "fcntl", sys.executable, "-ISc", script)
    assert trace.lines[-2] == "fcntl(4, 0x3) = 0x1 (flags O_WRONLY)"


def test_a_syscall_with_no_name_is_always_shown(strace):
    script = "import ctypes; ctypes.CDLL(None).syscall(999)"
    trace = strace.trace("-e", "chdir", sys.executable, "-ISc", script)
    assert trace.lines[0].startswith("syscall_0x3e7(")


def test_threads_are_traced_only_with_f(strace, errands):
    assert "getppid" not in strace.trace(errands, "thread").text
    assert strace.trace("-f", errands, "thread").text.count("getppid(") == 301


@pytest.mark.parametrize("option", ["-F", "-fF", "-Ff"])
def test_the_old_spelling_of_f_follows_into_one_file(strace, errands, option):
    trace = strace.trace(option, "-e", "none", errands, "child")
    assert "+++ exited with 7 +++" in trace.text and "deprecated" in trace.stderr


def test_children_on_standard_error(strace, errands):
    text = strace.run("-f", "-e", "wait4,exit_group", errands, "child").stderr
    child = re.search(r"strace: Process (\d+) attached\n", text)[1]
    assert f"[pid {child:>5}] +++ exited with 7 +++\n" in text
    assert text.endswith("\nexit_group(0)                           = ?\n+++ exited with 0 +++\n")


def test_an_interrupted_line_is_resumed(strace, processes):
    tracing = strace.start("-f", "-e", "wait4,read", "sh", "-c", "cat; exit")
    tracing.wait_for_trace("wait4(")
    text = tracing.wait().text
    assert re.search(r"^\d+ +wait4\(-1,? +<unfinished \.\.\.>$", text, re.M)
    assert re.search(r"^\d+ +<\.\.\. wait4 resumed>(, )?\[\{WIFEXITED", text, re.M)


def test_attach_and_detach_are_announced(strace, processes, errands):
    target = processes.start_ready(errands, "pause")
    tracer = processes.start(*strace.command("-p", target.pid))
    tracer.wait_for(lambda: "read(0" in tracer.stderr, "the blocked call")
    tracer.signal(signal.SIGINT)
    pid = target.pid
    said = rf"{re.escape(str(strace.executable))}: Process {pid}"
    result = tracer.wait()
    pattern = rf"{said} attached\nread\(0(, )?{said} detached\n <detached \.\.\.>\n"
    assert re.fullmatch(pattern, result.stderr) and result.status == -signal.SIGINT


def test_the_programs_output_keeps_its_place_in_the_trace(plain_xtrace):
    text = plain_xtrace.named("strace").run("-a0", "-e", "write", "sh", "-c", "echo a >&2").stderr
    assert text == 'write(1, "a\\n", 2a\n) = 2\n+++ exited with 0 +++\n'


def test_a_detach_at_exec_is_announced_in_mid_line(strace):
    text = strace.run("-b", "execve", "-e", "execve", "env", "/bin/true").stderr
    assert re.search(r"\*/\S*strace: Process \d+ detached\n <detached \.\.\.>\n\Z", text)


def test_a_daemonized_tracer_says_that_it_attached(strace, errands, processes):
    command = processes.start(*strace.command("-D", errands))
    command.wait()
    wait_until(lambda: "+++ exited" in command.stderr, "the tracer, which outlives the command")
    assert re.match(r"\S*strace: Process \d+ attached\nexecve", command.stderr)


def test_a_change_of_abi_is_announced_and_counted_apart(strace):
    text = strace.run("-C", "-e", "execve,chdir", build("errands", "-m32"), "attempts").stderr
    text = re.sub(r"\S*strace: .*no agent.*\n", "", text)
    assert re.search(r"^\[ Process PID=\d+ runs in 32 bit mode\. \]\nchdir", text, re.M)
    native, compatible = text.split("System call usage summary for 32 bit mode:\n")
    assert " execve\n" in native and re.search(r" 8 +chdir\n", compatible)


def test_ff_writes_a_file_for_each_thread(strace, errands, tmp_path):
    assert strace.run("-ff", "-o", "log", "-e", "exit_group", errands, "child").status == 0
    texts = sorted(path.read_text().splitlines()[-1] for path in tmp_path.glob("log.[0-9]*"))
    assert texts == ["+++ exited with 0 +++", "+++ exited with 7 +++"]
    assert not (tmp_path / "log").exists()


def test_output_to_a_command_and_appended(strace, errands, tmp_path):
    assert strace.run("-o", "|grep -c chdir", errands, "attempts").stdout == "00000000\n8\n"
    for options in ["-o"], ["-o"], ["-A", "-o"]:
        strace.run(*options, "log", "-e", "none", errands)
    assert (tmp_path / "log").read_text() == "+++ exited with 0 +++\n" * 2


@pytest.mark.parametrize(
    "when, failures", [("3", "00100000"), ("2+3", "01001001"), ("2..6+2", "01010100")]
)
def test_when_picks_the_calls_to_fail(xtrace, errands, when, failures):
    trace = xtrace.json("-e", "chdir", f"--fault=chdir:when={when}", errands, "attempts")
    assert trace.stdout == failures + "\n"
    assert [call.get("injected", False) for call in trace.calls()] == [c == "1" for c in failures]


@pytest.mark.arch
def test_an_injected_signal_poke_and_delay_reach_the_program(xtrace, errands, tmp_path):
    assert xtrace.trace("--inject=chdir:signal=TERM", errands, "attempts").status == -signal.SIGTERM
    trace = xtrace.json("--inject=write:poke_enter=@arg2=3939", errands, "attempts")
    assert trace.stdout == "99000000\n" and trace.calls("write")[0]["poked"]
    calls = xtrace.json("--inject=chdir:delay_exit=50ms:when=1", errands, "attempts").calls("chdir")
    assert calls[0]["delayed"] and calls[1]["ts_ns"] - calls[0]["ts_ns"] >= 50e6


def test_a_poke_that_misses_is_not_marked(xtrace, errands):
    """The first argument is a descriptor."""
    trace = xtrace.json("-e", "write", "--inject=write:poke_enter=@arg1=39", errands, "attempts")
    assert trace.stdout == "00000000\n" and "poked" not in trace.calls("write")[0]
    assert any("cannot poke argument 1 of write" in notice for notice in trace.notices)


@pytest.mark.arch
def test_a_substitute_runs_in_place_of_a_skipped_call(strace):
    """The program's filter kills it for a syscall numbered -1, as a skipped one is."""
    program = build("known_numbers_only")
    assert strace.trace("--fault=chdir", program).status == -signal.SIGSYS
    trace = strace.trace("-e", "chdir", "--fault=chdir:syscall=getpid", program)
    assert trace.status == errno.ENOSYS and trace.lines[0].endswith(" (INJECTED)")
    assert "invalid fault argument" in strace.run("--fault=chdir:syscall=unlinkat", program).stderr


def test_only_calls_on_the_path_are_tampered_with(xtrace, errands):
    assert xtrace.trace("-P", "x", "--fault=chdir", errands, "attempts").stdout == "00000000\n"
    assert xtrace.trace("-P", ".", "--fault=chdir", errands, "attempts").stdout == "11111111\n"


@only_on("aarch64", "the lack of open")
def test_a_syscall_of_other_machines_is_refused_only_alone(plain_xtrace, errands):
    assert plain_xtrace.json("-e", "open,openat", errands, "files").calls("openat")
    result = plain_xtrace.run("-e", "open", errands)
    assert result.status == 2 and "aarch64 has no system call 'open'" in result.stderr


def test_a_path_may_be_a_glob(xtrace, errands):
    names = [call["name"] for call in xtrace.json("-P", "*.txt", errands, "files").calls()]
    assert names[:2] == ["openat", DUP] and names[-1] == RMDIR and "chdir" not in names


def test_descriptors_filter(xtrace, errands):
    trace = xtrace.json("--trace-fds=20", "-e", "write,close", errands, "files", "attempts")
    assert [call["name"] for call in trace.calls()] == ["write", "close"]


def test_the_syscall_limit_detaches(strace, processes, errands):
    options = "-q --syscall-limit=150 -e getppid".split()
    tracer = processes.start(*strace.command(), *options, errands, "hot", "attempts")
    result = tracer.wait()
    assert result.status == 0
    assert [line[:8] for line in result.stderr.splitlines()] == ["getppid("] * 150
    # The link does not wait for a command that it has let go of.
    wait_until(lambda: tracer.stdout == "00000000\n", "the command to finish")


def test_detach_on_exec(strace, errands):
    trace = strace.trace("-b", "execve", "env", "grep", "TracerPid", "/proc/self/status")
    assert trace.stdout == "TracerPid:\t0\n" and trace.lines[-1].endswith(" <detached ...>")


def test_the_commands_environment_and_name(strace):
    options = ["-E", "A=1=2", "-E", "B", "--argv0=alias"]
    script = 'echo "$0 $A ${B-unset}"'
    trace = strace.trace(*options, "sh", "-c", script, env=os.environ | {"B": "set"})
    assert trace.stdout == "alias 1=2 unset\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="-u needs root")
def test_the_commands_user(strace):
    assert strace.trace("-u", "123:456", "sh", "-c", "id -u; id -G").stdout == "123\n456\n"
    assert strace.trace("-u", "nobody", "id", "-un").stdout == "nobody\n"
    trace = strace.trace("-u", "no-such-user", "echo", "ran")
    assert (trace.status, trace.stdout) == (1, "") and "Cannot find user" in trace.stderr


@pytest.mark.parametrize("level", [1, 2, 3])
def test_daemonized_the_command_keeps_xtraces_place(strace, errands, level):
    tracing = strace.start("-" + "D" * level, errands, "pause")
    tracing.process.wait_for_output("ready\n")
    pid = tracing.process.pid
    tracer = procfs.tracer(pid)
    assert procfs.status(pid)["Name"] == "errands" and procfs.children(pid) == []
    assert (os.getpgid(tracer) != pid, os.getsid(tracer) == tracer) == (level > 1, level > 2)
    assert tracing.wait().status == 0
    wait_until(lambda: tracing.text.endswith("+++ exited with 0 +++\n"), "the last line")


def test_never_interruptible(xtrace, errands):
    tracing = xtrace.start("-I", "never", errands, "pause", "attempts")
    tracing.process.wait_for_output("ready\n")
    tracing.process.signal(signal.SIGTERM)
    wait_until(lambda: int(procfs.status(tracing.process.pid)["ShdPnd"], 16) == 0, "its receipt")
    trace = tracing.wait()
    assert trace.status == 0 and trace.lines[-1] == "+++ exited with 0 +++"


def test_kill_on_exit(strace, errands):
    tracing = strace.start("--kill-on-exit", errands, "pause")
    tracing.process.wait_for_output("ready\n")
    [command] = filter(procfs.tracer, procfs.children(tracing.process.pid))
    tracing.process.signal(signal.SIGKILL)
    wait_until(lambda: not procfs.is_alive(command), "the command's death")


def test_a_stack_under_each_call(strace):
    lines = strace.trace("-kk", "-e", "getppid", build("errands"), "hot").text.split("getppid()")
    assert len(lines) == 302
    for text in lines[1], lines[300]:
        frames = re.findall(r"^ > (/\S+)\((\w*)(?:\+0x\w+)?\) \[0x\w+\](.*)", text, re.M)
        assert "libc" in frames[0][0] and [frame[1] for frame in frames[1:3]] == ["leaf", "hot"]
        assert re.search(r"errands\.c:\d+$", frames[1][2])
    limit = ["-k", "--stack-trace-frame-limit=1", "-e", "getgid"]
    assert strace.trace(*limit, build("errands"), "hot").lines[2] == " > too many stack frames"


def test_a_stack_in_the_dynamic_loader_is_whole(strace):
    lines = strace.trace("-k", "-e", "openat", build("errands")).lines
    assert "/ld-" in lines[-2] and not [line for line in lines if line.startswith(" > (")]


@pytest.mark.parametrize("follow, calls", [([], 301), (["-f"], 302)])
@pytest.mark.arch
def test_a_seccomp_filter_selects_and_harms_no_child(xtrace, errands, follow, calls):
    options = ["--seccomp-bpf", *follow, "-e", "getppid"]
    trace = xtrace.json(*options, errands, "hot", "child")
    assert trace.status == 0 and trace.counts("syscall") == {"getppid": calls}
    trace = xtrace.trace(*options, "sh", "-c", "grep Seccomp: /proc/self/status; exit")
    assert trace.stdout == "Seccomp:\t2\n"


def test_a_filtered_command_outlives_its_trace(xtrace, errands):
    options = ["--seccomp-bpf", "-e", "chdir", "-c", "--duration=50ms"]
    tracing = xtrace.start(*options, errands, "pause", "attempts")
    tracing.wait_for_trace("No calls.")
    assert tracing.wait().stdout == "ready\n00000000\n"
