"""The one seam between hunch and whatever answers its questions.

An engine translates and prices. Caching, pacing, retries, the budget and validation belong to the runner.
Building an engine and planning with it does no I/O, and imports no HTTP client or model library.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from hunch.answers import InvalidAnswerError, RawAnswer
from hunch.engines.demonstrated import with_guidance
from hunch.spec.model import Question
from hunch.spec.state import StateRecipe

# For estimates.
CHARS_PER_TOKEN = 4


class Request(Struct, frozen=True):
    # The redacted, clipped state as JSON text: an object, or a bare string.
    state: str
    questions: tuple[Question, ...]


class Refusal(Struct, frozen=True):
    """The engine will not answer this row, such as for its length. Other rows are not affected."""

    reason: str


class Reply(Struct, frozen=True, kw_only=True):
    # One per question, in order, not yet validated. None where the service left one out, and the error where
    # the engine can already say why one is unusable.
    answers: Sequence[RawAnswer | Refusal | InvalidAnswerError | None]
    # The model that answered, as the service names it.
    model: str
    tokens: int = 0
    # USD; None when the price is unknown.
    cost: float | None = 0.0
    # The engine read only part of the state.
    truncated: bool = False
    # Why the run must stop, once this reply's cost and valid answers are recorded.
    fatal: str | None = None


class Estimate(Struct, frozen=True):
    tokens: float
    # USD; None when the price is unknown.
    cost: float | None


class RetryableError(Exception):
    """A request failed in a way that may pass. The message holds no row text and no key."""

    def __init__(
        self, message: str, *, throttled: bool = False, wait: float | None = None, maybe_billed: bool = False
    ) -> None:
        super().__init__(message)
        # The service asked us to slow down.
        self.throttled = throttled
        # Seconds that the service asked us to wait.
        self.wait = wait
        # The service may have done the work, as after a timeout, so the cap must assume that it did.
        self.maybe_billed = maybe_billed


class Engine(ABC):
    # As the spec names it.
    model: str
    # Part of every answer's address: all that changes answers, a base URL other than the default included.
    identity: str
    # Requests that one call of `answer` takes. An engine may change it as it goes.
    batch_size: int = 1
    # Calls in flight; None leaves it to HUNCH_CONCURRENCY.
    concurrency: int | None = None
    # Tokens of state plus one question that it accepts; `compile` warns from 80% of it.
    max_tokens: int | None = None

    # False for an engine that gets the row alone, even for a question with `demonstrations`.
    reads_demonstrations: bool = True

    def demonstrated(self, question: Question) -> Question:
        """A question as it is asked about a state that holds labelled rows too."""
        return with_guidance(question)

    def fingerprint(self, question: Question) -> Any:
        """All about a question that changes its answers, as JSON data."""
        return question.sent

    def problems(self, question: Question) -> list[str]:
        """Why this engine cannot answer a question, for lint."""
        return []

    def state_problems(self, state: StateRecipe) -> list[str]:
        """Why this engine cannot read states made in this way, for lint."""
        return []

    def notes(self, questions: Sequence[Question]) -> list[str]:
        """What a user should know before relying on this engine's answers to these questions."""
        return []

    def split(self, request: Request) -> list[Request]:
        """The requests that are really sent for one state's questions."""
        return [request]

    def preview(self, request: Request) -> str:
        """A request as `compile` shows it."""
        questions = {question.name: self.fingerprint(question) for question in request.questions}
        body = {"model": self.model, "state": json.loads(request.state), "questions": questions}
        return json.dumps(body, indent=2, ensure_ascii=False)

    def hunch_ai_key(self, state: str, question: Question) -> str | None:
        """The key under which a store written by hunch-ai would hold this answer, if it could."""
        return None

    def learnt_from(self) -> frozenset[str]:
        """The 16-hex hashes of the states that the model was trained on, which cannot be used to test it."""
        return frozenset()

    @abstractmethod
    def estimate(self, request: Request) -> Estimate:
        """What a request is likely to cost."""

    @abstractmethod
    def worst_cost(self, request: Request) -> float | None:
        """The most that a request can cost in USD; None when the price is unknown."""

    @abstractmethod
    def prepare(self, notify: Callable[[str], None]) -> None:
        """Get ready to answer, or raise EngineError: check the key, fetch a model.

        Called before anything is sent, each time something must be asked, and never on the event loop.
        """

    @abstractmethod
    async def answer(self, requests: Sequence[Request]) -> list[Reply]:
        """One attempt, and one reply per request. Raises RetryableError, or EngineError to stop the run."""
