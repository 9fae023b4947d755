"""One pass of a run as Ray tasks, a batch to each. They only read, so Ray may repeat any of them."""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from functools import lru_cache

import ray
from msgspec.structs import replace

from hunch.errors import HunchError
from hunch.runner.cluster.home import Home
from hunch.runner.cluster.starting import explaining_failures
from hunch.runner.cluster.watching import Watcher
from hunch.runner.pipeline import Pipeline
from hunch.runner.questions import BoundQuestion
from hunch.runner.session import Session
from hunch.runner.tabulating import Parts, Tabulator, Task

# Ray keeps an argument over 100 KB, or a task's arguments past 10 MB, in its object store, which may spill to
# disk. Smaller ones go straight to the worker, so rows that are not redacted yet are sent in pieces.
_PIECE_BYTES, _TASK_BYTES = 90_000, 9_000_000
_SECONDS_BETWEEN_CHECKS, _WIND_DOWN_SECONDS = 0.5, 5.0


class Spreader:
    def __init__(self, home: Home, watcher: Watcher, session: Session, ahead: int) -> None:
        self._home, self._watcher, self._session, self._ahead = home, watcher, session, ahead
        self._pending: deque[ray.ObjectRef[Parts | HunchError]] = deque()

    def __call__(self, tabulator: Tabulator, tasks: Iterable[Task]) -> Iterator[Parts]:
        """The tabulator's results for each task, in order."""
        # Putting an object on a node that is gone ends the process.
        self._watcher.look()
        self._check()
        packed = ray.put(self._home.packed(tabulator))
        for whole in _pickled(tasks):
            pieces = (whole[start : start + _PIECE_BYTES] for start in range(0, len(whole), _PIECE_BYTES))
            self._pending.append(_tabulate.remote(packed, *pieces))
            if len(self._pending) > self._ahead:
                yield _with_own_questions(self._next(), tabulator.pipeline)
        while self._pending:
            yield _with_own_questions(self._next(), tabulator.pipeline)

    def _next(self) -> Parts:
        result = self._pending.popleft().future()
        while not wait([result], _SECONDS_BETWEEN_CHECKS).done:
            self._check()
        with explaining_failures():
            parts: Parts | HunchError = result.result()
        if isinstance(parts, HunchError):
            raise parts
        return parts

    def _check(self) -> None:
        if self._session.stopped:
            raise self._session.stopped

    def close(self) -> None:
        """After a failure, let the tasks that are left finish while they can still call home."""
        if not self._watcher.lost:
            wait([each.future() for each in self._pending], _WIND_DOWN_SECONDS)


def _pickled(tasks: Iterable[Task]) -> Iterator[bytes]:
    for task in tasks:
        whole, size = pickle.dumps(task), task.batch.size
        if len(whole) > _TASK_BYTES and size > 1:
            yield from _pickled(replace(task, batch=part) for part in task.batch.split(size // 2))
        else:
            yield whole


def _with_own_questions(parts: Parts, pipeline: Pipeline) -> Parts:
    """The worker had copies of the questions, without their engines."""

    @lru_cache
    def originals(copies: tuple[BoundQuestion, ...]) -> tuple[BoundQuestion, ...]:
        step = pipeline.steps[copies[0].judgment]
        own = {(bound.id, bound.question.name): bound for bound in (*step.questions, *step.escalations)}
        return tuple(own[copy.id, copy.question.name] for copy in copies)

    for part in parts.values():
        part.wanted = [replace(each, questions=originals(each.questions)) for each in part.wanted]
    return parts


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Tabulator:
    tabulator: Tabulator = pickle.loads(packed)
    return tabulator


@ray.remote(scheduling_strategy="SPREAD")
def _tabulate(packed: bytes, *pieces: bytes) -> Parts | HunchError:
    """On a worker. Our own errors are returned, since Ray would wrap them."""
    try:
        return _unpacked(packed)(pickle.loads(b"".join(pieces)))
    except HunchError as error:
        return error
