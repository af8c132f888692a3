"""A patch goes only on a whole instruction that nobody else has patched."""

import os
import subprocess
from contextlib import contextmanager

import pytest
from harness.guest import TRACEFS
from harness.machine import only_on
from harness.programs import build
from harness.xtrace import JSON
from hazards import run_round

TRUE_ONES = {"claim_described": 100, "claim_sized": 100, "claim_bare": 100}


@only_on("x86_64", "instructions of several lengths")
def test_a_symbol_inside_an_instruction(xtrace):
    trace = xtrace.json("-c", "-g", "claim_*", build("false_claims"))
    assert trace.status == 0, trace.stderr
    assert trace.counts("function") == TRUE_ONES
    (notice,) = [notice for notice in trace.notices if "inside an instruction" in notice]
    assert all(f"{name}_inside" in notice for name in TRUE_ONES)


@only_on("x86_64", "instructions of several lengths")
def test_a_note_that_points_at_no_no_op(xtrace):
    trace = xtrace.json("-c", "--usdt", "claims:tick", build("false_claims"))
    assert trace.status == 0, trace.stderr
    assert trace.counts("usdt").total() == sum(TRUE_ONES.values())


@only_on("x86_64", "instructions of several lengths")
def test_constants_inside_a_function(xtrace):
    trace = xtrace.json("-c", "-g", "holds_*", build("false_claims"))
    assert trace.status == 0, trace.stderr
    assert trace.counts("function") == {"holds_in_middle": 100, "holds_at_end": 100}


@pytest.mark.slow
@pytest.mark.host("the guest's programs are built without cgo")
def test_go_functions_are_found_behind_c_code(plain_xtrace):
    """From Go 1.26, which $GO may name, the function table does not say where the text is."""
    program = build("with_c", "-ldflags=-s", cc=os.environ.get("GO"))
    trace = plain_xtrace.json("-c", "-g", "*", program)
    assert (trace.status, trace.stderr) == (0, "328350\n")
    assert trace.counts("function")["main.squareInC"] == 100


@contextmanager
def uprobe_on(program, function):
    """In these programs, a function's address is also its offset in the file."""
    symbols = subprocess.run(["nm", program], capture_output=True, text=True).stdout
    (address,) = [line.split()[0] for line in symbols.splitlines() if line.endswith(f" {function}")]
    if not (TRACEFS / "uprobe_events").exists():
        subprocess.run(["mount", "-t", "tracefs", "tracefs", TRACEFS], check=True)
    (TRACEFS / "uprobe_events").write_text(f"p:others/probe {program}:0x{address}\n")
    switch = TRACEFS / "events/others/probe/enable"
    switch.write_text("1")
    try:
        yield
    finally:
        switch.write_text("0")
        (TRACEFS / "uprobe_events").write_text("")


@pytest.mark.guest
def test_a_function_with_a_kernel_uprobe_is_left_to_it(xtrace, processes):
    program = build("surroundings", "-fPIE", "-pie")
    target = processes.start_ready(program, "none")
    with uprobe_on(program, "work"):
        tracing = xtrace.attach(target.pid, JSON, "-c", "-g", "work,getppid")
        target.send()
        target.wait_for_output("done\n")
    trace = tracing.detach()
    assert target.wait().status == 0
    assert trace.counts("function") == {"getppid": 300}
    assert any("kernel uprobe" in notice for notice in trace.notices)


@pytest.mark.guest
def test_a_kernel_uprobe_that_comes_and_goes_on_a_jump(plain_xtrace, processes):
    """Its removal puts back the file's first byte, which must not be before the rest of a jump."""
    program = build("hazards/plain", "-fPIE", "-pie")
    target = processes.start_ready(program)
    tracing = plain_xtrace.attach(target.pid, "-c", "-g", "tick")
    run_round(target)
    with uprobe_on(program, "tick"):
        tracing.process.wait_for(lambda: "uprobe" in tracing.process.stderr, "the notice")
        run_round(target)
    run_round(target)
    assert tracing.detach().status == 0
    run_round(target)
    assert target.wait().status == 0
