"""A session: one command's or call's budget and spend, and the loop of planning and asking."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from hunch.engines.base import Engine
from hunch.errors import CostCapError, EngineError, EngineUnavailableError, HunchError
from hunch.runner.backlog import Backlog
from hunch.runner.budget import Budget, cap_text, dollars, unknown_price
from hunch.runner.questions import Wanted
from hunch.store import Store
from hunch.store.answers import Address, Spend, total_spend

if TYPE_CHECKING:
    from hunch.runner.asking import Asking

T = TypeVar("T")


class Progress:
    """Hears how the work goes, from any thread. This one says nothing."""

    def note(self, text: str) -> None:
        """Something that the user should read."""

    def start(self, planned: Spend) -> None:
        """A round of asking begins."""

    def advance(self, done: int, spent: Spend, retries: int) -> None:
        """`done` of the round's answers are settled."""

    def finish(self) -> None:
        """The round is over, however it ended."""


class Session:
    def __init__(self, store: Store, budget: Budget, progress: Progress | None = None) -> None:
        self.store = store
        self.budget = budget
        self.progress = progress or Progress()
        # By judgment.
        self.spend: dict[str, Spend] = {}
        self.truncated: dict[str, int] = {}
        # Refusals are not stored: a later command tries those rows again.
        self.refused: dict[Address, str] = {}
        # Set it to an empty list to learn how many seconds each request took.
        self.latencies: list[float] | None = None
        # Set it to an empty set to learn which answers this session paid for. It holds only the first half of
        # each digest, since demonstrations change the second.
        self.asked: set[Address] | None = None
        # Where an engine does its work: by default, in this process.
        self.place: Callable[[Engine], Engine] = lambda engine: engine
        self._notes_given: set[str] = set()
        self._round: Asking | None = None
        # Why the work must end, once `stop` has been called.
        self.stopped: HunchError | None = None

    @property
    def total(self) -> Spend:
        return total_spend(self.spend.values())

    def settle(self, attempt: Callable[[Backlog], T]) -> T:
        """Repeat a pass over the rows, asking for what it adds to the backlog, until it lacks nothing.

        A cached job takes one pass. Each level of the graph that waits for answers takes one more.
        """
        while True:
            with Backlog() as backlog:
                result = attempt(backlog)
                if not backlog:
                    return result
                del result
                self._ask(backlog)

    def ask_once(self, wanted: Sequence[Wanted]) -> None:
        """One round of asking for one row, or a wait for the call that is already asking the same."""
        from hunch.runner.flights import flight

        with flight(self.store.name, wanted) as earlier:
            if earlier is None:
                with Backlog() as backlog:
                    backlog.add(wanted)
                    self._ask(backlog)
            elif failure := earlier.result():
                raise EngineUnavailableError(failure)

    async def aask_once(self, wanted: Sequence[Wanted]) -> None:
        """`ask_once`, holding neither the caller's loop nor a thread while the engine works."""
        import asyncio

        from hunch.runner.flights import flight

        # Only within a loop: a blocking call that waited for a task of its own thread would wait for ever.
        with flight((self.store.name, asyncio.get_running_loop()), wanted) as earlier:
            if earlier is None:
                backlog = Backlog()
                backlog.add(wanted)
                asking = await asyncio.to_thread(self.asking, backlog)
                await asking.arun()
                # Not on cancellation: other threads still read it until the work has wound down.
                backlog.close()
            elif failure := await asyncio.wrap_future(earlier):
                raise EngineUnavailableError(failure)

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Await blocking work that uses this session. Cancelling stops the asking, and keeps what is paid."""
        import asyncio

        try:
            return await asyncio.to_thread(work)
        except asyncio.CancelledError:
            self.stop(HunchError("interrupted"))
            raise

    def stop(self, reason: HunchError) -> None:
        """From any thread: ask nothing more, keep the answers on their way, and then raise `reason`."""
        self.stopped = self.stopped or reason
        if asking := self._round:
            asking.stop_soon()

    def _ask(self, backlog: Backlog) -> None:
        self._round = self.asking(backlog)
        try:
            if not self.stopped:
                self._round.run()
        finally:
            self._round = None
        if self.stopped:
            raise self.stopped

    def asking(self, backlog: Backlog) -> "Asking":
        """Refuse now if the backlog cannot be afforded or an engine is not ready: nothing is paid yet."""
        from hunch.runner.asking import Asking

        estimates = backlog.estimate().by_judgment
        planned = total_spend(estimates.values())
        self._check_cap(", ".join(estimates), planned, backlog)
        for engine in backlog.engines.values():
            engine.prepare(self.progress.note)
            self._give_notes(engine, backlog)
        self.store.answers.describe([bound.stored for bound in backlog.questions])
        return Asking(self, backlog, planned)

    def _check_cap(self, judgments: str, planned: Spend, backlog: Backlog) -> None:
        cap = self.budget.cap
        if cap is None:
            return
        if planned.cost is None:
            models = ", ".join(engine.model for engine in backlog.engines.values())
            raise EngineError(f"{judgments}: {unknown_price(models)}")
        if not self.budget.covers(planned.cost):
            used = self.budget.used
            raise CostCapError(
                f"{judgments}: would ask {planned.answers} answers in {planned.requests} requests "
                f"(~{dollars(planned.cost)}), above --max-cost {cap_text(cap)}"
                + (f" with {dollars(used)} used; nothing more asked" if used else "; nothing asked")
            )

    def _give_notes(self, engine: Engine, backlog: Backlog) -> None:
        questions = [
            bound.question for bound in backlog.questions if bound.engine.identity == engine.identity
        ]
        for note in engine.notes(questions):
            if note not in self._notes_given:
                self._notes_given.add(note)
                self.progress.note(note)
