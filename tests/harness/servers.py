"""Debian's servers, each on a unix socket in a temporary folder.

    with Redis() as server, server.connect() as client:
        client.request(1)
"""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from . import procfs
from .paths import UNPACKED_SERVERS, Unavailable
from .processes import NOBODY, TIMEOUT, Argument, Process, Processes


def find_file(pattern: str) -> Path:
    """A file of a Debian package, whether it is installed or `./dev` has unpacked it."""
    for root in Path("/"), UNPACKED_SERVERS:
        if found := sorted(root.glob(pattern)):
            return found[-1]
    raise Unavailable(f"/{pattern} is missing; ./dev test-long provides it")


@dataclass
class Client:
    """One connection, over which a question gets a reply that ends in a known way."""

    input: int
    output: int
    close: Callable[[], object]
    dialogue: Callable[[int], tuple[str, str]]

    def ask(self, question: str, ending: str = "\n") -> str:
        os.write(self.input, question.encode())
        reply = ""
        while not reply.endswith(ending):
            if not select.select([self.output], [], [], TIMEOUT)[0]:
                raise TimeoutError(f"the reply to {question!r} stopped at {reply!r}")
            if not (more := os.read(self.output, 65536)):
                raise ConnectionError(f"the reply to {question!r} ended at {reply!r}")
            reply += more.decode()
        return reply

    def request(self, number: int) -> None:
        """Raises OSError unless the server gives the right answer, which depends on `number`."""
        self.ask(*self.dialogue(number))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Server(ABC):
    """Runs for the length of a `with` block."""

    folder: Path
    processes: Processes
    process: Process
    stop_signal = signal.SIGTERM

    @abstractmethod
    def start(self) -> Process:
        """Prepares the folder, and starts the server there."""

    @abstractmethod
    def connect(self) -> Client:
        """A new connection. Its first request may be what finds the server absent."""

    @property
    def socket_path(self) -> Path:
        return self.folder / "socket"

    @property
    def pids(self) -> list[int]:
        """The server, and the workers that it has now."""
        return [self.process.pid, *procfs.children(self.process.pid)]

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="xtrace-"))
        self.processes = Processes(self.folder)
        try:
            self.process = self.start()
            self.process.wait_for(self._answers, "the server to answer", 4 * TIMEOUT)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.process.signal(self.stop_signal)
            with suppress(TimeoutError):
                self.process.wait()
        self.processes.close()
        shutil.rmtree(self.folder)

    def _answers(self) -> bool:
        with suppress(OSError), self.connect() as client:
            client.request(1)
            return True
        return False

    def _prepare(self, *command: Argument, **options: Any) -> None:
        result = self.processes.run(*command, timeout=4 * TIMEOUT, **options)
        assert result.status == 0, result

    def _socket_client(self, dialogue: Callable[[int], tuple[str, str]]) -> Client:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket_path))
            descriptor = connection.detach()
        return Client(descriptor, descriptor, lambda: os.close(descriptor), dialogue)

    def _sql_client(self, *command: str | Path) -> Client:
        pipe = subprocess.PIPE
        shell = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
        assert shell.stdin and shell.stdout
        return Client(
            shell.stdin.fileno(),
            shell.stdout.fileno(),
            lambda: shell.communicate(timeout=TIMEOUT),
            lambda number: (f"SELECT {number} + 1;\n", f"{number + 1}\n"),
        )


class Redis(Server):
    def start(self) -> Process:
        # One program is the server or the checker, by the name that it is started under.
        link = self.folder / "redis-server"
        link.symlink_to(find_file("usr/bin/redis-check-rdb"))
        options = ["--port", "0", "--save", "", "--unixsocket", str(self.socket_path)]
        return self.processes.start(link, *options)

    def connect(self) -> Client:
        return self._socket_client(
            lambda n: (f"SET {n % 99} {n}\r\nGET {n % 99}\r\n", f"\n{n}\r\n")
        )


class Nginx(Server):
    def start(self) -> Process:
        self.folder.chmod(0o755)
        (self.folder / "page").write_text("page <!--# echo var='args' -->\n")
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (self.folder / "nginx.conf").write_text(
            f"""daemon off; pid pid; worker_processes 2; events {{}}
            http {{
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                access_log off; ssi on; ssi_types *; keepalive_requests 1000000000;
                server {{ listen unix:{self.socket_path}; root .; }}
            }}"""
        )
        nginx = find_file("usr/sbin/nginx")
        return self.processes.start(nginx, "-p", self.folder, "-e", "stderr", "-c", "nginx.conf")

    def connect(self) -> Client:
        return self._socket_client(
            lambda n: (f"GET /page?{n} HTTP/1.1\r\nHost: a\r\n\r\n", f"{n}\n\r\n0\r\n\r\n")
        )


class PostgreSQL(Server):
    stop_signal = signal.SIGQUIT

    def start(self) -> Process:
        programs = find_file("usr/lib/postgresql/*/bin/postgres").parent
        user: dict[str, Any] = {}
        if os.geteuid() == 0:  # which it refuses to run as
            os.chown(self.folder, NOBODY, NOBODY)
            user = dict(user=NOBODY, group=NOBODY, extra_groups=[])
        initdb = ["--no-sync", "--no-locale", "--auth=trust", "--username=test", "data"]
        self._prepare(programs / "initdb", *initdb, **user)
        options = ["-D", "data", "-k", str(self.folder), "--listen_addresses=", "--autovacuum=off"]
        return self.processes.start(programs / "postgres", "-F", *options, **user)

    def connect(self) -> Client:
        psql = find_file("usr/lib/postgresql/*/bin/psql")
        return self._sql_client(psql, "-XAt", "-h", self.folder, "-U", "test", "postgres")


class MariaDB(Server):
    def start(self) -> Process:
        (self.folder / "data").mkdir()
        return self.processes.start(
            find_file("usr/sbin/mariadbd"),
            "--no-defaults",
            f"--datadir={self.folder}/data",
            f"--socket={self.socket_path}",
            *["--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"],
            *["--user=root"] * (os.geteuid() == 0),
        )

    def connect(self) -> Client:
        options = ["--no-defaults", "--batch", "--unbuffered", "--skip-column-names"]
        options += ["--skip-reconnect", f"--socket={self.socket_path}"]
        return self._sql_client(find_file("usr/bin/mariadb"), *options)


SERVERS: dict[str, type[Server]] = {
    "redis": Redis,
    "nginx": Nginx,
    "postgresql": PostgreSQL,
    "mariadb": MariaDB,
}
