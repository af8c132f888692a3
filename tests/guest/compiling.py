"""The host's end of harness.guest.build_on_host: compilers are too slow to emulate."""

import io
import json
import socket
import tarfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.paths import Unavailable
from harness.programs import build, default_compiler

from .architectures import Architecture


def serve_builds(port: socket.socket, architecture: Architecture) -> None:
    """A request is a line of JSON. So is its reply, which a tar file of `size` bytes follows."""
    with suppress(ConnectionError):
        for line in port.makefile("rb"):
            archive = io.BytesIO()
            reply: dict[str, Any]
            try:
                program = _build(json.loads(line), architecture)
                with tarfile.open(fileobj=archive, mode="w") as tar:
                    tar.add(program.parent, ".")
                reply = {"program": str(program), "size": len(archive.getvalue())}
                port.sendall(json.dumps(reply).encode() + b"\n" + archive.getvalue())
            except (Unavailable, RuntimeError, FileNotFoundError) as error:
                reply = {"error": str(error), "unavailable": isinstance(error, Unavailable)}
                port.sendall(json.dumps(reply).encode() + b"\n")


def _build(request: dict[str, Any], architecture: Architecture) -> Path:
    flags = [Path(flag) if is_path else flag for flag, is_path in request["flags"]]
    compiler = architecture.compiler(request["cc"] or default_compiler(request["name"]))
    return build(request["name"], *flags, cc=compiler, output=request["output"])
