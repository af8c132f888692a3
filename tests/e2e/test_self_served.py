"""The engine waits for nothing that a stopped thread must serve, and keeps no mount busy."""

import pytest
from harness.guest import IN_GUEST
from harness.programs import build

CALLS = 300


@pytest.fixture
def command(processes, tmp_path):
    def make(kind, *flags):
        if IN_GUEST and kind == "fuse":
            processes.run("modprobe", "fuse")
        folder = tmp_path / "mount point"
        folder.mkdir()
        library = build("served_library", "-shared", "-fPIC", *flags)
        words = [build("self_served"), kind, folder, library]
        if processes.run(*words).status == 77:
            pytest.skip(f"{kind} needs root, and a kernel that has it")
        return words

    return make


@pytest.mark.parametrize("view", [["-e", "trace=all", "-yy"], ["-k"]], ids=["paths", "stacks"])
def test_a_library_from_the_programs_own_file_system(xtrace, command, view):
    trace = xtrace.json(*view, "-g", "twice@library.so", *command("fuse"))
    assert (trace.status, trace.stdout) == (0, "ELF"), trace.stderr
    assert trace.counts("function")["twice"] == CALLS


def test_a_page_that_another_thread_fills(xtrace, command):
    trace = xtrace.json("-e", "trace=all", *command("userfault"))
    assert (trace.status, trace.stdout) == (0, "ELF"), trace.stderr
    assert [call["ret"] for call in trace.calls("write")] == [3]


@pytest.mark.parametrize("size", [1, 6 << 20], ids=["small", "large"])
@pytest.mark.parametrize("follows", [False, True], ids=["alone", "followed"])
def test_a_mount_is_free_once_the_program_has_left_it(plain_xtrace, command, size, follows):
    words = command("tmpfs", f"-DPADDING={size}")
    trace = plain_xtrace.json("-c", *["-f"] * follows, "-g", "twice@library.so", *words)
    assert trace.status == 0, trace.stderr
    assert trace.counts("function")["twice"] == CALLS
