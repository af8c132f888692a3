"""--stack, SIGUSR1 and the pstack personality."""

import os
import random
import re
import shutil
import signal
import subprocess

import pytest
from harness import procfs
from harness.machine import LIBRARIES, MACHINE, syscall_for
from harness.paths import PROGRAM_SOURCES
from harness.processes import wait_until
from harness.programs import build

CHAIN = ["inlined_wait", "inner", "outer", "main"]
MUTEX_SIZE = 48 if MACHINE == "aarch64" else 40
SIGNING = ["gcc -mbranch-protection=pac-ret+leaf", "clang -mbranch-protection=pac-ret+b-key"]
SIGNING = SIGNING if MACHINE == "aarch64" else []


def line_of(function: str) -> int:
    lines = (PROGRAM_SOURCES / "symbols/stacks.c").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if f"/* line: {function} */" in line)


def functions(stack) -> list[str]:
    return [frame["function"] for frame in stack["frames"]]


def among(stack, wanted: list[str]) -> list[str]:
    return [name for name in functions(stack) if name in wanted]


@pytest.fixture
def waiting(processes):
    """Starts a program, and waits until all its threads are blocked."""

    def start(*command):
        target = processes.start_ready(*command)
        wait_until(lambda: "R" not in map(procfs.state, procfs.threads(target.pid)), "a sleep")
        return target

    return start


@pytest.mark.parametrize(
    "command",
    [
        "gcc",
        "gcc -static",
        "gcc -m32",
        "gcc -fno-asynchronous-unwind-tables",
        "gcc -gsplit-dwarf",
        "gcc -gz",
        "clang -fuse-ld=lld",
        "musl-gcc",
        *SIGNING,
    ],
)
@pytest.mark.arch
def test_frames_with_lines_and_inlining(plain_xtrace, waiting, command):
    compiler, *flags = command.split()
    target = waiting(build("symbols/stacks", "-fomit-frame-pointer", *flags, cc=compiler))
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    frames = [frame for frame in stack["frames"] if frame["function"] in CHAIN]
    assert [(f["function"], f["line"]) for f in frames] == [(name, line_of(name)) for name in CHAIN]
    assert [f.get("inlined", False) for f in frames] == [True, False, False, False]
    assert (stack["comm"], stack["state"], stack["syscall"]) == ("stacks", "S", "read")
    assert compiler == "musl-gcc" or "cut_short" not in stack
    assert target.wait().status == 0


@pytest.mark.parametrize("mode", ["signal", "siginfo"])
@pytest.mark.parametrize("command", ["gcc", "gcc -m32", "musl-gcc", *SIGNING])
@pytest.mark.arch
def test_signal_frame_on_another_stack(plain_xtrace, waiting, command, mode):
    compiler, *flags = command.split()
    target = waiting(build("symbols/stacks", *flags, cc=compiler), mode)
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    names = ["signal" if frame.get("signal") else frame["function"] for frame in stack["frames"]]
    wanted = ["outer", "handler", "signal", "in_handler", "main"]
    assert [name for name in names if name in wanted] == wanted


@pytest.mark.parametrize("pointer", ["null", "unmapped", "data", "heap"])
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer", "-m32"])
@pytest.mark.arch
def test_call_through_a_bad_pointer(plain_xtrace, waiting, flag, pointer):
    target = waiting(build("symbols/wild_call", flag), pointer)
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    trampoline = next(at for at, frame in enumerate(stack["frames"]) if frame.get("signal"))
    assert functions(stack)[trampoline + 2 :][:3] == ["dispatch", "event_loop", "main"]
    assert "cut_short" not in stack


def test_a_wiped_return_address_is_not_the_end_of_the_stack(plain_xtrace, waiting):
    target = waiting(build("symbols/wild_call"), "wiped")
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    assert functions(stack)[-1] == "wipe" and "corrupt" in stack["cut_short"]


def test_deep_recursion_is_whole_and_folded(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "deep")
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    assert among(stack, ["recurse", "main"]) == ["recurse"] * 2001 + ["main"]
    assert "the same 1999 more times" in plain_xtrace.run("--stack", target.pid).stdout


def test_generated_code_is_named_from_its_perf_map(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "generated")
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    target.wait()
    wanted = ["outer", "JS:*compiled script.js:1", "through_generated_code", "main"]
    assert among(stack, wanted) == wanted


@pytest.mark.arch
@pytest.mark.old_kernel
def test_running_thread_unwinds_through_the_vdso(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "clock")
    target.send()
    tracing = plain_xtrace.start("--format=json", "--stack", "--interval", "2ms", "-p", target.pid)
    tracing.wait_for_trace('"[vdso]"')
    for stack in tracing.detach().records("stack"):
        assert among(stack, ["read_clock", "main"]) == ["read_clock", "main"]


def test_cpp_names_are_demangled(plain_xtrace, waiting):
    target = waiting(build("symbols/names"), "wait")
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    assert "shapes::wait_with<int, char>(int, char)" in functions(stack)


@pytest.mark.arch
def test_stripped_go(plain_xtrace, waiting):
    target = waiting(build("symbols/growing", "-ldflags=-s -w"), "wait")
    stacks = plain_xtrace.json("--stack", target.pid).records("stack")
    [stack] = [stack for stack in stacks if stack["syscall"] == "read"]
    assert functions(stack)[-4:-1] == ["main.waitForInput", "main.main", "runtime.main"]
    assert stack["frames"][-3]["file"].endswith("growing.go")


@pytest.mark.parametrize("replaced", [False, True])
@pytest.mark.old_kernel
def test_deleted_or_replaced_program(plain_xtrace, waiting, tmp_path, replaced):
    program = tmp_path / "server"
    shutil.copy(build("symbols/stacks"), program)
    target = waiting(program)
    program.unlink()
    if replaced:
        shutil.copy(build("symbols/functions"), program)
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    assert among(stack, CHAIN) == CHAIN


def test_deleted_library_is_copied_from_the_process(plain_xtrace, processes, tmp_path):
    shutil.copy(LIBRARIES / "libc.so.6", tmp_path)
    target = processes.start_ready(build("symbols/stacks"), env={"LD_LIBRARY_PATH": str(tmp_path)})
    (tmp_path / "libc.so.6").unlink()
    # With either of these, /proc/PID/map_files would still lead to the file.
    drop = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"] if os.geteuid() == 0 else []
    result = processes.run(*drop, *plain_xtrace.command("--stack", target.pid))
    assert "using the process's copy" in result.stderr
    assert re.search(r" main\+.* __libc_start_main\+.* _start\+", result.stdout, re.S)


@pytest.mark.parametrize("section", [".debug_info", ".debug_line", ".symtab", ".eh_frame"])
def test_corrupt_tables_leave_a_stack(plain_xtrace, waiting, tmp_path, section):
    image = bytearray(build("symbols/stacks").read_bytes())
    listing = subprocess.check_output(["readelf", "-SW", build("symbols/stacks")], text=True)
    fields = listing.split(f" {section} ")[1].split()
    offset, size = int(fields[2], 16), int(fields[3], 16)
    image[offset : offset + size] = random.Random(1).randbytes(size)
    program = tmp_path / "corrupt"
    program.write_bytes(image)
    program.chmod(0o755)
    trace = plain_xtrace.json("--stack", waiting(program).pid)
    [stack] = trace.records("stack")
    assert "outer" in functions(stack)
    assert any("corrupt" in notice for notice in trace.notices)


@pytest.mark.old_kernel
def test_other_mount_and_pid_namespaces(plain_xtrace, processes, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    decoy = tmp_path / "server"
    shutil.copy(build("symbols/functions"), decoy)
    script = f"mount --bind {build('symbols/stacks')} {decoy} && exec {decoy} deadlock"
    [pid] = procfs.children(processes.start_ready(*unshare, "sh", "-c", script).pid)
    trace = wait_until(lambda: deadlocked(plain_xtrace, pid), "the deadlock")
    assert among(trace.records("stack")[0], CHAIN) == CHAIN
    assert set(trace.records("deadlock")[0]["tids"]) == set(procfs.threads(pid)) - {pid}


def deadlocked(xtrace, pid):
    trace = xtrace.json("--stack", pid)
    return trace if trace.records("deadlock") else None


@pytest.mark.arch
@pytest.mark.old_kernel
def test_deadlock_names_mutexes_and_owners(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "deadlock")
    main, first, second = plain_xtrace.json("--stack", target.pid).records("stack")
    assert "waits_for" not in main
    assert (first["waits_for"]["tid"], second["waits_for"]["tid"]) == (second["tid"], first["tid"])
    cycle = plain_xtrace.run("--stack", target.pid).stdout.split("Deadlock:\n")[1]
    assert re.findall(r"\((locks.*)\), held by", cycle) == [f"locks+{MUTEX_SIZE:#x}", "locks"]


@pytest.mark.parametrize("flags", [[], ["-m32"], ["-static", "-s"]], ids=str)
@pytest.mark.arch
def test_deadlock_through_a_join(plain_xtrace, waiting, flags):
    target = waiting(build("symbols/stacks", *flags), "join")
    target.send()
    stacks = wait_until(lambda: deadlocked(plain_xtrace, target.pid), "a cycle").records("stack")
    assert [stack["waits_for"]["kind"] for stack in stacks] == ["thread", "mutex"]


def test_equal_stacks_are_grouped_on_request(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "threads")
    assert len(plain_xtrace.json("--stack", target.pid).records("stack")) == 6
    text = plain_xtrace.run("--stack", "--group", target.pid).stdout
    assert text.count(f"5 threads: sleeping in {syscall_for('pause')}") == 1
    assert text.count('"idle\\033[31m"') == 5 and "\033" not in text


@pytest.mark.old_kernel
def test_kernel_stack(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"))
    if os.geteuid() != 0 or not os.path.exists(f"/proc/{target.pid}/stack"):
        pytest.skip("kernel stacks are not readable")
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    assert any("read" in name for name in stack["kernel_frames"])


def test_command_needs_a_time_to_look(plain_xtrace):
    result = plain_xtrace.run("--stack", "true")
    assert result.status == 2 and "--duration" in result.stderr


def test_sigusr1_writes_stacks_into_a_trace(xtrace, waiting):
    target = waiting(build("symbols/stacks"))
    tracing = xtrace.attach(target.pid, "--format=json")
    tracing.process.signal(signal.SIGUSR1)
    tracing.wait_for_trace('"type":"stack"')
    target.wait()
    [stack] = tracing.wait().records("stack")
    assert among(stack, CHAIN) == CHAIN


@pytest.mark.parametrize("flags", [[], ["-fuse-ld=lld"], ["-fno-plt"]], ids=str)
@pytest.mark.arch
def test_stack_of_a_library_call_has_its_direct_caller(xtrace, flags):
    program = build("symbols/imports", "-fno-builtin", "-O0", *flags)
    trace = xtrace.trace("-k", "-l", "strspn", program)
    assert len(re.findall(r"\(by_tail_call\+.*\n.*\(main\+", trace.text)) == 300


def test_pstack_prints_as_gdb_does(plain_xtrace, waiting):
    target = waiting(build("symbols/stacks"), "threads")
    text = plain_xtrace.named("pstack").run(target.pid).stdout
    assert re.findall(r"^Thread (\d) \(LWP \d+ ", text, re.M) == list("654321")
    assert re.search(
        rf"^#\d+ +0x[0-9a-f]{{16}} in outer \(\) at \S+:{line_of('outer')}$", text, re.M
    )


@pytest.mark.parametrize("start", ["{folder}/server", "./server"])
def test_a_program_is_called_by_the_link_that_started_it(plain_xtrace, waiting, tmp_path, start):
    program = build("symbols/stacks")
    (tmp_path / "server").symlink_to(program)
    command = start.format(folder=tmp_path)
    [stack] = plain_xtrace.json("--stack", waiting(command).pid).records("stack")
    [main] = (frame for frame in stack["frames"] if frame["function"] == "main")
    assert (main["object"], main["line"]) == (str(tmp_path / "server"), line_of("main"))
    trace = plain_xtrace.json("-g", "outer@server,inner@stacks", command, stdin=subprocess.DEVNULL)
    assert [call["object"] for call in trace.calls()] == ["server", "server"]


@pytest.mark.parametrize("link_is_beside_it", [False, True])
def test_also_once_it_has_left_its_folder(plain_xtrace, tmp_path, link_is_beside_it):
    program = shutil.copy(build("odd_calls"), tmp_path) if link_is_beside_it else build("odd_calls")
    (tmp_path / "server").symlink_to(program)
    folder = "/" if link_is_beside_it else tmp_path
    trace = plain_xtrace.trace("-k", "-e", "getppid", f"-EPWD={folder}", "./server", "leave")
    assert f"{tmp_path}/server(main+" in trace.text


def test_one_program_under_two_names(plain_xtrace, tmp_path):
    for name in "one", "two":
        (tmp_path / name).symlink_to(build("odd_calls"))
    trace = plain_xtrace.json("-f", "-g", "main@odd_calls", "sh", "-c", "./one x; ./two x")
    assert [call["object"] for call in trace.calls()] == ["one", "two"]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_code_that_has_moved_to_anonymous_memory(plain_xtrace, waiting, linker):
    target = waiting(build("symbols/moved_code", f"-fuse-ld={linker}"))
    [stack] = plain_xtrace.json("--stack", target.pid).records("stack")
    wanted = ["serve", "main", "__libc_start_main", "_start"]
    assert among(stack, wanted) == wanted


def test_state_kernel_line_and_frames_are_of_one_moment(plain_xtrace, processes):
    target = processes.start("sh", "-c", 'while :; do "$0" bursts; done', build("odd_calls"))
    options = ["--format=json", "--stack", "--interval=1ms", "--duration=400ms", "--children"]
    stacks = plain_xtrace.trace(*options, "-p", target.pid).records("stack", comm="odd_calls")
    assert stacks
    for stack in stacks:
        if stack["state"] in "RS" and "unstoppable" not in stack:
            assert (stack["state"] == "S") == bool(stack["syscall"]), stack
            assert stack["syscall"] or "kernel_frames" not in stack, stack
