"""What the engines that run a model in this process share: no price, and batches on a thread."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from threading import Event
from time import monotonic

from hunch.engines.base import CHARS_PER_TOKEN, Engine, Estimate, Reply, Request

# A row can take a millisecond or several seconds, so batches are sized by the time that the last one took.
SECONDS_PER_BATCH = 1.0
MAX_BATCH_SIZE = 1000


class InProcessEngine(Engine):
    batch_size = 8
    # One batch fills every core. The second covers the gaps between its stages.
    concurrency = 2
    _notify: Callable[[str], None] = staticmethod(lambda message: None)

    def estimate(self, request: Request) -> Estimate:
        return Estimate(len(request.state) / CHARS_PER_TOKEN, 0.0)

    def worst_cost(self, request: Request) -> float:
        return 0.0

    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        import asyncio

        stop, started = Event(), monotonic()
        try:
            replies = await asyncio.to_thread(self._answer, requests, stop)
        finally:
            # Cancelling a task does not end its thread.
            stop.set()
        fitting = len(requests) * SECONDS_PER_BATCH / max(monotonic() - started, 1e-3)
        self.batch_size = max(1, min(int(fitting), 2 * self.batch_size, MAX_BATCH_SIZE))
        return replies

    @abstractmethod
    def _answer(self, requests: Sequence[Request], stop: Event) -> list[Reply]:
        """Blocks, and gives up soon after `stop` is set."""
