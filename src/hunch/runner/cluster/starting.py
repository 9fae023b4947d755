"""Starting or joining a Ray cluster, and putting its failures into words."""

import logging
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from hunch.errors import EngineError, UsageError, needing
from hunch.runner.cluster.watching import listens

LOCAL = "local"
_OBJECT_BYTES_A_CPU = 64 * 2**20


@contextmanager
def kept_private(local: bool) -> Iterator[Any]:
    """Ray, with no usage reports, and with any cluster started within on loopback and without a dashboard."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if local:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needing("ray"):
        import ray
        from ray._private.node import Node

    # Even with the dashboard and usage reports off, its process starts and probes cloud metadata addresses.
    with patch.object(Node, "start_api_server"):
        yield ray


class _Connection:
    """A process has only one, so runs that overlap share it, and the last to finish closes it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        # Empty while the connection is the program's own, or there is none.
        self._address = ""

    @contextmanager
    def __call__(self, address: str) -> Iterator[Any]:
        with self._lock, kept_private(address == LOCAL) as ray:
            if self._address not in ("", address):
                raise UsageError(f"another run in this process is using Ray at {self._address}")
            if not ray.is_initialized():
                _connect(ray, address)
                self._address = address
            self._users += 1
        try:
            yield ray
        finally:
            with self._lock:
                self._users -= 1
                if self._address and not self._users:
                    self._address = ""
                    ray.shutdown()


connected = _Connection()


def _connect(ray: Any, address: str) -> None:
    if "://" in address:
        raise UsageError(
            "--ray takes the head's HOST:PORT, on a machine of the cluster; Ray Client is not supported"
        )
    # Ray would keep trying for a quarter of an hour.
    if re.fullmatch(r"[^/]+:\d+", address) and not listens(address):
        raise EngineError(f"cannot use Ray at {address}: nothing listens there")
    memory = _OBJECT_BYTES_A_CPU * (1 + (os.cpu_count() or 1))
    own = {"include_dashboard": False, "object_store_memory": memory} if address == LOCAL else {}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except BaseException as error:
        ray.shutdown()
        if isinstance(error, Exception):
            raise EngineError(f"cannot use Ray at {address}: {error}") from error
        raise
    # Ray's own handler would end the process without waiting for the answers that are paid for.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_sigterm)


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Put around a wait for a task. What comes out of it has outlasted Ray's retries."""
    from ray.exceptions import RayError, RayTaskError

    try:
        yield
    except RayTaskError as error:
        raise EngineError(
            f"a Ray task failed; each node needs this version of hunch: {error.cause!r}"
        ) from None
    except RayError as error:
        raise EngineError(
            f"Ray gave up on a task ({type(error).__name__}); running again asks only for what is missing"
        ) from None
