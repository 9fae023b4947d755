"""Starting or joining a Ray cluster, and putting its failures into words."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any
from unittest.mock import patch

from hunch.errors import EngineError, needing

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


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A connection that the program already has is used, and left open."""
    with kept_private(address == LOCAL) as ray:
        if ray.is_initialized():
            yield ray
            return
        # Ray reports a lost worker on stdout, which may be JSON for another program.
        with redirect_stdout(sys.stderr):
            try:
                _connect(ray, address)
                yield ray
            finally:
                ray.shutdown()


def _connect(ray: Any, address: str) -> None:
    memory = _OBJECT_BYTES_A_CPU * (1 + (os.cpu_count() or 1))
    own = {"include_dashboard": False, "object_store_memory": memory} if address == LOCAL else {}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except (OSError, RuntimeError, ValueError) as error:
        raise EngineError(f"cannot use Ray at {address}: {error}") from error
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
