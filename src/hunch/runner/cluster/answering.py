"""Engines whose work is done by Ray tasks, a batch of requests to each."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import ray

from hunch.engines import engine_for
from hunch.engines.base import Engine, Estimate, Reply, Request, RetryableError
from hunch.engines.hosted import HostedEngine
from hunch.engines.local.in_process import InProcessEngine
from hunch.errors import EngineError
from hunch.runner import background
from hunch.runner.budget import Budget
from hunch.runner.cluster.starting import explaining_failures


def placed(folder: Path, budget: Budget, ahead: int, engine: Engine) -> Engine:
    """A service's requests leave from home: sending one takes less of its time than a Ray task would."""
    return engine if isinstance(engine, HostedEngine) else _OnRay(engine, folder, budget, ahead)


class _OnRay(Engine):
    def __init__(self, engine: Engine, folder: Path, budget: Budget, ahead: int) -> None:
        self._engine, self._folder, self._budget = engine, folder, budget
        self.model, self.identity, self.batch_size = engine.model, engine.identity, engine.batch_size
        computes = isinstance(engine, InProcessEngine)
        self.concurrency = ahead if computes else engine.concurrency
        # A plugin may do no more than wait for a service.
        self._task = _answer.options(num_cpus=1 if computes else 0.25)

    def split(self, request: Request) -> list[Request]:
        return self._engine.split(request)

    def estimate(self, request: Request) -> Estimate:
        return self._engine.estimate(request)

    def worst_cost(self, request: Request) -> float | None:
        return self._engine.worst_cost(request)

    def prepare(self, notify: Callable[[str], None]) -> None:
        self._engine.prepare(notify)

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        # Ray repeats a lost task without a word, and the cap would not hear of the second charge.
        if self._budget.cap is not None and any(map(self.worst_cost, requests)):
            return await self._engine.answer(requests)
        with explaining_failures():
            task = self._task.remote(self.model, self._folder, self.identity, requests)
            outcome, self.batch_size = await asyncio.wrap_future(task.future())
        if isinstance(outcome, Exception):
            raise outcome
        return list(outcome)


@cache
def _prepared(model: str, folder: Path) -> Engine:
    engine = engine_for(model, folder)
    engine.prepare(lambda note: None)
    return engine


@ray.remote(scheduling_strategy="SPREAD")
def _answer(
    model: str, folder: Path, identity: str, requests: Sequence[Request]
) -> tuple[list[Reply] | Exception, int]:
    """On a worker. An engine's errors are returned, since Ray would wrap them, with the batch size that suits it."""
    try:
        engine = _prepared(model, folder)
        if engine.identity != identity:
            raise EngineError(f"a Ray node has another version of {model}; give every node the same one")
        return background.submit(engine.answer(requests)).result(), engine.batch_size
    except (EngineError, RetryableError) as error:
        return error, len(requests)
