"""Syscalls, beside strace."""

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import procfs
from harness.processes import Argument
from harness.programs import build
from harness.servers import Redis
from harness.workloads import dd
from harness.xtrace import JSON, Xtrace

from .measure import Bench, Figure, Job, duration, row, xtrace

MANY, FEW = 2_000_000, 100_000
ALL = "-e", "trace=all"


def strace(bench: Bench, *arguments: Argument) -> list[Argument]:
    return [bench.strace, "-o", "trace", *arguments]


def copy(name: str, tracer: list[Argument], calls: int) -> Job:
    """A slower tracer gets fewer."""
    job = Job(name, [*tracer, *dd(calls)], calls)
    if "-c" in tracer:
        job.proof = rf"\b{calls // 2} +write"
    elif tracer and "trace=openat" not in tracer:
        job.lines = calls
    return job


@row
def syscall_summary(bench: Bench) -> Iterator[Figure]:
    ours, peer = copy("xtrace", xtrace("-c", *ALL), MANY), copy("strace", strace(bench, "-c"), FEW)
    yield bench.speedup("`-c -e trace=all` on `dd`, per syscall", ours, peer, 30)


@row
def syscall_live(bench: Bench) -> Iterator[Figure]:
    ours, peer = copy("xtrace", xtrace(*ALL), MANY), copy("strace", strace(bench), FEW)
    yield bench.speedup("`dd` decoded to a file, per syscall", ours, peer, 20)


@row
def syscall_filtered(bench: Bench) -> Iterator[Figure]:
    ours, peer = copy("xtrace", xtrace("-e", "trace=openat"), MANY), copy("untraced", [], MANY)
    library = build("bench/dispatch_only", "-shared", "-fPIC")
    floor = Job("dispatch alone", ["env", f"LD_PRELOAD={library}", *dd(MANY)], MANY)
    mine, alone, least = bench.times(ours, peer, floor, repeat=3)  # small differences need more
    work = "`-e trace=openat` on `dd`, per syscall"
    beside = f"untraced {duration(alone)}; {floor.name} {duration(least)}"
    yield Figure(work, duration(mine), beside, (mine - alone) * 1e9, " ns more", at_most=30)


@row
def syscall_ptrace(bench: Bench) -> Iterator[Figure]:
    ours = copy("xtrace", xtrace("--engine=ptrace", *ALL), FEW)
    peer = copy("strace", strace(bench), FEW)
    yield bench.speedup("`--engine=ptrace`, per syscall", ours, peer, 1)


@row
def syscall_stacks(bench: Bench) -> Iterator[Figure]:
    unwinds = b"stack-trace" in subprocess.check_output([bench.strace, "-V"])
    unwinder = bench.strace if unwinds else Path("/usr/bin/strace")
    ours = copy("xtrace", xtrace("-k", *ALL), FEW)
    peer = copy("strace" if unwinds else "Debian's strace", [unwinder, "-o", "trace", "-k"], 5000)
    ours.lines *= 3
    yield bench.speedup("`-k` on `dd`, per stack", ours, peer, 20)


@row
def find(bench: Bench) -> Iterator[Figure]:
    for folder in (bench.folder / "tree" / str(number) for number in range(1000)):
        folder.mkdir(parents=True)
        for number in range(100):
            (folder / f"file-{number}").touch()
    command = ["find", "tree", "-size", "+1"]  # which looks at each file
    ours = Job("xtrace", xtrace(*ALL, *command), lines=100_000)
    peer = Job("strace", strace(bench, *command), lines=100_000)
    yield bench.speedup("`find` over 100,000 files, decoded to a file", ours, peer, 8)


@row
def short_processes(bench: Bench) -> Iterator[Figure]:
    command = ["-f", *ALL, "sh", "-c", "for n in $(seq 200); do /bin/true; done"]
    ours = Job("xtrace", xtrace(*command), lines=2000)
    peer = Job("strace", strace(bench, *command), lines=2000)
    yield bench.speedup("`-f` over 200 short processes", ours, peer, 1)


@row
def startup(bench: Bench) -> Iterator[Figure]:
    ours = Job("xtrace", xtrace("true"), proof="exit_group")
    peer = Job("strace", strace(bench, "true"), proof="exit_group")
    yield bench.slowdown("`xtrace true`", ours, peer, 3, repeat=20)


REQUESTS = 200_000


def redis_throughput(bench: Bench, server: Redis) -> float:
    command: list[Argument] = ["redis-benchmark", "-s", server.socket_path, "-t", "get"]
    return 1 / bench.run(Job("redis-benchmark", [*command, "-n", REQUESTS], REQUESTS))


@row
def redis(bench: Bench) -> Iterator[Figure]:
    untraced, traced = [], []
    with Redis() as server:
        for _ in range(bench.runs):
            untraced.append(redis_throughput(bench, server))
            tracing = Xtrace(bench.processes).attach(server.process.pid, JSON, "-c", *ALL)
            traced.append(redis_throughput(bench, server))
            assert tracing.detach().counts("syscall")["write"] >= REQUESTS
    ours, theirs = statistics.median(traced), statistics.median(untraced)
    work = "Redis throughput under `-c -e trace=all -p`"
    yield Figure(work, f"{ours:,.0f}/s", f"untraced {theirs:,.0f}/s", 100 * ours / theirs, "%", 95)


@row
def syscall_memory(bench: Bench) -> Iterator[Figure]:
    small, large = (copy("xtrace", xtrace(*ALL), calls).command for calls in (MANY // 10, MANY))
    yield bench.peak("`dd` decoded to a file", large)
    yield bench.growth("`dd` decoded to a file", small, large)


@row
def target_memory(bench: Bench) -> Iterator[Figure]:
    threads = 16

    def resident_megabytes(traced: bool) -> float:
        target = bench.processes.start_ready(build("bench/busy_threads"), threads)
        if traced:
            Xtrace(bench.processes).attach(target.pid, *ALL)
        target.send()
        target.wait_for_output("done\n", timeout=600)
        kilobytes = int(procfs.status(target.pid)["VmRSS"].split()[0])
        target.wait()
        return kilobytes / 1024

    ours, untraced = resident_megabytes(True), resident_megabytes(False)
    each = (ours - untraced) / threads
    work = "memory added to the target, per busy thread"
    yield Figure(work, f"{ours:.1f} MB", f"untraced {untraced:.1f} MB", each, " MB", at_most=1)
