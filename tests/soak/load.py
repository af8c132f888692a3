"""Clients that keep a server busy, and check every answer."""

import threading
import time
from typing import Self

from harness.processes import wait_until
from harness.servers import Server

# How many requests each client makes on one connection. The short-lived one has the server start
# and end processes or threads.
CONNECTION_LENGTHS = [1 << 62, 1 << 62, 100]
PAUSE_BETWEEN_REQUESTS = 0.0005


class Load:
    """Runs for the length of a `with` block."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._stopping = False
        self._failures: list[Exception] = []
        self._answers = [0] * len(CONNECTION_LENGTHS)
        self._threads = [
            threading.Thread(target=self._be_client, args=client)
            for client in enumerate(CONNECTION_LENGTHS)
        ]

    @property
    def answers(self) -> int:
        return sum(self._answers)

    def check(self, requests: int = 2) -> None:
        """Raises unless every client gets that many more answers, and none has ever failed."""
        goals = [answers + requests for answers in self._answers]
        wait_until(
            lambda: self._failures or all(n >= goal for n, goal in zip(self._answers, goals)),
            "the server to answer",
        )
        assert not self._failures, f"a request failed: {self._failures[0]}"

    def lasting_pids(self) -> list[int]:
        """Warms the server up, and returns its processes but for those that come and go."""
        self.check(requests=10)
        earlier = self._server.pids
        self.check(requests=300)
        return [pid for pid in self._server.pids if pid in earlier]

    def _be_client(self, index: int, connection_length: int) -> None:
        try:
            while not self._stopping:
                with self._server.connect() as client:
                    for number in range(connection_length):
                        if self._stopping:
                            break
                        client.request(number * len(self._threads) + index)
                        self._answers[index] += 1
                        time.sleep(PAUSE_BETWEEN_REQUESTS)
        except Exception as failure:
            self._failures.append(failure)

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        for thread in self._threads:
            thread.join()
