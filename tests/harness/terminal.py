"""A shell in tmux, on a server of its own, driven by keys and read as the user would see it."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import procfs
from .paths import Unavailable
from .processes import TIMEOUT, Argument, Processes, wait_until

PROMPT = "shell>"


class Terminal:
    def __init__(self, processes: Processes, width: int = 80, height: int = 24) -> None:
        if not shutil.which("tmux"):
            raise Unavailable("tmux is not installed")
        # A socket's path must be short.
        self._folder = tempfile.TemporaryDirectory()
        socket = Path(self._folder.name) / "tmux"
        self._tmux = ["tmux", "-u", "-S", str(socket), "-f", "/dev/null"]
        dropped = "TMUX", "NO_COLOR", "LANG", "LC_CTYPE"
        environment = {name: os.environ[name] for name in os.environ if name not in dropped}
        environment |= {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        self._server = processes.start(*self._tmux, "-D", env=environment)
        self._server.wait_for(self._answers, "tmux to listen")
        self.tmux("set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0")
        shell = f"PS1='{PROMPT} ' HISTFILE= exec bash --norc --noprofile"
        self.tmux("new-session", "-d", "-x", width, "-y", height, "-c", processes.folder, shell)
        self.shell = int(self.ask("pane_pid"))
        self.wait_for(PROMPT)

    def _answers(self) -> bool:
        return subprocess.run([*self._tmux, "show", "-s"], capture_output=True).returncode == 0

    def close(self) -> None:
        """Hangs up on the shell, and so on its jobs."""
        if self._server.running:
            self._server.popen.terminate()
            self._server.wait()
        self._folder.cleanup()

    def tmux(self, *arguments: Argument) -> str:
        command = [*self._tmux, *map(str, arguments)]
        return subprocess.check_output(command, encoding="utf-8", timeout=TIMEOUT)

    def ask(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    @property
    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        """Each is one of tmux's names for a key, or else text."""
        self.tmux("send-keys", *keys)

    def run(self, *command: Argument) -> None:
        """Types a command. When it ends or stops, the shell prints "status N"."""
        self.press(f"{shlex.join(map(str, command))}; echo status $?", "Enter")

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait_for(self, pattern: str) -> re.Match[str]:
        try:
            return wait_until(lambda: re.search(pattern, self.text, re.MULTILINE), repr(pattern))
        except TimeoutError as error:
            raise TimeoutError(f"{error} in:\n{self.text}") from None

    @property
    def job(self) -> int:
        (pid,) = procfs.children(self.shell)
        return pid

    @property
    def is_restored(self) -> bool:
        return self.ask("alternate_on") + self.ask("cursor_flag") == "01"

    def choose(self, text: str) -> None:
        """In --watch: filters the rows by `text`, and opens the first."""
        self.press("/", text, "Enter")
        self.wait_for(rf"^> [^\n]*{re.escape(text)}[\s\S]*^filter: {re.escape(text)}  ")
        self.press("Enter")
