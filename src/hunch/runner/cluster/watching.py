"""Noticing that the cluster is gone. Ray would end this process a minute later, with paid requests in flight."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from hunch.errors import EngineError
from hunch.runner.session import Session

_SECONDS_BETWEEN_LOOKS = 1.0
_CONNECT_SECONDS = 5.0
_TRIES = 2


def listens(address: str) -> bool:
    """Whether HOST:PORT takes a connection."""
    parts = urlsplit(f"//{address}")
    for _ in range(_TRIES):
        try:
            socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
            return True
        except (OSError, ValueError):
            continue
    return False


class Watcher:
    def __init__(self, ray: Any, session: Session) -> None:
        self._session = session
        self.lost = False
        context = ray.get_runtime_context()
        own = (node for node in ray.nodes() if node["NodeID"] == context.get_node_id())
        self._vital = [
            context.gcs_address,
            *(f"{n['NodeManagerAddress']}:{n['NodeManagerPort']}" for n in own),
        ]

    def look(self) -> None:
        """Stop the session if the head, or this machine's node, is gone."""
        if not all(map(listens, self._vital)):
            self.lost = True
            self._session.stop(
                EngineError(
                    "the Ray cluster is gone; the answers so far are saved, so running again asks for the rest"
                )
            )

    @contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_SECONDS_BETWEEN_LOOKS) and not self.lost:
                self.look()

        threading.Thread(target=watch, name="hunch-watch", daemon=True).start()
        try:
            yield
        finally:
            done.set()
