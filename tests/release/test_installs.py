"""xtrace as users get it: from the tarball, from a clone and from the Debian package.

Two builds serve all three. clang makes the tarball's, inside `make distcheck`. gcc makes the
clone's, which is installed by `make install` and is also packaged. Then the clone is deleted.
"""

import os
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from e2e import test_two_jobs as jobs
from harness.paths import ROOT
from harness.processes import Processes
from harness.xtrace import Xtrace

COMPILERS = {"tarball": "clang", "clone": "gcc", "package": "gcc"}
REQUIREMENT = r"XTRACE_REQUIRE\(\[\w+\], \[(\w+)\], \[([\w./-]+)\], \[([\w./-]+)\]"

# xtrace's three main commands, which the `xtrace` fixture below turns to each install.
test_a_summary = jobs.test_why_is_last_slow
test_live_lines = jobs.test_why_does_the_server_answer_late
test_a_stack = jobs.test_the_stack_names_the_function_that_sleeps
server, client = jobs.server, jobs.client


@dataclass
class Release:
    folder: Path  # has a root file system for each of COMPILERS
    sources: set[str]
    tarball: Path
    package: Path


def run(*command: str | Path, cwd: Path) -> str:
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result.stdout


def clone_working_tree(folder: Path) -> Path:
    """Goes by a repository of its own, so that what is not yet committed is checked too."""
    origin = folder / "origin.git"
    run("git", "init", "--bare", origin, cwd=folder)
    git = ["git", f"--git-dir={origin}", f"--work-tree={ROOT}", "-c", "commit.gpgSign=false"]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Release", cwd=ROOT)
    run("git", "clone", origin.as_uri(), "source", cwd=folder)
    return folder / "source"


def dpkg(root: Path, *arguments: str | Path) -> None:
    """Works on an empty system at `root`, whose missing dependencies are let pass."""
    (root / "var/lib/dpkg").mkdir(parents=True, exist_ok=True)
    force = "--force-depends,not-root,bad-path"
    run("dpkg", f"--root={root}", "--log=/dev/null", force, *arguments, cwd=root)


@pytest.fixture(scope="module")
def release(tmp_path_factory: pytest.TempPathFactory) -> Release:
    folder = tmp_path_factory.mktemp("release")
    source = clone_working_tree(folder)
    sources = set(run("git", "ls-files", cwd=source).splitlines())

    package = Path(shutil.copy(run("./dev", "package", cwd=source).strip(), folder))
    dpkg(folder / "package", "--install", package)
    build = source / "build" / "package"
    run("make", "install", f"DESTDIR={folder}/clone", cwd=build)

    # distcheck removes what it installs. In place of its step for DVI files, it keeps a copy.
    keep = f"AM_DISTCHECK_DVI_TARGET=install prefix=/usr DESTDIR={folder}/tarball"
    flags = "DISTCHECK_CONFIGURE_FLAGS=CC=clang CFLAGS=-O0 --enable-werror"
    links_too = "distuninstallcheck_listfiles=find . ! -type d"
    run("make", f"-j{os.cpu_count()}", "distcheck", keep, flags, links_too, cwd=build)
    [tarball] = [Path(shutil.copy(path, folder)) for path in build.glob("xtrace-*.tar.gz")]

    shutil.rmtree(source)
    return Release(folder, sources, tarball, package)


@pytest.fixture(params=COMPILERS)
def origin(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def prefix(release: Release, origin: str) -> Path:
    return release.folder / origin / "usr"


@pytest.fixture
def xtrace(processes: Processes, prefix: Path) -> Xtrace:
    return Xtrace(processes, executable=prefix / "bin" / "xtrace")


def test_the_install_is_whole(xtrace: Xtrace, prefix: Path, origin: str) -> None:
    facts = dict(re.findall(r"^(.+): (.*)", xtrace.run("--version").stdout, re.MULTILINE))
    assert facts["Compiler"].startswith(COMPILERS[origin])
    assert os.listdir(prefix / "bin") == ["xtrace"]
    links = sorted((prefix / "libexec/xtrace").iterdir())
    assert [link.name for link in links] == sorted(facts["Stands in for"].split())
    assert {link.resolve() for link in links} == {xtrace.executable}
    for pattern in (
        "man/man1/xtrace.1*",
        "bash-completion/completions/xtrace",
        "zsh/*/_xtrace",
        "doc/*/docs/json.md",
    ):
        assert list((prefix / "share").glob(pattern)), pattern


def test_the_tarball_has_every_source(release: Release) -> None:
    with tarfile.open(release.tarball) as tarball:
        shipped = {name.partition("/")[2] for name in tarball.getnames()}
    assert {name for name in release.sources - shipped if not name.startswith(".git")} == set()


def test_the_package_can_be_installed_here_and_removed(release: Release, tmp_path: Path) -> None:
    assert "libdw1" in run("dpkg-deb", "--field", release.package, "Depends", cwd=tmp_path)
    run("apt-get", "install", "--simulate", release.package, cwd=tmp_path)
    dpkg(tmp_path, "--install", release.package)
    dpkg(tmp_path, "--remove", release.package.name.split("_")[0])
    assert not (tmp_path / "usr").exists()


def test_configure_names_the_missing_packages(release: Release, processes: Processes) -> None:
    """The library of the first is said to be missing, and the header of each other."""
    run("tar", "-xf", release.tarball, "--strip-components=1", cwd=processes.folder)
    functions, headers, packages = zip(
        *re.findall(REQUIREMENT, (ROOT / "configure.ac").read_text())
    )
    missing = [f"ac_cv_search_{functions[0]}=no"]
    missing += ["ac_cv_header_" + re.sub(r"\W", "_", header) + "=no" for header in headers[1:]]
    result = processes.run("./configure", *missing, timeout=120)
    assert result.status == 1
    assert sorted(result.stderr.partition("apt-get install ")[2].split()) == sorted(set(packages))
    listed = re.findall(r"^build\S* (\S+)", (ROOT / "packages.txt").read_text(), re.MULTILINE)
    assert set(packages) <= set(listed)
