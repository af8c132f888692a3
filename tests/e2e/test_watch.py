"""--watch, in tmux: by keys, reading the screen."""

import os
import pty
import re
import signal
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from harness import procfs
from harness.footprint import footprint, wait_for_footprint
from harness.paths import PROGRAM_SOURCES, XTRACE
from harness.processes import wait_until
from harness.programs import build
from hazards import HAZARDS, TIMEOUT, Rounds, run_round

PANES = ["1 CPU", "2 Calls", "3 Memory", "4 I/O", "5 Locks", "6 Threads"]
FIRST_SCREEN = r"[\s\S]*".join(PANES) + r"[\s\S]*^q quit"
WATCH = XTRACE, "--watch", "--interval=0.1"


@pytest.fixture
def target(processes):
    return processes.start_ready(build("watched"))


@pytest.fixture
def watch(terminal, target):
    terminal.run(*WATCH, "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    return terminal


def work(target, batch):
    done = target.stdout.count("done\n")
    target.send(batch)
    target.wait_for(lambda: target.stdout.count("done\n") == done + len(batch), "the work")


def while_working(target, batch, terminal, pattern):
    """For rates, which show only while the work goes on."""

    def shows():
        work(target, batch)
        return re.search(pattern, terminal.text, re.MULTILINE)

    with suppress(TimeoutError):
        return wait_until(shows, pattern)
    pytest.fail(f"no {pattern} in:\n{terminal.text}")


def test_first_screen(watch, target):
    watch.wait_for(rf"^xtrace  {target.pid} watched.* probes: syscalls")
    watch.wait_for(r"^   heap +[\d.]+ KiB [ ▁-█]")
    watch.wait_for(r"Threads ─+ alive 1 ")
    while_working(target, "sw", watch, r"getppid +[1-9][\d,]*/s +▁*[▂-█]")
    while_working(target, "w", watch, r"I/O ─+ moved [\d.]+ [KM]iB/s")
    target.send("L")
    watch.wait_for(r"^   post_entry +(9\d|10\d)\.\d%")
    watch.wait_for(r"clerk\\033\[2J")
    assert "perf_event" not in Path(f"/proc/{procfs.tracer(target.pid)}/maps").read_text()


def test_user_time_to_functions_to_callers(watch, target):
    watch.press("1", "Enter")
    watch.wait_for(r"probes: none[\s\S]*^CPU > user")
    target.send("C")
    watch.wait_for(r"^> churn ")
    work_ended = target.stdout.count("done\n") + 2
    target.send()
    target.wait_for(lambda: target.stdout.count("done\n") == work_ended, "the spinning to end")
    watch.choose("churn")
    watch.wait_for(r"probes: one function[\s\S]*^CPU > user > churn")
    work(target, "cc")
    watch.wait_for(r"^. often .*% .* 1,200 ")
    watch.wait_for(r"^. seldom .* 500 ")
    while_working(target, "c", watch, r"churn ─+ calls [1-9][\d,]*/s")
    watch.choose("seldom")
    watch.wait_for(r"^CPU > user > churn > seldom")
    work(target, "ccc")
    watch.wait_for(r"^> (main|count_calls) .* 3 ")


def test_python_function_to_callers(terminal, processes):
    shop = PROGRAM_SOURCES / "languages" / "shop.py"
    target = processes.start("/usr/bin/python3", shop, "import", 10**9)
    terminal.run(*WATCH, "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    terminal.press("1", "Enter")
    terminal.wait_for(r"^. find_customer ")
    terminal.choose("find_customer")
    terminal.wait_for(r"probes: none[\s\S]*^CPU > user > find_customer")
    terminal.wait_for(r"^> import_orders .*100(\.0)?%")


def test_system_time_to_syscalls_to_stacks(watch, target):
    work(target, "s")
    watch.press("1", "Down", "Enter")
    watch.wait_for(r"^CPU > system")
    watch.choose("getppid")
    watch.wait_for("probes: one call")
    work(target, "ss")
    watch.wait_for(r"^> \w*getppid < ask_parent < main.* 1,400 ")
    watch.press("Enter")
    watch.wait_for(r"ask_parent +watched.c:\d+\n +main +watched.c:\d+")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may sample the kernel everywhere")
def test_system_time_goes_to_its_syscall(watch, target):
    watch.press("1", "Down", "Enter")
    watch.wait_for(r"^CPU > system")
    target.send("W")
    watch.wait_for(r"CPU is sampled.*\n.*\n> pwrite64 +[1-9]\d*\.\d% ")


def test_library_calls_to_stacks(watch, target):
    watch.press("2")
    watch.wait_for("probes: all calls")
    work(target, "m")
    watch.wait_for(r"malloc +libcall .* 600 ")
    watch.choose("free")
    watch.wait_for("probes: one call")
    work(target, "m")
    watch.wait_for(r"^> free@plt < leak < main.* 300 ")


def test_region_to_allocators(watch, target):
    work(target, "m")
    watch.press("3")
    watch.wait_for(r"^> heap ")
    watch.press("Enter")
    watch.wait_for(r"probes: allocations[\s\S]*From before, [\d.]+ KiB is unattributed")
    work(target, "mm")
    watch.wait_for(r"^> .*leak < main.* 600 KiB +600 ")
    watch.press("Escape")
    watch.wait_for("probes: syscalls")
    watch.choose("all")
    watch.wait_for("probes: allocations")
    work(target, "m")
    watch.wait_for(r"^> .*leak < main.* 300 KiB ")


def test_device_to_files_to_stacks(watch, target):
    watch.resize(200, 24)
    watch.press("4")
    while_working(target, "w", watch, r"^> (?!pipes).* [KM]iB/s")
    watch.press("Home")
    while_working(target, "w", watch, r"^> (?!pipes).* [KM]iB/s")
    watch.press("Enter")
    while_working(target, "w", watch, r"/journal .* [KM]iB/s")
    watch.choose("journal")
    watch.wait_for("probes: I/O stacks")
    work(target, "www")
    watch.wait_for(r"^> pwrite64 <.* write_journal < main.* 600 KiB ")


def test_messages_to_pipes_to_stacks(watch, target):
    watch.resize(160, 30)
    watch.press("1")
    while_working(target, "p", watch, r"msgrcv +[1-9][\d.,]*/s[\s\S]*msgsnd +[1-9][\d.,]*/s")
    watch.choose("msgsnd")
    while_working(target, "p", watch, r"^> pipe:")
    watch.press("Enter")
    watch.wait_for("probes: I/O stacks")
    while_working(target, "p", watch, r"^> .*write < send_message < main")


def test_lock_to_stacks(watch, target):
    watch.press("5")
    watch.wait_for("probes: locks")
    target.send("L")
    watch.wait_for(r"^> ledger_lock +(9\d|10\d)\.\d% +(9\d|10\d)\.\d%")
    watch.resize(160, 24)
    watch.press("Enter")
    watch.wait_for(r"^> .*post_entry .* (9\d|10\d)\.\d% +0\.0% +0\.0% ")
    watch.wait_for(r"^  .*hold_ledger .* 0\.0% +(9\d|10\d)\.\d% +(9\d|10\d)\.\d% ")


def test_thread_to_stacks(watch, target):
    target.send("L")
    watch.press("6")
    watch.wait_for(r"clerk.* futex")
    watch.resize(160, 24)
    watch.choose("clerk")
    watch.wait_for(r"^> .*futex < .* post_entry .* (9\d|10\d)\.\d% ")


@pytest.mark.parametrize("keys, batch", [("2", "m"), ("3 Enter", "m"), ("5", "L\n")])
def test_probes_go_when_their_page_closes(terminal, target, engine, keys, batch):
    def changes():
        return {fact for fact in footprint(target.pid) ^ before if "TracerPid" not in fact}

    work(target, batch)
    before = footprint(target.pid)
    terminal.run(*WATCH, f"--engine={engine}", "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    terminal.press(*keys.split())
    terminal.wait_for("probes: (all calls|allocations|locks)")
    work(target, batch)
    assert any(" crc " in fact for fact in changes())
    terminal.press("1", "Enter")
    terminal.wait_for("probes: none")
    assert procfs.tracer(target.pid) and not changes()


def test_first_screen_gives_up_costly_probes(terminal, target):
    terminal.run(*WATCH, "--engine=ptrace", "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    target.send("S")
    terminal.wait_for(r"probes: none[\s\S]*Too costly here[\s\S]*notice.*counting syscalls took")
    terminal.press("2")
    terminal.wait_for(r"probes: all calls[\s\S]*getppid +syscall")
    terminal.press("q")
    terminal.wait_for("^xtrace: counting syscalls took")


def test_probes_wait_for_a_thread_that_cannot_stop(watch, target):
    target.send("V")
    target.wait_for(lambda: procfs.state(target.pid) == "D", "the wait for the vfork child")
    watch.press("2")
    watch.wait_for(r"probes: syscalls[\s\S]*armed once every thread can be stopped")
    target.send()
    target.wait_for_output("done\ndone\n")
    watch.wait_for("probes: all calls")
    work(target, "m")
    watch.wait_for(r"malloc +libcall .* 600 ")


def test_sort_filter_pause_and_help(watch, target):
    def names():
        return re.findall(r"^[> ] (\w+) +(?:syscall|libcall) ", watch.text, re.MULTILINE)

    watch.press("2")
    watch.wait_for("probes: all calls")
    work(target, "sm")
    watch.press("s", "s", "s")
    watch.wait_for(r"▼total.*\n> getppid .* 700 .*\n  getppid .* 700 .*\n  malloc .* 600 ")
    watch.press("s")
    watch.wait_for("call▲")
    assert names() == sorted(names()) and len(names()) > 5
    watch.press("r")
    watch.wait_for("call▼")
    assert names() == sorted(names(), reverse=True)

    watch.press("/", "MALLOx", "BSpace", "Enter")
    watch.wait_for(r"^filter: MALLO  \(1 of \d+ rows\)")
    assert names() == ["malloc"]
    watch.press("p")
    paused = watch.wait_for(r"PAUSED.*\n([\s\S]*)")[1]
    work(target, "m")
    watch.press("r")
    assert watch.wait_for(r"PAUSED.*\n([\s\S]*call▲[\s\S]*)")[1] == paused.replace("▼", "▲")
    watch.press("p")
    watch.wait_for(r"malloc .* 1,200 ")

    watch.press("?")
    watch.wait_for(r"probes: all calls[\s\S]*sort by the next column")
    watch.press("Escape")
    watch.wait_for(r"malloc .* 1,200 ")
    watch.press("0", "Down", "Left", "Tab", "Enter")
    watch.wait_for(r"^I/O ─")


def test_resize(watch):
    for page in "0", "3":
        watch.press(page)
        for size in (200, 60), (40, 12), (12, 4), (2, 1):
            watch.resize(*size)
            watch.press("C-l")
            watch.wait_for("^xtrace" if size[0] >= 40 else r"\S")
        watch.resize(132, 40)
        watch.wait_for(r"\Axtrace.{121,}\d:\d\d\n(.*\n){38}q quit")


@pytest.mark.parametrize(
    "setting, has_color, is_ascii",
    [("A=", True, False), ("NO_COLOR=1", False, False), ("LC_ALL=C", True, True)]
    + [("TERM=vt100", False, False)],
)
def test_plain_terminals(terminal, target, setting, has_color, is_ascii):
    terminal.run("env", setting, *WATCH, "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    drawn = terminal.tmux("capture-pane", "-p", "-e")
    assert (bool(re.search(r"\033\[3[0-7]m", drawn)), drawn.isascii()) == (has_color, is_ascii)


@pytest.mark.parametrize("how", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_leaving_restores_the_target_and_the_terminal(terminal, target, how):
    work(target, "m")
    before = footprint(target.pid)
    # Under sh, as an interactive shell would set modes of its own.
    terminal.run(
        "sh", "-c", 'stty -g; "$@"; echo left $?; read x; stty -g', "-", *WATCH, target.pid
    )
    terminal.wait_for(FIRST_SCREEN)
    terminal.press("2")
    terminal.wait_for("probes: all calls")
    work(target, "m")
    if isinstance(how, str):
        terminal.press(how)
    else:
        os.kill(procfs.children(terminal.job)[0], how)
    engine = procfs.tracer(target.pid)
    wait_until(lambda: not procfs.is_alive(engine), "the engine to end")
    wait_for_footprint(target.pid, before)
    wait_until(lambda: terminal.is_restored, "the usual screen")
    terminal.press("Enter")
    terminal.wait_for("^status 0")
    first, last = re.findall(r"^\w+(?::\w+){8}", terminal.text, re.MULTILINE)
    assert first == last
    assert how == signal.SIGKILL or "left 0" in terminal.text


@pytest.mark.parametrize("how", ["hangup", "kill"])
def test_losing_the_terminal_or_the_job(terminal, target, how):
    work(target, "m")
    before = footprint(target.pid)
    terminal.run(*WATCH, "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    terminal.press("2")
    terminal.wait_for("probes: all calls")
    terminal.close() if how == "hangup" else os.killpg(terminal.job, signal.SIGKILL)
    wait_until(lambda: not procfs.tracer(target.pid), "the detach")
    wait_for_footprint(target.pid, before)
    work(target, "m")


def test_engine_killed(watch, target):
    watch.press("1", "Enter")
    watch.wait_for("probes: none")
    os.kill(procfs.tracer(target.pid), signal.SIGKILL)
    watch.wait_for(r"^xtrace: the engine process died: Killed\nstatus 1")
    assert watch.is_restored
    work(target, "m")


def test_suspend(watch, target):
    watch.press("2")
    watch.wait_for("probes: all calls")
    watch.press("C-z")
    watch.wait_for(r"Stopped[\s\S]*^status 148")
    assert watch.is_restored
    work(target, "m")
    watch.press("bg; echo $((6 * 7))", "Enter")
    watch.wait_for("^42")
    assert watch.is_restored
    watch.press("fg", "Enter")
    watch.wait_for(r"malloc +libcall .* 600 ")
    watch.press("q")
    wait_until(lambda: watch.is_restored and not procfs.tracer(target.pid), "the end")


def test_stalled_terminal_does_not_hold_the_target(processes, target):
    master, slave = pty.openpty()
    termios.tcflow(slave, termios.TCOOFF)
    environment = os.environ | {"TERM": "xterm"}
    watching = processes.start(*WATCH, "-p", target.pid, stderr=slave, env=environment)
    watching.wait_for(lambda: not termios.tcgetattr(slave)[3] & termios.ICANON, "raw mode")
    work(target, "s" * 50)
    os.write(master, b"q")
    wait_until(lambda: not procfs.tracer(target.pid), "the detach")
    wait_until(lambda: termios.tcgetattr(slave)[3] & termios.ICANON, "the usual mode")
    termios.tcflow(slave, termios.TCOON)  # any notices wait for the terminal
    assert watching.wait().status == 0
    os.close(master)
    os.close(slave)


def test_command_output_waits_for_the_screen(terminal, tmp_path):
    os.mkfifo(tmp_path / "gate")
    script = "echo out $((1 + 1)); cat; echo error $((1 + 2)) >&2; read x <gate; exit 5"
    terminal.run(*WATCH, "sh", "-c", script)
    terminal.wait_for(FIRST_SCREEN)
    with open(tmp_path / "gate", "w"):
        assert "out 2" not in terminal.text
    terminal.wait_for(r"^out 2\nerror 3\nstatus 5")
    assert terminal.is_restored


def test_quitting_leaves_a_command_running(terminal, tmp_path):
    os.mkfifo(tmp_path / "gate")
    terminal.run(*WATCH, "sh", "-c", "echo before; read x <gate; echo after")
    terminal.wait_for(FIRST_SCREEN)
    with open(tmp_path / "gate", "w"):
        terminal.press("q")
        terminal.wait_for(r"^xtrace: detached from \d+ \(sh\), which runs on\nbefore")
    terminal.wait_for(r"^before\nafter\nstatus 0")


def test_hangup_detaches_from_a_command_that_ignores_it(terminal, tmp_path):
    os.mkfifo(tmp_path / "gate")
    terminal.run(*WATCH, "sh", "-c", "trap '' HUP; read x <gate")
    command = int(terminal.wait_for(r"^xtrace  (\d+) sh ")[1])
    with open(tmp_path / "gate", "w"):
        terminal.close()
        wait_until(lambda: not procfs.tracer(command), "the detach")
        assert procfs.is_alive(command)


def test_interrupting_a_command(terminal):
    terminal.run(*WATCH, "sleep", "1000")
    terminal.wait_for(r"^xtrace  \d+ sleep")
    terminal.press("C-c")
    wait_until(lambda: not procfs.children(terminal.shell), "the job to end")
    terminal.press("echo ended $?", "Enter")
    terminal.wait_for("^(status|ended) 130")
    assert terminal.is_restored


def test_text_without_a_terminal(plain_xtrace, target):
    tracing = plain_xtrace.attach(target.pid, "--watch", "--interval=0.1", "-t")

    def has_rate():
        work(target, "s")
        return re.search(r"getppid +[1-9][\d,]*/s", tracing.text)

    tracing.process.wait_for(has_rate, "a rate")
    tracing.process.wait_for(lambda: tracing.text.count("1 CPU") > 2, "three periods")
    trace = tracing.detach()
    assert trace.status == 0 and "\033" not in trace.text
    periods = re.split(r"^\d\d:\d\d:\d\d\n", trace.text, flags=re.MULTILINE)[1:]
    assert len(periods) > 2 and all(pane in period for period in periods for pane in PANES)


def test_text_for_a_short_command(plain_xtrace):
    result = plain_xtrace.run("--watch", "sh", "-c", "echo hello; exit 3")
    assert (result.status, result.stdout) == (3, "hello\n")
    assert re.search(r"1 CPU.*2 Calls[\s\S]* mmap +[\d,]+/s", result.stderr)


@pytest.mark.parametrize(
    "option", ["-eopenat", "-c", "--by=thread", "--format=json", "--seccomp-bpf", "-D"]
)
def test_refusals(plain_xtrace, option):
    result = plain_xtrace.run("--watch", option, "true")
    assert result.status == 2 and "--watch" in result.stderr


def test_errors_stay_on_the_screen(terminal, target):
    terminal.run("env", "TERM=no-such-type", *WATCH, "-p", target.pid)
    terminal.wait_for(r"cannot draw on a terminal of type 'no-such-type'[\s\S]*^status 1")
    gone = subprocess.Popen("true")
    gone.wait()
    terminal.run(*WATCH, "-p", gone.pid)
    terminal.wait_for(rf"cannot attach to {gone.pid}[\s\S]*^status 1")
    assert terminal.is_restored


@pytest.mark.guest
def test_system_lists_processes_and_opens_one(terminal, target):
    terminal.run(*WATCH, "--system")
    terminal.wait_for(r"the whole machine[\s\S]* root ")
    target.send("C")
    terminal.wait_for(rf"^. {target.pid} /.* [1-9]\d\.\d% +[\d.]+ [KM]iB")
    target.send()
    target.wait_for_output("done\ndone\n")
    assert not procfs.tracer(target.pid)
    terminal.choose(f"{target.pid} /")
    terminal.wait_for(rf"^xtrace  {target.pid} watched[\s\S]*" + FIRST_SCREEN)
    terminal.press("2")
    terminal.wait_for("probes: all calls")
    work(target, "m")
    terminal.wait_for(r"malloc +libcall .* 600 ")
    terminal.press("q")
    terminal.wait_for("the whole machine")
    assert not procfs.tracer(target.pid)

    terminal.press("p")
    terminal.wait_for("PAUSED")
    target.wait()
    terminal.press("Enter")
    terminal.wait_for(rf"cannot attach to {target.pid}.*\nPress Enter")
    terminal.press("Enter")
    terminal.wait_for(r"the whole machine[\s\S]*\(0 of")
    terminal.press("q")
    terminal.wait_for("^status 0")
    assert terminal.is_restored


@pytest.mark.guest
def test_system_as_text(plain_xtrace, target):
    trace = plain_xtrace.trace("--system", "--watch", "--interval=0.2", "--duration=1", "--top=999")
    assert trace.status == 0
    assert re.search(
        rf"^  {target.pid} /.* root +0\.0% +[\d.]+ [KM]iB +0 B/s +1 ", trace.text, re.M
    )


QUICK_HAZARDS = {"timer_signals", "thread_churn", "own_traps"}
TOUR = [("2", "all calls"), ("5", "locks"), ("3 End Enter", "allocations"), ("1 Enter", "none")]


@pytest.mark.parametrize(
    "hazard",
    [
        pytest.param(h, id=h.name, marks=[] if h.name in QUICK_HAZARDS else [pytest.mark.slow])
        for h in HAZARDS
        if h.can_run and not h.ends and not h.slow
    ],
)
def test_probes_change_in_mid_round(terminal, processes, hazard):
    """Threads are born and die, and traps and signals are in flight, as pages open and close."""
    target = processes.start_ready(*hazard.command())
    run_round(target)
    before = footprint(target.pid, hazard.threaded)
    rounds = Rounds(target)

    terminal.run(*WATCH, "-p", target.pid)
    terminal.wait_for(FIRST_SCREEN)
    for keys, probes in TOUR * 2:
        rounds.feed()
        terminal.press(*keys.split())
        target.wait_for(lambda: rounds.feed() and f"probes: {probes}" in terminal.text, probes)
        armed_at = rounds.feed()
        target.wait_for(lambda: rounds.feed() > armed_at, "another round", TIMEOUT)
    terminal.press("q")
    terminal.wait_for("^status 0")

    target.wait_for(rounds.are_finished, "the last round", TIMEOUT)
    wait_for_footprint(target.pid, before, hazard.threaded)
    result = target.wait()
    untraced = processes.run(*hazard.command()).stdout.removeprefix("ready\n")
    assert (result.status, result.stdout) == (0, "ready\n" + untraced * rounds.asked), result.stderr
