"""Lets workers use the objects that cannot leave the command's process, such as its store.

Such an object is sent as a proxy. Ray has no way to call a driver, so the proxy leaves each call with an
actor, where a thread at home collects it. No node needs the store's file, its password or the project's files.
"""

import asyncio
import io
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import ray
from ray.cloudpickle import CloudPickler
from ray.exceptions import RayError

from hunch.engines.base import Engine
from hunch.runner.adopting import Adopter
from hunch.runner.cluster.watching import Watcher
from hunch.runner.demonstrations import Demonstrations
from hunch.runner.on_change import OldAnswers
from hunch.store.database import Database

_STAY_HOME = (Database, Engine, Adopter, Demonstrations, OldAnswers)
_HANG_UP_SECONDS = 2

# The object's number, the method's name and the arguments.
_Call = tuple[int, str, tuple[Any, ...]]


class _Switchboard:
    """If it dies, Ray starts it again and repeats the calls that waited. Every call is safe to repeat."""

    def __init__(self) -> None:
        self._calls: asyncio.Queue[tuple[str, _Call] | None] = asyncio.Queue()
        self._waiting: dict[str, asyncio.Future[bytes]] = {}

    async def call(self, call: _Call) -> bytes:
        ticket = uuid4().hex
        self._waiting[ticket] = asyncio.Future()
        self._calls.put_nowait((ticket, call))
        return await self._waiting[ticket]

    async def hang_up(self) -> None:
        self._calls.put_nowait(None)

    async def next_call(self, answered: str, reply: bytes) -> tuple[str, _Call] | None:
        if waiting := self._waiting.pop(answered, None):
            waiting.set_result(reply)
        return await self._calls.get()


class _Proxy:
    def __init__(self, switchboard: Any, number: int) -> None:
        self._switchboard, self._number = switchboard, number

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        # Not `ray.get`: Ray would take the wait for idleness, and start another worker on this one's CPU.
        reply = self._switchboard.call.remote((self._number, method, arguments)).future().result()
        outcome = pickle.loads(reply)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class Home:
    def __init__(self, switchboard: Any) -> None:
        self._switchboard = switchboard
        self._objects: dict[int, object] = {}
        self.serving = True

    def packed(self, value: object) -> bytes:
        """A pickle for workers, with proxies in place of whatever stays here."""
        file = io.BytesIO()
        _Packer(file, self).dump(value)  # type: ignore[no-untyped-call]
        return file.getvalue()

    def proxy_for(self, staying: object) -> tuple[Any, ...]:
        self._objects[id(staying)] = staying
        return _Proxy, (self._switchboard, id(staying))

    def serve(self) -> None:
        """Until it is hung up on, or Ray fails, which the tasks or the watcher then report."""
        ticket, reply = "", b""
        with suppress(RayError):
            while self.serving and (
                call := self._switchboard.next_call.remote(ticket, reply).future().result()
            ):
                ticket, (number, method, arguments) = call
                try:
                    reply = self.packed(getattr(self._objects[number], method)(*arguments))
                except Exception as error:
                    reply = self.packed(error)


class _Packer(CloudPickler):
    def __init__(self, file: io.BytesIO, home: Home) -> None:
        super().__init__(file)  # type: ignore[no-untyped-call]
        self._home = home

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, _STAY_HOME):
            return self._home.proxy_for(value)
        return super().reducer_override(value)  # type: ignore[no-untyped-call]


@contextmanager
def reachable_home(watcher: Watcher) -> Iterator[Home]:
    switchboard: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Switchboard).remote()
    home = Home(switchboard)
    serving = threading.Thread(target=home.serve, name="hunch-home", daemon=True)
    serving.start()
    try:
        yield home
    finally:
        # A call to Ray after it is shut down would start it again.
        home.serving = False
        if not watcher.lost:
            switchboard.hang_up.remote()
            serving.join(_HANG_UP_SECONDS)
            ray.kill(switchboard)
