"""Other tools can read the exports, and a symbol's name stays text in each."""

import gzip
import os
import re
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from harness.exports import callgrind_calls, folded, perfetto_slices, protobuf, tool
from harness.processes import wait_until
from harness.programs import build
from harness.trace_processor import query

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = (
    b"</text><script>document.title='run'</script>]]>&\";\x1b[31m\n\xff\xef\xbf\xbf" + b"x" * 200
)


@pytest.fixture
def hostile_program(tmp_path):
    """`middle` has another name."""
    program = tmp_path / "hostile"
    renaming = os.fsdecode(b"middle=" + HOSTILE)
    tool("objcopy", "--strip-debug", "--redefine-sym", renaming, build("paths/calls"), program)
    return program


def export(xtrace, path, *arguments):
    assert xtrace.run("-o", path, *arguments).status == 0
    return path


def test_callgrind(plain_xtrace, tmp_path):
    options = ["--tree", "--format=callgrind", build("paths/calls"), "top"]
    path = export(plain_xtrace, tmp_path / "callgrind.out", *options)
    calls = callgrind_calls(path.read_text())
    assert (calls["middle", "leaf"], calls["top", "leaf"]) == (3000, 1)
    assert calls["getppid", "getppid [syscall]"] == 100
    report = tool("callgrind_annotate", "--tree=caller", "--threshold=100", "--inclusive=yes", path)
    assert "???:middle (3,000x)" in report
    assert re.search(r"\(100.0%\) +\* +\?\?\?:\[root\]", report)


def test_pprof(plain_xtrace, tmp_path):
    path = export(plain_xtrace, tmp_path / "tree.pb.gz", "--tree", build("paths/calls"), "top")
    traces = tool("go", "tool", "pprof", "-traces", "-sample_index=calls", path)
    assert re.search(r" 3000 +leaf\s+middle\s+top\s+main\n", traces)
    assert "Type: time" in tool("go", "tool", "pprof", "-top", path)


def test_pprof_has_source_lines(plain_xtrace, tmp_path):
    path = export(plain_xtrace, tmp_path / "locks.pb.gz", "--locks", build("paths/locks"), "hog")
    top = tool("go", "tool", "pprof", "-top", "-lines", "-sample_index=blocking", path)
    assert re.search(r"hog .*locks\.c:\d+", top) and "queue_lock" in top


def test_timeline(xtrace, tmp_path):
    path = export(xtrace, tmp_path / "t.pftrace", "--tree", build("paths/calls"), "threads")
    slices = perfetto_slices(path.read_bytes())
    leaves = Counter(each.thread for each in slices if each.path == "worker;middle;leaf")
    assert list(leaves.values()) == [7, 7, 7]
    (main,) = (each for each in slices if each.path == "main")
    assert all(pid == main.thread[1] != tid and name == "calls" for pid, tid, name in leaves)
    assert all(main.start < s.start <= s.end < main.end for s in slices if "leaf" in s.path)
    assert {each.category for each in slices} == {"function", "libcall", "syscall"}


@pytest.mark.slow
@pytest.mark.parametrize("view", ["--tree", "--processes"])
def test_perfetto_itself_reads_every_slice_and_has_no_complaint(plain_xtrace, tmp_path, view):
    command = ["sh", "-c", f"{build('paths/calls')} threads; true"]
    path = export(plain_xtrace, tmp_path / "t.pftrace", "-f", view, *command)
    read = query(
        path,
        """SELECT printf('%s %d %d %d', name, depth, ts, dur) FROM slice WHERE dur > 0
           UNION ALL SELECT name FROM stats WHERE value > 0 AND severity != 'info'""",
    )
    written = [
        f"{each.name} {each.depth} {each.start} {each.end - each.start}"
        for each in perfetto_slices(path.read_bytes())
        if each.end > each.start
    ]
    assert len(written) > 1 and sorted(read) == sorted(written)


def test_timeline_of_slow_calls_needs_no_view(xtrace, tmp_path):
    options = ["-g", "nap*,leaf", "-e", "trace=all", "--slower=90ms", "--depth=2"]
    path = export(xtrace, tmp_path / "t.pftrace", *options, build("paths/calls"), "naps")
    slices = [each for each in perfetto_slices(path.read_bytes()) if "nap" in each.path]
    assert [each.path for each in slices] == ["naps"] + ["naps;nap"] * 5
    assert all(each.end - each.start >= 90e6 for each in slices)


def test_timeline_follows_the_id_that_a_thread_takes_at_exec(plain_xtrace, tmp_path):
    options = ["-o", "t.pftrace", "-e", "execve,exit_group"]
    plain_xtrace.run(*options, build("hazards/exec"), "thread", stdin=subprocess.DEVNULL)
    *_, last = perfetto_slices((tmp_path / "t.pftrace").read_bytes())
    assert last.path == "exit_group" and last.thread[0] == last.thread[1]


def test_timeline_is_streamed(xtrace, processes):
    target = processes.start_ready(build("paths/calls"), "attached")
    tracing = xtrace.attach(target.pid, "--tree", "--format=perfetto")
    target.send()
    tracing.wait_for_trace("leaf")
    assert target.running


@pytest.mark.host("emulation changes the shares of time")
def test_flame_graph_geometry_and_kinds(plain_xtrace, tmp_path):
    path = export(plain_xtrace, tmp_path / "tree.svg", "--tree", build("paths/calls"), "naps")
    nodes = [
        node for node in ElementTree.parse(path).iter(f"{SVG}svg") if "data-size" in node.attrib
    ]
    frames = {node.findtext(f"{SVG}text"): node for node in nodes}
    chain = [frames[name] for name in ("all", "main", "naps", "nap", "usleep", "clock_nanosleep")]
    for outer, inner in zip(chain, chain[1:]):
        assert int(outer.get("y")) > int(inner.get("y"))
        assert float(outer.get("width")[:-1]) >= float(inner.get("width")[:-1]) > 50
    hues = {node.find(f"{SVG}rect").get("fill").split(",")[0] for node in chain[1:]}
    assert len(hues) == 3
    assert "calls 5;" in frames["nap"].findtext(f"{SVG}title")


def test_names_stay_text(plain_xtrace, hostile_program, tmp_path):
    def written(format):
        options = ["--tree", f"--format={format}", hostile_program, "top"]
        return export(plain_xtrace, tmp_path / format, *options).read_bytes()

    for format in "text", "folded", "callgrind":
        text = written(format).decode()
        assert "\\033[31m\\012\\377" in text and "\x1b" not in text
    (stack,) = (stack for stack, n in folded(written("folded").decode()).items() if n == 3000)
    assert stack.count(";") == 3
    assert HOSTILE.hex().encode() in written("json")
    graph = ElementTree.fromstring(written("svg"))
    assert len(list(graph.iter(f"{SVG}script"))) == 1
    assert any((node.text or "").startswith("</text><script>") for node in graph.iter(f"{SVG}text"))
    assert any(
        "<script>" in text.decode() for text in protobuf(gzip.decompress(written("pprof")))[6]
    )
    assert any("<script>" in each.path for each in perfetto_slices(written("perfetto")))


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync window-size=1200,500"
    ).split()
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path / 'profile'}")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.mark.slow
def test_flame_graph_in_a_browser(plain_xtrace, hostile_program, browser, tmp_path):
    script = f"{hostile_program} timed; {hostile_program} top"
    path = export(plain_xtrace, tmp_path / "tree.svg", "--tree", "-f", "sh", "-c", script)
    browser.get(path.as_uri())

    def element(id):
        return browser.find_element("id", id)

    def box(name):
        return browser.find_element("xpath", f"//*[local-name()='text'][.='{name}']/../*[2]")

    def width(name):
        return browser.execute_script(
            "return arguments[0].getBoundingClientRect().width", box(name)
        )

    before = width("nap")
    assert before < 0.6 * width("all") and width("spin") > 0
    browser.save_screenshot(str(tmp_path / "whole.png"))
    box("nap").click()
    assert width("nap") == pytest.approx(width("all"), abs=1) and width("spin") == 0
    assert element("details").text.startswith("nap (")
    browser.save_screenshot(str(tmp_path / "zoomed.png"))
    element("reset").click()
    assert width("nap") == pytest.approx(before, abs=1)

    element("search").click()
    browser.switch_to.active_element.send_keys("^nap|usleep")
    matches = browser.find_elements("css selector", ".match text")
    assert [match.get_attribute("textContent") for match in matches] == ["nap", "usleep"]
    share = float(re.fullmatch(r"Matched: (.*)%", element("matched").text)[1])
    assert share == pytest.approx(100 * before / width("all"), abs=0.5)
    browser.save_screenshot(str(tmp_path / "searched.png"))
    assert browser.title != "run"
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.mark.slow
def test_a_deep_flame_graph_opens_at_its_root(plain_xtrace, browser, tmp_path):
    program = build("paths/deep_templates")
    path = export(plain_xtrace, tmp_path / "cpu.svg", "--profile", "--rate=999", program)
    browser.get(path.as_uri())
    title = browser.find_element("id", "title")
    setting = rf"on {re.escape(os.uname().nodename)}, at [\d :-]+ UTC, for [\d.]+ m?s, \d+ samples"
    assert re.search(f"deep_templates.*{setting}", title.get_attribute("textContent"))

    in_view = "const box = arguments[0].getBoundingClientRect(); return 0 <= box.top && box.bottom"
    frames = browser.find_elements("css selector", ".frame text")
    for element in title, frames[0]:
        assert browser.execute_script(f"{in_view} <= window.innerHeight", element)
    assert not all(browser.execute_script(f"{in_view} <= window.innerHeight", f) for f in frames)
    browser.save_screenshot(str(tmp_path / "opened.png"))

    labels = {frame.get_attribute("textContent") for frame in frames}
    leaves = {label for label in labels if "rehash_every_bucket" in label}
    assert len(leaves) == 4 and max(map(len, leaves)) < 70
    browser.execute_script("arguments[0].scrollIntoView()", frames[-1])
    header_is_back = f"{in_view} <= window.innerHeight"
    wait_until(lambda: browser.execute_script(header_is_back, title), "the header to follow")
